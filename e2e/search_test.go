package e2e

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

// suggestions returns the counts of field names, or of values that are strings.
func suggestions(p *harness.Project, route string, parameters ...string) (counts map[string]int, truncated bool) {
	var list struct {
		Rows []struct {
			Name, Value string
			Count       int
		}
		Truncated bool
	}
	p.Get(route, parameters...).Into(&list)
	counts = map[string]int{}
	for _, row := range list.Rows {
		counts[cmp.Or(row.Name, row.Value)] = row.Count
	}
	return counts, list.Truncated
}

const searchWithAbsentField = "q=app:cart (zone:eu OR tier:gold)"

func TestSearchWithAnAbsentFieldInOr(t *testing.T) {
	t.Parallel()
	for _, indexes := range []string{"1", "0"} {
		t.Run("indexes="+indexes, func(t *testing.T) {
			accounts := harness.NewAccounts()
			accounts.Reader.Settings = map[string]string{"use_skip_indexes": indexes, "use_primary_key": indexes, "optimize_use_projections": indexes}
			app := suite.Start(t, harness.Options{Args: harness.HostClickHouse(t, accounts).Args()})
			for _, row := range [][2]string{{"cart", "eu"}, {"cart", "us"}, {"till", "eu"}} {
				app.SendOTLP(otlpRequest(fmt.Sprintf(`{"attributes":[{"key":"app","value":{"stringValue":%q}},{"key":"zone","value":{"stringValue":%q}}]}`, row[0], row[1])))
			}
			app.WaitRows(3)
			equal(t, "the row", only(t, app.Rows(searchWithAbsentField)).Attributes, fields{"app": "cart", "zone": "eu"})
			equal(t, "the count", app.Count(searchWithAbsentField), 1)
		})
	}
}

// Intake takes app for the service, but the sender knows it by the name that it sent.
func TestSearchByTheNameThatWasSent(t *testing.T) {
	t.Parallel()
	p := suite.NewProject(t)
	p.Send(`{"app":"cart","zone":"eu"}`)
	p.WaitRows(1)
	if found := p.Rows(searchWithAbsentField); len(found) != 1 {
		t.Errorf("%s finds %d rows, want the one stored as %+v", searchWithAbsentField, len(found), only(t, p.Rows()))
	}
}

