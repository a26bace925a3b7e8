package e2e

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

func TestARepricingReachesEveryFigureAcrossAKill(t *testing.T) {
	t.Parallel()
	database := harness.HostClickHouse(t, harness.NewAccounts())
	app := suite.Start(t, harness.Options{Args: database.Args("--outbound-allow", "127.0.0.1")})
	p := withProvider(t, app.Project, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"model":"own","choices":[],"usage":{"prompt_tokens":1000,"prompt_tokens_details":{"cached_tokens":900},"completion_tokens":200}}`)
	})
	now, other := time.Now(), app.NewProject("other")
	report := func(to *harness.Project, id int, ago time.Duration) {
		to.SendSpans(spansOf("bot", serverSpan(id, id, now.Add(-ago), time.Second, fields{"attributes": keyValues(fields{
			"gen_ai.operation.name": "chat", "gen_ai.request.model": "own", "gen_ai.usage.input_tokens": 1000, "gen_ai.usage.output_tokens": 0,
		})})))
	}
	report(p.Project, 1, 72*time.Hour)
	report(p.Project, 2, 24*time.Hour)
	report(other, 3, 24*time.Hour)
	request := p.chat("")
	request.Body = strings.Replace(request.Body, "gpt-4o", "own", 1)
	p.Do(request).OK()
	budget := p.budget(fields{"scope": "project", "period": "total", "limit_usd": 1})

	// Every call is within the range's whole hours, whose sums come from a projection unless a percentile needs the rows.
	week := []string{"from=" + stamp(now.Add(-7*24*time.Hour)), "to=" + stamp(now.Add(3*time.Hour))}
	costs := func(total, spent string, rows ...string) {
		t.Helper()
		var got []string
		for _, call := range p.calls(3, week...) {
			got = append(got, call.Pricing+" "+string(call.Cost))
		}
		equal(t, "the rows", got, rows)
		for _, read := range [][]string{{"agg=sum(cost_usd)", "by=prompt"}, {"agg=sum(cost_usd)", "by=customer"}, {"agg=sum(cost_usd),p50(duration_ms)"}} {
			var stats struct{ Rows []struct{ Values fields } }
			p.Get("/llm/stats", append(read, week...)...).Into(&stats)
			equal(t, "the sum for "+strings.Join(read, "&"), harness.JSON(only(t, stats.Rows).Values["sum(cost_usd)"]), total)
		}
		p.waitSpent(budget, spent)
	}
	costs("null", "0", "unpriced ", "unpriced ", "unpriced ")
	p.Create(overridesRoute, fields{"model": "own", "from": "now-2d", "rates": fields{"input_mtok": 3, "cache_read_mtok": 0.3, "output_mtok": 15}})
	costs("null", "0", "unpriced ", "unpriced ", "unpriced ")

	// The kill comes once the budget has been corrected, and before any row is.
	database.SQL("SYSTEM STOP MERGES llm_calls")
	p.Create(repricingsRoute, fields{"from": "now-7d"})
	harness.Wait(t, "the mutation", func() bool {
		return len(database.SQL("SELECT mutation_id FROM system.mutations WHERE NOT is_done")) > 0
	})
	app.Kill()
	app.Restart()
	contains(t, "the repricing after the kill", p.Get(repricingsRoute).OK().Body, `"state":"running"`)
	harness.Wait(t, "the job to find its mutation again", func() bool { return strings.Contains(p.Get("/jobs/1").OK().Body, `"confirmed":true`) })
	equal(t, "the mutations", len(database.SQL("SELECT mutation_id FROM system.mutations WHERE NOT is_done")), 1)
	p.Create(repricingsRoute, fields{"from": "now-7d", "model": "gpt*"})
	contains(t, "the list of jobs", p.CLI("jobs").Succeed(t), "Reprice LLM calls: gpt*", "Waiting for job 1", "Pricing calls (", " left)")
	contains(t, "cancelling one", p.CLI("jobs", "cancel", "2").Succeed(t), "Job 2 is cancelled.")
	equal(t, "another project's look at the job", other.Get("/jobs/1").Status, http.StatusNotFound)
	follower := p.CLI("jobs", "follow", "1")
	database.SQL("SYSTEM START MERGES llm_calls")
	contains(t, "following it", follower.Succeed(t), "Job 1 is done.", `"changed":2`)
	contains(t, "the repricing", p.Get(repricingsRoute).OK().Body, `"state":"done","progress":1,"calls":3,"changed":2,"difference_usd":0.00657,`)
	costs("0.00657", "0.00357", "unpriced ", "priced 0.003", "priced 0.00357")
	contains(t, "another project's call", other.Get("/llm", week...).OK().Body, `"pricing":"unpriced"`)

	contains(t, "a backward range", p.Call(http.MethodPost, repricingsRoute, `{"from":"2027-01-02","to":"2027-01-02"}`).Body, "to must be after from")
}
