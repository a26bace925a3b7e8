package activity

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
)

const (
	mostTypesShown = 50
	// A product has dozens of types. One that puts ids in them has only so many counted.
	mostKinds = 10_000
)

// sums is one customer's events in some buckets of time.
type sums struct {
	starts  []time.Time
	buckets []bucket
	kinds   map[string]*int64 // by the keys of schema.Kinds, for all buckets together
}

type bucket struct {
	standing
	microseconds int64
	latencies    histogram
}

// sum reads the rollups as they are stored and adds them up here, which takes a fraction of the time that
// ClickHouse needs for maps. Each of starts, but for the first, must be a whole quarter of an hour.
func (r *Reads) sum(ctx context.Context, scope query.Scope, starts []time.Time) (*sums, error) {
	b := query.NewBuilder(schema.Activity, scope, nil)
	rollups, edges := b.FromActivityRollups(starts[1:])
	var parts []string
	if rollups != "" {
		parts = append(parts, fmt.Sprintf("SELECT minute, %s %s", sumColumns(func(f schema.Figure) string { return f.Name }), rollups))
	}
	if edges != "" {
		parts = append(parts, fmt.Sprintf("SELECT minute, %s %s GROUP BY minute", sumColumns(func(f schema.Figure) string { return f.Partial }), edges))
	}
	s := &sums{starts, make([]bucket, len(starts)), map[string]*int64{}}
	return s, r.read(ctx, scope, b.Statement("sums", strings.Join(parts, " UNION ALL ")), s.add)
}

func sumColumns(sql func(schema.Figure) string) string {
	columns := []string{fmt.Sprintf("mapKeys(%[1]s), mapValues(%[1]s), mapKeys(%[2]s), mapValues(%[2]s)", sql(schema.Latencies), sql(schema.Kinds))}
	for _, f := range append([]schema.Figure{schema.LatencySum}, schema.Standings...) {
		columns = append(columns, "toInt64("+sql(f)+")")
	}
	return strings.Join(columns, ", ")
}

func (s *sums) add(row clickhouse.Row) error {
	minute := row.Int(0)
	b := &s.buckets[sort.Search(len(s.starts)-1, func(i int) bool { return s.starts[i+1].Unix() > minute })]
	b.latencies.add(clickhouse.Array[uint16](row, 1), clickhouse.Array[int64](row, 2))
	b.microseconds += row.Int(5)
	b.add(readStanding(row.From(6)))
	kinds := row.Texts(3)
	for i, count := range clickhouse.Array[int64](row, 4) {
		if kind := kinds[i]; s.kinds[string(kind)] != nil {
			*s.kinds[string(kind)] += count
		} else if len(s.kinds) < mostKinds {
			s.kinds[string(kind)] = new(count)
		}
	}
	return nil
}

// byKind returns the most frequent types, and the failures of each category, the most frequent first.
func (s *sums) byKind() (types []event.TypeCount, failures []event.FailureCount) {
	byType, byCategory := map[string]event.TypeCount{}, map[string]int64{}
	for kind, count := range s.kinds {
		name, category, _ := bytes.Cut([]byte(kind), []byte{schema.KindSeparator})
		total := byType[string(name)]
		if total.Type, total.Events = string(name), total.Events+*count; len(category) > 0 {
			total.Failed += *count
			byCategory[string(category)] += *count
		}
		byType[total.Type] = total
	}
	types, failures = slices.AppendSeq([]event.TypeCount{}, maps.Values(byType)), []event.FailureCount{}
	for category, count := range byCategory {
		failures = append(failures, event.FailureCount{FailureCategory: category, Count: count})
	}
	slices.SortFunc(types, func(a, b event.TypeCount) int {
		return cmp.Or(cmp.Compare(b.Events, a.Events), cmp.Compare(a.Type, b.Type))
	})
	slices.SortFunc(failures, func(a, b event.FailureCount) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.FailureCategory, b.FailureCategory))
	})
	return types[:min(len(types), mostTypesShown)], failures
}

// average is in milliseconds, and nil without a latency.
func (b *bucket) average() *float64 {
	if b.latencies.total == 0 {
		return nil
	}
	return new(float64(b.microseconds) / float64(b.latencies.total) / 1000)
}

// histogram counts latencies by schema.BucketOfLatency. It has room only for the stretch of buckets that it has met.
type histogram struct {
	first  int
	counts []int64
	total  int64
}

func (h *histogram) add(buckets []uint16, counts []int64) {
	if len(buckets) == 0 {
		return
	}
	low, high := int(slices.Min(buckets)), int(slices.Max(buckets))
	if h.counts == nil {
		h.first = low
	}
	if low < h.first {
		h.first, h.counts = low, slices.Insert(h.counts, 0, make([]int64, h.first-low)...)
	}
	h.counts = append(h.counts, make([]int64, max(0, high+1-h.first-len(h.counts)))...)
	for i, bucket := range buckets {
		h.counts[int(bucket)-h.first] += counts[i]
		h.total += counts[i]
	}
}

// percentile is in milliseconds, and nil without a latency. Like those of rows, it interpolates between ranks.
func (h *histogram) percentile(level float64) *float64 {
	if h.total == 0 {
		return nil
	}
	rank, beyond := math.Modf(level * float64(h.total-1))
	below, above := h.ranked(int64(rank)), h.ranked(min(int64(rank)+1, h.total-1))
	return new(math.Round(below+beyond*(above-below)) / 1000)
}

// ranked returns the microseconds of the latency that has so many before it.
func (h *histogram) ranked(before int64) float64 {
	i := 0
	for ; before >= h.counts[i]; i++ {
		before -= h.counts[i]
	}
	return schema.LatencyOfBucket(h.first + i)
}
