package e2e

import (
	"flag"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

var keepFolder = flag.String("keep-folder", "", "the name under which TestKeepAFolder adds a data folder of this version to testdata/folders")

// What every kept folder was made with. Folders are never made again, so none of this may change.
const (
	keptKey, keptToken, keptOwner = "kept_ingest_key_for_tests_0001", "kept_admin_token_for_tests_0001", "owner@example.com"
	keptRounds                    = 3 // of every signal; the last is still in the spool
)

func keptTime() time.Time { return time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC) }

func runTar(t *testing.T, args ...string) {
	t.Helper()
	if output, err := exec.Command("tar", args...).CombinedOutput(); err != nil {
		t.Fatalf("tar: %v\n%s", err, output)
	}
}

// TestKeepAFolder is run once for each release that changes a format:
//
//	go test -run TestKeepAFolder . -keep-folder v1.2
func TestKeepAFolder(t *testing.T) {
	if *keepFolder == "" {
		t.Skip("-keep-folder is not given")
	}
	app := suite.Start(t, harness.Options{Data: t.TempDir(), Args: []string{"--ingest-key", keptKey, "--admin-token", keptToken}})
	app.Key, app.Token = keptKey, keptToken
	app.SetUp(keptOwner)
	forGood := fields{}
	for _, kind := range []string{"logs", "spans", "errors", "llm", "llm_bodies", "activity", "metrics", "rollups"} {
		forGood[kind+"_days"] = 36500
	}
	app.Set("/retention", forGood)
	app.Create("/searches", fields{"name": "parcels", "signal": "logs", "state": "q=parcel"})
	app.Create("/alerts", fields{"name": "lost parcels", "signal": "errors", "above": 100, "window": "1h"})
	app.Create("/channels", fields{"name": "on call", "kind": "webhook", "url": "https://hooks.example.com/sealed"})
	for n := 1; n < keptRounds; n++ {
		sendEverySignal(t, app.Project, n, keptTime().Add(time.Duration(n)*time.Second))
		app.WaitLoaded()
	}
	engine := app.Engine()
	harness.Check(t, engine.Signal(syscall.SIGSTOP))
	sendEverySignal(t, app.Project, keptRounds, keptTime().Add(keptRounds*time.Second))
	disk := dataFolder{t: t, path: app.Data(), stream: logStream()}
	harness.Wait(t, "a batch in flight", func() bool { return disk.cursor().Batch != 0 })
	app.Kill()
	harness.Check(t, engine.Kill())

	// What each start writes anew names the machine.
	runTar(t, "-C", app.Data(), "--owner=0", "--group=0", "--numeric-owner", "--exclude=ballast", "--exclude=budget-balances", "--exclude=*.xml", "--exclude=*.log", "--exclude=status",
		"-czf", filepath.Join("testdata", "folders", *keepFolder+".tar.gz"), ".")
}

func TestTheFoldersOfEarlierVersionsOpenWhole(t *testing.T) {
	harness.NeedsEmbedded(t)
	t.Parallel()
	archives, err := os.ReadDir("testdata/folders")
	if harness.Check(t, err); len(archives) == 0 {
		t.Fatal("no folder is kept")
	}
	for _, archive := range archives {
		t.Run(strings.TrimSuffix(archive.Name(), ".tar.gz"), func(t *testing.T) {
			data := t.TempDir()
			runTar(t, "-C", data, "--no-same-owner", "-xzf", filepath.Join("testdata", "folders", archive.Name()))
			p := suite.Start(t, harness.Options{Data: data}).As(keptToken)
			p.Key = keptKey
			p.WaitLoaded()
			equal(t, "the lines", p.Messages(), []string{"parcel 1 shipped", "parcel 2 shipped", "parcel 3 shipped"})
			sendEverySignal(t, p, 1, keptTime().Add(time.Second)) // a resend, which only logs do not recognise
			p.WaitRows(keptRounds + 1)

			around := []string{"from=" + stamp(keptTime()), "to=" + stamp(keptTime().Add(time.Hour))}
			for _, signal := range []string{"spans", "errors", "llm", "activity"} {
				contains(t, "the count of "+signal, p.Get("/"+signal+"/stats").OK().Body, fmt.Sprintf(`{"count":%d}`, keptRounds))
			}
			contains(t, "the calls, by what was said", p.Get("/llm/stats", `q="where is it"`, "agg=sum(input_tokens)").OK().Body, `"sum(input_tokens)":306`)
			equal(t, "the spans of a trace", len(p.Trace(traceID(2))), 1)
			equal(t, "the rollups of spans", only(t, p.Figures(append(around, "category=call")...)).Count, keptRounds)
			equal(t, "the issue's count", only(t, issueRows(p)).Count, keptRounds)
			equal(t, "the samples", p.PromQL("sum(sum_over_time(parcels[1h]))", fmt.Sprint("time=", keptTime().Add(time.Minute).Unix())), map[string]float64{"{}": 6})

			contains(t, "the saved searches", p.Get("/searches").OK().Body, "q=parcel")
			contains(t, "the alerts", p.Get("/alerts").OK().Body, "lost parcels")
			channels := p.Get("/channels").OK().Body
			contains(t, "the channels", channels, "on call")
			lacks(t, "the channels, whose secrets must still open", channels, "secret key")
			equal(t, "the owner's sign-in", p.SignIn(keptOwner, harness.Password).Status < http.StatusBadRequest, true)
		})
	}
}
