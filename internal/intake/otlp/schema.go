package otlp

import (
	"github.com/plimsoll/plimsoll/internal/intake"
	"github.com/plimsoll/plimsoll/internal/intake/wire"
)

// kind is the type of a field: a message, or one of the scalars that follow the messages.
type kind uint8

const (
	logsRequestKind kind = iota
	resourceLogsKind
	resourceKind
	scopeLogsKind
	scopeKind
	logRecordKind
	traceRequestKind
	resourceSpansKind
	scopeSpansKind
	spanMessageKind
	eventKind
	linkKind
	statusKind
	metricsRequestKind
	resourceMetricsKind
	scopeMetricsKind
	metricKind
	gaugeKind
	sumKind
	histogramKind
	exponentialKind
	summaryKind
	numberPointKind
	histogramPointKind
	exponentialPointKind
	summaryPointKind
	bucketsKind
	quantileKind
	exemplarKind
	keyValueKind
	anyValueKind
	arrayKind
	keyValueListKind

	stringKind
	bytesKind
	idKind
	boolKind
	intKind
	enumKind
	doubleKind
	timeKind
	countKind
	varintCountKind
	fixedIntKind
	zigzagKind
)

// The wire types, under names that keep the tables short.
const (
	varint    = wire.Varint
	fixed64   = wire.Fixed64
	delimited = wire.Delimited
)

// The fields that are read, from opentelemetry/proto/{logs,trace,common,resource}/v1.
const (
	requestGroups = 1<<3 | delimited

	groupResource      = 1<<3 | delimited
	groupScopes        = 2<<3 | delimited
	resourceAttributes = 1<<3 | delimited

	scopedScope     = 1<<3 | delimited
	scopedRecords   = 2<<3 | delimited
	scopeName       = 1<<3 | delimited
	scopeVersion    = 2<<3 | delimited
	scopeAttributes = 3<<3 | delimited

	recordTime           = 1<<3 | fixed64
	recordSeverityNumber = 2<<3 | varint
	recordSeverityText   = 3<<3 | delimited
	recordBody           = 5<<3 | delimited
	recordAttributes     = 6<<3 | delimited
	recordTraceID        = 9<<3 | delimited
	recordSpanID         = 10<<3 | delimited
	recordObservedTime   = 11<<3 | fixed64
	recordEventName      = 12<<3 | delimited

	spanTraceID           = 1<<3 | delimited // these three are also a link's
	spanSpanID            = 2<<3 | delimited
	spanTraceState        = 3<<3 | delimited
	spanParentID          = 4<<3 | delimited
	spanName              = 5<<3 | delimited
	spanKind              = 6<<3 | varint
	spanStart             = 7<<3 | fixed64
	spanEnd               = 8<<3 | fixed64
	spanAttributes        = 9<<3 | delimited
	spanDroppedAttributes = 10<<3 | varint
	spanEvents            = 11<<3 | delimited
	spanDroppedEvents     = 12<<3 | varint
	spanLinks             = 13<<3 | delimited
	spanDroppedLinks      = 14<<3 | varint
	spanStatus            = 15<<3 | delimited

	eventTime       = 1<<3 | fixed64
	eventName       = 2<<3 | delimited
	eventAttributes = 3<<3 | delimited
	linkAttributes  = 4<<3 | delimited
	statusMessage   = 2<<3 | delimited
	statusCode      = 3<<3 | varint

	keyValueKey   = 1<<3 | delimited
	keyValueValue = 2<<3 | delimited

	valueString = 1<<3 | delimited
	valueBool   = 2<<3 | varint
	valueInt    = 3<<3 | varint
	valueDouble = 4<<3 | fixed64
	valueArray  = 5<<3 | delimited
	valueList   = 6<<3 | delimited
	valueBytes  = 7<<3 | delimited
	listValues  = 1<<3 | delimited // of an array or a key-value list
)

type schemaField struct {
	tag                 wire.Tag
	jsonName, protoName string
	kind                kind
	repeated            bool
}

