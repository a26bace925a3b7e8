// Package control is the row store: organisations, users, projects, their credentials and settings.
package control

//go:generate go run github.com/sqlc-dev/sqlc/cmd/sqlc@v1.31.1 generate

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/plimsoll/plimsoll/internal/control/internal/rows"
)

// database is all that differs between SQLite and PostgreSQL.
type database interface {
	migrate(ctx context.Context) error
	// statements returns the quickest way to run many in a transaction.
	statements(tx *sql.Tx) rows.DBTX
	// write runs work while nobody else writes, and commits.
	write(ctx context.Context, tx *sql.Tx, work func() error) error
	scrub(ctx context.Context) error
	Close() error
}

// Store is the row store. It is safe for concurrent use.
//
// It keeps projects, keys and service tokens in memory, so no other process may change those. Users and all that
// is theirs are read from the database each time.
type Store struct {
	db      *sql.DB
	place   database
	claim   *claim // nil unless a server has claimed it in PostgreSQL
	read    *rows.Queries
	writing sync.Mutex
	current atomic.Pointer[snapshot]

	definitionChanges atomic.Int64
	enqueued          chan struct{}
}

// Open opens the row store at a path or a PostgreSQL DSN, creating and migrating it as needed.
func Open(ctx context.Context, location string) (*Store, error) { return open(ctx, location, false) }

// Claim is Open for the one server that a row store may have, which must also run Watch. The data folder's lock does that for SQLite.
func Claim(ctx context.Context, location string) (*Store, error) { return open(ctx, location, true) }

func open(ctx context.Context, location string, exclusive bool) (*Store, error) {
	s := &Store{enqueued: make(chan struct{}, 1)}
	if IsPostgres(location) {
		server, err := openPostgres(ctx, location)
		if err != nil {
			return nil, fmt.Errorf("open the row store: %w", err)
		}
		if s.db, s.place, location = server.DB, server, "in PostgreSQL"; exclusive {
			s.claim = &claim{db: server}
		}
	} else {
		file, err := openSQLite(location)
		if err != nil {
			return nil, fmt.Errorf("open the row store: %w", err)
		}
		s.db, s.place = file, sqliteFile{file}
	}
	s.read = rows.New(s.db)
	if err := s.start(ctx); err != nil {
		return nil, fmt.Errorf("open the row store %s: %w", location, errors.Join(err, s.Close()))
	}
	return s, nil
}

func (s *Store) start(ctx context.Context) (err error) {
	if s.claim != nil { // first, so that nothing is migrated beneath another server
		err = s.claim.lock(ctx)
	}
	if err == nil {
		err = s.place.migrate(ctx)
	}
	if err == nil && s.claim != nil {
		s.claim.db.claimed, err = writeValue(ctx, s, func(q *rows.Queries) (int64, error) { return nextID(ctx, q, claimsCounter) })
	}
	if err != nil {
		return err
	}
	return s.reload(ctx)
}

func (s *Store) reload(ctx context.Context) error {
	loaded, err := loadSnapshot(ctx, s.read)
	s.current.Store(loaded)
	return err
}

// Close closes the database.
func (s *Store) Close() error {
	if s.claim != nil {
		s.claim.release()
	}
	return s.place.Close()
}

// ErrInUse says that a long read keeps Scrub from finishing. It passes by itself.
var ErrInUse = errors.New("a long read of the row store keeps what was deleted on disk")

// Scrub leaves nothing that has been deleted in the files of the tables.
func (s *Store) Scrub(ctx context.Context) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	return s.place.scrub(ctx)
}

// write runs work in one durable transaction.
func (s *Store) write(ctx context.Context, work func(*rows.Queries) error) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	return s.transactLocked(ctx, work)
}

// change is write for what the snapshot holds. The change is in force when it returns.
func (s *Store) change(ctx context.Context, work func(*rows.Queries) error) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	var changed *snapshot
	err := s.transactLocked(ctx, func(q *rows.Queries) (err error) {
		if err := work(q); err != nil {
			return err
		}
		changed, err = loadSnapshot(ctx, q)
		return err
	})
	if err == nil {
		s.current.Store(changed)
	}
	return err
}

// writeValue is write for work that has a result.
func writeValue[Value any](ctx context.Context, s *Store, work func(*rows.Queries) (Value, error)) (value Value, err error) {
	err = s.write(ctx, func(q *rows.Queries) error {
		value, err = work(q)
		return err
	})
	if err != nil {
		return *new(Value), err
	}
	return value, nil
}

func (s *Store) transactLocked(ctx context.Context, work func(*rows.Queries) error) error {
	return s.executeLocked(ctx, func(statements rows.DBTX) error { return work(rows.New(statements)) })
}

func (s *Store) executeLocked(ctx context.Context, work func(rows.DBTX) error) error {
	// A caller that leaves during the commit must not put its outcome in doubt.
	tx, err := s.db.BeginTx(context.WithoutCancel(ctx), nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // does nothing after a commit
	return s.place.write(ctx, tx, func() error { return work(s.place.statements(tx)) })
}

func nextID(ctx context.Context, q *rows.Queries, counter string) (int64, error) {
	return q.ReserveIDs(ctx, rows.ReserveIDsParams{Name: counter, Count: 1})
}

func convertAll[Row, Value any](stored []Row, convert func(Row) (Value, error)) ([]Value, error) {
	values := make([]Value, len(stored))
	for i, row := range stored {
		var err error
		if values[i], err = convert(row); err != nil {
			return nil, err
		}
	}
	return values, nil
}
