package promapi

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/query"
)

func TestSubqueriesOfTooManyStepsAreRefused(t *testing.T) {
	const tooMany = ": the subqueries have more than 4000000 steps"
	engine, from := failingEngine(nil), time.Unix(1e9, 0)
	for _, c := range []struct {
		expr   string
		length time.Duration
		want   string
	}{
		{"max_over_time(vector(1)[1d:1m])", time.Hour, "<nil>"},
		{"max_over_time(vector(1)[10y:1ms])", 0, "line 1, column 15" + tooMany},
		{"max_over_time(vector(1)[10y:])", 0, "line 1, column 15" + tooMany},
		{"max_over_time(vector(1)[1s:1ms])", 30 * 24 * time.Hour, "line 1, column 15" + tooMany},
		{"max_over_time(max_over_time(vector(1)[1s:1ms])[1y:1d])", 0, "line 1, column 29" + tooMany},
		{"max_over_time(up[1h:1ms]) + max_over_time(up[1h:1ms])", 0, "line 1, column 43" + tooMany},
	} {
		_, err := engine.Range(t.Context(), query.Scope{}, c.expr, from, from.Add(c.length), time.Hour)
		if !strings.HasPrefix(fmt.Sprint(err), c.want) {
			t.Errorf("%s over %s: got %v, want %s", c.expr, c.length, err, c.want)
		}
		if checked := engine.Check(c.expr); c.length == 0 && fmt.Sprint(checked) != fmt.Sprint(err) {
			t.Errorf("the check of %s says %v", c.expr, checked)
		}
	}
}

func TestLabelsCannotMultiplyWithoutEnd(t *testing.T) {
	engine := failingEngine(nil)
	nested := func(depth int, call string) string {
		expr := "up"
		for range depth {
			expr = fmt.Sprintf(call, expr)
		}
		return expr
	}
	for expr, isRefused := range map[string]bool{
		nested(30, `label_replace(%s, "host", "$1", "instance", "(.*):.*")`):           false,
		nested(3, `label_join(%s, "a", "/", "a", "b", "c", "d")`):                      false,
		nested(30, `label_join(%s, "a", "", "a", "a")`):                                true,
		nested(30, `label_replace(%s, "a", ("$1$1"), "a", "(.*)")`):                    true,
		nested(1, `label_replace(%s, "a", "`+strings.Repeat("x", 1<<16)+`", "a", "")`): true,
	} {
		if err := engine.Check(expr); (err != nil) != isRefused || isRefused && !strings.Contains(err.Error(), "more than 256 others") {
			t.Errorf("%.80s: got %v", expr, err)
		}
	}
}
