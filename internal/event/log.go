package event

import "strings"

// Signal names a kind of telemetry. The numbers are part of the spool's format.
type Signal uint8

// The signals, each named after its records.
const (
	Logs Signal = iota + 1
	Spans
	Errors
	Calls
	Bodies // of Calls
	Activities
	Metrics
)

func (s Signal) String() string {
	return [...]string{Logs: "logs", Spans: "spans", Errors: "errors", Calls: "llm", Bodies: "llm_bodies", Activities: "activity", Metrics: "metrics"}[s]
}

// HasIDs reports whether the signal's loader looks for earlier copies of its records.
func (s Signal) HasIDs() bool { return s != Logs && s != Metrics }

// ProjectID identifies a tenant. Zero is no project's: the start-up probe writes under it.
type ProjectID uint32

// Origin is what produced a run of records.
type Origin struct {
	Service     []byte
	Environment []byte
	Resource    Object
	// Scope holds the instrumentation scope's attributes, otel.scope.name and otel.scope.version.
	Scope Object
}

// Source is the place in a Kafka topic that a record was read from. It is zero for any other record.
type Source struct {
	Topic  uint64 // stands for the topic's id
	Place  uint64 // the partition and the offset
	Replay uint64 // 0 when first read, and higher at each replay
}

// OffsetBits is the part of a Place below its partition. A million records a second fill it in nine years.
const OffsetBits = 48

// Log is one log record, without its Origin.
type Log struct {
	Time       int64  // nanoseconds since the Unix epoch
	Level      []byte // lower case; empty when unknown
	Message    []byte
	Attributes []Attribute
	TraceID    [16]byte // zero when absent
	SpanID     [8]byte

	// The sender's own severity, kept only where it says more than Level.
	SeverityText   []byte
	SeverityNumber uint8
}

// Levels are the standard levels, least severe first. Each covers four OpenTelemetry severity numbers.
var Levels = [...]string{"trace", "debug", "info", "warn", "error", "fatal"}

// IsFailure reports whether rows of a level are stored apart from the rest.
func IsFailure(level string) bool { return level == "error" || level == "fatal" }

// CanonicalLevel returns the standard level that name stands for, or else name in lower case.
func CanonicalLevel(name string) string {
	name = strings.ToLower(strings.TrimSpace(name))
	switch name {
	case "verbose", "vrb", "trc", "finest", "finer":
		return "trace"
	case "dbg", "fine":
		return "debug"
	case "information", "informational", "inf", "notice":
		return "info"
	case "warning", "wrn":
		return "warn"
	case "err", "eror", "severe":
		return "error"
	case "critical", "crit", "ftl", "panic", "dpanic", "alert", "emerg", "emergency":
		return "fatal"
	}
	return name
}
