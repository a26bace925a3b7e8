package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

func TestTimesAreUTCInTokyo(t *testing.T) {
	t.Parallel()
	accounts := harness.NewAccounts()
	for _, settings := range []map[string]string{accounts.Admin.Settings, accounts.Reader.Settings, accounts.Writer.Settings} {
		settings["session_timezone"] = "Asia/Tokyo"
	}
	server := harness.HostClickHouse(t, accounts)
	app := suite.Start(t, harness.Options{Args: server.Args(), Env: []string{"TZ=Asia/Tokyo"}})
	midnight := time.Now().Add(-2 * day).Truncate(day).UTC()
	date := midnight.Format(time.DateOnly)
	app.Send(`{"time":"`+date+`T23:30:00Z"}`, `{"time":"`+date+` 23:30:00"}`, `{"time":"`+midnight.Add(day).Format(time.DateOnly)+`T05:00:00+05:30"}`)
	app.WaitRows(3)

	equal(t, "ClickHouse's zone", server.SQL("SELECT timezone()"), []string{"Asia/Tokyo"})
	contains(t, "the reply", app.Get("/logs").OK().Body, `"time":"`+date+`T23:30:00Z"`)
	equal(t, "rows in the last hour of the day", len(app.Rows("from="+date+"T23:00:00Z", "to="+date+"T23:59:00Z")), 3)
	equal(t, "the day's bucket", only(t, app.Stats("step=1d")).Time, midnight)
	equal(t, "the view's times", server.SQL("SELECT DISTINCT toString(Timestamp) FROM otel_logs WHERE Project = 1"), []string{date + " 23:30:00.000000000"})
}

func TestOneRequestOfManyDays(t *testing.T) {
	t.Parallel()
	const days = 150
	for _, kept := range []int{30, 365} {
		t.Run(fmt.Sprint("retention=", kept), func(t *testing.T) {
			app, server := startCutOff(t)
			old, fresh := app.Project, app.NewProject("fresh")
			old.Set("/retention", fields{"logs_days": kept})
			var sent []string
			for age := range days {
				sent = append(sent, lineAt(time.Now().Add(-time.Hour-time.Duration(age)*day), "old"))
			}
			receipt := old.Offer(sent...)
			fresh.Send(lineAt(time.Now(), "fresh"))
			server.Proxy.Mend()

			fresh.WaitRows(1)
			equal(t, "batches", server.SQL("SELECT toString(uniqExact(batch)) FROM log_events WHERE project != 0"), []string{"1"})
			old.WaitRows(min(kept, days))
			equal(t, "lines refused in the reply", receipt.Refused, max(0, days-kept))
			equal(t, "lines counted as too old", old.Refused("too_old"), receipt.Refused)
		})
	}
}

func TestMissingAndFutureTimes(t *testing.T) {
	t.Parallel()
	p, before := suite.NewProject(t), time.Now()
	observed := before.Add(-time.Hour).UTC()
	p.SendOTLP(otlpRequest(
		fmt.Sprintf(`{"timeUnixNano":"0","observedTimeUnixNano":"%d","body":{"stringValue":"observed"}}`, observed.UnixNano()),
		`{"timeUnixNano":"0","body":{"stringValue":"timeless"}}`))
	p.Send(`{"time":"2199-01-01T00:00:00Z","message":"future"}`)
	arrival := []string{"from=" + stamp(before), "to=" + stamp(time.Now())}
	p.WaitRows(3)

	equal(t, "the observed time", only(t, p.Rows("q=observed")).Time, observed)
	equal(t, "rows with the time of arrival", p.Messages(arrival...), []string{"timeless", "future"})
	equal(t, "the time that was sent", only(t, p.Rows("q=future")).Attributes["plimsoll.original_time"], "2199-01-01T00:00:00Z")
}
