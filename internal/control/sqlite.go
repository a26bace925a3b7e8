package control

import (
	"context"
	"database/sql"
	"net/url"
	"os"
	"path/filepath"

	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // the database/sql driver

	"github.com/plimsoll/plimsoll/internal/control/internal/rows"
)

const (
	// Reads take microseconds, so a few connections serve any number of requests.
	sqliteConnections = 4
	// cacheSize, in KiB for each connection, holds the pages that a batch of some thousand issues changes.
	cacheSize = "cache_size(-8192)"
)

// sqliteFile is the database in the data folder.
type sqliteFile struct{ *sql.DB }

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
	db.SetMaxOpenConns(sqliteConnections)
	db.SetMaxIdleConns(sqliteConnections)
	return db, nil
}

func (f sqliteFile) migrate(ctx context.Context) error {
	return migrate(ctx, f.DB, goose.DialectSQLite3, embedded, func() error { return nil })
}

func (sqliteFile) statements(tx *sql.Tx) rows.DBTX { return preparing{tx, map[string]*sql.Stmt{}} }

func (sqliteFile) write(_ context.Context, tx *sql.Tx, work func() error) error {
	if err := work(); err != nil {
		return err
	}
	return tx.Commit()
}

// SQLite keeps what is deleted in free pages, in the gaps of others, and in its log.
func (f sqliteFile) scrub(ctx context.Context) error {
	if _, err := f.ExecContext(ctx, "VACUUM"); err != nil {
		return err
	}
	var busy bool
	if err := f.QueryRowContext(ctx, "PRAGMA wal_checkpoint(TRUNCATE)").Scan(&busy, new(int), new(int)); err != nil || !busy {
		return err
	}
	return ErrInUse
}
