package control

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

// Classes of advisory locks. Each is taken with the schema's name, so that row stores can share a database.
const (
	// serverLock is shared by all servers, and is for a migration that they would not survive to take alone.
	serverLock = 0x706c6d73 + iota
	nodeLock
	migrationLock
)

// A server that has just ended may hold its locks for a moment longer.
const claimPatience = 2 * time.Second

var (
	errLocked  = errors.New("the lock is taken")
	errClaimed = errors.New("another Plimsoll is running as this node, from a copy of its data folder; give each node a folder that starts empty")
	errInUse   = errors.New("this build changes it in a way that the nodes which are running cannot follow; stop them all first")
)

// tryLock takes a lock until the session ends. how is a function of PostgreSQL's.
func tryLock(ctx context.Context, session *sql.Conn, how string, class int, name string) error {
	for deadline, locked := time.Now().Add(claimPatience), false; ; time.Sleep(retryPause) {
		err := session.QueryRowContext(ctx, "SELECT "+how+"($1, hashtext(coalesce(current_schema(), '') || $2))", class, name).Scan(&locked)
		if err != nil || locked {
			return err
		}
		if time.Now().After(deadline) {
			return errLocked
		}
	}
}

// claim is a server's own session, in which it holds its locks and beats, however busy the others are.
type claim struct {
	db      *postgres
	node    string
	run     int64
	session *sql.Conn // nil while it is lost
}

func (c *claim) lock(ctx context.Context) (err error) {
	if c.session != nil {
		return nil
	}
	if c.session, err = c.db.fresh.Conn(ctx); err != nil {
		return err
	}
	if err = tryLock(ctx, c.session, "pg_try_advisory_lock_shared", serverLock, ""); errors.Is(err, errLocked) {
		err = errors.New("another Plimsoll is using this PostgreSQL database alone, or migrating it")
	} else if err == nil {
		if err = tryLock(ctx, c.session, "pg_try_advisory_lock", nodeLock, c.node); errors.Is(err, errLocked) {
			err = errClaimed
		}
	}
	if err == nil { // a beat is not worth an fsync
		_, err = c.session.ExecContext(ctx, "SET synchronous_commit = off")
	}
	if err != nil {
		c.release()
	}
	return err
}

func (c *claim) release() {
	if c.session != nil {
		hangUp(c.session)
		c.session = nil
	}
}
