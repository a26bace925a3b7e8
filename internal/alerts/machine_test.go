package alerts

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// anyPromQL leaves the checking to the parser. Nothing here evaluates.
type anyPromQL struct{ explore.PromQL }

func (anyPromQL) Check(string) error { return nil }

// unread is enough to compile rules.
func unread() Config {
	logs := &explore.Explorer[query.Record]{Signal: explore.Signal[query.Record]{Table: schema.Logs}}
	return Config{Sources: explore.Sources{logs}, PromQL: anyPromQL{}}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func draftOf(t *testing.T, members string) (draft Draft) {
	t.Helper()
	check(t, json.Unmarshal([]byte("{"+members+"}"), &draft))
	return draft
}

func compiled(t *testing.T, draft string) *rule {
	t.Helper()
	r, err := (&Alerts{Config: unread()}).compile(draftOf(t, draft))
	check(t, err)
	return r
}

// tells runs a rule on a window a minute, and expects its notices as minute:status:group. A window is values such as 7 or
// a=7,b=1, and - if it has none. Among them, "settling", "silenced" and "truncated" say what else holds for it.
func tells(t *testing.T, draft, windows, want string) {
	t.Helper()
	r, start := compiled(t, draft), time.Unix(1_800_000_000, 0).UTC()
	var state standing
	var told []string
	for minute, window := range strings.Fields(windows) {
		at, parts := start.Add(time.Duration(minute)*time.Minute), strings.Split(window, ",")
		found := answer{groups: map[string]measure{}, truncated: slices.Contains(parts, "truncated")}
		for _, part := range parts {
			name, text, isGrouped := strings.Cut(part, "=")
			if value, err := strconv.ParseFloat(text, 64); isGrouped && err == nil {
				found.groups[name] = measure{map[string]string{"host": name}, value}
			} else if value, err := strconv.ParseFloat(part, 64); err == nil {
				found.groups[ungrouped] = measure{value: value}
			}
		}
		seen, err := r.read([]answer{found, {}})
		if err != nil {
			told = append(told, fmt.Sprint(minute, ":failed"))
			continue
		}
		seen.settling = slices.Contains(parts, "settling")
		groups, _ := r.advance(state.Groups, seen, at)
		for _, telling := range r.tell(groups, at, func(map[string]string) bool { return slices.Contains(parts, "silenced") }) {
			told = append(told, strings.Join(slices.AppendSeq([]string{fmt.Sprint(minute), string(telling.notice.Status)}, maps.Values(telling.notice.Group)), ":"))
		}
		r.tidy(groups)
		stored := encode(standing{Groups: groups}) // as if the server were restarted after every window
		if state = (standing{}); json.Unmarshal([]byte(stored), &state) != nil || !state.sameAs(standing{Groups: groups}) {
			t.Fatalf("%s does not come back as it was stored", stored)
		}
	}
	if got := strings.Join(told, " "); got != want {
		t.Errorf("%s on %s:\n got %s\nwant %s", draft, windows, got, want)
	}
}

func TestStates(t *testing.T) {
	const count, average = `"above":5`, `"above":5,"agg":"avg(x)"`
	tells(t, count, "5 6 7 0 - 6", "1:firing 3:resolved 5:firing")
	tells(t, `"below":2,"above":5`, "3 1 3 6 -", "1:firing 2:resolved 3:firing")
	tells(t, count+`,"for":"2m"`, "6 6 0 6 6 6 0", "5:firing 6:resolved")
	tells(t, count+`,"keep_firing":"2m"`, "6 0 0 6 0 0 0", "0:firing 6:resolved")
	tells(t, count+`,"repeat":"2m"`, "6 6 6 6 6 0 0 0", "0:firing 2:firing 4:firing 5:resolved")

	tells(t, average, "6 - - 6 - 1", "0:firing 5:resolved")
	tells(t, average+`,"for":"1m"`, "6 - 6 6 - 6", "3:firing")
	tells(t, average+`,"notify_no_data":true`, "- 1 6 - 6 1", "0:no_data 1:resolved 2:firing 3:no_data 4:firing 5:resolved")
	tells(t, average+`,"notify_no_data":true,"for":"1m"`, "- 6 6", "0:no_data 1:resolved 2:firing")

	tells(t, count, "6,silenced 6,silenced 6 0,silenced", "2:firing 3:resolved")
	tells(t, count, "6,silenced 0,silenced 0", "")

	tells(t, count, "6,settling 0,settling 0,settling 6 0", "0:firing 4:resolved")
	tells(t, average, "6 1,settling", "0:firing 1:resolved")
	tells(t, `"kind":"absence"`, "1 -,settling 1 - 1", "3:firing 4:resolved")
}

func TestGroups(t *testing.T) {
	const count, average = `"by":"host","above":5`, `"by":"host","above":5,"agg":"avg(x)"`
	tells(t, count, "a=6,b=1 a=6,b=6 b=6 -", "0:firing:a 1:firing:b 2:resolved:a 3:resolved:b")
	tells(t, average, "a=6,b=1 b=1 - a=1", "0:firing:a 3:resolved:a")
	tells(t, average+`,"forget_after":"2m"`, "a=6 - - - a=6", "0:firing:a 3:resolved:a 4:firing:a")
	tells(t, average+`,"notify_no_data":true`, "- a=1 - a=1", "0:no_data 1:resolved 2:no_data:a 3:resolved:a")
	tells(t, `"by":"host","kind":"absence"`, "- a=1,b=1 a=1 a=1,b=1", "0:firing 1:resolved 2:firing:b 3:resolved:b")

	tells(t, count+`,"max_groups":1`, "a=6,b=9,c=7 a=6,b=9 a=6 -",
		"0:firing:past max_groups 0:firing:b 2:resolved:past max_groups 2:resolved:b 2:firing:a 3:resolved:a")
	tells(t, `"by":"host","kind":"absence","max_groups":1,"forget_after":"2m"`, "a=1,b=1 - - - -",
		"1:firing:past max_groups 1:firing:a 3:resolved:past max_groups 3:resolved:a 4:firing")
	tells(t, count, "a=6 b=9,truncated b=9,c=1,truncated", "0:firing:a 1:firing:b 2:resolved:a")
	tells(t, `"by":"host","kind":"absence"`, "a=1 b=1,truncated", "1:failed")
}

func TestValuesThatAreNotFinite(t *testing.T) {
	tells(t, `"promql":"x > 5"`, "a=+Inf a=NaN a=-Inf", "0:firing:a 2:resolved:a")
	tells(t, `"promql":"x < 5"`, "a=+Inf a=-Inf", "1:firing:a")
}

func TestExpressionsAreTakenApart(t *testing.T) {
	splits := func(expr, want string) {
		t.Helper()
		r := compiled(t, `"promql":`+strconv.Quote(expr))
		got := r.values + " | present: " + r.presence
		if !r.filters {
			got = fmt.Sprintf("%s | %g, %t", r.values, math.Abs(r.excess(0)), r.inclusive)
		}
		if got != want {
			t.Errorf("%s:\n got %s\nwant %s", expr, got, want)
		}
	}
	splits("(a / b > 0.5)", "a / b | 0.5, false")
	splits("a <= (3)", "a | 3, true")
	splits("up == 0", "up == 0 | present: (up) == bool (0)")
	splits("a > b and c > 1", "a > b and c > 1 | present: (a) > bool (b)")
	splits("a > 1 or b > 2", "a > 1 or b > 2 | present: ((a) > bool (1)) or ((b) > bool (2))")
	splits("a > 1 < 5", "a > 1 < 5 | present: ((a) > bool (1)) < bool (5)")
	// These give nothing when all is well.
	splits("absent(a)", "absent(a) | present: ")
	splits("count(up == 0) > 2", "count(up == 0) > 2 | present: ")
}

func TestMissedWindowsLeaveNoGap(t *testing.T) {
	catchesUp := func(draft string, missed time.Duration, want int) {
		t.Helper()
		latest := time.Unix(1_800_000_000, 0).UTC()
		w, windows := watched{rule: compiled(t, draft), through: latest.Add(-missed)}, 0
		for ; w.through.Before(latest); windows++ {
			next := w.nextEnd(latest)
			if windows > 0 && next.Sub(w.through) > max(w.every, w.window) {
				t.Errorf("%s skips from %s to %s", draft, w.through, next)
			}
			w.through = next
		}
		if windows != want {
			t.Errorf("%s evaluates %d windows after %s, want %d", draft, windows, missed, want)
		}
	}
	catchesUp(`"above":0`, time.Minute, 1)
	catchesUp(`"above":0`, 12*time.Minute, 12)
	catchesUp(`"above":0,"window":"1h"`, 12*time.Minute, 2)
	catchesUp(`"above":0,"window":"30d"`, time.Hour, 1)
	catchesUp(`"above":0,"window":"90s"`, 5*time.Minute, 5)
	catchesUp(`"above":0`, 30*day, 25+mostCaughtUp) // two hours in strides, and then each minute
	catchesUp(`"promql":"up == 0"`, time.Hour, 1)
}

func TestRulesShareStatements(t *testing.T) {
	var questions []question
	for i := range 200 {
		for _, search := range []string{"service:s%d level:error", "timeout service:s%d"} {
			questions = append(questions, question{rule: compiled(t, `"above":0,"q":"`+fmt.Sprintf(search, i)+`"`)})
		}
	}
	statements := plan(questions)
	for _, s := range statements {
		if _, request := s.request(); len(statements) != 2 || len(request.Aggregates) != 1 {
			t.Errorf("400 rules take %d statements, one of which has %d aggregates; want 2 of 1", len(statements), len(request.Aggregates))
		}
	}
}
