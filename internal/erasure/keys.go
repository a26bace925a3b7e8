package erasure

import (
	"context"
	"fmt"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// Calls and series lie in several tables, and a search may need any of those. So they are first listed in a table
// of the erasure's own, which still knows them when a crash has come between two deletes.
func (w *work) keys() string { return fmt.Sprint("erasure_", w.ID, "_keys") }

func (w *work) dropKeys(ctx context.Context) error {
	return w.Admin.Exec(ctx, clickhouse.Statement{Name: "erasure-keys", SQL: "DROP TABLE IF EXISTS " + w.keys() + " SYNC"})
}

func (w *work) emptyKeys(ctx context.Context) error {
	if err := w.dropKeys(ctx); err != nil {
		return err
	}
	return w.Admin.Exec(ctx, clickhouse.Statement{Name: "erasure-keys", SQL: "CREATE TABLE " + w.keys() +
		" (id FixedString(16), series UInt64) ENGINE = MergeTree ORDER BY () SETTINGS " + schema.DurableSettings})
}

func (w *work) countKeys(ctx context.Context) (int64, error) {
	return reader(w.readForJob).number(ctx, clickhouse.Statement{Name: "erasure-keys", SQL: "SELECT count() FROM " + w.keys()})
}
