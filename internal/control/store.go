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
// It keeps projects, keys and service tokens in memory, so only a server that has joined it may change those. Users and
// all that is theirs are read from the database each time.
type Store struct {
	db      *sql.DB
	place   database
	claim   *claim // nil unless a server has joined it in PostgreSQL
	read    *rows.Queries
	writing sync.Mutex
	current atomic.Pointer[snapshot]

	definitionChanges atomic.Int64
	enqueued          chan struct{}
	following         following
}

// Open opens the row store at a path or a PostgreSQL DSN, creating and migrating it as needed.
func Open(ctx context.Context, location string) (*Store, error) {
	s := &Store{enqueued: make(chan struct{}, 1), following: following{seen: map[Topic]int64{}}}
	s.Follow(aboutAccess, s.reload)
	s.Follow(aboutDefinitions, func(context.Context) error { s.definitionChanges.Add(1); return nil })
	if IsPostgres(location) {
		server, err := openPostgres(ctx, location)
		if err != nil {
			return nil, fmt.Errorf("open the row store: %w", err)
		}
		s.db, s.place, location = server.DB, server, "in PostgreSQL"
	} else {
		file, err := openSQLite(location)
		if err != nil {
			return nil, fmt.Errorf("open the row store: %w", err)
		}
		s.db, s.place = file, sqliteFile{file}
	}
	s.read = rows.New(s.db)
	err := s.place.migrate(ctx)
	if err == nil {
		err = s.reload(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("open the row store %s: %w", location, errors.Join(err, s.Close()))
	}
	return s, nil
}

func (s *Store) reload(ctx context.Context) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	return s.reloadLocked(ctx, s.read)
}

func (s *Store) reloadLocked(ctx context.Context, q *rows.Queries) error {
	loaded, err := loadSnapshot(ctx, q)
	if err == nil {
		s.current.Store(loaded)
	}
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
func (s *Store) change(ctx context.Context, work func(*rows.Queries) error, alsoAbout ...Topic) error {
	return s.announcing(ctx, append(alsoAbout, aboutAccess), s.writeAndReload, work)
}

func (s *Store) writeAndReload(ctx context.Context, work func(*rows.Queries) error) error {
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
func writeValue[Value any](ctx context.Context, s *Store, work func(*rows.Queries) (Value, error)) (Value, error) {
	return valueOf(work, func(work func(*rows.Queries) error) error { return s.write(ctx, work) })
}

func valueOf[Value any](work func(*rows.Queries) (Value, error), write func(func(*rows.Queries) error) error) (value Value, err error) {
	err = write(func(q *rows.Queries) error {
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
	return s.place.write(ctx, tx, func() error {
		if s.claim != nil {
			if err := s.enterLocked(ctx, rows.New(tx)); err != nil {
				return err
			}
		}
		return work(s.place.statements(tx))
	})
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
