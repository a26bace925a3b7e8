package corpus

import (
	"bytes"
	"iter"
	"time"
)

const (
	// exportInterval is the SDKs' default, in seconds.
	exportInterval = 5
	// gatewayCount Collectors each gather the exports of some services into requests.
	gatewayCount = 3
)

// Span is what the queries ask about a span, and the span itself.
type Span struct {
	Pod       *Pod
	TraceID   [16]byte
	Time      int64 // Unix nanoseconds
	Duration  time.Duration
	Name      string
	Operation string // its route, method or topic, if it handles a request or a message
	User      string // its UserKey, if any
	Status    int64  // its StatusKey or OldStatusKey, if any
	Failed    bool
	Encoded   []byte // as an OTLP Span
}

// Spans yields ExportTraceServiceRequests, which the caller may keep, in constant memory. It shows each trace to
// visit first, which may keep nothing of it.
func Spans(config Config, visit func(trace []Span)) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		t, exports := newTracer(config), exports{yield: yield}
		for made := 0; made < config.Rows && !exports.stopped; made += len(t.spans) {
			at := config.offsetAt(made)
			exports.advance(int(at / time.Second))
			t.trace(at, min(MostSpans, config.Rows-made))
			visit(t.spans)
			for i, source := range t.sources {
				exports.add(source, t.spans[i].Encoded)
			}
		}
		exports.advance(exports.second + exportInterval)
		for i := range exports.gateways {
			exports.send(&exports.gateways[i])
		}
	}
}

// exports carries spans from the pods' SDKs, through the gateways, into requests.
type exports struct {
	second   int
	waiting  [exportInterval][]*instance // by phase
	gateways [gatewayCount]gateway
	yield    func([]byte) bool
	stopped  bool
}

type gateway struct {
	request []byte
	spans   int
}

func (e *exports) add(from source, span []byte) {
	pod := from.instance
	if pod.spans++; pod.spans == 1 {
		e.waiting[pod.phase] = append(e.waiting[pod.phase], pod)
	}
	pod.pending[from.library] = appendText(pod.pending[from.library], spansField, span)
}

func (e *exports) advance(to int) {
	for e.second = max(e.second, to-exportInterval); e.second < to; e.second++ {
		due := &e.waiting[e.second%exportInterval]
		for _, pod := range *due {
			g := &e.gateways[pod.gateway]
			g.spans += pod.spans
			if g.request = pod.export(g.request); g.spans >= RequestRows {
				e.send(g)
			}
		}
		*due = (*due)[:0]
	}
}

func (e *exports) send(g *gateway) {
	e.stopped = e.stopped || g.spans > 0 && !e.yield(bytes.Clone(g.request))
	*g = gateway{request: g.request[:0]}
}

// export moves the pending spans to a request, as one ResourceSpans.
func (pod *instance) export(request []byte) []byte {
	scopeSize := func(library int) int { return fieldSize(len(pod.scopes[library])) + len(pod.pending[library]) }
	size := fieldSize(len(pod.resource))
	for library, spans := range pod.pending {
		if len(spans) > 0 {
			size += fieldSize(scopeSize(library))
		}
	}
	request = appendText(appendHeader(request, resourceSpansField, size), resourceField, pod.resource)
	for library, spans := range pod.pending {
		if len(spans) > 0 {
			request = appendHeader(request, scopeSpansField, scopeSize(library))
			request = append(appendText(request, scopeField, pod.scopes[library]), spans...)
			pod.pending[library] = spans[:0]
		}
	}
	pod.spans = 0
	return request
}
