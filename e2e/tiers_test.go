package e2e

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/minio/minio-go/v7/pkg/lifecycle"

	"github.com/plimsoll/plimsoll/e2e/harness"
	"github.com/plimsoll/plimsoll/internal/bucket/buckettest"
)

type storageStatus struct {
	Waiting  struct{ Parts int }
	Tables   []storedTable
	Problems []bucketProblem
}

type storedTable struct {
	Name     string
	InBucket struct{ Rows int } `json:"in_bucket"`
}

type bucketProblem struct{ Code, Cause, Remedy string }

func storageOf(p *harness.Project) (status storageStatus) {
	p.Do(harness.Request{Method: http.MethodGet, Path: "/api/v1/server/storage", Secret: p.Token}).Into(&status)
	return status
}

// waitInBucket waits until exactly these tables have rows there, and nothing more is due.
func waitInBucket(t *testing.T, p *harness.Project, tables ...string) {
	t.Helper()
	p.WaitLoaded()
	harness.Wait(t, fmt.Sprint("the bucket to hold ", tables), func() bool {
		status := storageOf(p)
		there := slices.DeleteFunc(status.Tables, func(table storedTable) bool { return table.InBucket.Rows == 0 })
		return status.Waiting.Parts == 0 && slices.EqualFunc(there, tables, func(table storedTable, name string) bool { return table.Name == name })
	})
}

func waitBucketProblems(t *testing.T, p *harness.Project, codes ...string) (problems []bucketProblem) {
	t.Helper()
	p.WaitReadable()
	harness.Wait(t, fmt.Sprint("the problems ", codes), func() bool {
		problems = storageOf(p).Problems
		return slices.EqualFunc(problems, codes, func(problem bucketProblem, code string) bool { return problem.Code == code })
	})
	return problems
}

// sendEverySignal sends one record of each, whose ids come from n.
func sendEverySignal(t *testing.T, p *harness.Project, n int, at time.Time) {
	t.Helper()
	p.Send(lineAt(at, fmt.Sprint("parcel ", n, " shipped")))
	p.SendSpans(spansOf("shop", modelSpan(n, at, "gpt-4o", fields{
		"gen_ai.usage.input_tokens": 100 + n, "gen_ai.input.messages": `[{"role":"user","parts":[{"type":"text","content":"where is it"}]}]`,
	})))
	raise(p, "Lost", fields{"event_id": traceID(n), "timestamp": at.Unix()})
	sendCustomerEvents(t, p, customerEvent(fmt.Sprint("parcel-", n), "failed", fields{"time": stamp(at)}))
	p.Do(metricsExport(p, gaugeOf("parcels", numberAt(at, n, nil)))).OK()
}

var listedSignals = []string{"logs", "spans", "errors", "llm", "activity"}

// answersAround returns what is said of every signal in the hours around a time.
func answersAround(p *harness.Project, at time.Time) map[string]string {
	span := []string{"from=" + stamp(at.Add(-time.Hour)), "to=" + stamp(at.Add(time.Hour))}
	answers := map[string]string{
		"metrics": fmt.Sprint(p.PromQL("sum_over_time(parcels[1h])", fmt.Sprint("time=", at.Add(time.Minute).Unix()))),
		"bodies":  fmt.Sprint(p.Get("/llm/stats", append(span, `q="where is it"`)...).OK().Body),
	}
	for _, signal := range listedSignals {
		answers[signal] = p.Get("/"+signal, span...).OK().Body + p.Get("/"+signal+"/stats", append(span, "by=service")...).OK().Body
	}
	return answers
}

func countsOfSignals(p *harness.Project, from string) (counts []int) {
	p.WaitLoaded()
	for _, signal := range listedSignals {
		var page struct{ Rows []fields }
		p.Get("/"+signal, "from="+from).Into(&page)
		counts = append(counts, len(page.Rows))
	}
	return counts
}

// TestS3 has its tests share one server, which is slow to start. Each has prefixes and a proxy of its own.
func TestS3(t *testing.T) {
	t.Parallel()
	s3, rules := harness.StartS3(t), &lifecycle.Configuration{}
	for _, prefix := range []string{"hosted", "nightly"} {
		rules.Rules = append(rules.Rules, lifecycle.Rule{
			ID: "thrift-" + prefix, Status: "Enabled", RuleFilter: lifecycle.Filter{Prefix: prefix + "/"}, Expiration: lifecycle.Expiration{Days: 30},
		})
	}
	harness.Check(t, s3.Client.SetBucketLifecycle(t.Context(), buckettest.Name, rules))
	for name, test := range map[string]func(*testing.T, *harness.S3){
		"embedded": testEmbeddedTiers, "server": testServerTiers, "backup": testABackupHasTheColdParts, "doctor": testDoctorFixesCopiesOfMovedParts,
		"erasure": testErasureReachesTheBucket, "moving up": testMovingUp,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, &harness.S3{Server: s3.Server, Proxy: harness.NewProxy(t, s3.Address)})
		})
	}
}

