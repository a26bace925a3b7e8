package erasure

import (
	"context"
	"fmt"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/jobs"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// Calls and series lie in several tables and on any shard, and a search may need any of those. So they are first listed
// in a table of the erasure's own on every server, which still knows them when a crash has come between two deletes.
func (s selection) keys() string { return fmt.Sprint("erasure_", s.ID, "_keys") }

// keyList is rows for that table. Sent along with a query, it stands in for it.
type keyList struct {
	*clickhouse.Block
	ids    *clickhouse.Numbers[[16]byte]
	series *clickhouse.Numbers[uint64]
}

func (s selection) newKeyList() *keyList {
	block := clickhouse.NewBlock(&schema.Table{Name: s.keys()})
	return &keyList{block, clickhouse.NewNumbers[[16]byte](block, schema.CallID), clickhouse.NewNumbers[uint64](block, schema.SeriesHash)}
}

// add takes a row of an id and a series.
func (l *keyList) add(row clickhouse.Row) error {
	l.ids.Set(l.Rows, [16]byte(row.Text(0)))
	l.series.Set(l.Rows, uint64(row.Int(1)))
	l.Rows++
	return nil
}

func (w *work) aboutKeys(format string) clickhouse.Statement {
	return clickhouse.Statement{Name: "erasure-keys", SQL: fmt.Sprintf(format, w.keys())}
}

const (
	dropKeysSQL   = "DROP TABLE IF EXISTS %s SYNC"
	createKeysSQL = "CREATE TABLE IF NOT EXISTS %s (id FixedString(16), series UInt64) ENGINE = MergeTree ORDER BY () SETTINGS " + schema.DurableSettings
)

func (w *work) dropKeys(ctx context.Context) error {
	return w.database.Exec(ctx, w.aboutKeys(dropKeysSQL))
}

// storeKeys replaces those of every server.
func (w *work) storeKeys(ctx context.Context, list *keyList) error {
	if err := w.dropKeys(ctx); err != nil || list.Rows == 0 {
		return err
	}
	if err := w.database.Exec(ctx, w.aboutKeys(createKeysSQL)); err != nil {
		return err
	}
	return w.database.Insert(ctx, list.Block)
}

// shareKeys gives them to the servers that have joined since they were stored.
func (w *work) shareKeys(ctx context.Context) error {
	var (
		holder  *clickhouse.Admin
		lacking []*clickhouse.Admin
	)
	err := w.database.OnEachServer(ctx, func(server *clickhouse.Admin) error {
		if err := server.Exec(ctx, w.aboutKeys(createKeysSQL)); err != nil {
			return err
		}
		keys, err := reader(server.Query).number(ctx, w.aboutKeys("SELECT count() FROM %s"))
		if keys == 0 {
			lacking = append(lacking, server)
		} else {
			holder = server
		}
		return err
	})
	if err != nil || len(lacking) == 0 {
		return err
	}
	if holder == nil {
		return jobs.Fail("ClickHouse has lost the list of what is to be erased; cancel this job, and order the erasure again")
	}
	list := w.newKeyList()
	err = holder.Query(ctx, w.aboutKeys("SELECT id, series FROM %s"), list.add)
	for i := 0; err == nil && i < len(lacking); i++ {
		err = lacking[i].Insert(ctx, list.Block)
	}
	return err
}

// mutateListed is mutate for a statement that reads the keys.
func (w *work) mutateListed(ctx context.Context, step string, statement clickhouse.Statement) error {
	return w.run.Step(ctx, w.named(step+"-listed"), func() error {
		if err := w.shareKeys(ctx); err != nil {
			return err
		}
		return w.mutate(ctx, step, statement)
	})
}
