package e2e

import (
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

// examine runs plimsoll doctor, and wants an exit status.
func examine(t *testing.T, app *harness.App, status int, args ...string) string {
	t.Helper()
	run := app.CLI(append([]string{"doctor"}, args...)...)
	if got := run.Wait(t); got != status {
		t.Fatalf("doctor %v ended with %d, want %d:\n%s%s", args, got, status, &run.Stdout, &run.Stderr)
	}
	return run.Stdout.String() + run.Stderr.String()
}

func TestDoctor(t *testing.T) {
	t.Parallel()
	hook := harness.StartWebhook(t)
	// This machine's own disk is no part of the test.
	app := suite.Start(t, harness.Options{Args: []string{"--outbound-allow", "127.0.0.1", "--health-every", "1s", "--health-ignore", "disk"}})
	app.Send(numbered(0, 100)...)
	app.WaitRows(100)
	healthy := examine(t, app, 0)
	contains(t, "a healthy server", healthy, "ok        untracked-space", "skipped   disk ", "All is well.")
	lacks(t, "a healthy server", healthy, "unknown")
	contains(t, "a fix of nothing", examine(t, app, 0, "--fix"), "There is nothing to do.")

	harness.Wait(t, "the alert of a slow start to end", func() bool {
		log := app.Process().Stderr.String()
		return strings.Count(log, `WARN msg="health:`) == strings.Count(log, `INFO msg="health:`)
	})
	channel := app.Create("/channels", fields{"name": "ops", "kind": "webhook", "url": hook.URL}).ID
	app.API(http.MethodPut, "/server/health/channels", fields{"channels": []int{channel + 1}}).Problem(http.StatusUnprocessableEntity, "invalid_request")
	contains(t, "the channels", app.API(http.MethodPut, "/server/health/channels", fields{"channels": []int{channel}}).OK().Body, `"notified":true`)

	engine := app.Engine()
	harness.Check(t, engine.Signal(syscall.SIGSTOP))
	contains(t, "the notice", hook.Wait(1)[0].Body, `"status":"firing"`, `"check":"clickhouse"`, `"severity":"critical"`, "clickhouse.log", `/server/health"`)
	contains(t, "the report", app.API(http.MethodGet, "/server/health", nil).OK().Body, `"state":"critical"`, `"note":"it needs ClickHouse"`)
	contains(t, "the metrics", app.Do(harness.Request{Method: http.MethodGet, Path: "/metrics"}).OK().Body, `plimsoll_health_findings{check="clickhouse",severity="critical"} 1`)
	harness.Wait(t, "the delivery to be recorded", func() bool {
		return strings.Contains(app.API(http.MethodGet, "/server/health/channels", nil).OK().Body, `"tried"`)
	})
	lacks(t, "the project's log", app.Get("/deliveries").OK().Body, "ClickHouse")
	harness.Check(t, engine.Kill())
	app.Kill()

	gone := harness.NewProxy(t, "")
	gone.Cut()
	offline := suite.Run(t, nil, "doctor", "--url", "http://"+gone.Address(), "--data", app.Data())
	equal(t, "the status without a server", offline.Wait(t), 3)
	contains(t, "the report without a server", offline.Stdout.String(), "The server does not answer.", "No server is using "+app.Data(), "ok        set-aside")

	app.Restart()
	contains(t, "the next notice", hook.Wait(2)[1].Body, `"status":"resolved"`, `"check":"clickhouse"`)

	examine(t, app, 0)
	equal(t, "the notices", len(hook.Calls()), 2)
}