func testEmbeddedTiers(t *testing.T, s3 *harness.S3) {
	harness.NeedsEmbedded(t)
	data, old := t.TempDir(), time.Now().Add(-40*day).Truncate(time.Second)
	var key, token string
	reopen := func(args ...string) *harness.App {
		app := suite.Start(t, harness.Options{Data: data, Args: args})
		key, token = cmp.Or(key, app.Key), cmp.Or(token, app.Token)
		app.Key, app.Token = key, token
		return app
	}
	raw := []string{"activity_events", "error_events", "llm_bodies", "llm_calls", "log_events", "metric_samples", "span_events"}

	// It is turned on for data that exists.
	app := reopen()
	app.Set("/retention", fields{"logs_days": 90, "spans_days": 90, "errors_days": 90, "llm_bodies_days": 90})
	sendEverySignal(t, app.Project, 1, old)
	app.WaitLoaded()
	before := answersAround(app.Project, old)
	contains(t, "the old answers", fmt.Sprint(before), "parcel 1 shipped", "parcel-1", "Lost", `"input_tokens":101`, `{"count":1}`, ":1]")
	app.Stop()
	app = reopen(s3.TierArgs("embedded", "2d")...)
	waitInBucket(t, app.Project, raw...)
	equal(t, "the answers from the bucket", answersAround(app.Project, old), before)
	contains(t, "the verb", app.CLI("storage").Succeed(t), "Days move to "+s3.URL("embedded"), old.Add(day).UTC().Format(time.DateOnly))

	// A crash while the bucket is away costs nothing recent. Late rows wait, one of them a resend.
	s3.Proxy.Cut()
	engine := app.Engine()
	app.Kill()
	harness.Check(t, engine.Kill())
	harness.Wait(t, "the engine to end", func() bool { return !harness.Alive(engine.Pid) })
	harness.Check(t, os.RemoveAll(filepath.Join(data, "clickhouse/s3/cache")))
	app.Restart()
	waitBucketProblems(t, app.Project, "unreachable")
	sendEverySignal(t, app.Project, 2, old.Add(3*time.Hour))
	app.SendSpans(spansOf("shop", modelSpan(1, old, "gpt-4o", nil), serverSpan(3, 3, time.Now(), time.Second)))
	sendEverySignal(t, app.Project, 4, time.Now())
	raise(app.Project, "Timeless", nil) // whose copies are looked for in all of time
	equal(t, "the recent rows", countsOfSignals(app.Project, "now-1d"), []int{1, 2, 2, 1, 1})
	contains(t, "the advice", app.Get("/spans", "from=now-60d").Problem(http.StatusServiceUnavailable, "bucket_unavailable").Advice, "more recent")
	contains(t, "the doctor", examine(t, app, 3), "CRITICAL s3: The bucket does not answer.", "Those that wait for the bucket load by themselves.")
	s3.Proxy.Mend()
	waitBucketProblems(t, app.Project)
	harness.Wait(t, "the late rows", func() bool { return slices.Equal(countsOfSignals(app.Project, "now-60d"), []int{3, 4, 4, 3, 3}) })
	equal(t, "the answers after the outage", answersAround(app.Project, old), before)
	app.Stop()
	logged := app.Process().Stderr.String()

	refused := suite.Run(t, nil, harness.ServeArgs("--data", data)...)
	equal(t, "the status without the bucket", refused.Wait(t), 1)
	contains(t, "the refusal", refused.Stderr.String(), s3.URL("embedded"), "--s3-after never")

	// Expiry frees the bucket, and a longer age brings the rest back.
	app = reopen(s3.TierArgs("embedded", "never")...)
	app.Set("/retention", fields{"logs_days": 7})
	waitInBucket(t, app.Project)
	harness.Wait(t, "the objects to go", func() bool { return len(s3.Objects(t, "embedded")) == 1 }) // the claim
	after := answersAround(app.Project, old)
	lacks(t, "the expired logs", after["logs"], "parcel")
	after["logs"] = before["logs"]
	equal(t, "the answers that came back", after, before)
	app.Stop()
	equal(t, "the rows without a bucket", countsOfSignals(reopen().Project, "now-60d"), []int{1, 4, 4, 3, 3})
	lacks(t, "the log and the files", logged+fmt.Sprint(filesUnder(t, filepath.Join(data, "clickhouse"))), buckettest.SecretKey)
}

func testServerTiers(t *testing.T, s3 *harness.S3) {
	start := func(configuration ...string) *harness.App {
		return suite.Start(t, harness.Options{Args: harness.HostClickHouse(t, harness.NewAccounts(), configuration...).Args(s3.TierArgs("hosted", "1d")...)})
	}
	app := start()
	problems := waitBucketProblems(t, app.Project, "misconfigured", "lifecycle_rule")
	contains(t, "the problems", fmt.Sprint(problems), "no storage policy plimsoll", "clickhouse-storage.xml", `"thrift-hosted"`, "after 30 days")
	configuration := app.CLI("storage", "--xml").Succeed(t)
	equal(t, "the file", readFile(t, filepath.Join(app.Data(), "clickhouse-storage.xml")), configuration)
	lacks(t, "the configuration", configuration, buckettest.SecretKey)
	app.Kill()

	app = start(withBucketKey(t, configuration))
	app.Send(lineAt(time.Now().Add(-5*day), "old"), lineAt(time.Now(), "new"))
	waitInBucket(t, app.Project, "log_events")
	waitBucketProblems(t, app.Project, "lifecycle_rule")
	s3.Proxy.Cut()
	equal(t, "the recent line", app.Messages("from=now-1h"), []string{"new"})
	app.Get("/logs", "from=now-7d").Problem(http.StatusServiceUnavailable, "bucket_unavailable")
	s3.Proxy.Mend()
	equal(t, "both lines", app.Messages("from=now-7d"), []string{"old", "new"})
}

// withBucketKey puts the key into a ClickHouse server's configuration, which would take one from its environment.
func withBucketKey(t *testing.T, configuration string) string {
	const ownRole = "<use_environment_credentials>1</use_environment_credentials>"
	contains(t, "the configuration", configuration, ownRole)
	return strings.Replace(configuration, ownRole, fmt.Sprintf(
		"<use_environment_credentials>0</use_environment_credentials><access_key_id>%s</access_key_id><secret_access_key>%s</secret_access_key>",
		buckettest.AccessKey, buckettest.SecretKey), 1)
}
