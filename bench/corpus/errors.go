package corpus

import (
	"encoding/json"
	"fmt"
	"iter"
	"strconv"
	"strings"
	"time"
)

// MaxIssues is how many issues have a name of their own.
const MaxIssues = 1_000_000

// Faults describes the errors of a corpus. Its Rows are the events.
type Faults struct {
	Issues int
	// Bare leaves out variables, breadcrumbs, packages and the framework's frames, to make many issues quickly.
	Bare bool
}

// ErrorEvent is one request of Sentry's Python SDK.
type ErrorEvent struct {
	// Issue is the last word of its title, which the events of no other issue have.
	Issue    string
	Time     time.Time
	Release  string
	Envelope []byte
}

type object = map[string]any

// pythonEvent has its members in the order in which the SDK sets them.
type pythonEvent struct {
	Level       string          `json:"level"`
	Exception   object          `json:"exception"`
	EventID     string          `json:"event_id"`
	Timestamp   string          `json:"timestamp"`
	Contexts    object          `json:"contexts"`
	User        object          `json:"user"`
	Transaction string          `json:"transaction"`
	Tags        object          `json:"tags"`
	Breadcrumbs object          `json:"breadcrumbs,omitempty"`
	Extra       object          `json:"extra"`
	Modules     json.RawMessage `json:"modules,omitempty"`
	Request     object          `json:"request,omitempty"`
	Release     string          `json:"release"`
	Environment string          `json:"environment"`
	ServerName  string          `json:"server_name"`
	SDK         object          `json:"sdk"`
	Platform    string          `json:"platform"`
}

// Errors yields the events of a Django application in order of time. Every issue has one, and a few have most of the rest.
func Errors(config Config) iter.Seq[ErrorEvent] {
	return func(yield func(ErrorEvent) bool) {
		app := newDjango(config)
		issues := make([]int, config.Rows)
		for i := range issues {
			if issues[i] = i; i >= config.Faults.Issues {
				issues[i] = app.zipf(config.Faults.Issues)
			}
		}
		app.Shuffle(len(issues), func(i, j int) { issues[i], issues[j] = issues[j], issues[i] })
		for i, issue := range issues {
			at := config.Start().Add(config.offsetAt(i)).Truncate(time.Microsecond)
			if !yield(app.event(issue, at, ErrorRelease(3*i/config.Rows))) {
				return
			}
		}
	}
}

// ErrorRelease names one of the three releases that follow each other.
func ErrorRelease(number int) string { return fmt.Sprintf("shop@4.%d.0", number) }

// IssueName spells a number below MaxIssues without digits, which grouping would take for a value.
func IssueName(issue int) string {
	qualities := strings.Fields("open late paid void held new old bulk gift spare")
	things := strings.Fields("cart order item label price stock batch quote refund parcel")
	var parts []string
	for range 3 {
		parts, issue = append(parts, qualities[issue%10], things[issue/10%10]), issue/100
	}
	return strings.Join(parts, "_")
}

func (d *django) event(issue int, at time.Time, release string) ErrorEvent {
	name, who, trace := IssueName(issue), d.anyUser(d.random), d.hex(16)
	route := "/api/" + d.identifiers[issue%200] + "/{pk}/"
	path := strings.Replace(route, "{pk}", strconv.Itoa(entityID(d.random)), 1)
	e := pythonEvent{
		Level: "error", EventID: d.hex(16), Timestamp: pythonTime(at), Transaction: route, Release: release,
		Environment: "production", ServerName: anyOf(d.random, d.servers), Platform: "python",
		Exception: object{"values": []object{{
			"mechanism": object{"type": "django", "handled": false}, "module": "shop.errors",
			"type":       []string{"LookupFailed", "StaleState", "InvalidAmount", "Unavailable"}[issue%4],
			"value":      fmt.Sprintf("could not apply %d to %s", entityID(d.random), name),
			"stacktrace": object{"frames": d.stack(issue, path)},
		}}},
		Contexts: object{
			"trace":   object{"trace_id": trace, "span_id": d.hex(8), "parent_span_id": nil, "op": "http.server", "origin": "auto.http.django"},
			"runtime": object{"name": "CPython", "version": "3.13.1", "build": "3.13.1 (main, Dec  4 2024, 20:40:27) [GCC 12.2.0]"},
		},
		User:  object{"id": who.id, "email": who.name + "@example.com", "ip_address": who.address},
		Tags:  object{"tenant": d.identifiers[d.zipf(500)], "plan": popular(d.random, []string{"free", "team", "business"})},
		Extra: object{"sys.argv": []string{"/usr/local/bin/gunicorn", "shop.wsgi", "--workers", "4"}},
		SDK:   object{"name": "sentry.python.django", "version": "2.48.0", "integrations": strings.Fields("argv atexit dedupe django excepthook logging modules redis stdlib threading")},
	}
	if !d.config.Faults.Bare {
		e.Breadcrumbs, e.Modules, e.Request = object{"values": d.breadcrumbs(at)}, d.modules, d.request(path, who)
	}
	payload := compactJSON(e)
	header := compactJSON(object{
		"event_id": e.EventID, "sent_at": pythonTime(d.config.End),
		"trace": object{"trace_id": trace, "environment": e.Environment, "release": release, "transaction": route},
	})
	const item = `{"type":"event","content_type":"application/json","length":%d}`
	return ErrorEvent{name, at, release, fmt.Appendf(nil, "%s\n"+item+"\n%s\n", header, len(payload), payload)}
}

func pythonTime(at time.Time) string { return at.UTC().Format("2006-01-02T15:04:05.000000Z") }

// compactJSON leaves angle brackets as they are, as Python does.
func compactJSON(value any) []byte {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err) // the generator's values all encode
	}
	return []byte(strings.TrimSuffix(text.String(), "\n"))
}
