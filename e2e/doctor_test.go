package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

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

func testDoctorFixesCopiesOfMovedParts(t *testing.T, s3 *harness.S3) {
	harness.NeedsEmbedded(t)
	app := suite.Start(t, harness.Options{Args: append(s3.TierArgs("doctor", "1d"), "--health-ignore", "disk")})
	app.Send(lineAt(time.Now().AddDate(0, 0, -5), "older"), lineAt(time.Now().AddDate(0, 0, -4), "newer"))
	app.WaitRows(2)
	engine := filepath.Join(app.Data(), "clickhouse")
	var pointers []string // of the two parts' rows, oldest first
	harness.Wait(t, "both parts to move", func() bool {
		pointers, _ = filepath.Glob(filepath.Join(engine, "s3/parts/store/*/*/2*_0/data.bin"))
		return len(pointers) == 2 && strings.Contains(app.API(http.MethodGet, "/server/storage", nil).OK().Body, `"waiting":{"parts":0`)
	})
	contains(t, "a healthy server", examine(t, app, 0), "ok        s3", "0 B untracked")
	contains(t, "a fix of nothing", examine(t, app, 0, "--fix"), "There is nothing to do.")

	// The folders that a hung query would have left. The bucket then loses one part's rows, which the cache still has.
	var copies []string
	for _, pointer := range pointers {
		local := filepath.Dir(strings.Replace(pointer, "s3/parts", "data", 1))
		harness.Check(t, os.MkdirAll(local, 0o700))
		harness.Check(t, os.WriteFile(filepath.Join(local, "count.txt"), []byte("1"), 0o600))
		copies = append(copies, local)
	}
	equal(t, "the rows", app.Messages(), []string{"older", "newer"})
	name := filepath.Base(strings.Fields(readFile(t, pointers[0]))[4])
	for key := range s3.Objects(t, "doctor") {
		if strings.HasSuffix(key, name) {
			harness.Check(t, s3.Open(t, "doctor").Delete(t.Context(), key))
		}
	}
	contains(t, "the finding", examine(t, app, 3), "old copies of 2 parts", copies[0], "plimsoll doctor --fix")
	contains(t, "the fix", examine(t, app, 3, "--fix"), "Left "+filepath.Base(copies[0])+" of log_events: its live copy", "Moved 1 part")
	equal(t, "the copy that was left", len(filesUnder(t, copies[0])), 1)
	equal(t, "the copy that was moved", len(filesUnder(t, filepath.Join(engine, "quarantine"))), 1)
	contains(t, "the second step", examine(t, app, 0, "--delete-quarantine"), "Deleted 1 part")
	harness.Check(t, os.Remove(filepath.Join(engine, "quarantine"))) // which must be empty
	equal(t, "the row of the sound part", app.Messages("from=now-100h"), []string{"newer"})
}
