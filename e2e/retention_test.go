package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

type retentionRow struct {
	Kind        string
	Rows, Bytes int
	Oldest      time.Time
}

func (r retentionRow) String() string { return fmt.Sprint(r.Kind, " ", r.Rows) }

func retentionStatus(p *harness.Project) (status struct {
	Rows         []retentionRow
	DeletedEarly time.Time `json:"deleted_early_before"`
},
) {
	p.Get("/retention/status").Into(&status)
	return status
}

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
	raise(shortened, "Old", fields{"timestamp": time.Now().Add(-5 * day).Unix()})
	raise(shortened, "Recurring", fields{"timestamp": time.Now().Add(-5 * day).Unix()})
	raise(shortened, "Recurring", nil)
	shortened.SendSpans(spansOf("cart", chatSpan(1, time.Now().Add(-5*day), "hello", nil)))
	shortened.WaitLoaded()

	var preview struct {
		Rows   []retentionRow
		Issues int
	}
	shortened.Get("/retention/preview", "logs_days=2", "errors_days=2", "llm_days=3", "spans_days=20").Into(&preview)
	equal(t, "the preview", fmt.Sprint(preview), "{[logs 2 errors 2 llm 1 llm_bodies 1] 1}")
	for _, mistake := range []string{"logs_days=0", "log_days=2"} {
		shortened.Get("/retention/preview", mistake).Problem(http.StatusUnprocessableEntity, "invalid_request")
	}
	logs := retentionStatus(shortened).Rows[0]
	equal(t, "the oldest day before", logs.Oldest, time.Now().Add(-9*day).UTC().Truncate(day))
	if logs.Rows != 3 || logs.Bytes == 0 || preview.Rows[0].Bytes >= logs.Bytes || preview.Rows[0].Bytes == 0 {
		t.Errorf("%d rows take %d bytes, and two of them %d", logs.Rows, logs.Bytes, preview.Rows[0].Bytes)
	}

	nearly.Set("/retention", fields{"logs_days": 3})
	shortened.Set("/retention", fields{"logs_days": 2, "errors_days": 2, "spans_days": 2}) // last, so that its expiry shows that the others were applied
	equal(t, "rows right after shortening", shortened.Messages(), []string{"recent"})

	changed := time.Now()
	harness.Wait(t, "expiry to finish", func() bool {
		var state struct {
			LastRun time.Time `json:"last_run"`
		}
		app.Do(harness.Request{Method: http.MethodGet, Path: "/api/v1/server/retention", Secret: app.Token}).Into(&state)
		return state.LastRun.After(changed) && issueTitles(shortened) == "Recurring"
	})
	status := retentionStatus(shortened)
	equal(t, "what is applied", fmt.Sprint(status.Rows), "[logs 1 spans 0 errors 1 llm 1 llm_bodies 1 activity 0 metrics 0 rollups 2]")
	equal(t, "the oldest day", status.Rows[0].Oldest, time.Now().Add(-day).UTC().Truncate(day))
	equal(t, "a neighbour's", retentionStatus(mistyped).Rows[0].Oldest, time.Now().Add(-5*day).UTC().Truncate(day))
	contains(t, "services, whose spans are gone", shortened.Get("/services", "from=now-7d").OK().Body, `"cart"`)
	equal(t, "what the table keeps", server.SQL("SELECT Body FROM otel_logs WHERE Project != 0 ORDER BY Project"), []string{"recent", "mistyped", "nearly"})
	equal(t, "a row of 71 hours, kept for 3 days", nearly.Messages(), []string{"nearly"})
	shortened.Set("/retention", fields{"logs_days": 30})
	equal(t, "the histogram once retention is long again", shortened.Count("step=1h"), 1)

	contains(t, "what a search by an attribute would leave", shortened.Call(http.MethodPost, "/erasures/preview", `{"q":"user.id:7"}`).OK().Body, `"aggregates"`)
	erase(t, shortened, fields{"q": "service:cart", "signal": "spans"})
	lacks(t, "services, once their figures are erased too", shortened.Get("/services", "from=now-7d").OK().Body, `"cart"`)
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
