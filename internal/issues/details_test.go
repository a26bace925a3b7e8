package issues

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/plimsoll/plimsoll/internal/event"
)

func TestEachSpellingIsShownAlike(t *testing.T) {
	const (
		stack  = `{"frames":[{"function":"pay","filename":"a.py","lineno":3}]}`
		raised = `{"type":"E","value":"x","stacktrace":` + stack + `}`
		crumb  = `{"timestamp":"2027-01-02T03:04:05.5Z","level":"warning"}`
	)
	for _, c := range []struct {
		shows     string
		spellings []string
	}{
		{`"frames":[{"function":"pay","module":"","filename":"a.py","path":"","line":3,"column":0,"in_app":true,`, []string{
			`{"exception":{"values":[` + raised + `]}}`, `{"exception":[null,` + raised + `]}`, " {\n\"exception\" : " + raised + " } ",
			`{"exception":[{"type":"E","value":"x"}],"stacktrace":` + stack + `}`,
			`{"sentry.interfaces.Exception":{"type":"E","value":"x"},"sentry.interfaces.Stacktrace":` + stack + `}`,
			`{"exception":[{"type":"E","value":"x","stacktrace":{"frames":[null,{"function":"pay","filename":"a.py","lineno":"3","colno":-1,"vars":null}]}}]}`,
			`{"exception":[{"type":"E","value":"x","thread_id":2}],"threads":[{"id":1,"crashed":true},{"id":"2","stacktrace":` + stack + `}]}`,
			`{"exception":[{"type":"E","value":"x","stacktrace":{"frames":null}}],"threads":{"values":[{},{"crashed":true,"stacktrace":` + stack + `}]}}`,
		}},
		{`"exceptions":[{"type":"","value":"","module":"","handled":null,"mechanism":"","frames":[{"function":"pay"`, []string{
			`{"stacktrace":` + stack + `}`, `{"threads":[{"stacktrace":` + stack + `}]}`,
		}},
		{`"handled":false`, []string{`{"exception":[{"mechanism":{"handled":false}}]}`}},
		{`"in_app":false,"pre_context":["","a"],"context_line":""`, []string{
			`{"stacktrace":{"frames":[{"in_app":false,"pre_context":[null,"a"],"context_line":null}]}}`,
		}},
		{`"in_app":false`, []string{`{"stacktrace":{"frames":[{"abs_path":"/usr/lib/python3/site-packages/flask/app.py"}]}}`}},
		{`"breadcrumbs":[{"time":"2027-01-02T03:04:05.5Z","type":"default","category":"","level":"warn",`, []string{
			`{"breadcrumbs":[` + crumb + `]}`, `{"breadcrumbs":{"values":[7,` + crumb + `]}}`,
			`{"breadcrumbs":[{"timestamp":1798859045.5,"level":"warn"}]}`, `{"breadcrumbs":[{"timestamp":"2027-01-02T03:04:05.500","level":"WARN"}]}`,
		}},
		{`"breadcrumbs":[{"type":"default"`, []string{
			`{"breadcrumbs":[{"timestamp":"soon"}]}`, `{"breadcrumbs":[{"timestamp":"9999-12-31T23:59:59-05:00"}]}`,
		}},
		{`"query":[{"name":"b","value":"x y"},{"name":"a","value":"1"},{"name":"a","value":"%"}]`, []string{
			`{"request":{"query_string":"?b=x+y&a=1&a=%"}}`, `{"request":{"query_string":{"b":"x y","a":[1,"%"]}}}`,
			`{"request":{"query_string":[["b","x y"],["a",1],null,["a","%"]]}}`,
		}},
		{`"query":[{"name":"a","value":"1"}]`, []string{`{"request":{"url":"https://shop.example/?a=1#b=2"}}`}},
		{`"headers":[{"name":"Accept","value":"a:b"}],"cookies":[{"name":"c","value":"1"},{"name":"d","value":"2"}]`, []string{
			`{"request":{"headers":{"Accept":"a:b"},"cookies":"c=1; d=2"}}`, `{"request":{"headers":{"Accept":["a:b"]},"cookies":{"c":1,"d":"2"}}}`,
			`{"request":{"headers":[["Accept","a:b"]],"cookies":[["c","1"],["d","2"]]}}`,
		}},
		{`"extra":{"z":12345678901234567890123,"a":1.50,"e":1e400}`, []string{`{"extra":{"z":12345678901234567890123, "a":1.50, "e":1e400}}`}},
		{`"exceptions":[],"breadcrumbs":[],"contexts":{},"extra":{}`, []string{
			``, `{}`, `[]`, `{"exception":7,"breadcrumbs":"x","request":null,"extra":[],"contexts":null,"user":3}`, `{"exception":{"values":null}}`, `{"extra":{"cut":`,
		}},
	} {
		var first string
		for i, details := range c.spellings {
			shown, err := json.Marshal(newEvent(&ErrorRow{}, &event.Fault{Platform: "python"}, []byte(details)))
			if i == 0 {
				first = string(shown)
			}
			if err != nil || string(shown) != first || !strings.Contains(first, c.shows) {
				t.Errorf("%s is shown as\n%s\nwant it like the first, with %s (%v)", details, shown, c.shows, err)
			}
		}
	}
}
