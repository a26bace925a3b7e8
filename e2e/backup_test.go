package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

type backupReceipt struct {
	ID, Events, Warning string
	Bytes               int
	NewBytes            int `json:"new_bytes"`
}

func backUp(t *testing.T, app *harness.App, args ...string) (made backupReceipt) {
	t.Helper()
	harness.Decode(t, app.CLI(append([]string{"backup", "--json"}, args...)...).Succeed(t), &made)
	equal(t, "the backup's warning", made.Warning, "")
	return made
}

// restoreInto returns a new data folder.
func restoreInto(t *testing.T, args ...string) string {
	t.Helper()
	data := filepath.Join(t.TempDir(), "restored")
	contains(t, "the output", suite.Run(t, nil, append([]string{"restore", "--data", data}, args...)...).Succeed(t), "Restored backup")
	return data
}

func failsWith(t *testing.T, process *harness.Process, causes ...string) {
	t.Helper()
	equal(t, "the exit status", process.Wait(t), 1)
	contains(t, "the refusal", process.Stderr.String(), causes...)
}

// sameProject returns p on a restored server, which prints no credentials.
func sameProject(restored *harness.App, p *harness.Project) *harness.Project {
	same := restored.As(p.Token)
	same.ID, same.Key = p.ID, p.Key
	return same
}

// sendSignals sends one event of each signal but LLM calls. Those of different n differ.
func sendSignals(t *testing.T, p *harness.Project, n int, at time.Time) {
	p.Send(harness.JSON(fields{"time": stamp(at), "message": fmt.Sprint("line ", n), "n": n}))
	p.SendSpans(spansOf("shop", serverSpan(1+n, 1+n, at, time.Duration(1+n)*time.Millisecond)))
	raise(p, []string{"Alpha", "Beta"}[n%2], fields{"event_id": traceID(1 + n), "timestamp": stamp(at)})
	sendCustomerEvents(t, p, customerEvent(fmt.Sprint("D-", n), "succeeded", fields{"time": stamp(at)}))
	p.Do(metricsExport(p, gaugeOf("level", numberAt(at, n, nil)))).OK()
}

// answersOf returns what reads of every signal say, from rows and from rollups.
func answersOf(p *harness.Project, until time.Time) map[string]string {
	answers, span := map[string]string{}, []string{"from=" + stamp(until.Add(-12*day)), "to=" + stamp(until)}
	for _, route := range []string{"/logs", "/spans", "/errors", "/llm", "/activity", "/logs/stats", "/llm/stats", "/customers", "/traces/" + traceID(1)} {
		answers[route] = p.Get(route, span...).OK().Body
	}
	answers["a search by attribute"] = harness.JSON(p.Messages("q=n:1"))
	answers["span rollups"], answers["issues"] = harness.JSON(p.Figures(span...)), harness.JSON(issueRows(p))
	answers["metrics"] = harness.JSON(p.PromQL("sum(count_over_time(level[12d]))", "time="+seconds(until.UnixMilli())))
	return answers
}

