package control

import (
	"context"
	"database/sql"
	"fmt"
	"strings"

	"github.com/plimsoll/plimsoll/internal/control/internal/rows"
)

// identityCounter holds a random number that a row store in PostgreSQL shares with its data folder.
const identityCounter = "identity"

// Identity is 0 until Establish.
func (s *Store) Identity(ctx context.Context) (int64, error) {
	return s.read.Counter(ctx, identityCounter)
}

// Establish gives an empty row store its identity and, in the same transaction, all that from holds. from is in SQLite, or nil.
// It returns ErrOvertaken if another node has just done so.
func (s *Store) Establish(ctx context.Context, identity int64, from *Store) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	err := s.executeLocked(ctx, func(to rows.DBTX) error {
		stored, err := rows.New(to).ReserveIDs(ctx, rows.ReserveIDsParams{Name: identityCounter, Count: identity})
		if err == nil && stored != identity {
			return ErrOvertaken
		}
		if err != nil || from == nil {
			return err
		}
		return copyTables(ctx, from.db, from.db, to)
	})
	if err != nil {
		return err
	}
	return s.reloadLocked(ctx, s.read)
}

// copyTables copies those that a row store in SQLite has, in the order of their making, which suits their foreign keys.
func copyTables(ctx context.Context, listed, from, to rows.DBTX) error {
	var tables string
	if err := listed.QueryRowContext(ctx, `SELECT group_concat(name, ' ' ORDER BY rowid) FROM sqlite_schema
		WHERE type = 'table' AND name NOT IN ('goose_db_version', 'migration_checksums', 'additive_migrations', 'nodes', 'shared_files', 'sqlite_sequence')`).Scan(&tables); err != nil {
		return err
	}
	for table := range strings.FieldsSeq(tables) {
		if err := copyTable(ctx, table, from, to); err != nil {
			return fmt.Errorf("copy the table %s: %w", table, err)
		}
	}
	return nil
}

func copyTable(ctx context.Context, table string, from, to rows.DBTX) error {
	selection := "SELECT * FROM " + table
	if table == "counters" { // these belong to the place, not to the content
		selection += fmt.Sprintf(" WHERE name NOT IN ('%s', '%s') AND name NOT LIKE '%s%%' AND name NOT LIKE '%s%%'",
			identityCounter, claimsCounter, commitsCounter, sharedPrefix)
	}
	found, err := from.QueryContext(ctx, selection)
	if err != nil {
		return err
	}
	defer func() { _ = found.Close() }()
	columns, err := found.ColumnTypes()
	if err != nil {
		return err
	}
	names, values := make([]string, len(columns)), make([]any, len(columns))
	for i, column := range columns {
		names[i], values[i] = column.Name(), holderFor(column)
	}
	insert := numbered(fmt.Sprintf("INSERT INTO %s (%s) VALUES (?%s)", table, strings.Join(names, ", "), strings.Repeat(", ?", len(names)-1)))
	for found.Next() {
		if err := found.Scan(values...); err != nil {
			return err
		}
		if _, err := to.ExecContext(ctx, insert, values...); err != nil {
			return err
		}
	}
	return found.Err()
}

// holderFor goes by the declared type, since SQLite gives a boolean as a number.
func holderFor(column *sql.ColumnType) any {
	switch column.DatabaseTypeName() {
	case "BOOLEAN", "BOOL":
		return new(bool)
	case "TEXT":
		return new(string)
	case "BYTEA":
		return new([]byte)
	}
	return new(int64)
}
