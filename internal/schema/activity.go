package schema

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
)

// The columns of the activity table alone. Its OtherAttributes is an event's context.
var (
	// ActivityCustomer is no dictionary, since a read of one customer would load every part's.
	ActivityCustomer = Column{Name: Customer.Name, Type: "String", Codec: quick, Index: idIndex}
	// Notable is 1 for what a customer's feed shows. In the sort key, it spares a feed the successes in between.
	Notable  = Column{Name: "notable", Type: "UInt8", Codec: quick}
	StreamID = Column{Name: "stream_id", Type: "UInt64", Codec: "Delta, " + small, Index: "minmax"}

	ActivityID      = Column{Name: "id", Type: "String", Index: idIndex}
	ActivityType    = Column{Name: "type", Type: dictionary}
	Outcome         = Column{Name: "outcome", Type: dictionary}
	FailureCategory = Column{Name: "failure_category", Type: dictionary}
	Message         = Column{Name: "message", Type: "String"}
	Milestone       = Column{Name: "milestone", Type: "Bool"}
	CorrelationID   = Column{Name: "correlation_id", Type: "String", Index: idIndex}
	// Stages is an event.Object of milliseconds.
	Stages = Column{Name: "stages", Type: "String"}

	// Latency is in microseconds. LatencyBucket is its BucketOfLatency, or 0 for an event without one.
	Latency       = Column{Name: "latency", Type: "Int64", Codec: "T64, " + quick}
	LatencyBucket = Column{Name: "latency_bucket", Type: "UInt16", Codec: "T64, " + quick}
	LatencyMS     = Column{Name: "latency_ms", Type: "Float64", Computed: "latency / 1000", Known: "latency_bucket != 0"}
)

// indexedMinute is for a table whose sort key does not lead to a time unless the customer is known.
var indexedMinute = Column{Name: Minute.Name, Type: Minute.Type, Codec: "Delta, T64, " + quick, Index: "minmax"}

// Activity is the table of what products did for their customers.
var Activity = &Table{
	Name:    "activity_events",
	Signal:  event.Activities,
	SortKey: "project, customer, environment, notable, time, stream_id",
	Columns: []Column{
		Project, RetentionClass, indexedMinute, Time, Failure, Service, Environment, Resource, Scope, Batch, Position,
		ActivityCustomer, Notable, StreamID, ActivityID, ActivityType, Outcome, FailureCategory, Level, Message, Milestone,
		Latency, LatencyBucket, LatencyMS, Stages, CorrelationID, TraceID, Layout, OtherAttributes,
	},
	Fields: []Column{
		Service, Environment, Level, ActivityID, ActivityCustomer, ActivityType, Outcome, FailureCategory, CorrelationID, TraceID, Milestone, LatencyMS,
	},
	Words: []Column{Message},
}

// The halves of a hash of an event's project and id. Only the first is read unless it matches.
var (
	HashHigh = Column{Name: "high", Type: "UInt64", Codec: uncompressed}
	HashLow  = Column{Name: "low", Type: "UInt64", Codec: uncompressed}
)

// ActivityIDs has a row for each of Activity. Its Minute is the first of the event's day.
var ActivityIDs = &Table{
	Name: "activity_ids", Signal: event.Activities, SortKey: HashHigh.Name,
	Columns: []Column{Project, RetentionClass, Minute, HashHigh, HashLow},
}

// The stretches of time that the rows of ActivityRollups stand for. Every time zone is whole quarters from UTC.
const (
	QuarterHour = 15 * time.Minute
	WholeHour   = time.Hour
)

// KindSeparator parts the type in a key of Kinds from the category, which only a failure has. UTF-8 never has this byte.
const KindSeparator = 0xff

func tally(name, condition string) Figure {
	return figure(name, "sum", "Int64", "toInt64(countIf("+condition+"))")
}

func latest(name, condition string) Figure {
	return figure(name, "max", "Int64", "maxIf(toUnixTimestamp64Nano(time), "+condition+")")
}

// The figures of ActivityRollups. The times are in nanoseconds, and 0 where there is no such event.
var (
	EventCount       = tally("events", "1")
	SucceededCount   = tally("succeeded", "outcome = 'succeeded'")
	FailedCount      = tally("failed", "failure")
	OperatorFailures = tally("operator_failures", "level = 'error'")
	WarningCount     = tally("warnings", "outcome = 'warning'")
	LastEvent        = latest("last_event", "1")
	LastSuccess      = latest("last_success", "outcome = 'succeeded'")
	LastFailure      = latest("last_failure", "failure")
	LatencySum       = figure("microseconds", "sum", "Int64", "sum(latency)")
	// Latencies counts the events in each LatencyBucket, and Kinds those of each type and category.
	Latencies = countsBy("latencies", "UInt16", "T64, "+quick, "sumMapIf(map(latency_bucket, toInt64(1)), latency_bucket != 0)")
	Kinds     = countsBy("kinds", "String", small,
		fmt.Sprintf(`sumMap(map(CAST(concat(type, '\x%x', if(failure, failure_category, '')) AS String), toInt64(1)))`, KindSeparator))

	// Standings are the figures that decide a customer's health.
	Standings = []Figure{EventCount, SucceededCount, FailedCount, OperatorFailures, WarningCount, LastEvent, LastSuccess, LastFailure}
)

func countsBy(name, keyType, codec, partial string) Figure {
	f := figure(name, "sumMap", "Map("+keyType+", Int64)", partial)
	f.Codec = codec
	return f
}

// ActivityRollups sums up each customer's events. Its Minute is the first of a row's stretch.
var ActivityRollups = &Table{
	Name: "activity_rollups", Signal: event.Activities, SortKey: "project, customer, environment, resolution, minute, service",
	Columns: func() []Column {
		columns := []Column{Project, RetentionClass, {Name: Customer.Name, Type: "String", Codec: quick}, Environment, Resolution, indexedMinute, Service, Loaded}
		for _, f := range slices.Concat(Standings, []Figure{LatencySum, Latencies, Kinds}) {
			columns = append(columns, f.Column)
		}
		return columns
	}(),
}

// A bucket of latency is three significant digits of its microseconds, so one decade has this many.
const bucketsPerDecade = 900

// BucketOfLatency counts from 1. A latency of up to three significant digits has a bucket to itself.
func BucketOfLatency(microseconds int64) uint16 {
	decades, unit := 0, int64(1)
	for ; microseconds/unit >= 1000; unit *= 10 {
		decades++
	}
	return uint16(1 + decades*bucketsPerDecade + int((microseconds+unit/2)/unit))
}

// LatencyOfBucket returns the microseconds that a bucket's latencies are rounded to.
func LatencyOfBucket(bucket int) float64 {
	decades := max(0, (bucket-101)/bucketsPerDecade)
	return float64(bucket-1-decades*bucketsPerDecade) * math.Pow10(decades)
}

// The reasons for these settings are in docs/storage.md.
func createActivityTables() []string {
	const template = `CREATE TABLE IF NOT EXISTS %s (
	%s
) ENGINE = %s
PARTITION BY (toStartOfMonth(minute), retention_class)
ORDER BY (%s)
SETTINGS %s, min_compress_block_size = 8192, %s,
	%s`
	create := func(t *Table, engine, settings string) string {
		return fmt.Sprintf(template, t.Name, t.definitions(), engine, t.SortKey, durableSettings, settings, leanSettings)
	}
	return []string{
		create(Activity, "MergeTree", "index_granularity = 1024"),
		create(ActivityIDs, "MergeTree", "index_granularity = 1024"),
		create(ActivityRollups, "AggregatingMergeTree", "index_granularity = 256"),
	}
}
