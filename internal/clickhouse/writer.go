package clickhouse

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ClickHouse/ch-go"

	"github.com/plimsoll/plimsoll/internal/schema"
)

const (
	writeConnections = 4
	writeTimeout     = 5 * time.Minute
	// A query keeps its id for a moment after it has answered.
	turnPatience = 250 * time.Millisecond
)

// Writer inserts batches, and finds out what became of them.
type Writer struct{ pool }

// NewWriter connects when first used.
func NewWriter(endpoint Endpoint) *Writer {
	return &Writer{newPool(endpoint, writeConnections, writeTimeout, map[string]any{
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
// so nothing can look at a batch while an insert that we lost sight of may still commit.
func batchQueryID(table *schema.Table, batch uint64) string {
	return fmt.Sprintf("load-%s-%016x", table.Name, batch)
}

// Insert stores a block of one partition, all of it or none. After an error, only Stored can tell which.
func (w *Writer) Insert(ctx context.Context, batch uint64, block *Block) error {
	input := block.input()
	return w.inTurn(ctx, ch.Query{QueryID: batchQueryID(block.table, batch), Body: input.Into(block.table.Name), Input: input})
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
	return w.inTurn(ctx, statement.query(batchQueryID(table, batch), visit))
}

// inTurn runs a query whose id the one before it may not have let go of yet.
func (w *Writer) inTurn(ctx context.Context, query ch.Query) error {
	for pause := time.Millisecond; ; pause *= 2 {
		if err := w.do(ctx, query); !errors.Is(err, ErrStillRunning) || pause > turnPatience/2 {
			return err
		}
		time.Sleep(pause)
	}
}
