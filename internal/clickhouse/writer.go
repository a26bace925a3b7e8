package clickhouse

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/ClickHouse/ch-go"
	"golang.org/x/sync/errgroup"

	"github.com/plimsoll/plimsoll/internal/schema"
)

const (
	// Each signal may hold one as its lock, and use another.
	writeConnections = 16
	writeTimeout     = 5 * time.Minute
	// A query keeps its id for a moment after it has answered.
	turnPatience = 250 * time.Millisecond
)

// Writer inserts batches, and finds out what became of them.
type Writer struct{ *routes }

// NewWriter connects when first used.
func NewWriter(endpoint Endpoint) *Writer {
	return &Writer{newRoutes(endpoint, writeConnections, writeTimeout, map[string]any{
		"async_insert":        0,
		"insert_deduplicate":  0, // it can drop a retry whose first attempt was lost
		"deduplicate_insert":  "disable",
		"send_profile_events": 0,
		// What is derived from a batch goes in at once, however many days it spans, and is summed up already.
		"max_partitions_per_insert_block": 0,
		"optimize_on_insert":              0,
		// A server's own defaults must not turn a limit into a short result.
		"timeout_overflow_mode":  "throw",
		"read_overflow_mode":     "throw",
		"group_by_overflow_mode": "throw",
		"set_overflow_mode":      "throw",

		"use_hedged_requests":           0,
		"max_threads":                   1,
		"local_filesystem_read_method":  "pread",
		"compile_expressions":           0,
		"compile_aggregate_expressions": 0,
	})}
}

// batchQueryID is the id of every query about one batch. ClickHouse runs one query of an id at a time,
// so nothing can look at a batch while an insert that we lost sight of may still commit. Where nodes take
// turns, that must hold for the batch of a node that has died too, so all batches of a table share one.
func (w *Writer) batchQueryID(ctx context.Context, table *schema.Table, batch uint64) string {
	if ctx.Value(lockedKey{}) != nil {
		return fmt.Sprintf("load-%s-%s", table.Name, w.endpoint.Database)
	}
	return fmt.Sprintf("load-%s-%016x", table.Name, batch)
}

// Insert stores a block of one partition, all of it or none. After an error, only Stored can tell which.
func (w *Writer) Insert(ctx context.Context, batch uint64, block *Block) error {
	own, _, err := w.shardsOf(ctx)
	if err != nil {
		return err
	}
	input := block.input()
	return own.inTurn(ctx, ch.Query{QueryID: w.batchQueryID(ctx, block.table, batch), Body: input.Into(block.table.Name), Input: input})
}

// Stored calls visit with the position of each row of a batch that is in the table, between two times
// inclusive. It returns ErrStillRunning while an insert of the batch is under way.
func (w *Writer) Stored(ctx context.Context, table *schema.Table, batch uint64, earliest, latest int64, visit func(position int)) error {
	var s Statement
	// Only the minute rules out a part unread.
	p := &s.Parameters
	s.SQL = fmt.Sprintf("SELECT position FROM %s PREWHERE batch = %s WHERE time BETWEEN %s AND %s AND minute BETWEEN %s AND %s", table.Name, p.Uint(batch),
		p.Time(earliest), p.Time(latest), p.Second(earliest/int64(time.Minute)*60), p.Second(latest/int64(time.Second)))
	return w.Run(ctx, table, batch, s, func(row Row) error {
		visit(int(row.Int(0)))
		return nil
	})
}

// Run runs a statement about what table holds of a batch. visit is nil if it has no result.
// It returns ErrStillRunning while another is under way.
func (w *Writer) Run(ctx context.Context, table *schema.Table, batch uint64, statement Statement, visit func(Row) error) error {
	own, others, err := w.shardsOf(ctx)
	if err != nil {
		return err
	}
	id := w.batchQueryID(ctx, table, batch)
	if !statement.Everywhere || len(others) == 0 {
		return own.inTurn(ctx, statement.query(id, visit))
	}
	var (
		visiting sync.Mutex
		asking   errgroup.Group
	)
	for _, shard := range append(others, own) {
		query := statement.query(id, func(row Row) error {
			visiting.Lock()
			defer visiting.Unlock()
			return visit(row)
		})
		asking.Go(func() error { return shard.inTurn(ctx, query) })
	}
	return asking.Wait()
}

// inTurn runs a query whose id the one before it may not have let go of yet.
func (p pool) inTurn(ctx context.Context, query ch.Query) error {
	for pause := time.Millisecond; ; pause *= 2 {
		if err := p.do(ctx, query); !errors.Is(err, ErrStillRunning) || pause > turnPatience/2 {
			return err
		}
		time.Sleep(pause)
	}
}
