package mcp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/control"
)

const (
	maxSpansShown = 120
	maxIndent     = 16
)

type traceInput struct {
	inProject
	TraceID string `json:"trace_id"`
	SpanID  string `json:"span_id,omitempty" jsonschema:"Show this span with its attributes and events, instead of the tree."`
}

// waterfall is the part of that route's reply that is shown.
type waterfall struct {
	Time      time.Time
	Duration  time.Duration `json:"duration_ns"`
	Labels    []struct{ Service, Name, Peer string }
	Rows      []bar
	Truncated bool
	Account   []struct {
		Kind, Name string
		Duration   time.Duration `json:"duration_ns"`
	}
}

type bar struct {
	SpanID       string `json:"span_id"`
	Label, Depth int
	Start        time.Duration `json:"start_ns"`
	Duration     time.Duration `json:"duration_ns"`
	Failed       bool          `json:"error"`
}

func getTrace(ctx context.Context, c client, in traceInput) (reply object, _ error) {
	route := "/traces/" + segment(in.TraceID)
	if in.SpanID != "" {
		err := c.read(ctx, in.inProject, route, parameters{"span_id": in.SpanID}, &reply)
		return reply, err
	}
	var trace waterfall
	if err := c.read(ctx, in.inProject, route+"/waterfall", nil, &trace); err != nil {
		return nil, err
	}
	reply = object{
		"time": trace.Time, "duration": milliseconds(trace.Duration), "span_count": len(trace.Rows), "truncated": trace.Truncated,
		"critical_path": trace.account(), "tree": trace.tree(),
	}
	if !slices.ContainsFunc(trace.Rows, func(b bar) bool { return b.Failed }) {
		return reply, nil
	}
	// The route above has found the id to be hexadecimal.
	failed := ranged{in.inProject, fmt.Sprintf("trace_id:%032s status:error", in.TraceID), stamp(trace.Time), ""}
	failures, err := search(ctx, c, searchInput{
		inSignal: inSignal{"spans", failed}, Sort: "time", Limit: 10,
		Fields: []string{"span_id", "status_message", "exception.type", "exception.message", "http.response.status_code"},
	})
	reply["first_failures"] = failures["rows"]
	return reply, err
}

func (w waterfall) account() (parts []any) {
	for _, part := range w.Account[:min(len(w.Account), 10)] {
		parts = append(parts, fmt.Sprintf("%s in %s %s", milliseconds(part.Duration), part.Kind, part.Name))
	}
	return parts
}

// tree has a line for each notable span, indented under its parent.
func (w waterfall) tree() (lines []any) {
	next := 0
	skipTo := func(i int) {
		if i > next {
			lines = append(lines, fmt.Sprintf("… %d more", i-next))
		}
		next = i + 1
	}
	for _, i := range w.notable() {
		skipTo(i)
		span, label := w.Rows[i], w.Labels[w.Rows[i].Label]
		what := label.Service + ": " + label.Name
		if label.Peer != "" {
			what += " → " + label.Peer
		}
		line := fmt.Sprintf("%s%s +%s %s %s",
			strings.Repeat("  ", min(span.Depth, maxIndent)), span.SpanID, milliseconds(span.Start), milliseconds(span.Duration), control.Abridge(what, 120))
		if span.Failed {
			line += " FAILED"
		}
		lines = append(lines, line)
	}
	skipTo(len(w.Rows))
	return lines
}

// notable returns, in order, the indexes of the first failed spans and of the longest.
func (w waterfall) notable() []int {
	var failed, others []int
	for i, span := range w.Rows {
		if span.Failed && len(failed) < maxSpansShown/2 {
			failed = append(failed, i)
		} else {
			others = append(others, i)
		}
	}
	slices.SortStableFunc(others, func(a, b int) int { return cmp.Compare(w.Rows[b].Duration, w.Rows[a].Duration) })
	chosen := slices.Concat(failed, others[:min(len(others), maxSpansShown-len(failed))])
	slices.Sort(chosen)
	return chosen
}

func milliseconds(d time.Duration) string { return fmt.Sprintf("%.2fms", d.Seconds()*1000) }
