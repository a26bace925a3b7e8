// Package control is the row store: organisations, users, projects, their credentials and settings.
package control

//go:generate go run github.com/sqlc-dev/sqlc/cmd/sqlc@v1.31.1 generate

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	_ "modernc.org/sqlite" // the database/sql driver

	"github.com/plimsoll/plimsoll/internal/control/internal/rows"
)

// Reads take microseconds, so a few connections serve any number of requests.
const maxConnections = 4

// cacheSize, in KiB for each connection, holds the pages that a batch of some thousand issues changes.
const cacheSize = "cache_size(-8192)"

// Store is the row store. It is safe for concurrent use.
//
// It keeps projects, keys and service tokens in memory, so no other process may change those. Users and all that
// is theirs are read from the database each time.
type Store struct {
	db      *sql.DB
	read    *rows.Queries
	writing sync.Mutex
	current atomic.Pointer[snapshot]

	definitionChanges atomic.Int64
	enqueued          chan struct{}
}

// Open opens the SQLite database at path, creating and migrating it as needed.
func Open(ctx context.Context, path string) (*Store, error) {
	db, err := openSQLite(path)
	if err != nil {
		return nil, fmt.Errorf("open the row store: %w", err)
	}
	s := &Store{db: db, read: rows.New(db), enqueued: make(chan struct{}, 1)}
	if err := s.start(ctx); err != nil {
		return nil, fmt.Errorf("open the row store %s: %w", path, errors.Join(err, db.Close()))
	}
	return s, nil
}

func (s *Store) start(ctx context.Context) error {
	if err := migrate(ctx, s.db); err != nil {
		return err
	}
	loaded, err := loadSnapshot(ctx, s.read)
	s.current.Store(loaded)
	return err
}

func openSQLite(path string) (*sql.DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	// SQLite would create the file for all to read. Its write-ahead log copies the file's mode.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err := file.Close(); err != nil {
		return nil, err
	}
	options := url.Values{
		"_pragma": {"busy_timeout(10000)", "journal_mode(WAL)", "synchronous(FULL)", "foreign_keys(ON)", cacheSize},
		"_txlock": {"immediate"},
	}
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: options.Encode()}).String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(maxConnections)
	db.SetMaxIdleConns(maxConnections)
	return db, nil
}

// Close closes the database.
func (s *Store) Close() error { return s.db.Close() }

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
	// A caller that leaves during the commit must not put its outcome in doubt.
	tx, err := s.db.BeginTx(context.WithoutCancel(ctx), nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // does nothing after a commit
	if err := work(rows.New(preparing{tx, map[string]*sql.Stmt{}})); err != nil {
		return err
	}
	return tx.Commit()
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
