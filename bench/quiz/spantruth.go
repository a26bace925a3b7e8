package quiz

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/plimsoll/plimsoll/bench/corpus"
)

// subjectSpans is the least size of the trace that is looked up.
const subjectSpans = 10

// SolveSpans works out the answers while it passes each request to send, which returns false to give up.
// With sampled, the routes are span names and their p95 is held only to what a sample can give.
func SolveSpans(config corpus.Config, sampled bool, send func(request []byte) bool) (Key, error) {
	key := Key{Corpus: config, Subjects: Subjects{User: firstUser(config)}, Answers: map[string]Truth{}}
	searches := slices.DeleteFunc(spanQueries(config, key.Subjects), func(q spanQuery) bool { return q.oracle == nil })
	routes := requestTimes{sampled: sampled, millis: map[routeName]*[]float32{}}
	searches = append(searches, spanQuery{p95PerRoute().Query, routes})
	middle := config.Start().Add(config.End.Sub(config.Start()) / 2).UnixNano()
	var subject []corpus.Span
	for request := range corpus.Spans(config, func(trace []corpus.Span) {
		isSubject := subject == nil && trace[0].Time >= middle && len(trace) >= subjectSpans
		for i := range trace {
			for j := range searches {
				searches[j].oracle.add(&trace[i])
			}
			if isSubject {
				subject = append(subject, kept(&trace[i]))
			}
		}
	}) {
		if !send(request) {
			return key, errors.New("the load was cut short")
		}
	}
	if subject == nil {
		return key, errors.New("too few spans to hold the trace that is looked up")
	}
	slices.SortFunc(subject, func(a, b corpus.Span) int { return cmp.Compare(a.Time, b.Time) })
	key.Subjects.TraceID, key.Answers[TraceByID] = hex.EncodeToString(subject[0].TraceID[:]), spanRecords(subject)
	for _, search := range searches {
		key.Answers[search.Name] = search.oracle.truth()
	}
	return key, nil
}

// firstUser is as likely to be a heavy user as any visit's is.
func firstUser(config corpus.Config) (user string) {
	for range corpus.Spans(config, func(trace []corpus.Span) { user = cmp.Or(user, trace[len(trace)-1].User) }) {
		break
	}
	return user
}

// spanOracle answers a query from all spans.
type spanOracle interface {
	add(*corpus.Span)
	truth() Truth
}

func kept(span *corpus.Span) corpus.Span {
	own := *span
	own.Encoded = bytes.Clone(span.Encoded)
	return own
}

type latestSpans struct {
	matches func(*corpus.Span) bool
	spans   []corpus.Span
}

func (l *latestSpans) add(span *corpus.Span) {
	if !l.matches(span) {
		return
	}
	if l.spans = append(l.spans, kept(span)); len(l.spans) > 10*pageRows {
		l.trim()
	}
}

func (l *latestSpans) trim() {
	l.spans = newestPage(l.spans, func(span corpus.Span) int64 { return span.Time })
}

func (l *latestSpans) truth() Truth {
	l.trim()
	return spanRecords(l.spans)
}

type failures struct{ counts counts }

func (f failures) add(span *corpus.Span) {
	if span.Status >= 500 {
		f.counts.groups[span.Pod.Service]++
	}
}

func (f failures) truth() Truth { return f.counts.truth("") }

type routeName struct{ service, operation string }

// requestTimes keeps four bytes for each request, since an exact percentile needs them all.
type requestTimes struct {
	sampled bool
	millis  map[routeName]*[]float32
}

func (r requestTimes) add(span *corpus.Span) {
	if span.Operation == "" {
		return
	}
	name := routeName{span.Pod.Service, span.Operation}
	if r.sampled {
		name.operation = span.Name
	}
	times := r.millis[name]
	if times == nil {
		times = new([]float32)
		r.millis[name] = times
	}
	*times = append(*times, float32(span.Duration)/float32(time.Millisecond))
}

func (r requestTimes) truth() Truth {
	truth := Truth{By: []string{corpus.ServiceKey, operationField}, Groups: map[string]Bounds{}, P95: map[string]Bounds{}}
	for route, times := range r.millis {
		slices.Sort(*times)
		name, count := route.service+" "+route.operation, len(*times)
		whole, fraction := math.Modf(0.95 * float64(count-1))
		below, above := float64((*times)[int(whole)]), float64((*times)[min(int(whole)+1, count-1)])
		exact := below + fraction*(above-below)
		truth.Groups[name], truth.P95[name] = Bounds{float64(count), float64(count)}, Bounds{exact * (1 - ValueTolerance), exact * (1 + ValueTolerance)}
		if r.sampled {
			truth.P95[name] = sampledP95(*times)
		}
	}
	return truth
}

// spanRecords reads spans back from the bytes that were sent.
func spanRecords(spans []corpus.Span) (truth Truth) {
	for _, sent := range spans {
		var span tracepb.Span
		if err := proto.Unmarshal(sent.Encoded, &span); err != nil {
			panic(fmt.Errorf("the generator wrote a span that is not OTLP: %w", err))
		}
		record := Record{
			TimeField: timeText(time.Unix(0, int64(span.StartTimeUnixNano))), "duration_ns": fmt.Sprint(span.EndTimeUnixNano - span.StartTimeUnixNano),
			"trace_id": hex.EncodeToString(span.TraceId), "span_id": hex.EncodeToString(span.SpanId), "parent_span_id": hex.EncodeToString(span.ParentSpanId),
			"name": span.Name, "kind": lastWord(span.Kind), "status": lastWord(span.Status.GetCode()), "status_message": span.Status.GetMessage(),
		}
		for _, attribute := range sent.Pod.Resource {
			record[attribute.Key] = text(attribute.Value)
		}
		record.addAttributes("", span.Attributes)
		for i, event := range span.Events {
			record[itemPrefix("events", i)+"name"] = event.Name
			record.addAttributes(itemPrefix("events", i), event.Attributes)
		}
		for i, link := range span.Links {
			record[itemPrefix("links", i)+"span_id"] = hex.EncodeToString(link.SpanId)
		}
		truth.Rows = append(truth.Rows, record)
	}
	return truth
}

func (r Record) addAttributes(prefix string, attributes []*commonpb.KeyValue) {
	for _, attribute := range attributes {
		r[prefix+attribute.Key] = attribute.Value.GetStringValue()
		if integer, ok := attribute.Value.Value.(*commonpb.AnyValue_IntValue); ok {
			r[prefix+attribute.Key] = fmt.Sprint(integer.IntValue)
		}
	}
}

// lastWord turns SPAN_KIND_SERVER into server.
func lastWord(constant fmt.Stringer) string {
	name := constant.String()
	return strings.ToLower(name[strings.LastIndexByte(name, '_')+1:])
}
