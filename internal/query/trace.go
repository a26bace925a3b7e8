package query

import (
	"encoding/hex"
	"fmt"
	"time"

	"github.com/plimsoll/plimsoll/internal/schema"
)

// InTraces returns the condition that a span is of one of some traces, whose ids are as the API shows them.
func (b *Builder) InTraces(ids []string) string {
	traces, texts := make([][16]byte, len(ids)), make([]string, len(ids))
	for i, text := range ids {
		traces[i] = traceOf(text)
		texts[i] = hex.EncodeToString(traces[i][:])
	}
	return allOf(b.inMinutesOf(traces...), b.IDIn(schema.SpanTraceID, texts))
}

func traceOf(text string) (trace [16]byte) {
	id, _ := hex.DecodeString(text) // anything else finds nothing
	copy(trace[:], id)
	return trace
}

// inMinutesOf is true of every row of some traces, and lets the sort key find them.
func (b *Builder) inMinutesOf(traces ...[16]byte) string {
	return "minute IN (" + b.selectMinutes(traces...) + ")"
}

func (b *Builder) selectMinutes(traces ...[16]byte) string {
	keys := make([]int64, len(traces))
	for i, trace := range traces {
		keys[i] = int64(schema.KeyOfTrace(trace))
	}
	return fmt.Sprintf("SELECT minute FROM %s WHERE %s", b.table.Traces.Name,
		allOf(b.inProject(), "trace_key IN "+b.Ints(keys), b.minutesOf(b.scope.from, b.scope.to)))
}

// MinutesOfTrace returns a SELECT of the minutes in which a trace may have spans, in any order and with repeats.
func (b *Builder) MinutesOfTrace(id string) string { return b.selectMinutes(traceOf(id)) }

// FromTrace is From for the spans of a trace. minutes are those of MinutesOfTrace, distinct, in order and at least one.
func (b *Builder) FromTrace(id string, minutes []int64, search Node) string {
	first, last := minutes[0]*int64(time.Second), minutes[len(minutes)-1]*int64(time.Second)
	_, ofTrace := ownID{b, schema.SpanTraceID}.is(id)
	conditions := []string{b.between(max(first, b.scope.from), min(last+minute, b.scope.to)), ofTrace}
	if hasGaps := (last-first)/minute >= int64(len(minutes)); hasGaps {
		conditions = append(conditions, "minute IN "+b.Seconds(minutes))
	}
	return b.from(search, conditions...)
}