func TestABackupUnderLoadRestoresExactly(t *testing.T) {
	harness.NeedsEmbedded(t)
	t.Parallel()
	k, dest := harness.NewKafka(t), filepath.Join(t.TempDir(), "back ups")
	topic := k.NewTopic(2)
	args := k.Args(topic, "--outbound-allow", "127.0.0.1")
	app := suite.Start(t, harness.Options{Args: args})
	k.Produce(harness.Records(topic, 1, numbered(0, 10)...)...) // the other partition has no record before the backup

	quiet, busy, began := withProvider(t, app.NewProject("quiet"), answerChat), app.NewProject("busy"), time.Now()
	budget := quiet.budget(fields{"scope": "project", "period": "month", "limit_usd": 100})
	quiet.Do(quiet.chat(statedMaximum)).OK()
	quiet.waitSpent(budget, "0.01")
	quiet.shown(quiet.calls(1)[0])
	sendSignals(t, quiet.Project, 0, began.Add(-3*day))
	sendSignals(t, quiet.Project, 1, began)
	k.WaitCommitted(topic, 10)
	app.WaitLoaded()
	until := time.Now()
	want := answersOf(quiet.Project, until)
	first := backUp(t, app, dest)

	// The test's own goroutine is the load, so that every request is checked.
	sent := 0
	send := func() { sendSignals(t, busy, sent, began.Add(time.Duration(sent)*time.Millisecond)); sent++ }
	harness.Wait(t, "some of the load to be stored", func() bool { send(); return busy.OfSpans().Count() > 0 })
	acknowledged, ordered := sent, app.CLI("backup", "--json", dest)
	harness.Wait(t, "the backup", func() bool { send(); return ordered.Exited() })
	var second backupReceipt
	harness.Decode(t, ordered.Succeed(t), &second)
	if first.NewBytes != first.Bytes || second.NewBytes == 0 || second.NewBytes >= second.Bytes {
		t.Errorf("the second backup is not incremental: %+v, then %+v", first, second)
	}
	k.Produce(harness.Records(topic, 2, numbered(10, 10)...)...)
	k.WaitCommitted(topic, 20)
	app.Stop()

	failsWith(t, suite.Run(t, nil, "restore", dest, "--data", app.Data()), "is not empty")
	contains(t, "the list", suite.Run(t, nil, "restore", dest, "--list").Succeed(t), first.ID, second.ID)
	contains(t, "the check of the older one", suite.Run(t, nil, "restore", dest, "--verify", "--backup", first.ID).Succeed(t), first.ID+" is whole")

	// A restore that fails leaves a folder that no server takes, and the next restore does.
	data, folderFile := t.TempDir(), filepath.Join(dest, "backups", second.ID, "folder.tar.zst")
	whole := readFile(t, folderFile)
	harness.Check(t, os.WriteFile(folderFile, []byte(whole[:100]+"~~~~"+whole[104:]), 0o600))
	failsWith(t, suite.Run(t, nil, "restore", dest, "--data", data), "damaged", "folder.tar.zst")
	failsWith(t, suite.Run(t, nil, harness.ServeArgs("--data", data)...), "did not finish")
	harness.Check(t, os.WriteFile(folderFile, []byte(whole), 0o600))
	contains(t, "the output", suite.Run(t, nil, "restore", dest, "--data", data).Succeed(t), second.ID)

	before := filesUnder(t, dest)
	restored := suite.Start(t, harness.Options{Data: data, Args: args})
	restored.Token, busy, quiet.Project = app.Token, sameProject(restored, busy), sameProject(restored, quiet.Project)
	restored.WaitLoaded()
	equal(t, "the answers", answersOf(quiet.Project, until), want)
	equal(t, "the budget", quiet.spent(budget), "0.01")
	quiet.Do(quiet.chat(statedMaximum)).OK() // which needs the secret key, for the provider's

	logs, spans, errors := busy.Count(), busy.Spans(), 0
	waitNumbered(t, busy, logs)
	rollupsAgree(t, busy, spans)
	for _, issue := range issueRows(busy) {
		errors += issue.Count
	}
	count := func(route string) int {
		var stats struct{ Rows []harness.Bucket }
		busy.Get(route + "/stats").Into(&stats)
		return only(t, stats.Rows).Values["count"]
	}
	equal(t, "the errors that issues count", errors, count("/errors"))
	samples := int(busy.PromQL("sum(count_over_time(level[1h]))")["{}"])
	// The signals were sent in turn, so one moment has at most one event more of some than of others.
	if counts := []int{logs, len(spans), errors, count("/activity"), samples}; samples < acknowledged || slices.Max(counts)-slices.Min(counts) > 1 {
		t.Errorf("%d rounds were acknowledged before the backup, and the signals have %v", acknowledged, counts)
	}

	harness.Wait(t, "Kafka to be read from the backup on", func() bool { return restored.Count() >= 20 })
	waitNumbered(t, restored.Project, 20)
	harness.Wait(t, "the job that made the backup to end", func() bool {
		return !strings.Contains(restored.Do(harness.Request{Method: http.MethodGet, Path: "/api/v1/server/jobs", Secret: app.Token}).OK().Body, `"running"`)
	})
	equal(t, "the restored server left the backups alone", harness.JSON(filesUnder(t, dest)) == harness.JSON(before), true)

	third := backUp(t, restored, dest, "--keep", "1")
	equal(t, "the backups that are kept", len(lines(restored.CLI("backup", "--list", "--json").Succeed(t))), 1)
	contains(t, "the check", suite.Run(t, nil, "restore", dest, "--verify").Succeed(t), third.ID+" is whole")
	failsWith(t, suite.NewProject(t).CLI("backup", dest, "--keep", "1"), "another Plimsoll")
}

