package metrics

import (
	"bytes"
	"context"
	"math"
	"time"
	"unsafe"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// excerpt is all the stored samples of a project in a period, on their way into memory.
type excerpt struct {
	period
	project      event.ProjectID
	room         int                    // the bytes that it may still take
	series       map[uint64]*heldSeries // with only their samples
	descriptions []description
}

func (e *excerpt) scope() query.Scope {
	end := time.UnixMilli(e.last + 1)
	return query.NewScope(e.project, nil, math.MaxInt64, end).Since(time.UnixMilli(e.first)).Before(end)
}

func (e *excerpt) take(bytes int) error {
	if e.room -= bytes; e.room < 0 {
		return errNoMore
	}
	return nil
}

// readSamples leaves each series with full chunks alone, in order.
func (e *excerpt) readSamples(ctx context.Context, reader *clickhouse.Reader) error {
	scope := e.scope()
	b := query.NewBuilder(schema.MetricSamples, scope, nil)
	where := b.FromParted(schema.MetricSamples, query.And{}, []string{samplesDuring(b, e.period)})
	statement := b.Statement("refill", selectSamples+where+" SETTINGS max_threads = 1")
	e.series = map[uint64]*heldSeries{}
	err := reader.ReadColumns(ctx, scope.Lock(), statement, func(columns clickhouse.Columns) error {
		rows, size := sampleRowsOf(columns), 0
		for i := 0; i < len(rows.hashes); {
			hash := rows.hashes[i]
			s := e.series[hash]
			if s == nil {
				s, size = new(heldSeries), size+int(unsafe.Sizeof(chunk{}))
				e.series[hash] = s
			}
			size -= len(s.open.encoded)
			for ; i < len(rows.hashes) && rows.hashes[i] == hash; i++ {
				size += s.append(rows.point(i), rows.histograms.At(i))
			}
			size += len(s.open.encoded)
		}
		return e.take(size)
	})
	if err != nil {
		return err
	}
	// ClickHouse reads its parts in any order. Sorting here spares each query from it.
	var it iterator
	for _, s := range e.series {
		it.decode(append(s.full, s.open))
		if !ascending(it.points) {
			it.dropCopies()
			*s = heldSeries{}
			for _, p := range it.points {
				s.append(p, it.encoded(p))
			}
		}
		*s = heldSeries{full: append(s.full, s.open.clone()), deltas: s.deltas}
	}
	return nil
}

// readDescriptions finds those of some series, which it takes out of wanted.
func (e *excerpt) readDescriptions(ctx context.Context, reader *clickhouse.Reader, wanted map[uint64]bool) error {
	if len(wanted) == 0 {
		return nil
	}
	scope := e.scope()
	statement := seriesOf(scope, nil, "refill", func(_ *query.Builder, where string) string { return selectSeries + ", service " + where })
	return reader.Read(ctx, scope.Lock(), statement, func(row clickhouse.Row) error {
		id := seriesIDOf(row)
		if !wanted[id.Hash] {
			return nil
		}
		delete(wanted, id.Hash)
		d := description{place: place{id: id, hour: event.HourOf(e.last)}, service: bytes.Clone(row.Text(6))}
		d.labels = d.labels.Append([]byte(event.NameLabel), row.Text(2))
		values := row.Texts(4)
		for i, name := range row.Texts(3) {
			d.labels = d.labels.Append(name, values[i])
		}
		e.descriptions = append(e.descriptions, d)
		return e.take(int(unsafe.Sizeof(heldSeries{})) + entryBytes + len(d.labels))
	})
}