func TestSearchTakesPunctuationLiterally(t *testing.T) {
	t.Parallel()
	p := suite.NewProject(t)
	// Each has a twin that would match too if its mark were dropped or taken for a wildcard.
	messages := []string{`can't open cart`, `cant open cart`, `dir a\b gone`, `dir ab gone`, `got 5%x off`, `got 5 or x off`, `key a_b set`, `key axb set`}
	tail := p.Tail(`q="can't" OR *5%x* OR note:*a_b* OR note:"dir a\\b gone" OR end`)
	for _, message := range messages {
		p.Send(harness.JSON(fields{"message": message, "note": message, "service": message}))
	}
	p.Send(`{"message":"end"}`)
	p.WaitRows(len(messages) + 1)

	for message, word := range map[string]string{messages[0]: `can't`, messages[2]: `a\\b`, messages[4]: `5%x`, messages[6]: `a_b`} {
		quoted, head := `"`+strings.ReplaceAll(message, `\`, `\\`)+`"`, strings.ReplaceAll(message[:strings.LastIndex(message, " ")], `\`, `\\`)
		for _, search := range []string{
			word, `"` + word + `"`, quoted, "*" + word + "*", "message:" + quoted, `message:~"` + word + `"`,
			"note:" + quoted, "note:*" + word + "*", "note:" + strings.ReplaceAll(head, " ", `\ `) + "*", `note:~"` + word + `"`, "note:(" + quoted + " OR absent)",
			"service:" + quoted, "service:*" + word + "*",
		} {
			equal(t, search, p.Messages("q="+search), []string{message})
			equal(t, "the count of -"+search, p.Count("q=-"+search), len(messages))
		}
		values, _ := suggestions(p, "/logs/values", "field=note", "contains="+strings.ReplaceAll(word, `\\`, `\`))
		equal(t, "values with "+word, values, map[string]int{message: 1})
	}
	equal(t, "the tail", messagesOf(tail.Until("end")), []string{messages[0], messages[2], messages[4], messages[6]})
}

func TestRangeInsideABucket(t *testing.T) {
	t.Parallel()
	p, start := suite.NewProject(t), time.Now().Add(-time.Hour).Truncate(time.Hour)
	var sent []string
	for second := range 120 {
		sent = append(sent, lineAt(start.Add(time.Duration(second)*time.Second), fmt.Sprint(second)))
	}
	p.Send(sent...)
	p.WaitRows(len(sent))

	for _, first := range []int{0, 20, 57, 59} {
		from := start.Add(time.Duration(first) * time.Second)
		within := []string{"from=" + stamp(from), "to=" + stamp(from.Add(3*time.Second))}
		equal(t, "the list", p.Messages(within...), []string{fmt.Sprint(first), fmt.Sprint(first + 1), fmt.Sprint(first + 2)})
		for _, step := range []string{"", "1s", "1m", "1h"} {
			equal(t, fmt.Sprintf("the count from second %d with step %q", first, step), p.Count(slices.Concat(within, []string{"step=" + step})...), 3)
		}
	}
}

func TestThousandsOfFieldNames(t *testing.T) {
	t.Parallel()
	const names, perRow = 6000, 100
	p := suite.NewProject(t)
	var sent []string
	for first := 0; first < names; first += perRow {
		row := fields{"message": "wide"}
		for i := first; i < first+perRow; i++ {
			row[fmt.Sprintf("field_%04d", i)] = i
		}
		sent = append(sent, harness.JSON(row))
	}
	p.Send(sent...)
	p.WaitRows(len(sent))

	_, truncated := suggestions(p, "/logs/fields")
	equal(t, "the suggestions say that they are cut off", truncated, true)
	all, _ := suggestions(p, "/logs/fields", "contains=field_", "limit=10000")
	equal(t, "the number of names", len(all), names)
	for _, i := range []int{0, 2999, names - 1} {
		name := fmt.Sprintf("field_%04d", i)
		found, truncated := suggestions(p, "/logs/fields", "contains="+strings.ToUpper(name))
		equal(t, "the suggestions for "+name, found, map[string]int{name: 1})
		equal(t, "they are cut off", truncated, false)
		equal(t, "rows with "+name, p.Count(fmt.Sprintf("q=%s:%d", name, i)), 1)
	}
}

func TestPagesOfRowsWithOneTime(t *testing.T) {
	t.Parallel()
	p, at := suite.NewProject(t), time.Now()
	var want []string
	for batch := range 2 {
		var sent []string
		for range 25 {
			want = append(want, fmt.Sprint("line ", len(want)))
			sent = append(sent, lineAt(at, want[len(want)-1]))
		}
		p.Send(sent...)
		p.WaitRows(25 * (batch + 1))
	}
	equal(t, "oldest first", p.Messages("limit=7"), want)
	slices.Reverse(want)
	equal(t, "newest first", p.Messages("limit=7", "sort=-time"), want)
}

func TestBadSearchIsPositioned(t *testing.T) {
	t.Parallel()
	p := suite.NewProject(t)
	for _, route := range []string{"/logs", "/logs/stats", "/logs/fields", "/logs/values", "/logs/tail"} {
		problem := p.Get(route, "field=level", `q=level:error "never closed`).Problem(http.StatusBadRequest, "invalid_search")
		equal(t, "the position on "+route, problem.Position, 13)
		p.Get(route, "field=level", "query=mistyped").Problem(http.StatusUnprocessableEntity, "invalid_request")
	}
}

func TestAChartWithoutAnEndReachesThePresent(t *testing.T) {
	t.Parallel()
	if buckets := len(suite.NewProject(t).Stats("from=now-15m", "step=1m")); buckets != 16 {
		t.Errorf("a silent quarter of an hour has %d buckets", buckets)
	}
}

func TestCountsWhileLoading(t *testing.T) {
	t.Parallel()
	const requests, perRequest = 40, 250
	p := suite.NewProject(t)
	seen := 0
	look := func() {
		values := only(t, p.Stats("agg=count,distinct(n)")).Values
		if values["count"] != values["distinct(n)"] || values["count"] < seen {
			t.Fatalf("got %v after a count of %d", values, seen)
		}
		seen = values["count"]
	}
	for request := range requests {
		p.Send(numbered(request*perRequest, perRequest)...)
		look()
	}
	harness.Wait(t, "every row", func() bool { look(); return seen >= requests*perRequest })
	waitNumbered(t, p, requests*perRequest)
}

func TestTotalsReachPastAPage(t *testing.T) {
	t.Parallel()
	p := suite.NewProject(t)
	p.Send(slices.Repeat([]string{`{"message":"call","cost":1}`}, 1200)...)
	p.WaitRows(1200)
	equal(t, "the total", only(t, p.Stats("agg=sum(cost)", "limit=1000")).Values["sum(cost)"], 1200)
	equal(t, "rows on pages of 1,000", len(p.Rows("limit=1000")), 1200)
}