func testABackupHasTheColdParts(t *testing.T, s3 *harness.S3) {
	harness.NeedsEmbedded(t)
	began := time.Now()
	steady := harness.S3{Server: s3.Server, Proxy: harness.NewProxy(t, s3.Address)}
	dest, args := s3.URL("backups"), slices.Concat(steady.Flags("--backup-"), s3.TierArgs("tier", "1d"))
	app := suite.Start(t, harness.Options{Args: args})
	sendSignals(t, app.Project, 0, began.Add(-3*day))
	sendSignals(t, app.Project, 1, began)
	app.WaitLoaded()
	harness.Wait(t, "the old day to move", func() bool { return partsInBucket(app.Project) >= 4 })
	until := time.Now()
	want, moved := answersOf(app.Project, until), s3.Objects(t, "tier")

	// The server is killed while the backup waits for the tier, and finishes it at its next start.
	harness.Wait(t, "the rows to be nowhere but in the bucket", func() bool { return len(filesUnder(t, filepath.Join(app.Data(), "clickhouse/s3/uploads"))) == 0 })
	s3.Proxy.Freeze()
	var job struct{ ID int }
	app.Do(harness.Request{Method: http.MethodPost, Path: "/api/v1/server/backups", Secret: app.Token, Body: harness.JSON(fields{"destination": dest})}).Into(&job)
	harness.Wait(t, "the backup to begin", func() bool { return len(s3.Objects(t, "backups")) > 0 })
	app.Kill()
	s3.Proxy.Mend()
	data := t.TempDir()
	failsWith(t, suite.Run(t, nil, slices.Concat([]string{"restore", dest, "--data", data}, args)...), "interrupted")
	app.Restart()
	contains(t, "the job", app.CLI("jobs", "follow", "--scope=server", fmt.Sprint(job.ID)).Succeed(t), "is done")
	equal(t, "the links that are left", len(filesUnder(t, filepath.Join(app.Data(), "clickhouse/data/backup.tmp"))), 0)
	app.Stop()

	original := s3.Objects(t, "tier")
	for key := range moved {
		_, kept := original[key]
		equal(t, "the object "+key+" has outlived the backup", kept, true)
	}

	// A restore that starts over keeps its folder of the bucket, where it deletes what the first attempt moved.
	restore := func() (folder struct{ Folder string }) {
		suite.Run(t, nil, slices.Concat([]string{"restore", dest, "--data", data}, args)...).Succeed(t)
		harness.Decode(t, readFile(t, filepath.Join(data, "clickhouse/s3/owner.json")), &folder)
		return folder
	}
	first := restore()
	harness.Check(t, os.WriteFile(filepath.Join(data, "restoring"), nil, 0o600)) // as if it had been killed at its very end
	equal(t, "the folder in the bucket", restore(), first)
	both := s3.Objects(t, "tier")
	for key, content := range original {
		equal(t, "the original's object "+key+" is unchanged", both[key] == content, true)
	}
	harness.Check(t, s3.Open(t, "tier").Delete(t.Context(), slices.Collect(maps.Keys(original))...))

	server := suite.Start(t, harness.Options{Data: data, Args: append(args, "--backup-to", s3.URL("nightly"))})
	restored := sameProject(server, app.Project)
	restored.WaitLoaded()
	equal(t, "the restore moved the old day out", len(both) > len(original) && partsInBucket(restored) >= 4, true)
	equal(t, "the answers", answersOf(restored, until), want)
	harness.Wait(t, "the scheduled backup", func() bool {
		return strings.Contains(restored.CLI("backup", "--list").Succeed(t), s3.URL("nightly"))
	})
	server.Token = app.Token
	contains(t, "the doctor", examine(t, server, 3), "WARNING backups", `"thrift-nightly"`)
}

func partsInBucket(p *harness.Project) int {
	var status struct {
		Bucket struct{ Parts int } `json:"in_bucket"`
	}
	p.Do(harness.Request{Method: http.MethodGet, Path: "/api/v1/server/storage", Secret: p.Token}).Into(&status)
	return status.Bucket.Parts
}

// The hosted engine cannot write a backup to S3 as a real server can, so this one goes to a folder that both have.
func TestBackupsOfAClickHouseServer(t *testing.T) {
	t.Parallel()
	accounts := harness.NewAccounts()
	accounts.Admin.Grants = append(accounts.Admin.Grants, "READ, WRITE ON FILE")
	dest, eventless := t.TempDir(), t.TempDir()
	server := harness.HostClickHouse(t, accounts, "<clickhouse><backups><allowed_path>"+dest+"</allowed_path></backups></clickhouse>")
	app, began := suite.Start(t, harness.Options{Args: server.Args()}), time.Now()
	sendSignals(t, app.Project, 0, began.Add(-3*day))
	app.WaitLoaded()
	failsWith(t, app.CLI("backup", eventless), "backups.allowed_path")
	first := backUp(t, app, dest)
	sendSignals(t, app.Project, 1, began)
	app.WaitLoaded() // or a restore loads them from the spool, under other row ids
	if second := backUp(t, app, dest, "--keep", "1"); second.NewBytes >= second.Bytes || second.Bytes <= first.Bytes {
		t.Errorf("the second backup does not build on the first: %+v, then %+v", first, second)
	}
	equal(t, "the events of a backup without", backUp(t, app, eventless, "--without-events").Events, "none")
	until := time.Now()
	want, later := answersOf(app.Project, until), app.NewProject("later")
	later.Send(lineAt(began, "of a project that no backup knows"))
	app.WaitLoaded()
	app.Stop()

	front := suite.Start(t, harness.Options{Data: restoreInto(t, eventless), Args: server.Args()})
	sameProject(front, app.Project).WaitLoaded()
	equal(t, "the answers of the same server", answersOf(sameProject(front, app.Project), until), want)
	equal(t, "the later project's rows", sameProject(front, later).Count(), 1)
	front.Stop()

	failsWith(t, suite.Run(t, nil, "restore", dest, "--data", t.TempDir()), "--clickhouse")
	failsWith(t, suite.Run(t, nil, "restore", dest, "--data", t.TempDir(), "--clickhouse", server.DSN()), "must be empty")
	server.SQL("DROP DATABASE plimsoll SYNC")
	restored := sameProject(suite.Start(t, harness.Options{Data: restoreInto(t, dest, "--clickhouse", server.DSN()), Args: server.Args()}), app.Project)
	restored.WaitLoaded()
	equal(t, "the answers after a restore", answersOf(restored, until), want)
}
