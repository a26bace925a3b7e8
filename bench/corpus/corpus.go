// Package corpus generates the logs and spans of an imaginary shop's Kubernetes cluster, the same for the same seed.
package corpus

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"time"
)

const (
	// Period is the length of time that the rows cover, however many there are.
	Period = 6 * time.Hour
	// RequestRows is how many rows a node's collector gathers before it sends them.
	RequestRows = 1000
	// LongestTrace bounds the time between the first and last row of a trace or request id.
	LongestTrace = time.Minute
)

// Config selects a corpus. End moves every row's time and changes nothing else.
type Config struct {
	Seed uint64
	Rows int
	End  time.Time
	// Shipper, if set, sends the rows, and with them only a part of each resource.
	Shipper Shipper
	// Traces makes the rows spans, and Week spreads those over seven days in place of Period.
	Traces, Week bool
	// Calls makes the rows calls of language models.
	Calls bool
	// Faults, if it has issues, makes the rows errors.
	Faults Faults
}

// Start is the earliest time that a row can have.
func (c Config) Start() time.Time { return c.End.Add(-c.length()) }

func (c Config) length() time.Duration {
	if c.Week {
		return 7 * 24 * time.Hour
	}
	return Period
}

// Level is a row's severity, spelled as in OTLP's severity text.
type Level string

// The levels in use.
const (
	Debug Level = "DEBUG"
	Info  Level = "INFO"
	Warn  Level = "WARN"
	Error Level = "ERROR"
)

// The attributes that the benchmark's queries name.
const (
	ServiceKey   = "service.name"
	PodKey       = "k8s.pod.name"
	NamespaceKey = "k8s.namespace.name"
	ContainerKey = "k8s.container.name"
	RequestIDKey = "request.id"
	UserKey      = "user.id"
	RouteKey     = "http.route"
	StatusKey    = "http.response.status_code"
	OldStatusKey = "http.status_code"
	DurationKey  = "duration_ms"
)

// The other attributes of a resource that a shipper's metadata is made from.
const (
	versionKey     = "service.version"
	nodeKey        = "k8s.node.name"
	uidKey         = "k8s.pod.uid"
	imageKey       = "container.image.name"
	containerIDKey = "container.id"
)

// Attribute is a named string, int64, float64 or bool.
type Attribute struct {
	Key   string
	Value any
}

// Pod is the source of rows, and their OTLP resource.
type Pod struct {
	Name     string
	Service  string
	Resource []Attribute

	node  int
	since time.Duration // from the start of the corpus
}

// Row is one log record. Its ids are zero outside a trace.
type Row struct {
	Pod        *Pod
	Time       int64 // Unix nanoseconds
	Level      Level
	Message    string
	TraceID    [16]byte
	SpanID     [8]byte
	Attributes []Attribute
}

// Attribute returns the value of a record attribute, or nil.
func (r Row) Attribute(key string) any {
	for _, attribute := range r.Attributes {
		if attribute.Key == key {
			return attribute.Value
		}
	}
	return nil
}

// Request is what one node's collector sends at once: rows ordered by pod, then by time.
type Request []Row

// Requests yields the corpus in the order in which the nodes would send it. The caller may keep what it is given.
func Requests(config Config) iter.Seq[Request] {
	return func(yield func(Request) bool) {
		traffic := newTraffic(config)
		pending := make([]Request, nodeCount)
		for made := 0; made < config.Rows; {
			rows := traffic.next(config.offsetAt(made))
			rows = rows[:min(len(rows), config.Rows-made)]
			made += len(rows)
			for _, row := range rows {
				node := row.Pod.node
				pending[node] = append(pending[node], row)
				if len(pending[node]) < RequestRows {
					continue
				}
				if !yield(grouped(pending[node])) {
					return
				}
				pending[node] = make(Request, 0, RequestRows)
			}
		}
		for _, request := range pending {
			if len(request) > 0 && !yield(grouped(request)) {
				return
			}
		}
	}
}

// offsetAt maps the number of rows made to a time, so that traffic swells and ebbs by about a third.
func (c Config) offsetAt(made int) time.Duration {
	const depth = 0.3
	progress, waves := float64(made)/float64(c.Rows), 2*2*math.Pi
	if c.Week {
		waves = 7 * 2 * math.Pi
	}
	return time.Duration((progress + depth*math.Sin(waves*progress)/waves) * float64(c.length()-LongestTrace))
}

func grouped(request Request) Request {
	slices.SortFunc(request, func(a, b Row) int {
		if a.Pod != b.Pod {
			return cmp.Compare(a.Pod.Name, b.Pod.Name)
		}
		return cmp.Compare(a.Time, b.Time)
	})
	return request
}
