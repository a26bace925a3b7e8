package issues

import (
	"cmp"
	"net/url"
	"strings"
	"time"

	"github.com/go-faster/jx"

	"github.com/plimsoll/plimsoll/internal/dates"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/explore"
)

// ErrorDetails is what an SDK sent, in one spelling.
type ErrorDetails struct {
	Platform    string           `json:"platform"`
	Message     string           `json:"message"`
	Exceptions  []ErrorException `json:"exceptions" nullable:"false" doc:"The oldest cause first. A stack that came with no exception is one with no type or value."`
	Breadcrumbs []Breadcrumb     `json:"breadcrumbs" nullable:"false" doc:"As they were sent, which is oldest first."`
	Request     *ErrorRequest    `json:"request,omitempty"`
	Contexts    explore.Object   `json:"contexts"`
	Extra       explore.Object   `json:"extra"`
	SDK         explore.Object   `json:"sdk"`
	Modules     explore.Object   `json:"modules" doc:"The version of each package."`
	StackText   string           `json:"stack_text" doc:"The stack as OpenTelemetry sent it."`

	SourceMapProblems []SourceMapProblem `json:"source_map_problems,omitempty" nullable:"false"`
}

// SourceMapProblem says why the frames of a file stayed minified.
type SourceMapProblem struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// Breadcrumb is something that happened before an error.
type Breadcrumb struct {
	Time     time.Time     `json:"time,omitzero" required:"false"`
	Type     string        `json:"type"`
	Category string        `json:"category"`
	Level    string        `json:"level"`
	Message  string        `json:"message"`
	Data     explore.Value `json:"data,omitempty"`
}

// ErrorRequest is the HTTP request in which an error happened.
type ErrorRequest struct {
	Method  string         `json:"method"`
	URL     string         `json:"url"`
	Query   []NamedValue   `json:"query" nullable:"false"`
	Headers []NamedValue   `json:"headers" nullable:"false"`
	Cookies []NamedValue   `json:"cookies" nullable:"false"`
	Env     explore.Object `json:"env"`
	Data    explore.Value  `json:"data,omitempty"`
}

// NamedValue is a header, a cookie or a parameter. A name may come more than once.
type NamedValue struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

func normalise(sent looseObject, fault *event.Fault) ErrorDetails {
	d := ErrorDetails{
		Platform: fault.Platform, Message: cmp.Or(fault.Message, fault.Template), Exceptions: exceptionsOf(sent, fault.Platform), Breadcrumbs: []Breadcrumb{},
		Contexts: sent["contexts"].asObject(), Extra: sent["extra"].asObject(), SDK: sent["sdk"].asObject(), Modules: sent["modules"].asObject(),
		StackText: sent["stack_text"].text(),
	}
	for _, crumb := range sent["breadcrumbs"].values() {
		at, _ := dates.Reader{}.Parse([]byte(crumb["timestamp"].text()))
		if _, err := at.UTC().MarshalJSON(); err != nil { // an offset took it out of the years that JSON has
			at = time.Time{}
		}
		d.Breadcrumbs = append(d.Breadcrumbs, Breadcrumb{
			Time: at.UTC(), Type: cmp.Or(crumb["type"].text(), "default"), Category: crumb["category"].text(),
			Level: event.CanonicalLevel(cmp.Or(crumb["level"].text(), "info")), Message: crumb["message"].text(), Data: crumb["data"].asValue(),
		})
	}
	for _, problem := range sent["source_map_problems"].values() {
		d.SourceMapProblems = append(d.SourceMapProblems, SourceMapProblem{problem["path"].text(), problem["reason"].text()})
	}
	if request := sent["request"].object(); len(request) > 0 {
		d.Request = requestOf(request)
	}
	return d
}

func requestOf(sent looseObject) *ErrorRequest {
	r := &ErrorRequest{
		Method: strings.ToUpper(sent["method"].text()), URL: sent["url"].text(), Env: sent["env"].asObject(), Data: sent["data"].asValue(),
		Query: pairsOf(sent["query_string"], parseQuery), Headers: pairsOf(sent["headers"], parseHeaders), Cookies: pairsOf(sent["cookies"], parseCookies),
	}
	if len(r.Query) == 0 { // browsers leave it in the URL
		address, _, _ := strings.Cut(r.URL, "#")
		_, inURL, _ := strings.Cut(address, "?")
		r.Query = parseQuery(inURL)
	}
	return r
}

// pairsOf reads an object, a list of pairs, or text. A value that is a list stands for one of each item.
func pairsOf(sent loose, parse func(string) []NamedValue) []NamedValue {
	if sent.is(jx.String) {
		return parse(sent.text())
	}
	pairs := []NamedValue{}
	add := func(name string, value loose) {
		values := value.texts()
		if values == nil {
			values = []string{value.text()}
		}
		for _, text := range values {
			pairs = append(pairs, NamedValue{name, text})
		}
	}
	sent.each(add)
	for _, item := range sent.items() {
		if pair := item.items(); len(pair) == 2 {
			add(pair[0].text(), pair[1])
		}
	}
	return pairs
}

func parseQuery(text string) []NamedValue {
	return splitPairs(strings.TrimPrefix(text, "?"), "&", "=", func(escaped string) string {
		if plain, err := url.QueryUnescape(escaped); err == nil {
			return plain
		}
		return escaped
	})
}

func parseHeaders(text string) []NamedValue { return splitPairs(text, "\n", ":", strings.TrimSpace) }
func parseCookies(text string) []NamedValue { return splitPairs(text, ";", "=", strings.TrimSpace) }

// splitPairs keeps the order and the faulty pairs that the standard library's parsers would lose.
func splitPairs(text, between, within string, clean func(string) string) []NamedValue {
	pairs := []NamedValue{}
	for pair := range strings.SplitSeq(text, between) {
		if name, value, _ := strings.Cut(pair, within); strings.TrimSpace(pair) != "" {
			pairs = append(pairs, NamedValue{clean(name), clean(value)})
		}
	}
	return pairs
}
