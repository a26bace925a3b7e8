package schema

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
)

// Resolutions are the stretches of time that the rows of SpanRollups stand for. The first is kept as long as
// the spans, and the others have the retention class LongLived.
var Resolutions = [...]time.Duration{time.Minute, time.Hour, 24 * time.Hour}

// LongLived is the retention class of rollups that outlive their rows. They are partitioned by month.
const LongLived = 0

// The columns of rollups alone. Their Minute is the first of a row's stretch.
var (
	Resolution = Column{Name: "resolution", Type: "UInt32"} // in seconds
	// Loaded gives, for each loader's epoch, the last batch that a row holds.
	Loaded = Column{Name: "loaded", Type: "SimpleAggregateFunction(maxMap, Map(UInt32, UInt32))"}
)

// Figure is a column of a rollup that sums up events.
type Figure struct {
	Column
	// Partial aggregates their rows, and Combine is the function that aggregates its results again.
	Partial, Combine string
	finish           string // a format that turns either into the column's value
}

// Finish returns the column's value for an expression of Partial or Combine.
func (f Figure) Finish(aggregate string) string { return fmt.Sprintf(f.finish, aggregate) }

func figure(name, merge, sqlType, partial string) Figure {
	column := Column{Name: name, Type: fmt.Sprintf("SimpleAggregateFunction(%s, %s)", merge, sqlType), Codec: "T64, " + small}
	return Figure{column, partial, merge, "%s"}
}

// The figures of a rollup.
var (
	SpanCount    = figure("spans", "sum", "UInt64", "count()")
	ErrorCount   = figure("errors", "sum", "UInt64", "sum(failure)")
	Microseconds = figure("microseconds", "sum", "UInt64", "toUInt64(round(sum(duration / 1000)))")
	FirstMinute  = figure("first_minute", "min", Minute.Type, "min(minute)")
	// Durations counts the spans in each bucket of duration. ClickHouse adds up a Map four times as fast as two arrays,
	// and makes one three times as fast by sorting as by adding.
	Durations = Figure{
		figure("durations", "sumMap", "Map(UInt16, UInt64)", "").Column, "groupArray(" + bucketSQL + ")", "groupArrayArray",
		"mapFromArrays(arrayCompact(arraySort(%s) AS sorted), arrayMap(run -> length(run), arraySplit((k, step) -> step != 0, sorted, arrayDifference(sorted))))",
	}

	Figures = []Figure{SpanCount, ErrorCount, Microseconds, FirstMinute, Durations}
)

// BucketsPerOctave cuts each doubling of duration evenly, so a bucket's middle is within 0.8% of all in it.
const BucketsPerOctave = 1 << bucketBits

// A duration's bucket is the exponent and the first bits of its Float64, counted from 1. Zero has its own.
const (
	bucketBits  = 6
	bucketShift = 52 - bucketBits
	bucketZero  = 1023<<bucketBits - 1
)

var bucketSQL = fmt.Sprintf("toUInt16(if(duration = 0, 0, bitShiftRight(reinterpretAsUInt64(toFloat64(duration)), %d) - %d))", bucketShift, bucketZero)

// BucketStart returns the shortest duration in a bucket, in nanoseconds.
func BucketStart(bucket int) float64 {
	if bucket == 0 {
		return 0
	}
	return math.Float64frombits(uint64(bucket+bucketZero) << bucketShift)
}

// PercentilesSQL is an array of nanoseconds, one for each of levels, from a value of Durations. Like the exact
// percentiles of rows, it interpolates between ranks.
func PercentilesSQL(durations, levels string) string {
	middle := fmt.Sprintf("if(k = 0, 0, reinterpretAsFloat64(bitShiftLeft(toUInt64(2 * (k + %d) + 1), %d)))", bucketZero, bucketShift-1)
	return fmt.Sprintf("arrayReduce('quantilesExactWeightedInterpolated(%s)', arrayMap(k -> %s, mapKeys(%[3]s)), mapValues(%[3]s))", levels, middle, durations)
}

// RollupKeys are what SpanRollups tells apart. Spans has the same columns.
var RollupKeys = []Column{Service, Environment, Version, Category, Operation, Peer}

// SpanRollups sums up the spans of each stretch of time.
var SpanRollups = &Table{Name: "span_rollups", Signal: event.Spans, Fields: RollupKeys}

func createSpanRollups() string {
	columns := []Column{Project, RetentionClass, Resolution, Minute, Loaded}
	for _, key := range RollupKeys {
		columns = append(columns, Column{Name: key.Name, Type: key.Type})
	}
	for _, f := range Figures {
		columns = append(columns, f.Column)
	}
	return fmt.Sprintf(`CREATE TABLE IF NOT EXISTS %s (
	%s
) ENGINE = AggregatingMergeTree
PARTITION BY (if(retention_class = %d, toStartOfMonth(minute), toDate(minute)), retention_class)
ORDER BY (project, resolution, category, service, minute, environment, version, operation, peer)
SETTINGS %s, index_granularity = 1024, index_granularity_bytes = 262144,
	%s`, SpanRollups.Name, definitions(columns), LongLived, DurableSettings, leanSettings)
}

// Rollup is a table that can be worked out again from the rows of another.
type Rollup struct {
	*Table
	Source *Table
	// Keys tell its rows apart, beside the project, the retention class and the time. Source has the same columns.
	Keys []Column
	// Figures begin with the count of events.
	Figures []Figure
	// Resolutions begin with the finest, and each divides the next and a day.
	Resolutions []time.Duration
	// Outlives says that all but the finest resolution are LongLived.
	Outlives bool
}

// The rollups.
var (
	OfSpans    = &Rollup{SpanRollups, Spans, RollupKeys, Figures, Resolutions[:], true}
	OfActivity = &Rollup{
		ActivityRollups, Activity, []Column{ActivityCustomer, Environment, Service},
		slices.Concat(Standings, []Figure{LatencySum, Latencies, Kinds}), []time.Duration{QuarterHourly, Hourly}, false,
	}
)

// Draft names the table in which a rebuild sums up a project's rows, before they take the place of the rollup's.
func (r *Rollup) Draft(project event.ProjectID) string {
	return fmt.Sprintf("%s_draft_%d", r.Name, project)
}

// CreateDraft makes that table, for the finest resolution. A row that is redone replaces those of its minute that are not.
func (r *Rollup) CreateDraft(project event.ProjectID) string {
	columns := []Column{{Name: "redone", Type: "UInt8"}, RetentionClass, Minute}
	for _, key := range r.Keys {
		columns = append(columns, Column{Name: key.Name, Type: key.Type})
	}
	for _, f := range r.Figures {
		columns = append(columns, f.Column)
	}
	return fmt.Sprintf("CREATE TABLE %s (%s) ENGINE = MergeTree ORDER BY tuple() SETTINGS %s", r.Draft(project), definitions(columns), DurableSettings)
}
