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
	ActivityCustomer = Column{Name: Customer.Name, Type: "String", Codec: quick}
	StreamID         = Column{Name: "stream_id", Type: "UInt64", Codec: "Delta, " + small, Index: "minmax"}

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

// activityMinute takes fewer bytes where nearly every row is of another.
var activityMinute = Column{Name: Minute.Name, Type: Minute.Type, Codec: "Delta, T64, " + quick}

// Shown are the columns that a customer sees, apart from the context.
var Shown = []Column{Time, ActivityID, ActivityType, Outcome, FailureCategory, Message, Milestone, LatencyBucket, Latency, Stages, CorrelationID}

// feedColumns are all that a customer's feed needs.
var feedColumns = append([]Column{
	Project, RetentionClass, activityMinute, Service, Environment, ActivityCustomer, Batch, Position, StreamID, OtherAttributes,
}, Shown...)

// Activity is the table of what products did for their customers.
var Activity = &Table{
	Name:    "activity_events",
	Signal:  event.Activities,
	SortKey: "project, customer, environment, minute, time, stream_id",
	Columns: slices.Concat(feedColumns, []Column{Failure, Level, LatencyMS, TraceID, Resource, Scope, Layout}),
	Fields: []Column{
		Service, Environment, Level, ActivityID, ActivityCustomer, ActivityType, Outcome, FailureCategory, CorrelationID, TraceID, Milestone, LatencyMS,
	},
	Words: []Column{Message},
}

// ActivityFeed repeats the notable rows of Activity, which spares a feed all the successes in between.
var ActivityFeed = &Table{Name: "activity_feed", Signal: event.Activities, SortKey: Activity.SortKey, Columns: feedColumns}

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
	QuarterHourly = 15 * time.Minute
	Hourly        = time.Hour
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
		columns := []Column{Project, RetentionClass, ActivityCustomer, Environment, Resolution, activityMinute, Service, Loaded}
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
SETTINGS %s, min_compress_block_size = 8192, index_granularity = %d, min_bytes_for_wide_part = %d,
	%s`
	create := func(t *Table, columns, engine string, granule, wideBytes int) string {
		return fmt.Sprintf(template, t.Name, columns, engine, t.SortKey, DurableSettings, granule, wideBytes, leanSettings)
	}
	return []string{
		create(Activity, Activity.definitions(), "MergeTree", 1024, 32<<20),
		create(ActivityFeed, definitions(ActivityFeed.Columns), "MergeTree", 256, 1<<30),
		create(ActivityIDs, definitions(ActivityIDs.Columns), "MergeTree", 1024, 1<<20),
		create(ActivityRollups, definitions(ActivityRollups.Columns), "AggregatingMergeTree", 256, 64<<20),
	}
}
