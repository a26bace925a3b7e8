package jaeger

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/traces"
	"github.com/plimsoll/plimsoll/internal/traces/waterfall"
)

// The tags under which Jaeger shows a span's own fields.
const (
	errorTag         = "error"
	kindTag          = "span.kind"
	statusTag        = "otel.status_code"
	statusMessageTag = "otel.status_description"
	traceStateTag    = "w3c.tracestate"
)

// unnamedService stands for no name, which a path or a drop-down list cannot hold.
const unnamedService = "unknown_service"

type trace struct {
	TraceID   string             `json:"traceID"`
	Spans     []span             `json:"spans"`
	Processes map[string]process `json:"processes"`
	Warnings  []string           `json:"warnings"`
}

type span struct {
	TraceID       string      `json:"traceID"`
	SpanID        string      `json:"spanID"`
	OperationName string      `json:"operationName"`
	References    []reference `json:"references"`
	StartTime     int64       `json:"startTime"` // microseconds, as are the other times
	Duration      int64       `json:"duration"`
	Tags          []tag       `json:"tags"`
	Logs          []log       `json:"logs"`
	ProcessID     string      `json:"processID"`
	Warnings      []string    `json:"warnings"`
}

type reference struct {
	RefType string `json:"refType"`
	TraceID string `json:"traceID"`
	SpanID  string `json:"spanID"`
}

type log struct {
	Timestamp int64 `json:"timestamp"`
	Fields    []tag `json:"fields"`
}

type process struct {
	ServiceName string `json:"serviceName"`
	Tags        []tag  `json:"tags"`
}

type tag struct {
	Key   string `json:"key"`
	Type  string `json:"type"`
	Value any    `json:"value"`
}

// convert returns a trace of one span or more as a tree with distinct ids, since Grafana draws nothing else.
func convert(stored traces.Trace) (trace, error) {
	converted := trace{TraceID: stored.Spans[0].TraceID, Processes: map[string]process{}}
	byIdentity, ids := make(map[[2]string]*traces.Span, len(stored.Spans)), newSpanIDs(stored.Spans)
	for _, s := range stored.Spans {
		byIdentity[[2]string{s.SpanID, s.Kind}] = s
	}
	analysis, processIDs := stored.Analyse(), map[[2]string]string{}
	above := []string{""} // the id at each depth, from no parent down
	for _, bar := range analysis.Rows {
		id := ids.claim(bar.SpanID)
		if above = append(above[:bar.Depth+1], id); bar.Oddity == waterfall.Missing {
			continue
		}
		s := byIdentity[[2]string{bar.SpanID, analysis.Labels[bar.Label].Kind}]
		shown, err := convertSpan(s, id, above[bar.Depth])
		origin := [2]string{s.Service, string(s.Resource)}
		if err == nil && processIDs[origin] == "" {
			processIDs[origin] = "p" + strconv.Itoa(len(processIDs)+1)
			converted.Processes[processIDs[origin]], err = convertProcess(s)
		}
		if err != nil {
			return trace{}, fmt.Errorf("span %s: %w", s.SpanID, err)
		}
		shown.ProcessID, shown.Warnings = processIDs[origin], warnings(bar, id)
		converted.Spans = append(converted.Spans, shown)
	}
	if stored.Truncated {
		converted.Warnings = []string{fmt.Sprintf("the trace is too large for this reply; these are its first %d spans", len(stored.Spans))}
		converted.Spans[0].Warnings = append(converted.Spans[0].Warnings, converted.Warnings...) // Grafana shows only a span's
	}
	return converted, nil
}

// spanIDs gives a new id to a span whose own has been used.
type spanIDs struct {
	isClaimed map[string]bool // for every id that the trace mentions
	last      uint64
}

func newSpanIDs(spans []*traces.Span) *spanIDs {
	ids := &spanIDs{isClaimed: make(map[string]bool, len(spans))}
	for _, s := range spans {
		ids.isClaimed[s.SpanID], ids.isClaimed[s.ParentSpanID] = false, false
	}
	return ids
}

