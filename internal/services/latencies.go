package services

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
)

const (
	// A heat map is read from bands of a quarter of a doubling, and merges them until it has no more than maxBands.
	bandBuckets = schema.BucketsPerOctave / 4
	maxBands    = 40
	maxColumns  = 2000
	// usualColumns is what a heat map without a step has at most.
	usualColumns = 120
)

// Latencies is a heat map.
type Latencies struct {
	BoundsMS []float64    `json:"bounds_ms" nullable:"false" doc:"One more than there are counts in a row."`
	Rows     []LatencyRow `json:"rows" nullable:"false"`
	Covered
}

// LatencyRow is one bucket of time.
type LatencyRow struct {
	Time   time.Time `json:"time"`
	Counts []int64   `json:"counts" nullable:"false" doc:"Of the durations from each bound up to the next."`
}

type cell struct {
	bucket int64
	band   int // -1 for a duration of zero
	spans  int64
}

func (s Services) latencies(ctx context.Context, selection explore.Selection, in OfCategory) (Latencies, error) {
	length := selection.Scope.Before(time.Now()).To().Sub(selection.Scope.From())
	p, err := newPeriod(ctx, selection.Scope, cmp.Or(in.Step, max(length/usualColumns, time.Minute).String()))
	if err != nil {
		return Latencies{}, err
	}
	if p.end.Sub(p.scope.From())/p.step >= maxColumns {
		return Latencies{}, explore.InvalidError(fmt.Sprintf("the answer would have more than %d rows; use a larger step or a shorter range", maxColumns))
	}
	var cells []cell
	err = s.read(ctx, p.scope, "latencies", func(b *query.Builder) string {
		return fmt.Sprintf(`SELECT bucket, toInt64(band) - 1, n FROM (
	SELECT %s AS bucket, sumMap(mapFromArrays(arrayMap(k -> toUInt16(intDiv(k + %d, %d)), mapKeys(durations)), mapValues(durations))) AS bands FROM (%s) GROUP BY bucket
) ARRAY JOIN mapKeys(bands) AS band, mapValues(bands) AS n`,
			p.bucketSQL(b), bandBuckets-1, bandBuckets, p.rowsSQL(b, in.narrowed(selection.Search, false), nil, schema.Durations))
	}, func(row clickhouse.Row) error {
		cells = append(cells, cell{row.Int(0), int(row.Int(1)), row.Int(2)})
		return nil
	})
	return p.heatMap(cells), err
}

func (p period) heatMap(cells []cell) Latencies {
	heat := Latencies{BoundsMS: []float64{}, Rows: []LatencyRow{}, Covered: p.covered()}
	if len(cells) == 0 {
		return heat
	}
	first, last := p.bucketOf(heat.From), p.bucketOf(heat.To.Add(-1))
	lowest, highest, instant := math.MaxInt, 0, false
	for _, c := range cells {
		last, highest = max(last, c.bucket), max(highest, c.band)
		if instant = instant || c.band < 0; c.band >= 0 {
			lowest = min(lowest, c.band)
		}
	}
	lowest = min(lowest, highest)
	merged := 1
	for highest/merged-lowest/merged >= maxBands {
		merged *= 2
	}
	for band := lowest / merged; band <= highest/merged+1; band++ {
		heat.BoundsMS = append(heat.BoundsMS, schema.BucketStart(1+band*merged*bandBuckets)/1e6)
	}
	if instant { // those join the shortest
		heat.BoundsMS[0] = 0
	}
	for bucket := first; bucket <= last; bucket++ {
		heat.Rows = append(heat.Rows, LatencyRow{p.startOf(bucket), make([]int64, len(heat.BoundsMS)-1)})
	}
	for _, c := range cells {
		heat.Rows[c.bucket-first].Counts[max(c.band, lowest)/merged-lowest/merged] += c.spans
	}
	return heat
}
