package activity

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/load"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// ids makes an id count once in a project, whatever the customer and the time of its copies. The events' own
// table could only be searched near a time, so their hashes have one of their own.
type ids struct {
	hashes []hash // by position

	block           *clickhouse.Block
	project, minute *clickhouse.Numbers[uint32]
	class           *clickhouse.Numbers[uint16]
	high, low       *clickhouse.Numbers[uint64]
}

type hash struct{ high, low uint64 }

func newIDs() *ids {
	block := clickhouse.NewBlock(schema.ActivityIDs)
	return &ids{
		block:   block,
		project: clickhouse.NewNumbers[uint32](block, schema.Project),
		minute:  clickhouse.NewNumbers[uint32](block, schema.Minute),
		class:   clickhouse.NewNumbers[uint16](block, schema.RetentionClass),
		high:    clickhouse.NewNumbers[uint64](block, schema.HashHigh),
		low:     clickhouse.NewNumbers[uint64](block, schema.HashLow),
	}
}

// hashOf is part of the stored format.
func hashOf(project event.ProjectID, id []byte) hash {
	var room [128]byte
	sum := sha256.Sum256(append(binary.LittleEndian.AppendUint32(room[:0], uint32(project)), id...))
	return hash{binary.BigEndian.Uint64(sum[:]), binary.BigEndian.Uint64(sum[8:])}
}

// fresh returns the position of the first copy to arrive of each event whose id is not stored.
func (d *ids) fresh(ctx context.Context, writer load.Writer, batch *load.Batch, events []event.StoredActivity, unfinished []event.Stretch) ([]int32, error) {
	arrived := clickhouse.NewBlock(&schema.Table{Name: "arrived"})
	highs := clickhouse.NewNumbers[uint64](arrived, schema.HashHigh)
	first, repeated := make(map[hash]int32, len(events)), make([]bool, len(events))
	d.hashes = d.hashes[:0]
	for position := range int32(len(events)) {
		h := hashOf(events[position].Project, events[position].ID)
		d.hashes = append(d.hashes, h)
		switch other, known := first[h]; {
		case !known:
			first[h] = position
			highs.Set(arrived.Rows, h.high)
			arrived.Rows++
		case arrivedBefore(batch.Rows[position], batch.Rows[other]):
			first[h], repeated[other] = position, true
		default:
			repeated[position] = true
		}
	}
	stored := func(h hash) {
		if position, known := first[h]; known {
			repeated[position] = true
		}
	}
	if err := hashesIn(ctx, writer, batch.ID, unfinished, stored); err != nil {
		return nil, err
	}
	statement := clickhouse.Statement{With: arrived, Everywhere: true, SQL: fmt.Sprintf("SELECT high, low FROM %s PREWHERE high IN arrived", schema.ActivityIDs.Name)}
	err := writer.Run(ctx, schema.ActivityIDs, batch.ID, statement, func(row clickhouse.Row) error {
		stored(hash{uint64(row.Int(0)), uint64(row.Int(1))})
		return nil
	})
	return slices.DeleteFunc(batch.Positions(), func(position int32) bool { return repeated[position] }), err
}

// hashesIn visits those of the events that some batches have stored so far.
func hashesIn(ctx context.Context, writer load.Writer, asker uint64, batches []event.Stretch, visit func(hash)) error {
	if len(batches) == 0 {
		return nil
	}
	statement, within := clickhouse.Statement{Everywhere: true}, make([]string, len(batches))
	for i, ids := range batches {
		within[i] = inStretch(ids, statement.Parameters.Uint)
	}
	statement.SQL = fmt.Sprintf("SELECT project, id FROM %s WHERE %s", schema.Activity.Name, strings.Join(within, " OR "))
	return writer.Run(ctx, schema.Activity, asker, statement, func(row clickhouse.Row) error {
		visit(hashOf(event.ProjectID(row.Int(0)), row.Text(1)))
		return nil
	})
}

func inStretch(s event.Stretch, bind func(uint64) string) string {
	return fmt.Sprintf("stream_id > %s AND stream_id <= %s", bind(s.After), bind(s.Last))
}

func arrivedBefore(a, b load.Row) bool {
	return a.Frame < b.Frame || a.Frame == b.Frame && a.Record < b.Record
}

// insert stores the ids of the events at positions. A second attempt may store one again, which is harmless.
func (d *ids) insert(ctx context.Context, writer load.Writer, batch *load.Batch, positions []int32) error {
	if len(positions) == 0 {
		return nil
	}
	d.block.Reset()
	d.block.Rows = len(positions)
	for row, position := range positions {
		r := &batch.Rows[position]
		f := &batch.Frames[r.Frame]
		d.project.Set(row, uint32(f.Project))
		d.class.Set(row, f.Class)
		d.minute.Set(row, uint32(startOf(r.Time, day)))
		d.high.Set(row, d.hashes[position].high)
		d.low.Set(row, d.hashes[position].low)
	}
	return writer.Insert(ctx, batch.ID, d.block)
}
