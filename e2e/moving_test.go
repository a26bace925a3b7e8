package e2e

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"text/template"
	"time"

	"github.com/plimsoll/plimsoll/e2e/harness"
	"github.com/plimsoll/plimsoll/internal/bucket/buckettest"
	"github.com/plimsoll/plimsoll/internal/clickhouse/clickhousetest"
	"github.com/plimsoll/plimsoll/internal/control/storetest"
	"github.com/plimsoll/plimsoll/internal/engine"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// folderThatStalls returns a data folder whose engine fails the last step of project 2's batches of spans and of activity.
func folderThatStalls(t *testing.T) string {
	data := t.TempDir()
	own := clickhousetest.Start(t)
	for _, table := range []*schema.Table{schema.SpanRollups, schema.ActivityIDs} {
		own.Exec(t, "ALTER TABLE "+table.Name+" ADD CONSTRAINT stall CHECK intDiv(1, project != 2) = 1")
	}
	own.Kill()
	harness.Check(t, os.Rename(own.Dir, filepath.Join(data, "clickhouse")))
	return data
}

// storagePolicy returns what an operator is told to give a ClickHouse server, for a prefix.
func storagePolicy(t *testing.T, s3 *harness.S3, prefix string) string {
	var text strings.Builder
	harness.Check(t, template.Must(template.ParseFiles("../internal/tiers/server.xml.tmpl")).Execute(&text, fields{
		"Policy": "plimsoll", "Disk": "plimsoll_s3", "Volume": engine.BucketDisk, "Region": buckettest.Region, "CacheBytes": 64 << 20,
		"Endpoint": fmt.Sprintf("http://%s/%s/%s/server/", s3.Proxy.Address(), buckettest.Name, prefix),
	}))
	return withBucketKey(t, text.String())
}

func testMovingUp(t *testing.T, s3 *harness.S3) {
	data, now, tiered := folderThatStalls(t), time.Now().Truncate(time.Second), s3.TierArgs("moving", "2d")
	old, cold := now.Add(-5*day), []string{"error_events", "llm_bodies", "llm_calls", "log_events", "metric_samples", "span_events"}
	first := suite.Start(t, harness.Options{Data: data, Args: tiered})
	answers := func(p *harness.Project) map[string]string {
		all := answersOf(p, now.Add(time.Minute))
		for name, answer := range answersAround(p, old) {
			all["old "+name] = answer
		}
		return all
	}
	inBucket := func(p *harness.Project) {
		t.Helper()
		harness.Wait(t, "the old day to be in the bucket", func() bool {
			there := map[string]bool{}
			for _, table := range storageOf(p).Tables {
				there[table.Name] = table.InBucket.Rows > 0
			}
			return !slices.ContainsFunc(cold, func(name string) bool { return !there[name] })
		})
	}
	sendEverySignal(t, first.Project, 7, old)
	for n := range 2 { // in two batches, so that rollups and series have rows to merge
		sendSignals(t, first.Project, n, now.Add(-time.Duration(n)*time.Second))
		first.WaitLoaded()
	}
	inBucket(first.Project)
	before := answers(first.Project)
	contains(t, "the answers", fmt.Sprint(slices.Collect(maps.Values(before))), "parcel 7 shipped", "parcel-7", "Lost", `"input_tokens":107`, "line 1")

	// The stop finds two batches half stored, and more behind them in the spool.
	stalled := first.NewProject("stalled")
	sendSignals(t, stalled, 0, now)
	harness.Wait(t, "the batches to be half stored", func() bool {
		return stalled.OfSpans().Count() == 1 && strings.Contains(stalled.Get("/activity").OK().Body, "D-0")
	})
	sendSignals(t, stalled, 1, now)
	equal(t, "whether all is loaded", first.Loaded(), false)
	first.Stop()

	target := harness.HostCluster(t, 2, storagePolicy(t, s3, "moving"))
	embedded := slices.Concat(tiered, []string{"--data", data, "--database", storetest.StartPostgres(t).DSN()})
	failsWith(t, suite.Run(t, nil, harness.ServeArgs(target.Args(embedded...)...)...), "has the events of the embedded ClickHouse", "--move-events")

	app := suite.Start(t, harness.Options{Data: data, Args: append(target.Args(embedded...), "--move-events")})
	app.Token, app.Key, stalled = first.Token, first.Key, sameProject(app, stalled)
	sendSignals(t, stalled, 2, now)
	logs := func(text string) {
		t.Helper()
		harness.Wait(t, "the log to say "+text, func() bool { return strings.Contains(app.Process().Stderr.String(), text) })
	}
	logs("moving events")
	harness.Wait(t, "the move to be under way", func() bool {
		return slices.Contains(target.Shards[0].SQL("SELECT table FROM system.parts WHERE disk_name != 'default'"), "log_events")
	})
	app.Kill()
	lacks(t, "the log before the kill", app.Process().Stderr.String(), "the events have moved")
	app.Restart()
	sendSignals(t, stalled, 3, now)
	logs("moving events")
	logs("every checksum agrees")
	app.WaitLoaded()
	equal(t, "the answers after the move", answers(app.Project), before)
	inBucket(app.Project)

	// Resends are known by what has moved.
	sendCustomerEvents(t, app.Project, customerEvent("D-0", "succeeded", fields{"time": stamp(now)}))
	sendCustomerEvents(t, stalled, customerEvent("D-0", "succeeded", fields{"time": stamp(now)}))
	app.SendSpans(spansOf("shop", serverSpan(1, 1, now, time.Millisecond)))
	equal(t, "the rows from the spool", countsOfSignals(stalled, "now-1h"), []int{4, 4, 4, 0, 4})
	rollupsAgree(t, stalled, stalled.Spans())
	contains(t, "the rollups of activity", stalled.Get("/customers").OK().Body, `"events":4`)
	equal(t, "the answers after resends", answers(app.Project), before)

	// New rows go to both shards, and each moves its own to the bucket.
	for range 2 {
		stalled.Send(lineAt(old, "late"))
		stalled.WaitLoaded()
	}
	harness.Wait(t, "the other shard to use the bucket", func() bool {
		return len(target.Shards[1].SQL("SELECT name FROM system.parts WHERE table = 'log_events' AND disk_name != 'default'")) > 0
	})

	contains(t, "the doctor", examine(t, app, 3), "still has the events from before their move")
	password := strings.FieldsFunc(target.DSN(), func(r rune) bool { return r == ':' || r == '@' })[2]
	lacks(t, "the engine's files", fmt.Sprint(filesUnder(t, filepath.Join(data, "clickhouse"))), password)
	harness.Check(t, os.RemoveAll(filepath.Join(data, "clickhouse")))
	app.Stop()
	failsWith(t, suite.Run(t, nil, harness.ServeArgs(embedded...)...), "are in a ClickHouse server: give --clickhouse")
}
