package e2e

import (
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

func sendGauge(p *harness.Project, name string, at time.Time, value float64) {
	point := fields{"timeUnixNano": unixNano(at), "asDouble": value, "attributes": keyValues(fields{"disk": "sda"})}
	metrics := []fields{{"name": name, "gauge": fields{"dataPoints": []fields{point}}}}
	body := fields{"resourceMetrics": []fields{{"scopeMetrics": []fields{{"metrics": metrics}}}}}
	p.Do(harness.Request{Method: http.MethodPost, Path: "/v1/metrics", Secret: p.Key, Body: harness.JSON(body)}).OK()
}

func TestAlertOnARatioWhoseLastPointIsLate(t *testing.T) {
	t.Parallel()
	p, now := readableProject(t), time.Now()
	// The disk was made ten times as large. Only used has said so yet, and with the old free it would be 91% full.
	sendGauge(p, "used", now.Add(-2*time.Minute), 50)
	sendGauge(p, "free", now.Add(-2*time.Minute), 50)
	sendGauge(p, "used", now.Add(-2*time.Second), 500)
	full := newAlert(t, p, fields{"promql": "used / (used + free) > 0.9"})
	half := newAlert(t, p, fields{"promql": "used / (used + free) >= 0.5"})
	unpaired := newAlert(t, p, fields{"promql": "used / (used + reserved) > 0.9"})

	notice := half.notices(1)[0]
	equal(t, "the notice", []any{notice.Group, notice.Summary}, []any{map[string]string{"disk": "sda"}, "the expression was 0.5, at or above 0.5"})
	full.wait("ok")
	unpaired.wait("no_data")
	equal(t, "the history of the rule", full.history(), nil)
}

func TestAlertOnAFilterOfSeries(t *testing.T) {
	t.Parallel()
	p := readableProject(t)
	sendGauge(p, "allowed", time.Now(), 5)
	over := newAlert(t, p, fields{"promql": "used > allowed", "delay": "1s"})
	gone := newAlert(t, p, fields{"promql": "last_over_time(used[2s]) > allowed", "delay": "1s"})
	absent := newAlert(t, p, fields{"promql": "absent(backups)", "delay": "1s"})
	gone.provoke(func() { sendGauge(p, "used", time.Now(), 9) })
	over.wait("firing")
	absent.wait("firing")
	equal(t, "the group of a series that ended", only(t, gone.wait("no_data").Groups).Group, map[string]string{"disk": "sda"})
	sendGauge(p, "allowed", time.Now(), 10)
	sendGauge(p, "backups", time.Now(), 1)
	equal(t, "the notices of absent()", absent.told(2), []string{"firing", "resolved"})
	equal(t, "the notices of a comparison", over.told(2), []string{"firing sda", "resolved sda"})
	equal(t, "the notices of the series that ended", gone.told(1), []string{"firing sda"})
}

func TestAlertsOnSeriesCountedFromEventsResolve(t *testing.T) {
	t.Parallel()
	p := readableProject(t)
	const failed, all = `sum by (service) (increase(plimsoll:logs_total{level="error"}[3s]))`, `sum by (service) (increase(plimsoll:logs_total[1h]))`
	count := newAlert(t, p, fields{"promql": failed + " > 0", "delay": "1s"})
	ratio := newAlert(t, p, fields{"promql": failed + " / " + all, "above": 0, "delay": "1s"})
	fail := func() { p.Send(`{"service":"cart","level":"error"}`, `{"service":"cart","level":"info"}`) }
	count.provoke(fail)
	ratio.provoke(fail)
	equal(t, "the notices of a count", count.told(2), []string{"firing cart", "resolved cart"})
	equal(t, "the notices of a ratio", ratio.told(2), []string{"firing cart", "resolved cart"})
}

func TestAlertsOnMissingEvents(t *testing.T) {
	t.Parallel()
	p := readableProject(t)
	slow := newAlert(t, p, fields{"agg": "p95(took)", "above": 100, "window": "2s"})
	hosts := newAlert(t, p, fields{"kind": "absence", "by": "host", "window": "2s", "forget_after": "2s"})
	slow.wait("no_data")
	hosts.wait("firing") // it knows of no host
	p.Send(`{"host":"a","took":900,"message":"slow"}`, `{"host":"a","took":20,"message":"quick"}`)
	samples := slow.notices(1)[0].Samples
	contains(t, "the first sample", samples[0], "took=900 slow")
	equal(t, "a percentile without rows", slow.wait("no_data").Value, nil)
	equal(t, "its notices", slow.told(1), []string{"firing"})

	notices := hosts.notices(5)
	equal(t, "the notices of a silent host", hosts.told(5), []string{"firing", "resolved", "firing a", "resolved a", "firing"})
	equal(t, "the second", notices[1].Summary, "there is data again")
	equal(t, "the third", notices[2].Summary, "the search matched none of the logs in 2s")
	contains(t, "the fourth", notices[3].Title+notices[3].Summary, "[Closed]", "closed without recovery", "forget_after")
	p.Send(`{"took":20}`)
	equal(t, "the notices of the percentile once it is well", slow.told(2), []string{"firing", "resolved"})
}

func TestAlertsOnIssues(t *testing.T) {
	t.Parallel()
	p := readableProject(t)
	raise(p, "OldError", fields{"environment": "prod", "timestamp": stamp(time.Now().Add(-time.Minute))})
	inProd := newAlert(t, p, fields{"kind": "issue", "q": "environment:prod"})
	regressions := newAlert(t, p, fields{"kind": "issue", "on": "regressed"})
	raise(p, "TillError", fields{"environment": "staging"})
	harness.Wait(t, "both issues", func() bool { return len(issueRows(p)) == 2 })
	equal(t, "the rule on prod, while the issue is only in staging", inProd.judged().State, "ok")

	raise(p, "TillError", fields{"environment": "prod"})
	notice, id := inProd.notices(1)[0], only(t, issueRows(p, "q=TillError")).ID
	equal(t, "the notice", []any{notice.Summary, len(notice.Samples)}, []any{"new issue: TillError", 1})
	contains(t, "its link", notice.Link, fmt.Sprintf("/projects/%d/issues/%d", p.ID, id))
	updateIssues(p, fields{"status": "resolved"}, id).OK()
	inProd.notices(2)
	raise(p, "TillError", fields{"environment": "prod"})
	group := fmt.Sprint(id, " shop")
	equal(t, "all its notices", inProd.told(3), []string{"firing " + group, "resolved " + group, "firing " + group})
	equal(t, "the notice of the rule on regressions", only(t, regressions.notices(1)).Summary, "regressed: TillError")
	equal(t, "the firings of a preview", preview(p, fields{"kind": "issue"}, time.Now().Add(-time.Hour), time.Now().Add(time.Hour)).Firings >= 2, true)
}

func TestAlertsOnSpendAndBurnRate(t *testing.T) {
	t.Parallel()
	p, now := readableProject(t), time.Now()
	p.SendSpans(spansOf("bot", chatSpan(1, now, "hello", fields{"customer.id": "acme"}), chatSpan(2, now, "hello again", fields{"customer.id": "acme"})))
	// A quarter of each service's requests failed within the hour, but the till's have stopped failing.
	for trace, service := range []string{"cart", "till"} {
		var spans []fields
		for i := range 8 {
			age, status := time.Minute, fields{}
			if i < 2 {
				if status = failing(); service == "till" {
					age = 30 * time.Minute
				}
			}
			spans = append(spans, serverSpan(trace+2, i+1, now.Add(-age), time.Second, status))
		}
		p.SendSpans(spansOf(service, spans...))
	}
	spend := newAlert(t, p, fields{"kind": "spend", "by": "customer", "above": 0.001})
	burn := newAlert(t, p, fields{"kind": "slo", "objective": 99, "by": "service"})
	equal(t, "the notice of spend", spend.notices(1)[0].Summary, "the cost of LLM calls was $0.0015 in 1h, above $0.001")
	notice := burn.notices(1)[0]
	equal(t, "the notice of the burn rate", []any{notice.Summary, len(notice.Samples)}, []any{"the burn rate of 99% was 25 in both 1h and 5m, above 14.4", 2})
	equal(t, "the groups that burn", only(t, burn.standing().Groups).Group, map[string]string{"service": "cart"})
}

type alertPreview struct {
	Times   []time.Time
	Firings int
	Groups  []struct {
		Group   map[string]string
		Values  []*float64
		Firings []struct{ From, To *time.Time }
	}
}

func preview(p *harness.Project, rule fields, from, to time.Time) (shown alertPreview) {
	p.Call(http.MethodPost, "/alerts/preview?"+url.Values{"from": {stamp(from)}, "to": {stamp(to)}}.Encode(), harness.JSON(rule)).Into(&shown)
	return shown
}

func TestPreviewOfAnAlert(t *testing.T) {
	t.Parallel()
	p := readableProject(t)
	midnight := time.Now().Add(-time.Hour).Truncate(day).UTC()
	at := func(minutes float64) time.Time { return midnight.Add(time.Duration(minutes * float64(time.Minute))) }
	for i, minute := range []float64{-30, -2.5, 1.5, 2.5, 3.5, 20.5} {
		p.SendSpans(spansOf("bot", chatSpan(i+1, at(minute), fmt.Sprint("question ", i), nil)))
	}
	harness.Wait(t, "the calls", func() bool { return len(callIDs(p)) == 6 })

	shown := preview(p, fields{"signal": "llm", "above": 1, "window": "3m", "for": "1m"}, at(-10), at(30))
	equal(t, "the firings", only(t, only(t, shown.Groups).Firings), struct{ From, To *time.Time }{new(at(4)), new(at(6))})
	var calls []float64
	for _, cost := range only(t, preview(p, fields{"kind": "spend", "period": "day", "above": 1}, at(-4), at(5)).Groups).Values {
		calls = append(calls, math.Round(*cost/0.00075))
	}
	equal(t, "the calls so far that day", calls, []float64{1, 2, 2, 2, 0, 1, 2, 3, 3})
}

// statistic asks for one value in the plain way.
func statistic(p *harness.Project, search, aggregate string, from, to time.Time) *float64 {
	var stats struct {
		Rows []struct{ Values map[string]*float64 }
	}
	p.Get("/logs/stats", "q="+search, "agg="+aggregate, "from="+stamp(from), "to="+stamp(to)).Into(&stats)
	return stats.Rows[0].Values[aggregate]
}

func sameValue(t *testing.T, what string, got, want *float64) {
	t.Helper()
	if got == nil || want == nil || math.Abs(*got-*want) > 1e-9 {
		equal(t, what, got, want)
	}
}

func TestSharedAndSlidingQueriesGiveWhatPlainOnesDo(t *testing.T) {
	t.Parallel()
	p, random, now := readableProject(t), rand.New(rand.NewPCG(1, 2)), time.Now()
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	rows := make([]string, 400)
	for i := range rows {
		rows[i] = harness.JSON(fields{
			"time": stamp(now.Add(-time.Minute - time.Duration(random.IntN(600))*time.Second)), "service": pick("cart", "pay", "mail"), "level": pick("info", "error"),
			"message": pick("card declined", "card taken", "timeout"), "user": pick("a", "b", "c", "d"), "took": float64(random.IntN(400)) / 2,
		})
	}
	p.Send(rows...)
	aggregates := []string{"count", "count(took)", "sum(took)", "avg(took)", "min(took)", "max(took)", "p50(took)", "p95(took)", "distinct(user)", "ratio(level:error)", "max(absent)"}
	for i := range 44 {
		search := pick("", "service:cart", "service:pay", "service:gone") + " " + pick("", "card", "level:error", "-user:a", "(timeout OR took:>150)", "absent:1")
		p.Create("/alerts", fields{"name": fmt.Sprint(i), "q": search, "agg": aggregates[i%len(aggregates)], "above": 0.5, "window": "1h", "every": "2s"})
	}
	// ClickHouse refuses this expression, which Go takes. It must fail alone.
	p.Create("/alerts", fields{"name": "bad", "q": `message:~"\p{Letter}"`, "above": 0, "window": "1h", "every": "2s"})
	var list struct {
		Rows []struct {
			ID           int
			Name, Q, Agg string
			alertStanding
		}
	}
	created := time.Now()
	harness.Wait(t, "a round of all the rules", func() bool {
		list.Rows = nil
		p.Get("/alerts").Into(&list)
		for _, rule := range list.Rows {
			if rule.Evaluated.Before(created) && !strings.Contains(rule.Error, "RE2") {
				return false
			}
		}
		return true
	})
	for _, rule := range list.Rows {
		if equal(t, "whether "+rule.Q+" failed", strings.Contains(rule.Error, "RE2"), rule.Name == "bad"); rule.Name != "bad" {
			sameValue(t, rule.Agg+" of "+rule.Q, rule.Value, statistic(p, rule.Q, rule.Agg, now.Add(-time.Hour), now))
		}
		p.Call(http.MethodDelete, fmt.Sprint("/alerts/", rule.ID), "").OK()
	}

	for _, aggregate := range []string{"count", "p95(took)", "distinct(user)", "ratio(level:error)"} {
		shown := preview(p, fields{"q": "card", "agg": aggregate, "by": "service", "above": 0, "window": "150s"}, now.Add(-14*time.Minute), now)
		equal(t, "the groups of a preview", len(shown.Groups), 3)
		for i := 0; i < len(shown.Times); i += 3 {
			group, end := shown.Groups[random.IntN(3)], shown.Times[i]
			sameValue(t, fmt.Sprint(aggregate, " up to ", end), group.Values[i], statistic(p, "card service:"+group.Group["service"], aggregate, end.Add(-150*time.Second), end))
		}
	}
}
