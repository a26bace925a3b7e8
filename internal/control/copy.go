package control

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"

	"modernc.org/sqlite"

	"github.com/plimsoll/plimsoll/internal/control/internal/rows"
)

// Cut is the row store at one moment. Writes go on beside it, but SQLite's write-ahead log grows until it is closed.
type Cut struct {
	connection *sql.Conn
	inSQLite   bool
}

// Cut returns at once, whatever the size of the row store.
func (s *Store) Cut(ctx context.Context) (*Cut, error) {
	connection, err := s.db.Conn(ctx)
	if err != nil {
		return nil, err
	}
	cut, begin := &Cut{connection: connection}, "BEGIN ISOLATION LEVEL REPEATABLE READ; SET LOCAL idle_in_transaction_session_timeout = 0"
	if _, cut.inSQLite = s.place.(sqliteFile); cut.inSQLite {
		begin = "BEGIN"
	}
	// A transaction's view is fixed by its first read.
	if _, err = connection.ExecContext(context.WithoutCancel(ctx), begin); err == nil {
		_, err = rows.New(connection).Counter(context.WithoutCancel(ctx), adoptionsCounter)
	}
	if err != nil {
		return nil, errors.Join(err, cut.Close())
	}
	return cut, nil
}

// CopyTo writes a row store in SQLite.
func (c *Cut) CopyTo(ctx context.Context, path string) error {
	if c.inSQLite {
		return c.copyPages(path)
	}
	copied, err := Open(ctx, path)
	if err != nil {
		return err
	}
	err = copied.executeLocked(ctx, func(to rows.DBTX) error {
		known, err := rows.New(to).MigrationChecksums(ctx)
		applied, failure := rows.New(c.connection).MigrationChecksums(ctx)
		if err = errors.Join(err, failure); err == nil && len(applied) > len(known) {
			err = errors.New("a newer Plimsoll has added to the row store, so this build would copy only a part of it; finish the upgrade")
		}
		if err != nil {
			return err
		}
		return copyTables(ctx, to, c.connection, to)
	})
	return errors.Join(err, copied.Close())
}

func (c *Cut) copyPages(path string) error {
	return c.connection.Raw(func(driver any) error {
		copying, err := driver.(interface {
			NewBackup(string) (*sqlite.Backup, error)
		}).NewBackup((&url.URL{Scheme: "file", Path: path}).String())
		if err == nil {
			_, err = copying.Step(-1)
			err = errors.Join(err, copying.Finish())
		}
		if err != nil {
			return fmt.Errorf("copy the row store: %w", err)
		}
		return nil
	})
}

// Close may be called again.
func (c *Cut) Close() error {
	_, err := c.connection.ExecContext(context.Background(), "ROLLBACK")
	if errors.Is(err, sql.ErrConnDone) {
		return nil
	}
	return errors.Join(err, c.connection.Close())
}

// AdoptAgain makes AdoptOnce run once more, for a copy that ClickHouse will be ahead of.
func (s *Store) AdoptAgain(ctx context.Context) error {
	return s.write(ctx, func(q *rows.Queries) error {
		done, err := q.Counter(ctx, adoptionsCounter)
		if err == nil {
			_, err = q.ReserveIDs(ctx, rows.ReserveIDsParams{Name: adoptionsCounter, Count: -done})
		}
		return err
	})
}
