package otlp

import (
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/plimsoll/plimsoll/internal/intake"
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
	keyValueKind
	anyValueKind
	arrayKind
	keyValueListKind

	stringKind
	bytesKind
	idKind
	boolKind
	intKind
	severityKind
	doubleKind
	timeKind
)

// tag is a field's number and wire type, as protobuf writes them.
type tag uint64

const (
	varint    = tag(protowire.VarintType)
	fixed64   = tag(protowire.Fixed64Type)
	delimited = tag(protowire.BytesType)
)

// The fields that are read, from opentelemetry/proto/{logs,common,resource}/v1.
const (
	requestResourceLogs = 1<<3 | delimited

	resourceLogsResource  = 1<<3 | delimited
	resourceLogsScopeLogs = 2<<3 | delimited
	resourceAttributes    = 1<<3 | delimited

	scopeLogsScope   = 1<<3 | delimited
	scopeLogsRecords = 2<<3 | delimited
	scopeName        = 1<<3 | delimited
	scopeVersion     = 2<<3 | delimited
	scopeAttributes  = 3<<3 | delimited

	recordTime           = 1<<3 | fixed64
	recordSeverityNumber = 2<<3 | varint
	recordSeverityText   = 3<<3 | delimited
	recordBody           = 5<<3 | delimited
	recordAttributes     = 6<<3 | delimited
	recordTraceID        = 9<<3 | delimited
	recordSpanID         = 10<<3 | delimited
	recordObservedTime   = 11<<3 | fixed64
	recordEventName      = 12<<3 | delimited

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

func (t tag) number() protowire.Number { return protowire.Number(t >> 3) }

type schemaField struct {
	tag                 tag
	jsonName, protoName string
	kind                kind
	repeated            bool
}

// schema lists the fields of each message. It is never written to.
var schema = [...][]schemaField{
	logsRequestKind: {{requestResourceLogs, "resourceLogs", "resource_logs", resourceLogsKind, true}},
	resourceLogsKind: {
		{resourceLogsResource, "resource", "resource", resourceKind, false},
		{resourceLogsScopeLogs, "scopeLogs", "scope_logs", scopeLogsKind, true},
	},
	resourceKind: {{resourceAttributes, "attributes", "attributes", keyValueKind, true}},
	scopeLogsKind: {
		{scopeLogsScope, "scope", "scope", scopeKind, false},
		{scopeLogsRecords, "logRecords", "log_records", logRecordKind, true},
	},
	scopeKind: {
		{scopeName, "name", "name", stringKind, false},
		{scopeVersion, "version", "version", stringKind, false},
		{scopeAttributes, "attributes", "attributes", keyValueKind, true},
	},
	logRecordKind: {
		{recordTime, "timeUnixNano", "time_unix_nano", timeKind, false},
		{recordObservedTime, "observedTimeUnixNano", "observed_time_unix_nano", timeKind, false},
		{recordSeverityNumber, "severityNumber", "severity_number", severityKind, false},
		{recordSeverityText, "severityText", "severity_text", stringKind, false},
		{recordBody, "body", "body", anyValueKind, false},
		{recordAttributes, "attributes", "attributes", keyValueKind, true},
		{recordTraceID, "traceId", "trace_id", idKind, false},
		{recordSpanID, "spanId", "span_id", idKind, false},
		{recordEventName, "eventName", "event_name", stringKind, false},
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
func mistyped(message kind, t tag) *intake.Refusal {
	for i := range schema[message] {
		if field := &schema[message][i]; field.tag.number() == t.number() && field.tag != t {
			return intake.Malformed(field.jsonName + " must be " + field.expected())
		}
	}
	return nil
}

func (f *schemaField) expected() string {
	switch {
	case f.repeated:
		return "a list of objects"
	case f.kind < stringKind:
		return "an object"
	}
	return [...]string{
		stringKind: "a string", bytesKind: "bytes (base64 in JSON)", idKind: "bytes (hex in JSON)", boolKind: "true or false",
		intKind: "a 64-bit integer", severityKind: "an integer", doubleKind: "a number", timeKind: "a count of nanoseconds",
	}[f.kind]
}
