package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/e2e/harness"
	"github.com/plimsoll/plimsoll/internal/control/storetest"
)

func TestTheRowStoreInPostgres(t *testing.T) {
	harness.NeedsEmbedded(t)
	t.Parallel()
	postgres, at := storetest.StartPostgres(t), time.Now().Add(-time.Hour)
	inPostgres := []string{"--database", postgres.DSN()}
	refuses := func(data, cause string, args ...string) {
		t.Helper()
		failsWith(t, suite.Run(t, nil, harness.ServeArgs(append(args, "--data", data)...)...), cause)
	}
	await := func(p *harness.Project, want int) {
		t.Helper()
		p.WaitRows(want)
		harness.Wait(t, "the issues' counts", func() bool {
			var page struct{ Rows []struct{ Count int } }
			if reply := p.Get("/issues"); reply.Status == http.StatusOK {
				reply.Into(&page)
			}
			total := 0
			for _, row := range page.Rows {
				total += row.Count
			}
			return total == want
		})
	}

	first := suite.Start(t, harness.Options{})
	owner := first.SetUp("owner@example.com")
	sendSignals(t, first.Project, 0, at)
	await(first.Project, 1)
	issues := issueRows(first.Project)
	first.Stop()

	app := suite.Start(t, harness.Options{Data: first.Data(), Args: inPostgres})
	p, signedIn := sameProject(app, first.Project), sameProject(app, owner)
	await(p, 1)
	equal(t, "the issues after the move, by a session from before it", issueRows(signedIn), issues)
	if _, err := os.Stat(filepath.Join(app.Data(), "control.db")); err == nil {
		t.Error("the data folder has kept its row store")
	}
	refuses(t.TempDir(), "another Plimsoll is using", inPostgres...)
	contains(t, "the link", suite.Run(t, nil, append([]string{"recover", "owner@example.com", "--data", app.Data()}, inPostgres...)...).Succeed(t), "pll_")

	// While it is down, events are taken in and tokens read them.
	postgres.Crash()
	for n := 1; n < 5; n++ {
		sendSignals(t, p, n, at)
	}
	harness.Wait(t, "the lines", func() bool { return p.Count() == 5 })
	signedIn.Get("/logs").Problem(http.StatusServiceUnavailable, "database_unavailable")
	p.Call(http.MethodPost, "/keys", `{"name":"late"}`).Problem(http.StatusServiceUnavailable, "database_unavailable")
	postgres.Restart()
	await(signedIn, 5)

	raise(p, "Zelda", fields{"timestamp": stamp(at), "tags": fields{"who": "zelda"}, "exception": []fields{{"type": "Declined", "value": "card\x00of zelda"}}})
	harness.Wait(t, "her issue", func() bool { return len(issueRows(p)) == 3 })
	contains(t, "the receipt", erase(t, p, fields{"q": "who:zelda", "signal": "errors"}).remnant("postgresql"), "write-ahead log")
	await(p, 5)

	shelf, issues := t.TempDir(), issueRows(p)
	backUp(t, &harness.App{Project: p}, shelf)
	app.Stop()
	refuses(app.Data(), "give --database")
	refuses(app.Data(), "names another row store", "--database", storetest.NewSchema(t, postgres.DSN()))

	data := restoreInto(t, shelf)
	refuses(data, fmt.Sprint("both ", data), inPostgres...)
	restored := sameProject(suite.Start(t, harness.Options{Data: data}), owner)
	await(restored, 5)
	equal(t, "the issues after a restore", issueRows(restored), issues)
}
