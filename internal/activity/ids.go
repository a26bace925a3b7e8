package activity

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"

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
func hashOf(e *event.StoredActivity) hash {
	var room [128]byte
	sum := sha256.Sum256(append(binary.LittleEndian.AppendUint32(room[:0], uint32(e.Project)), e.ID...))
	return hash{binary.BigEndian.Uint64(sum[:]), binary.BigEndian.Uint64(sum[8:])}
}

// fresh returns the position of the first copy to arrive of each event whose id is not stored.
func (d *ids) fresh(ctx context.Context, writer load.Writer, batch *load.Batch, events []event.StoredActivity) ([]int32, error) {
	arrived := clickhouse.NewBlock(&schema.Table{Name: "arrived"})
	highs := clickhouse.NewNumbers[uint64](arrived, schema.HashHigh)
	first, repeated := make(map[hash]int32, len(events)), make([]bool, len(events))
	d.hashes = d.hashes[:0]
	for position := range int32(len(events)) {
		h := hashOf(&events[position])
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
	statement := clickhouse.Statement{With: arrived, Everywhere: true, SQL: fmt.Sprintf("SELECT high, low FROM %s PREWHERE high IN arrived", schema.ActivityIDs.Name)}
	err := writer.Run(ctx, schema.ActivityIDs, batch.ID, statement, func(row clickhouse.Row) error {
		if position, known := first[hash{uint64(row.Int(0)), uint64(row.Int(1))}]; known {
			repeated[position] = true
		}
		return nil
	})
	return slices.DeleteFunc(batch.Positions(), func(position int32) bool { return repeated[position] }), err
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