func (ids *spanIDs) claim(id string) string {
	for isTaken := ids.isClaimed[id]; isTaken; _, isTaken = ids.isClaimed[id] {
		ids.last++
		id = fmt.Sprintf("%016x", ids.last)
	}
	ids.isClaimed[id] = true
	return id
}

func warnings(bar waterfall.Bar, id string) (all []string) {
	if id != bar.SpanID {
		all = append(all, fmt.Sprintf("its id was %s, which another span has too", bar.SpanID))
	}
	if bar.Oddity == waterfall.Cycle {
		all = append(all, "it is its own ancestor, so it is shown without its parent")
	}
	if bar.Skew != 0 {
		all = append(all, fmt.Sprintf("its clock differs from its parent's by at least %s; times are as they were sent", time.Duration(bar.Skew)))
	}
	return all
}

func convertSpan(s *traces.Span, id, parent string) (span, error) {
	var (
		attributes, scope members
		events            []struct {
			Time       time.Time
			Name       string
			Attributes members
		}
		links []struct {
			TraceID string `json:"trace_id"`
			SpanID  string `json:"span_id"`
		}
	)
	if err := errors.Join(decode(s.Attributes, &attributes), decode(s.Scope, &scope), decode(s.Events, &events), decode(s.Links, &links)); err != nil {
		return span{}, err
	}
	shown := span{
		TraceID: s.TraceID, SpanID: id, OperationName: s.Name, StartTime: s.Time.UnixMicro(), Duration: s.DurationNS / 1e3,
		Tags: withOwnTags(append(scope.tags(), attributes.tags()...), s), References: []reference{}, Logs: []log{},
	}
	if parent != "" {
		shown.References = append(shown.References, reference{"CHILD_OF", s.TraceID, parent})
	}
	for _, link := range links {
		shown.References = append(shown.References, reference{"FOLLOWS_FROM", link.TraceID, link.SpanID})
	}
	for _, e := range events {
		shown.Logs = append(shown.Logs, log{e.Time.UnixMicro(), append([]tag{{"event", "string", e.Name}}, e.Attributes.tags()...)})
	}
	return shown, nil
}

func withOwnTags(tags []tag, s *traces.Span) []tag {
	set := func(key, kind string, value any, has bool) {
		if has {
			tags = append(slices.DeleteFunc(tags, func(t tag) bool { return t.Key == key }), tag{key, kind, value})
		}
	}
	set(kindTag, "string", s.Kind, s.Kind != "unspecified")
	set(statusTag, "string", strings.ToUpper(s.Status), s.Status != "unset")
	set(errorTag, "bool", true, s.Status == "error")
	set(statusMessageTag, "string", s.StatusMessage, s.StatusMessage != "")
	set(traceStateTag, "string", s.TraceState, s.TraceState != "")
	return tags
}

func convertProcess(s *traces.Span) (process, error) {
	var resource members
	err := decode(s.Resource, &resource)
	delete(resource, "service.name")
	return process{cmp.Or(s.Service, unnamedService), resource.tags()}, err
}

func decode[Stored ~[]byte](stored Stored, target any) error {
	if len(stored) == 0 {
		return nil
	}
	return json.Unmarshal(stored, target)
}

// members is a JSON object whose values keep their spelling.
type members map[string]explore.Value

func (m members) tags() []tag {
	tags := make([]tag, 0, len(m))
	for _, key := range slices.Sorted(maps.Keys(m)) {
		tags = append(tags, newTag(key, m[key]))
	}
	return tags
}

// Grafana reads numbers as floats, which would round a larger integer. Jaeger too sends those as text.
const maxExactInteger = 1<<53 - 1

func newTag(key string, value explore.Value) tag {
	text := string(value)
	switch text[0] {
	case '"':
		return tag{key, "string", value}
	case 't', 'f':
		return tag{key, "bool", value}
	case '[', '{', 'n': // Jaeger has no such types
		return tag{key, "string", text}
	}
	n, err := strconv.ParseInt(text, 10, 64)
	switch {
	case err != nil:
		return tag{key, "float64", value}
	case n > maxExactInteger || n < -maxExactInteger:
		return tag{key, "int64", text}
	}
	return tag{key, "int64", n}
}
