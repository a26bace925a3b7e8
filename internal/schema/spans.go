package schema

import (
	"fmt"
	"hash/crc32"
	"strings"

	"github.com/plimsoll/plimsoll/internal/event"
)

// The columns of the span table alone. Its Time is a span's start.
var (
	// Site is what the spans from one place in a program have in common: the five columns that follow it, between
	// SiteSeparators. As columns of their own they would each pay for the order in which a trace's spans come.
	Site      = Column{Name: "site", Type: dictionary}
	Kind      = partOfSite(1, "kind")
	Category  = partOfSite(2, "category")
	Peer      = partOfSite(3, "peer")
	Operation = partOfSite(4, "operation")
	SpanName  = partOfSite(5, "name")

	Status        = Column{Name: "status", Type: dictionary}
	StatusMessage = Column{Name: "status_message", Type: "String"}
	// Duration is in nanoseconds.
	Duration   = Column{Name: "duration", Type: "Int64", Codec: "T64('bit'), " + small}
	DurationMS = Column{Name: "duration_ms", Type: "Float64", Computed: "duration / 1e6"}

	// SpanTraceID is in the sort key, and TraceMinutes leads to it.
	SpanTraceID = Column{Name: TraceID.Name, Type: TraceID.Type}
	// SpanIDs is a span's id and then its parent's. In one column, the parent's is compressed as a repeat.
	SpanIDs   = Column{Name: "span_ids", Type: "FixedString(16)"}
	OwnSpanID = Column{Name: SpanID.Name, Type: SpanID.Type, Computed: "reinterpretAsFixedString(reinterpretAsUInt64(span_ids))"}
	ParentID  = Column{
		Name: "parent_span_id", Type: SpanID.Type, Computed: "reinterpretAsFixedString(toUInt64(bitShiftRight(reinterpretAsUInt128(span_ids), 64)))",
	}
	TraceState = Column{Name: "trace_state", Type: "String"}

	// Events and Links are JSON arrays with Shorthands, or empty.
	Events = Column{Name: "events", Type: "String"}
	Links  = Column{Name: "links", Type: "String"}

	Version = Column{Name: "version", Type: dictionary, Computed: `extract(resource, '\n"service\\.version":"?([^\n]*?)"?\n')`}
	// These are of a span's last exception event.
	ExceptionType    = Column{Name: "exception_type", Type: dictionary, Searched: "exception.type"}
	ExceptionMessage = Column{Name: "exception_message", Type: "String", Searched: "exception.message"}
)

// SiteSeparator is a byte that UTF-8 never has.
const SiteSeparator = 0xff

func partOfSite(part int, name string) Column {
	return Column{Name: name, Type: dictionary, Computed: fmt.Sprintf(`substringIndex(substringIndex(site, '\x%[1]x', %[2]d), '\x%[1]x', -1)`, SiteSeparator, part)}
}

// Spans is the table of spans. Those of a trace lie together, so its id is stored about once.
var Spans = &Table{
	Name:    "span_events",
	Signal:  event.Spans,
	SortKey: "project, minute, trace_id, time",
	Columns: packed(eventColumns(SpanTraceID, SpanIDs, OwnSpanID, ParentID, TraceState, Site, SpanName, Kind, Status, StatusMessage, Duration, DurationMS,
		Events, Links, Version, Category, Operation, Peer, ExceptionType, ExceptionMessage, Traits)),
	Fields: []Column{
		Service, Environment, SpanName, Kind, Status, StatusMessage, DurationMS, Category, Operation, Peer,
		ExceptionType, ExceptionMessage, SpanTraceID, OwnSpanID, ParentID,
	},
	Words:   []Column{SpanName, Operation, StatusMessage, ExceptionType, ExceptionMessage},
	Counted: []Column{Service, Environment, Status, Site},
	Renamed: renamed,
	Traces:  TraceMinutes,
}

// packed suits columns to rows in which all services are mixed. What repeats is then further apart than in
// logs, and takes larger blocks and a closer search to find.
func packed(columns []Column) []Column {
	for i := range columns {
		c := &columns[i]
		switch {
		case c.Name == Time.Name:
			c.Codec = "Delta, T64('bit'), " + small
		case c.Name == Events.Name:
			c.Codec, c.BlockBytes = smallest, 1<<20
		case c.Type == "String":
			c.BlockBytes = 256 << 10
		case c.Type == dictionary:
			c.Codec, c.BlockBytes = smaller, 64<<10
		case c.Codec == "T64, "+quick, c.Name == SpanIDs.Name:
			c.Codec = smaller
		}
		if c.Index == idIndex {
			c.Index = "bloom_filter(0.02)"
		}
	}
	return columns
}

