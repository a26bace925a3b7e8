package corpus

import (
	"math"
	"strconv"
	"strings"
	"time"
)

const (
	// An incident multiplies one busy service's failures for a while.
	incidentLength = 15 * time.Minute
	incidentFactor = 8
	// With at most maxCallDepth nested calls, these keep a trace within LongestTrace.
	maxCallDepth = 3
	maxOwnTime   = 10 * time.Second
)

// traffic plays out the cluster's work, one request, job or housekeeping line at a time.
type traffic struct {
	random
	*vocabulary
	start      int64
	services   []*service
	incident   *service
	incidentAt time.Duration
	rows       []Row
	message    []byte
}

// origin is what the services that share one piece of work have in common.
type origin struct {
	traceID   [16]byte
	requestID string
	user      *user
}

// task is one service's part in a piece of work. Its lines repeat its values.
type task struct {
	origin
	service  *service
	pod      *Pod
	spanID   [8]byte
	route    route
	entity   string
	client   string
	now      time.Duration
	status   int64
	millis   float64
	ongoing  []Attribute
	finished []Attribute
}

func newTraffic(config Config) *traffic {
	r := newRandom(config.Seed)
	t := &traffic{random: r, vocabulary: newVocabulary(r), start: config.Start().UnixNano(), services: newServices(r)}
	t.incident, t.incidentAt = t.services[1+r.IntN(4)], r.within(Period-incidentLength)
	return t
}

// next returns the rows of one piece of work that starts at about the given time. They are valid until the next call.
func (t *traffic) next(at time.Duration) []Row {
	t.rows = t.rows[:0]
	at += t.within(time.Second)
	s := popular(t.random, t.services)
	if s.kind == daemon || t.chance(0.15) {
		t.log(&task{service: s, pod: s.podAt(t.random, at), now: at}, popular(t.random, s.housekeeping))
		return t.rows
	}
	from := origin{requestID: t.uuid()}
	if t.chance(0.7) {
		from.user = t.anyUser(t.random)
	}
	if s.traced && t.chance(0.8) {
		t.fill(from.traceID[:])
	}
	t.perform(s, from, at, 0)
	return t.rows
}

// perform logs a service's handling of a request or job, with the calls it makes, and returns when it ended.
func (t *traffic) perform(s *service, from origin, at time.Duration, depth int) time.Duration {
	k := t.newTask(s, from, at)
	steps := 0
	if s.kind != proxy {
		steps = t.IntN(4)
	}
	ownTime := min(maxOwnTime, time.Duration(t.logNormal(k.route.medianMillis, 0.8)*float64(time.Millisecond)))
	pause := func() { k.now += 1 + t.within(1+2*ownTime/time.Duration(steps+2)) }
	for range steps {
		pause()
		t.log(k, t.step(s))
	}
	if depth < maxCallDepth-1 && len(s.callees) > 0 && (s.kind == proxy || t.chance(0.3)) {
		k.now = t.perform(popular(t.random, s.callees), from, k.now, depth+1)
	}
	failed := t.chance(t.failureRate(s, at))
	if failed {
		pause()
		t.log(k, popular(t.random, s.errors))
	}
	pause()
	t.finish(k, k.now-at, failed)
	t.log(k, s.summary)
	return k.now
}

func (t *traffic) step(s *service) *shape {
	switch draw := t.Float64(); {
	case draw < 0.085:
		return s.freeText
	case draw < 0.17:
		return popular(t.random, s.warnings)
	case draw < 0.34:
		return popular(t.random, s.details)
	default:
		return popular(t.random, s.steps)
	}
}

func (t *traffic) failureRate(s *service, at time.Duration) float64 {
	if s == t.incident && at >= t.incidentAt && at < t.incidentAt+incidentLength {
		return s.failures * incidentFactor
	}
	return s.failures
}

func (t *traffic) newTask(s *service, from origin, at time.Duration) *task {
	k := &task{origin: from, service: s, pod: s.podAt(t.random, at), now: at, route: popular(t.random, s.routes)}
	k.entity = strconv.Itoa(entityID(t.random))
	if from.traceID != [16]byte{} {
		t.fill(k.spanID[:])
	}
	k.ongoing = append(make([]Attribute, 0, 4), Attribute{RequestIDKey, from.requestID})
	if from.user != nil {
		k.client = from.user.address
		k.ongoing = append(k.ongoing, Attribute{UserKey, from.user.id})
	} else {
		k.client = publicAddress(t.random)
	}
	switch s.kind {
	case proxy, web:
		k.ongoing = append(k.ongoing, Attribute{RouteKey, k.route.pattern}, Attribute{"http.request.method", k.route.method})
	case rpc:
		k.ongoing = append(k.ongoing, Attribute{"rpc.service", k.route.pattern}, Attribute{"rpc.method", k.route.method})
	default:
		k.ongoing = append(k.ongoing, Attribute{"messaging.destination.name", k.route.pattern})
	}
	return k
}

func (t *traffic) finish(k *task, took time.Duration, failed bool) {
	k.millis = math.Round(float64(took)/float64(time.Microsecond)) / 1000
	k.status = httpStatus(t.random, failed)
	k.finished = append(make([]Attribute, 0, 4), Attribute{DurationKey, k.millis})
	switch k.service.kind {
	case proxy:
		k.finished = append(k.finished, Attribute{StatusKey, k.status}, Attribute{"client.address", k.client})
	case web:
		k.finished = append(k.finished, Attribute{StatusKey, k.status}, Attribute{"http.response.body.size", int64(t.logNormal(2000, 1.2))})
	case rpc:
		k.finished = append(k.finished, Attribute{"rpc.grpc.status_code", grpcCode(k.status)}, Attribute{"cache.hit", t.chance(0.6)})
	default:
		k.finished = append(k.finished, Attribute{"messaging.destination.partition.id", strconv.Itoa(t.IntN(12))},
			Attribute{"job.attempt", int64(1 + t.zipf(3))}, Attribute{"job.succeeded", !failed})
	}
}

func httpStatus(r random, failed bool) int64 {
	switch {
	case failed:
		return popular(r, []int64{500, 503, 502, 504})
	case r.chance(0.12):
		return popular(r, []int64{304, 404, 201, 204, 400, 302, 401, 409, 429})
	default:
		return 200
	}
}

func grpcCode(status int64) int64 {
	const ok, notFound, unavailable = 0, 5, 14
	switch {
	case status >= 500:
		return unavailable
	case status >= 400:
		return notFound
	default:
		return ok
	}
}

func (k *task) path() string { return strings.Replace(k.route.pattern, ":id", k.entity, 1) }

func (t *traffic) log(k *task, s *shape) {
	t.message = t.render(t.message[:0], s.parts, k)
	if len(s.stacks) > 0 && t.chance(0.7) {
		t.message = append(t.message, popular(t.random, s.stacks)...)
	}
	attributes := make([]Attribute, 0, len(s.attributes)+len(k.ongoing)+len(k.finished))
	attributes = append(append(append(attributes, s.attributes...), k.ongoing...), k.finished...)
	t.rows = append(t.rows, Row{
		Pod: k.pod, Time: t.start + int64(k.now), Level: s.level, Message: string(t.message),
		TraceID: k.traceID, SpanID: k.spanID, Attributes: attributes,
	})
}
