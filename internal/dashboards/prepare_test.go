package dashboards

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/prometheus/prometheus/promql/parser"

	"github.com/plimsoll/plimsoll/internal/control"
)

// The real checks of PromQL and SQL are those of other features, and e2e has them.
var dashboards = &Dashboards{
	CheckPromQL: func(expression string) error {
		_, err := parser.NewParser(parser.Options{}).ParseExpr(expression)
		return err
	},
	CheckSQL: func(context.Context, string) error { return nil },
}

func prepare(t *testing.T, members string) (control.Definition, error) {
	t.Helper()
	draft := Draft{Name: "d", Variables: []DashboardVariable{{Name: "v"}}}
	if err := json.Unmarshal([]byte("{"+members+"}"), &draft); err != nil {
		t.Fatal(err)
	}
	return dashboards.Prepare(t.Context(), control.Author{}, draft, nil)
}

func withQuery(members string) string { return `"panels":[{"queries":[{` + members + `}]}]` }
func search(q string) string          { return withQuery(fmt.Sprintf(`"signal":"logs","q":%q`, q)) }
func promQL(expression string) string { return withQuery(fmt.Sprintf(`"promql":%q`, expression)) }

func TestVariablesMayStandWhereValuesDo(t *testing.T) {
	for _, members := range []string{
		search(`service:$v -pod:(${v}-* OR x) took:>=$v status:[$v TO 599] $v environment:$env`),
		search(`"$HOME" $5 price$usd $set:1 path:~"x$"`),
		withQuery(`"signal":"llm","agg":"ratio(took:>$v)","by":["$v"]`),
		promQL(`topk($v, sum by ($v, job) (rate(up{job="$v", a=~"$v.*"}[$__rate_interval] offset $__range))) > $v`),
		promQL(`label_replace(up, "a", "$name", "b", "(?P<name>.*)") # $other`),
	} {
		if _, err := prepare(t, members); err != nil {
			t.Errorf("%s: %v", members, err)
		}
	}
}

func TestRefusalsNameTheFieldAndTheCause(t *testing.T) {
	refuses := func(members, path, cause string) {
		t.Helper()
		_, err := prepare(t, members)
		if fault, ok := errors.AsType[control.FieldError](err); !ok || fault.Path != path || !strings.Contains(fault.Cause.Error(), cause) {
			t.Errorf("%s: got %v, want %s: …%s…", members, err, path, cause)
		}
	}
	const query = "panels[0].queries[0]"
	refuses(`"name":" "`, "name", "needs a name")
	refuses(`"from":"yesterday"`, "from", "now-6h")
	refuses(`"refresh":"1s"`, "refresh", "10s, 30s")
	refuses(`"variables":[{"name":"a b"}]`, "variables[0].name", "letters")
	refuses(`"variables":[{"name":"from"}]`, "variables[0].name", "taken")
	refuses(`"variables":[{"name":"a"},{"name":"a"}]`, "variables[1].name", "another")
	refuses(`"variables":[{"name":"a","default":["x","y"]}]`, "variables[0].default", "multiple")
	refuses(`"variables":[{"name":"a","signal":"logs"}]`, "variables[0].field", "name the field")
	refuses(`"variables":[{"name":"a","signal":"logs","field":"f","q":"f:$a"}]`, "variables[0].q", "$a is not")
	refuses(`"variables":[{"name":"a","label":"job","values":["x"]}]`, "variables[0]", "one of")
	refuses(`"panels":[{"type":"pie"}]`, "panels[0].type", "timeseries")
	refuses(`"panels":[{"type":"text","width":13}]`, "panels[0].width", "12")
	refuses(`"panels":[{"type":"text"},{}]`, "panels[1].queries", "needs a query")
	refuses(`"panels":[`+strings.Repeat(`{},`, 100)+`{}]`, "panels", "100")
	refuses(`"panels":[{"type":"events","queries":[{"promql":"up"}]}]`, "panels[0].queries", "of a signal")
	refuses(withQuery(`"signal":"logs","sql":"SELECT 1"`), query, "one of")
	refuses(withQuery(`"promql":"up","by":["job"]`), query, "go with a signal")
	refuses(withQuery(`"signal":"logs","sort":"x"`), query, "events")
	refuses(withQuery(`"signal":"logs","agg":"mean(x)"`), query+".agg", "not an aggregate")
	refuses(withQuery(`"signal":"logs","agg":"sum(a),sum(b)"`), query+".agg", "one aggregate")
	refuses(withQuery(`"signal":"logs","by":["$w"]`), query+".by", "$w is not")
	refuses(search(`service:$v (a`), query+".q", "column 12")
	refuses(search(`service:$w`), query+".q", "$w is not a variable")
	refuses(search(`took:>$__interval`), query+".q", "$__interval is not a variable")
	refuses(promQL(`up{job="$w"}`), query+".promql", "$w is not a variable")
	refuses(promQL(`rate(up[$__interval]) +* 1`), query+".promql", "1:24")
}

func TestBuiltInDashboardsPrepareAndExportUnchanged(t *testing.T) {
	all, err := readBuiltIn()
	if err != nil || len(all) == 0 {
		t.Fatalf("%d are built in: %v", len(all), err)
	}
	for _, builtIn := range all {
		first, err := dashboards.Prepare(t.Context(), control.Author{}, builtIn.Draft, nil)
		if err != nil {
			t.Fatalf("%s: %v", builtIn.Key, err)
		}
		exported, err := dashboards.Export(first)
		if err != nil {
			t.Fatal(err)
		}
		second, err := dashboards.Prepare(t.Context(), control.Author{}, exported, &first)
		if err != nil || second.Body != first.Body || second.Name != builtIn.Name {
			t.Errorf("%s came back as %+v, %v", builtIn.Key, second, err)
		}
	}
}
