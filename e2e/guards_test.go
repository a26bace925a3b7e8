package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

func TestSlowQueryEndsWithAdvice(t *testing.T) {
	t.Parallel()
	accounts := harness.NewAccounts()
	accounts.Reader.RowFilters["plimsoll.log_events"] += " AND sleepEachRow(0.01) = 0" // slow on any machine
	app := suite.Start(t, harness.Options{Args: harness.HostClickHouse(t, accounts).Args("--query-timeout", "1s")})
	app.Send(slices.Repeat([]string{`{"message":"slow"}`}, 250)...)
	app.WaitLoaded()

	problem := app.Get("/logs", "q=slow").Problem(http.StatusGatewayTimeout, "query_timeout")
	contains(t, "the advice", problem.Advice, "time range")
	app.WaitReadable()
}

func TestReadEndsWhenClickHouseFallsSilent(t *testing.T) {
	t.Parallel()
	// A project's first read also asks ClickHouse where its attributes are.
	for _, firstRead := range []bool{false, true} {
		t.Run(fmt.Sprint("firstRead=", firstRead), func(t *testing.T) {
			app, server := startExternal(t, "--query-timeout", "1s")
			p := app.Project
			if firstRead {
				p = app.NewProject("never read")
			}
			server.Proxy.Freeze()
			for _, route := range []string{"/logs/stats", "/logs"} {
				p.Get(route).Problem(http.StatusGatewayTimeout, "query_timeout")
			}
			server.Proxy.Mend()
			p.WaitRows(0)
		})
	}
}

func TestReadQuotaSlowsOnlyItsProject(t *testing.T) {
	t.Parallel()
	limited, other := suite.NewProject(t), suite.NewProject(t)
	limited.Set("/limits", fields{"reads_per_minute": 2})
	limited.Get("/logs").OK()
	limited.Get("/logs/stats").OK()
	problem := limited.Get("/logs/fields").Problem(http.StatusTooManyRequests, "read_quota")
	contains(t, "the detail", problem.Detail, "reads_per_minute")
	other.Get("/logs").OK()

	limited.Set("/limits", fields{"reads_per_minute": 0})
	limited.Get("/logs").OK()
}
