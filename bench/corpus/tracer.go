package corpus

import (
	"encoding/binary"
	"strconv"
	"time"
)

const (
	// MostSpans is the size of the longest traces.
	MostSpans = 60
	meanSpans = 10

	// A span fails by itself, or passes on the failure of a child.
	failureShare = 0.01
	passedOn     = 0.6
	// A few spans stall, on top of their log-normal time.
	stallShare  = 0.01
	stallFactor = 20
)

// tracer plays out one trace at a time.
type tracer struct {
	random
	*vocabulary
	start     int64
	fronts    []*endpoint // the proxies'
	endpoints []*endpoint
	balancer  *instance // which calls the first service, and is not traced
	messages  [2][]byte // an RPC's two events, without their times

	visit
	room    int // for more spans in this trace
	spans   []Span
	sources []source
	calls   [MostSpans]call
	encoded []byte
	scratch []byte
}

// visit is what the spans of a trace have in common.
type visit struct {
	traceID             [16]byte
	began               time.Duration
	user, client, agent string
}

type source struct {
	*instance
	library library
}

// call is a span in the making.
type call struct {
	random
	*visit
	*site
	program      *program
	pod, from    *instance
	id, parent   [8]byte
	entity       string
	thread       int
	status, size int64
	offset       int64
	start, end   time.Duration
	failed       bool
}

func newTracer(config Config) *tracer {
	r := newRandom(config.Seed)
	t := &tracer{random: r, vocabulary: newVocabulary(r), start: config.Start().UnixNano(), balancer: &instance{Pod: &Pod{}, address: podAddress(r)}}
	for i, direction := range []string{"RECEIVED", "SENT"} {
		attributes := encodeAttributes(eventAttributesField, Attribute{"message.type", direction}, Attribute{"message.id", int64(1)})
		t.messages[i] = append(appendText(nil, eventNameField, "message"), attributes...)
	}
	for !t.plan(config.length()) {
		continue
	}
	return t
}

// plan draws the services and their calls, and reports whether their traces have about the mean size that is wanted.
func (t *tracer) plan(length time.Duration) bool {
	const trials = 2000
	t.fronts, t.endpoints = nil, nil
	for _, p := range newPrograms(t.random, length) {
		if t.endpoints = append(t.endpoints, p.endpoints...); p.kind == proxy {
			t.fronts = append(t.fronts, p.endpoints...)
		}
	}
	spans := 0
	for range trials {
		t.trace(0, MostSpans)
		spans += len(t.spans)
	}
	return spans > (meanSpans-1)*trials && spans < (meanSpans+1)*trials
}

// trace replaces spans and sources with those of a trace that starts at about the given time.
func (t *tracer) trace(at time.Duration, room int) {
	t.spans, t.sources, t.encoded, t.room = t.spans[:0], t.sources[:0], t.encoded[:0], room
	visitor := t.anyUser(t.random)
	t.visit = visit{began: at, client: visitor.address, agent: popular(t.random, t.agents)}
	if t.chance(0.7) {
		t.user = visitor.id
	}
	binary.LittleEndian.PutUint64(t.traceID[:], t.Uint64())
	binary.LittleEndian.PutUint64(t.traceID[8:], t.Uint64())
	entries := t.endpoints
	if t.chance(0.6) {
		entries = t.fronts
	}
	outside := call{pod: t.balancer, entity: t.anyEntity(), size: t.anySize(), offset: int64(at / (50 * time.Millisecond))}
	t.serve(popular(t.random, entries), &outside, at+t.within(time.Second))
}

func (t *tracer) anyEntity() string { return strconv.Itoa(entityID(t.random)) }

func (t *tracer) anySize() int64 { return int64(t.logNormal(2000, 1.2)) }

func (t *tracer) open(s *site, parent *call, at time.Duration) *call {
	t.room--
	c := &t.calls[t.room]
	*c = *parent
	c.random, c.visit, c.site, c.parent, c.start, c.failed = t.random, &t.visit, s, parent.id, at, false
	binary.LittleEndian.PutUint64(c.id[:], t.Uint64())
	return c
}

// ownTime shrinks near the end of LongestTrace, as deadlines would make it.
func (t *tracer) ownTime(c *call) time.Duration {
	millis := t.logNormal(c.ownMillis, 0.7)
	if t.chance(stallShare) {
		millis *= stallFactor
	}
	return time.Microsecond + max(0, min(time.Duration(millis*float64(time.Millisecond)), (t.began+LongestTrace/2-c.start)/4))
}

