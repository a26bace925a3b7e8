package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

func waitForLog(t *testing.T, app *harness.App, text string) {
	t.Helper()
	harness.Wait(t, "the server to log "+text, func() bool { return strings.Contains(app.Process().Stderr.String(), text) })
}

func TestOutage(t *testing.T) {
	t.Parallel()
	app, server := startExternal(t)
	app.Send(numbered(0, 100)...)
	app.WaitRows(100)

	server.Proxy.Cut()
	tail := app.Tail("q=n:199")
	app.Send(numbered(100, 100)...)
	tail.Until("line 199")
	waitForLog(t, app, "could not load")
	app.Send(numbered(200, 100)...)
	equal(t, "/readyz", app.Status("/readyz"), http.StatusOK)
	equal(t, "the spool is said to be empty", app.Loaded(), false)
	for _, route := range []string{"/logs", "/logs/stats", "/logs/fields", "/logs/values"} {
		app.Get(route, "field=n").Problem(http.StatusServiceUnavailable, "clickhouse_unavailable")
	}

	server.Proxy.Mend()
	waitNumbered(t, app.Project, 300)
}

func TestStartingWhileClickHouseIsDown(t *testing.T) {
	t.Parallel()
	app, server := startCutOff(t)
	app.Send(numbered(0, 100)...)
	app.Kill()
	app.Restart()
	app.Send(numbered(100, 100)...)
	equal(t, "/readyz", app.Status("/readyz"), http.StatusOK)
	app.Get("/logs").Problem(http.StatusServiceUnavailable, "clickhouse_unavailable")
	waitForLog(t, app, "waiting for ClickHouse")

	server.Proxy.Mend()
	waitNumbered(t, app.Project, 200)
}

// flood sends numbered lines until a request is refused, and returns how many were acknowledged.
func flood(t *testing.T, p *harness.Project) (sent int, refusal harness.Reply) {
	t.Helper()
	const perRequest, most = 100, 200_000
	for ; sent < most; sent += perRequest {
		if reply := p.Do(p.Ingestion(numbered(sent, perRequest)...)); reply.Status != http.StatusOK {
			return sent, reply
		}
	}
	t.Fatalf("all of %d lines were accepted", most)
	return sent, refusal
}

func TestFullShareAndFullSpool(t *testing.T) {
	t.Parallel()
	app, server := startExternal(t, "--spool-size", "1MiB")
	noisy, quiet := app.Project, app.NewProject("quiet")
	quiet.Set("/limits", fields{"spool_share_percent": 100})
	server.Proxy.Cut()

	noisySent, refusal := flood(t, noisy)
	refusal.Problem(http.StatusTooManyRequests, "spool_share_full")
	equal(t, "/readyz with one share full", app.Status("/readyz"), http.StatusOK)
	quietSent, refusal := flood(t, quiet)
	refusal.Problem(http.StatusServiceUnavailable, "spool_full")
	equal(t, "/readyz with the spool full", app.Status("/readyz"), http.StatusServiceUnavailable)
	if quietSent < noisySent*9/10 {
		t.Errorf("one project's flood of %d lines left room for only %d of another's, want about half each", noisySent, quietSent)
	}
	equal(t, "refusals shown to the owners", []int{noisy.Refused("spool_share_full"), quiet.Refused("spool_full")}, []int{100, 100})

	server.Proxy.Mend()
	app.WaitLoaded()
	equal(t, "/readyz afterwards", app.Status("/readyz"), http.StatusOK)
	noisy.Send(numbered(noisySent, 100)...)
	quiet.Send(numbered(quietSent, 100)...)
	waitNumbered(t, noisy, noisySent+100)
	waitNumbered(t, quiet, quietSent+100)
}
