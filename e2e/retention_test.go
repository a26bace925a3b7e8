package e2e

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

func TestRetention(t *testing.T) {
	t.Parallel()
	server := harness.HostClickHouse(t, harness.NewAccounts())
	app := suite.Start(t, harness.Options{Args: server.Args()})
	shortened, mistyped, nearly := app.Project, app.NewProject("mistyped"), app.NewProject("nearly")
	aged := func(age time.Duration, message string) string { return lineAt(time.Now().Add(-age), message) }
	shortened.Send(aged(9*day, "alone in its day"), aged(5*day, "shares its day"), aged(day, "recent"))
	mistyped.Send(aged(5*day, "mistyped"))
	nearly.Send(aged(71*time.Hour, "nearly"))
	shortened.WaitRows(3)

	for _, update := range []string{``, `{}`, `{"logs_days":null}`, `{"logs_days":0}`, `{"logs_days":-1}`, `{"spans_days":0}`, `{"errors_days":0}`, `{"rollups_days":-1}`} {
		reply := mistyped.Call(http.MethodPut, "/retention", update)
		if reply.Status >= http.StatusInternalServerError {
			t.Errorf("%q got status %d", update, reply.Status)
		}
		equal(t, "retention after "+update, object(t, mistyped.Get("/retention").OK().Body), object(t, `{"logs_days":30,"spans_days":14,"errors_days":30,"rollups_days":400,"llm_days":365,"llm_bodies_days":30,"discard_llm_bodies":false,"activity_days":365,"metrics_days":90}`))
	}
	nearly.Set("/retention", fields{"logs_days": 3})
	shortened.Set("/retention", fields{"logs_days": 2}) // last, so that its expiry shows that the others were applied
	equal(t, "rows right after shortening", shortened.Messages(), []string{"recent"})

	harness.Wait(t, "expired rows to leave the table", func() bool {
		return slices.Equal(server.SQL("SELECT toString(count()) FROM log_events WHERE project = 1 AND time < now() - INTERVAL 2 DAY"), []string{"0"})
	})
	equal(t, "what the table keeps", server.SQL("SELECT Body FROM otel_logs WHERE Project != 0 ORDER BY Project"), []string{"recent", "mistyped", "nearly"})
	equal(t, "a row of 71 hours, kept for 3 days", nearly.Messages(), []string{"nearly"})
	shortened.Set("/retention", fields{"logs_days": 30})
	equal(t, "the histogram once retention is long again", shortened.Count("step=1h"), 1)
}

func TestCallsAndTheirBodiesExpireApart(t *testing.T) {
	t.Parallel()
	server := harness.HostClickHouse(t, harness.NewAccounts())
	shortened := suite.Start(t, harness.Options{Args: server.Args()}).Project
	for _, p := range []*harness.Project{shortened, shortened.NewProject("kept")} {
		for id, age := range []time.Duration{day, 5 * day, 9 * day} {
			p.SendSpans(spansOf("cart", chatSpan(id+1, time.Now().Add(-age), "hello", nil)))
		}
		p.WaitLoaded()
	}
	shortened.Set("/retention", fields{"llm_days": 7, "llm_bodies_days": 2})
	harness.Wait(t, "expired calls and bodies to leave their tables", func() bool {
		return slices.Equal(server.SQL(`SELECT concat(project, ' ', kind, ' ', count()) AS line FROM (
			SELECT project, 'calls' AS kind FROM llm_calls UNION ALL SELECT project, 'bodies' FROM llm_bodies) WHERE project != 0 GROUP BY project, kind ORDER BY line`),
			[]string{"1 bodies 1", "1 calls 2", "2 bodies 3", "2 calls 3"})
	})
	shortened.Set("/retention", fields{"llm_days": 30})
	contains(t, "the hourly sums", shortened.Get("/llm/stats", "from="+time.Now().Add(-20*day).Format(time.RFC3339), "agg=sum(cost_usd)").OK().Body, "0.0015")
}