func (t *tracer) serve(e *endpoint, caller *call, at time.Duration) *call {
	c := t.open(e.site, caller, at)
	c.program, c.pod, c.from, c.thread = e.program, e.program.instanceAt(t.random, t.began), caller.pod, t.IntN(32)
	pause := 1 + 2*t.ownTime(c)/time.Duration(len(e.steps)+1)
	for _, s := range e.steps {
		if c.failed || !t.chance(s.share) {
			continue
		}
		at += 1 + t.within(pause)
		for repeat := range 1 + t.IntN(s.most) {
			if t.room == 0 || c.failed {
				break
			}
			child := t.perform(s, c, at+time.Microsecond+t.within(20*time.Microsecond), repeat > 0)
			at, c.failed = child.end, child.failed && t.chance(passedOn)
		}
	}
	c.end = at + 1 + t.within(pause)
	c.failed = c.failed || t.chance(failureShare)
	c.status = httpStatus(t.random, c.failed)
	t.record(c)
	return c
}

func (t *tracer) perform(s step, parent *call, at time.Duration, repeated bool) *call {
	c := t.open(s.site, parent, at)
	if repeated || s.callee != nil && parent.program.kind != proxy && t.chance(0.5) {
		c.entity = t.anyEntity()
	}
	if parent.program.kind != proxy && (s.library == httpLibrary || s.library == queueLibrary) {
		c.size = t.anySize()
	}
	own := t.ownTime(c)
	if s.callee != nil && !s.callee.linksBack && t.room > 0 {
		answer := t.serve(s.callee, c, at+own/2)
		c.end, c.failed, c.status = answer.end+own/2, answer.failed, answer.status
	} else {
		c.end, c.failed = at+own, t.chance(failureShare)
		c.status = httpStatus(t.random, c.failed)
		if s.callee != nil && t.room > 0 {
			t.serve(s.callee, c, c.end+t.within(50*time.Millisecond))
		}
	}
	t.record(c)
	return c
}

func (t *tracer) record(c *call) {
	span := Span{Pod: c.pod.Pod, TraceID: t.traceID, Time: t.start + int64(c.start), Duration: c.end - c.start, Name: c.name, Operation: c.operation, Failed: c.failed}
	if c.showsUser {
		span.User = t.user
	}
	if c.library == httpLibrary {
		span.Status = c.status
	}
	from := len(t.encoded)
	t.encoded = t.appendSpan(t.encoded, c)
	span.Encoded = t.encoded[from:]
	t.spans, t.sources = append(t.spans, span), append(t.sources, source{c.pod, c.library})
}

func (t *tracer) appendSpan(b []byte, c *call) []byte {
	start, end := t.start+int64(c.start), t.start+int64(c.end)
	b = appendText(appendText(b, traceIDField, t.traceID[:]), spanIDField, c.id[:])
	isRoot := c.parent == [8]byte{}
	if !isRoot {
		b = appendText(b, parentIDField, c.parent[:])
	}
	b = append(appendTime(appendTime(b, startField, start), endField, end), c.fixed...)
	for _, detail := range c.details {
		b = detail(b, c)
	}
	if c.hasMessage {
		margin := 1 + (c.end-c.start)/10
		for i, at := range [2]int64{start + int64(t.within(margin)), end - int64(t.within(margin))} {
			t.scratch = append(appendTime(t.scratch[:0], eventTimeField, at), t.messages[i]...)
			b = appendText(b, eventsField, t.scratch)
		}
	}
	if c.linksBack && !isRoot {
		t.scratch = appendText(appendText(t.scratch[:0], traceIDField, t.traceID[:]), spanIDField, c.parent[:])
		b = appendText(b, linksField, t.scratch)
	}
	if c.failed {
		b = t.appendFailure(b, c, end)
	}
	return b
}

func (t *tracer) appendFailure(b []byte, c *call, at int64) []byte {
	const errorStatus = 2
	kind := c.program.language.exceptionType()
	message := c.name + " for " + c.entity + ": " + popular(t.random, []string{"deadline exceeded", "connection reset by peer", "pool exhausted", "conflicting update"}) +
		" (" + anyOf(t.random, t.peers) + ")"
	event := appendText(appendTime(t.scratch[:0], eventTimeField, at), eventNameField, "exception")
	event = append(event, encodeAttributes(eventAttributesField, Attribute{"exception.type", kind}, Attribute{"exception.message", message},
		Attribute{"exception.stacktrace", message + popular(t.random, c.program.stacks)})...)
	b = appendText(appendString(b, "error.type", kind), eventsField, event)
	t.scratch = appendNumber(appendText(event[:0], statusMessageField, message), statusCodeField, errorStatus)
	return appendText(b, statusField, t.scratch)
}
