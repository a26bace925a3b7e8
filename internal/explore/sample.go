package explore

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/plimsoll/plimsoll/internal/attributes"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
)

const (
	// A share of this many rows is within one point of the truth, 199 times in 200.
	sampleRows = 20_000
	// Every field of a sample is read, and that costs by the granule. So a sample is drawn from granules
	// that hold about this many of the rows, however many there are.
	sampledFromRows = 2_000_000
	granuleRows     = 8192

	// A sample of very large rows is drawn again, smaller, rather than grow past this.
	maxSampleBytes = 96 << 20
	// What counting one attribute costs beyond its text.
	memberBytes = 64
)

var errSampleTooLarge = errors.New("the sample is too large")

// sample is rows without their messages, each as likely to be there as any other.
type sample struct {
	rows []sampledRow
	// of is how many rows it stands for. Unless it is partial, those are all there.
	of      int64
	partial bool
}

type sampledRow struct {
	time int64
	own  []string // as Table.Fields
	// The attributes, the resource and the scope.
	objects [3]event.Object
}

// sample draws from the count rows of a selection that are not in except, which may be nil.
func (e *Explorer[Row]) sample(ctx context.Context, selection Selection, except *Selection, count int64) (s sample, err error) {
	for size := float64(sampleRows); count > 0; size = min(size, float64(count)) / 4 {
		s = sample{of: count, partial: size < float64(count)}
		s.rows, err = e.drawRows(ctx, selection, except, min(1, sampledFromRows/float64(count)), size/min(sampledFromRows, float64(count)))
		if !errors.Is(err, errSampleTooLarge) {
			break
		}
	}
	if !s.partial {
		s.of = int64(len(s.rows)) // some may have arrived since they were counted
	}
	return s, err
}

// drawRows takes a share of the granules, and a share of the rows in them.
func (e *Explorer[Row]) drawRows(ctx context.Context, selection Selection, except *Selection, granules, rows float64) ([]sampledRow, error) {
	var (
		slots attributes.Reader
		bytes int
	)
	build := func(b *query.Builder, places *attributes.Places) clickhouse.Statement {
		slots, bytes = places.Reader(), 0
		columns := []string{schema.Names(schema.Time, schema.Resource, schema.Scope)}
		for _, field := range e.Table.Fields {
			columns = append(columns, "ifNull(toString("+b.Field(field.Field()).Keys()[0]+"), '')")
		}
		// Steps of the golden ratio spread evenly over any pattern that repeats, as services do in the sort order.
		conditions := []string{
			belowShare(b, fmt.Sprintf("intDiv(_part_offset, %d) * 0x9e3779b97f4a7c15 + cityHash64(_part)", granuleRows), granules),
			belowShare(b, "cityHash64(batch, position)", rows),
		}
		if except != nil {
			conditions = append(conditions, fmt.Sprintf("not(%s AND %s)", b.During(except.Scope), b.Condition(except.Search)))
		}
		return b.Statement("sample", fmt.Sprintf("SELECT %s, %s %s",
			strings.Join(columns, ", "), schema.Names(slots.Columns()...), b.From(selection.Search, conditions...)))
	}
	origins := map[string]event.Object{}
	shared := func(object []byte) event.Object {
		if _, known := origins[string(object)]; !known {
			origins[string(object)] = slices.Clone(object)
		}
		return origins[string(object)]
	}
	return Read(ctx, e, selection.Scope, build, func(row clickhouse.Row) (sampledRow, error) {
		r := sampledRow{time: row.Int(0), own: make([]string, len(e.Table.Fields))}
		for i := range r.own {
			r.own[i] = string(row.Text(3 + i))
		}
		r.objects = [3]event.Object{slots.Read(row.From(3 + len(r.own))), shared(row.Text(1)), shared(row.Text(2))}
		for range r.objects[0].Members() {
			bytes += memberBytes
		}
		if bytes += row.Bytes(); bytes > maxSampleBytes {
			return r, errSampleTooLarge
		}
		return r, nil
	})
}

// belowShare is true of a share of the values of a UInt64 that is evenly spread.
func belowShare(b *query.Builder, spread string, share float64) string {
	if share >= 1 {
		return "1"
	}
	return spread + " < " + b.Uint(uint64(share*math.MaxUint64))
}
