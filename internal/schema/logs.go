package schema

import (
	"fmt"
	"strings"

	"github.com/plimsoll/plimsoll/internal/event"
)

// The columns of the log table alone.
var (
	Level = Column{Name: "level", Type: dictionary}
	// SeverityNumber and SeverityText are zero and empty unless they say more than Level.
	SeverityNumber = Column{Name: "severity_number", Type: "UInt8"}
	SeverityText   = Column{Name: "severity_text", Type: dictionary}
	TraceID        = Column{Name: "trace_id", Type: "FixedString(16)", Index: idIndex}
	SpanID         = Column{Name: "span_id", Type: "FixedString(8)"}

	// The message, as package skeleton splits it.
	Skeleton  = Column{Name: "skeleton", Type: dictionary, Codec: uncompressed}
	Variables = Column{Name: "variables", Type: "String"}
	RareText  = Column{Name: "rare_text", Type: "String", Index: "text(tokenizer = splitByNonAlpha, posting_list_codec = 'bitpacking')", Indexed: "lower(rare_text)"}
)

// The columns of an event.Source. Migration 2 adds them, so they are not among the table's first Columns.
var (
	SourceTopic  = Column{Name: "source_topic", Type: "UInt64"}
	SourcePlace  = Column{Name: "source_place", Type: "UInt64"}
	SourceReplay = Column{Name: "source_replay", Type: "UInt64"}
)

// Logs is the table of log records.
var Logs = &Table{
	Name:    "log_events",
	Signal:  event.Logs,
	SortKey: "project, toStartOfTenMinutes(minute), failure, service, time",
	Columns: eventColumns(Level, SeverityNumber, SeverityText, TraceID, SpanID, Skeleton, Variables, RareText),
	Fields:  []Column{Service, Environment, Level, TraceID, SpanID},
	Counted: []Column{Failure, Service, Environment, Level},
}

// Expressions that undo skeleton's split.
var (
	// WholeSkeletonSQL is the skeleton with its rare text put back.
	WholeSkeletonSQL = fillSQL(Skeleton.Name, `\x02`, RareText.Name, `\x02`)
	// MarkedMessageSQL is the message with its break marks still in it.
	MarkedMessageSQL = fillSQL(WholeSkeletonSQL, `\x01`, plainVariablesSQL, " ")
	// MessageSQL is the message as it was sent.
	MessageSQL = fillSQL("replaceAll("+WholeSkeletonSQL+`, '\x03', '')`, `\x01`, plainVariablesSQL, " ")
)

const plainVariablesSQL = `replaceAll(variables, '\xc2\x80', '')`

// fillSQL puts the pieces of values in the places of mark. Like the text, values has a last piece
// after its last separator, which is empty.
func fillSQL(text, mark, values, separator string) string {
	return fmt.Sprintf(`arrayStringConcat(arrayMap((a, b) -> concat(a, b), splitByChar('%s', %s), splitByChar('%s', %s)))`,
		mark, text, separator, values)
}

// createLogsView shows logs in the columns of the OpenTelemetry Collector's ClickHouse exporter.
func createLogsView() string {
	levels := "['" + strings.Join(event.Levels[:], "', '") + "']"
	return fmt.Sprintf(`CREATE OR REPLACE VIEW otel_logs SQL SECURITY INVOKER AS SELECT
	project AS Project,
	time AS Timestamp,
	%s AS TraceId,
	%s AS SpanId,
	if(severity_text = '', upper(level), severity_text) AS SeverityText,
	if(severity_number = 0, toUInt8(greatest(4 * indexOf(%s, level) - 3, 0)), severity_number) AS SeverityNumber,
	service AS ServiceName,
	%s AS Body,
	%s,
	%s AS LogAttributes
FROM %s`, HexSQL(TraceID), HexSQL(SpanID), levels, MessageSQL, originViewSQL(), Logs.attributeMapSQL(), Logs.Name)
}
