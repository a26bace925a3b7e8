package control

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"time"

	"github.com/plimsoll/plimsoll/internal/control/internal/rows"
)

const (
	// claimsCounter counts the servers that have started, so that one that was cut off learns whether another came meanwhile.
	claimsCounter = "claims"
	claimInterval = time.Second
	// serverLock is a class of advisory locks. It is taken with the schema's name, so that row stores can share a database.
	serverLock = 0x706c6d73
	// A server that has just ended may hold its lock for a moment longer.
	claimPatience = 2 * time.Second
)

var (
	errClaimed   = errors.New("another Plimsoll is using this PostgreSQL database, and only one may")
	errSucceeded = errors.New("another Plimsoll has used the PostgreSQL database while this one was cut off from it; run only one")
)

// claim keeps a second server, whose memory would disagree with ours, out of a row store in PostgreSQL.
type claim struct {
	db      *postgres
	session *sql.Conn // which holds the lock; nil while it is lost
}

func (c *claim) lock(ctx context.Context) error {
	session, err := c.db.Conn(ctx)
	if err != nil {
		return err
	}
	c.session = session
	for deadline, locked := time.Now().Add(claimPatience), false; ; time.Sleep(retryPause) {
		err := session.QueryRowContext(ctx, "SELECT pg_try_advisory_lock($1, hashtext(coalesce(current_schema(), '')))", serverLock).Scan(&locked)
		if err == nil && !locked && time.Now().After(deadline) {
			err = errClaimed
		}
		if err != nil {
			c.release()
		}
		if err != nil || locked {
			return err
		}
	}
}

func (c *claim) release() {
	if c.session != nil {
		hangUp(c.session)
		c.session = nil
	}
}

func (c *claim) renew(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 2*connectTimeout)
	defer cancel()
	if c.session != nil && c.session.PingContext(ctx) == nil {
		return nil
	}
	c.release()
	failure := c.lock(ctx)
	switch number, err := rows.New(c.db).Counter(ctx, claimsCounter); {
	case err != nil:
		c.release() // so that the count is looked at again
		return err
	case number != c.db.claimed:
		return errSucceeded
	case errors.Is(failure, errClaimed): // by our own lost session
		return ErrAway
	}
	return failure
}

// Watch runs until ctx ends, or another server has used the row store while this one was cut off from it.
func (s *Store) Watch(ctx context.Context) error {
	if s.claim == nil {
		return nil
	}
	defer s.claim.db.stop()
	for tick, away := time.Tick(claimInterval), false; ; {
		select {
		case <-ctx.Done():
			return nil
		case <-tick:
		}
		err := s.claim.renew(ctx)
		switch {
		case errors.Is(err, errSucceeded):
			return err
		case err != nil && !away && ctx.Err() == nil:
			slog.Warn("lost PostgreSQL; intake goes on with the keys in memory", "cause", err)
		case err == nil && away:
			slog.Info("PostgreSQL is back")
		}
		away = err != nil
	}
}