// schema lists the fields of each message. It is never written to.
var schema = [...][]schemaField{
	logsRequestKind: {{requestGroups, "resourceLogs", "resource_logs", resourceLogsKind, true}},
	resourceLogsKind: {
		{groupResource, "resource", "resource", resourceKind, false},
		{groupScopes, "scopeLogs", "scope_logs", scopeLogsKind, true},
	},
	resourceKind: {{resourceAttributes, "attributes", "attributes", keyValueKind, true}},
	scopeLogsKind: {
		{scopedScope, "scope", "scope", scopeKind, false},
		{scopedRecords, "logRecords", "log_records", logRecordKind, true},
	},
	scopeKind: {
		{scopeName, "name", "name", stringKind, false},
		{scopeVersion, "version", "version", stringKind, false},
		{scopeAttributes, "attributes", "attributes", keyValueKind, true},
	},
	logRecordKind: {
		{recordTime, "timeUnixNano", "time_unix_nano", timeKind, false},
		{recordObservedTime, "observedTimeUnixNano", "observed_time_unix_nano", timeKind, false},
		{recordSeverityNumber, "severityNumber", "severity_number", enumKind, false},
		{recordSeverityText, "severityText", "severity_text", stringKind, false},
		{recordBody, "body", "body", anyValueKind, false},
		{recordAttributes, "attributes", "attributes", keyValueKind, true},
		{recordTraceID, "traceId", "trace_id", idKind, false},
		{recordSpanID, "spanId", "span_id", idKind, false},
		{recordEventName, "eventName", "event_name", stringKind, false},
	},
	traceRequestKind: {{requestGroups, "resourceSpans", "resource_spans", resourceSpansKind, true}},
	resourceSpansKind: {
		{groupResource, "resource", "resource", resourceKind, false},
		{groupScopes, "scopeSpans", "scope_spans", scopeSpansKind, true},
	},
	scopeSpansKind: {
		{scopedScope, "scope", "scope", scopeKind, false},
		{scopedRecords, "spans", "spans", spanMessageKind, true},
	},
	spanMessageKind: {
		{spanTraceID, "traceId", "trace_id", idKind, false},
		{spanSpanID, "spanId", "span_id", idKind, false},
		{spanParentID, "parentSpanId", "parent_span_id", idKind, false},
		{spanName, "name", "name", stringKind, false},
		{spanKind, "kind", "kind", enumKind, false},
		{spanStart, "startTimeUnixNano", "start_time_unix_nano", timeKind, false},
		{spanEnd, "endTimeUnixNano", "end_time_unix_nano", timeKind, false},
		{spanAttributes, "attributes", "attributes", keyValueKind, true},
		{spanStatus, "status", "status", statusKind, false},
		{spanEvents, "events", "events", eventKind, true},
		{spanLinks, "links", "links", linkKind, true},
		{spanTraceState, "traceState", "trace_state", stringKind, false},
		{spanDroppedAttributes, "droppedAttributesCount", "dropped_attributes_count", intKind, false},
		{spanDroppedEvents, "droppedEventsCount", "dropped_events_count", intKind, false},
		{spanDroppedLinks, "droppedLinksCount", "dropped_links_count", intKind, false},
	},
	eventKind: {
		{eventTime, "timeUnixNano", "time_unix_nano", timeKind, false},
		{eventName, "name", "name", stringKind, false},
		{eventAttributes, "attributes", "attributes", keyValueKind, true},
	},
	linkKind: {
		{spanTraceID, "traceId", "trace_id", idKind, false},
		{spanSpanID, "spanId", "span_id", idKind, false},
		{spanTraceState, "traceState", "trace_state", stringKind, false},
		{linkAttributes, "attributes", "attributes", keyValueKind, true},
	},
	statusKind: {
		{statusMessage, "message", "message", stringKind, false},
		{statusCode, "code", "code", enumKind, false},
	},
	metricsRequestKind: {
		{requestGroups, "resourceMetrics", "resource_metrics", resourceMetricsKind, true},
	},
	resourceMetricsKind: {
		{groupResource, "resource", "resource", resourceKind, false},
		{groupScopes, "scopeMetrics", "scope_metrics", scopeMetricsKind, true},
	},
	scopeMetricsKind: {
		{scopedScope, "scope", "scope", scopeKind, false},
		{scopedRecords, "metrics", "metrics", metricKind, true},
	},
	metricKind: {
		{metricName, "name", "name", stringKind, false},
		{metricDescription, "description", "description", stringKind, false},
		{metricUnit, "unit", "unit", stringKind, false},
		{metricGauge, "gauge", "gauge", gaugeKind, false},
		{metricSum, "sum", "sum", sumKind, false},
		{metricHistogram, "histogram", "histogram", histogramKind, false},
		{metricExponential, "exponentialHistogram", "exponential_histogram", exponentialKind, false},
		{metricSummary, "summary", "summary", summaryKind, false},
	},
	gaugeKind: {
		{dataPoints, "dataPoints", "data_points", numberPointKind, true},
	},
	sumKind: {
		{dataPoints, "dataPoints", "data_points", numberPointKind, true},
		{dataTemporality, "aggregationTemporality", "aggregation_temporality", enumKind, false},
		{dataMonotonic, "isMonotonic", "is_monotonic", boolKind, false},
	},
	histogramKind: {
		{dataPoints, "dataPoints", "data_points", histogramPointKind, true},
		{dataTemporality, "aggregationTemporality", "aggregation_temporality", enumKind, false},
	},
	exponentialKind: {
		{dataPoints, "dataPoints", "data_points", exponentialPointKind, true},
		{dataTemporality, "aggregationTemporality", "aggregation_temporality", enumKind, false},
	},
	summaryKind: {
		{dataPoints, "dataPoints", "data_points", summaryPointKind, true},
	},
	numberPointKind: {
		{numberAttributes, "attributes", "attributes", keyValueKind, true},
		{pointStart, "startTimeUnixNano", "start_time_unix_nano", timeKind, false},
		{pointTime, "timeUnixNano", "time_unix_nano", timeKind, false},
		{numberFlags, "flags", "flags", intKind, false},
		{numberExemplars, "exemplars", "exemplars", exemplarKind, true},
		{numberDouble, "asDouble", "as_double", doubleKind, false},
		{numberInt, "asInt", "as_int", fixedIntKind, false},
	},
	histogramPointKind: {
		{histogramAttributes, "attributes", "attributes", keyValueKind, true},
		{pointStart, "startTimeUnixNano", "start_time_unix_nano", timeKind, false},
		{pointTime, "timeUnixNano", "time_unix_nano", timeKind, false},
		{histogramFlags, "flags", "flags", intKind, false},
		{histogramExemplars, "exemplars", "exemplars", exemplarKind, true},
		{pointCount, "count", "count", countKind, false},
		{pointSum, "sum", "sum", doubleKind, false},
		{histogramCounts, "bucketCounts", "bucket_counts", countKind, true},
		{histogramBounds, "explicitBounds", "explicit_bounds", doubleKind, true},
	},
	exponentialPointKind: {
		{exponentialAttributes, "attributes", "attributes", keyValueKind, true},
		{pointStart, "startTimeUnixNano", "start_time_unix_nano", timeKind, false},
		{pointTime, "timeUnixNano", "time_unix_nano", timeKind, false},
		{exponentialFlags, "flags", "flags", intKind, false},
		{exponentialExemplars, "exemplars", "exemplars", exemplarKind, true},
		{pointCount, "count", "count", countKind, false},
		{pointSum, "sum", "sum", doubleKind, false},
		{exponentialScale, "scale", "scale", zigzagKind, false},
		{exponentialZeroCount, "zeroCount", "zero_count", countKind, false},
		{exponentialZeroThreshold, "zeroThreshold", "zero_threshold", doubleKind, false},
		{exponentialPositive, "positive", "positive", bucketsKind, false},
		{exponentialNegative, "negative", "negative", bucketsKind, false},
	},
	bucketsKind: {
		{bucketsOffset, "offset", "offset", zigzagKind, false},
		{bucketsCounts, "bucketCounts", "bucket_counts", varintCountKind, true},
	},
	summaryPointKind: {
		{numberAttributes, "attributes", "attributes", keyValueKind, true},
		{pointStart, "startTimeUnixNano", "start_time_unix_nano", timeKind, false},
		{pointTime, "timeUnixNano", "time_unix_nano", timeKind, false},
		{numberFlags, "flags", "flags", intKind, false},
		{pointCount, "count", "count", countKind, false},
		{pointSum, "sum", "sum", doubleKind, false},
		{summaryQuantiles, "quantileValues", "quantile_values", quantileKind, true},
	},
	quantileKind: {
		{quantileRank, "quantile", "quantile", doubleKind, false},
		{quantileValue, "value", "value", doubleKind, false},
	},
	keyValueKind: {
		{keyValueKey, "key", "key", stringKind, false},
		{keyValueValue, "value", "value", anyValueKind, false},
	},
	anyValueKind: {
		{valueString, "stringValue", "string_value", stringKind, false},
		{valueInt, "intValue", "int_value", intKind, false},
		{valueBool, "boolValue", "bool_value", boolKind, false},
		{valueDouble, "doubleValue", "double_value", doubleKind, false},
		{valueArray, "arrayValue", "array_value", arrayKind, false},
		{valueList, "kvlistValue", "kvlist_value", keyValueListKind, false},
		{valueBytes, "bytesValue", "bytes_value", bytesKind, false},
	},
	arrayKind:        {{listValues, "values", "values", anyValueKind, true}},
	keyValueListKind: {{listValues, "values", "values", keyValueKind, true}},
}