// sparserSpans suits slots that only some kinds of span use.
const sparserSpans = "ALTER TABLE span_events MODIFY SETTING ratio_of_defaults_for_sparse_serialization = 0.5"

// smallerSpanBlocks makes a trace cheaper to read, since that decompresses a block of each column.
func smallerSpanBlocks() string {
	const change = "(MODIFY COLUMN %s MODIFY SETTING min_compress_block_size = %d)"
	changes := []string{fmt.Sprintf(change, Links.Name, 64<<10)}
	for _, slot := range Slots {
		if slot.Class == StringSlot {
			changes = append(changes, fmt.Sprintf(change, slot.Name, 128<<10))
		}
	}
	return "ALTER TABLE span_events " + strings.Join(changes, ", ")
}

// TraceKey is a hash of a trace id. A collision only costs a look-up one more granule of spans.
var TraceKey = Column{Name: "trace_key", Type: "UInt32", Codec: "Delta, T64('bit'), " + small}

// TraceMinutes lists the minutes in which each trace has spans. A row is written before its spans, and
// does no harm without them or twice.
var TraceMinutes = &Table{Name: "trace_minutes", Signal: event.Spans, Columns: []Column{Project, RetentionClass, TraceKey, traceMinute}}

var traceMinute = Column{Name: Minute.Name, Type: Minute.Type, Codec: "T64('bit'), " + small}

// KeyOfTrace returns the TraceKey of a trace id.
func KeyOfTrace(id [16]byte) uint32 { return crc32.ChecksumIEEE(id[:]) }

func createTraceMinutes() string {
	return fmt.Sprintf(`CREATE TABLE IF NOT EXISTS %s (
	%s
) ENGINE = ReplacingMergeTree
PARTITION BY (toDate(minute), retention_class)
ORDER BY (project, trace_key, minute)
SETTINGS %s, min_compress_block_size = 16384, merge_selector_base = 10,
	%s`, TraceMinutes.Name, definitions(TraceMinutes.Columns), DurableSettings, leanSettings)
}

func expandedEventsSQL() string { return MessageInEvents.expandSQL(Events.Name, ExceptionMessage.Name) }

func expandedLinksSQL() string {
	return ParentIDInLinks.expandSQL(TraceIDInLinks.expandSQL(Links.Name, HexSQL(SpanTraceID)), HexSQL(ParentID))
}

func createExpandingSpansView() string {
	return createSpansView(expandedEventsSQL(), expandedLinksSQL())
}

// createSpansView shows spans in the columns of the OpenTelemetry Collector's ClickHouse exporter, given SQL for two of their own.
func createSpansView(events, links string) string {
	each := func(list, expression string) string {
		return fmt.Sprintf("arrayMap(item -> %s, JSONExtractArrayRaw(%s))", expression, list)
	}
	attributes := fmt.Sprintf("CAST(arrayMap(pair -> (pair.1, %s), JSONExtractKeysAndValuesRaw(item, 'attributes')), 'Map(String, String)')", UnquoteSQL("pair.2"))
	return fmt.Sprintf(`CREATE OR REPLACE VIEW otel_traces SQL SECURITY INVOKER AS SELECT
	project AS Project,
	time AS Timestamp,
	%s AS TraceId,
	%s AS SpanId,
	%s AS ParentSpanId,
	trace_state AS TraceState,
	name AS SpanName,
	initcap(kind) AS SpanKind,
	service AS ServiceName,
	%s,
	%s AS SpanAttributes,
	toUInt64(duration) AS Duration,
	initcap(status) AS StatusCode,
	status_message AS StatusMessage,
	%s AS "Events.Timestamp",
	%s AS "Events.Name",
	%s AS "Events.Attributes",
	%s AS "Links.TraceId",
	%s AS "Links.SpanId",
	%s AS "Links.TraceState",
	%s AS "Links.Attributes"
FROM %s`, HexSQL(SpanTraceID), HexSQL(OwnSpanID), HexSQL(ParentID), originViewSQL(), Spans.attributeMapSQL(),
		each(events, "parseDateTime64BestEffortOrZero(JSONExtractString(item, 'time'), 9, 'UTC')"),
		each(events, "JSONExtractString(item, 'name')"), each(events, attributes),
		each(links, "JSONExtractString(item, 'trace_id')"), each(links, "JSONExtractString(item, 'span_id')"),
		each(links, "JSONExtractString(item, 'trace_state')"), each(links, attributes), Spans.Name)
}