// mistyped refuses a field that message has, but not with this wire type. It lets unknown fields pass.
func mistyped(message kind, t wire.Tag) *intake.Refusal {
	if field := fieldTagged(message, t); field != nil && field.tag != t {
		return intake.Malformed(field.jsonName + " must be " + field.expected())
	}
	return nil
}

// fieldTagged returns the field with t's number, or nil.
func fieldTagged(message kind, t wire.Tag) *schemaField {
	for i := range schema[message] {
		if field := &schema[message][i]; field.tag.Number() == t.Number() {
			return field
		}
	}
	return nil
}

func (f *schemaField) expected() string {
	switch {
	case f.repeated && f.kind > stringKind:
		return "a list, each element " + (&schemaField{kind: f.kind}).expected()
	case f.repeated:
		return "a list of objects"
	case f.kind < stringKind:
		return "an object"
	}
	return [...]string{
		stringKind: "a string", bytesKind: "bytes (base64 in JSON)", idKind: "bytes (hex in JSON)", boolKind: "true or false",
		intKind: "a 64-bit integer", enumKind: "an integer", doubleKind: "a number", timeKind: "a count of nanoseconds",
		countKind: "a count", varintCountKind: "a count", fixedIntKind: "a 64-bit integer", zigzagKind: "a 32-bit integer",
	}[f.kind]
}

// skip passes over a field of message that the caller does not read, and stops if it is a mistyped one.
func skip(c *wire.Cursor, message kind) { c.Stop(mistyped(message, c.Tag)) }
