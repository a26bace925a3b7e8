package e2e

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

type listedProject struct {
	ID   int
	Name string
	Demo bool
}

// demoOf waits for the demo's project, and for its day of history.
func demoOf(t *testing.T, app *harness.App) *harness.Project {
	t.Helper()
	var projects struct{ Rows []listedProject }
	harness.Wait(t, "the demo's project", func() bool {
		app.Do(harness.Request{Method: http.MethodGet, Path: "/api/v1/projects", Secret: app.Token}).Into(&projects)
		return len(projects.Rows) > 1
	})
	equal(t, "the projects", projects.Rows, []listedProject{{1, "default", false}, {2, "Demo shop", true}})
	shop := app.As(app.Token)
	shop.ID = 2
	harness.Wait(t, "a day of history", func() bool { return shop.Count("to=now-23h59m") > 0 && shop.Count() > 280_000 })
	return shop
}

func TestTheDemo(t *testing.T) {
	t.Parallel()
	app := suite.Start(t, harness.Options{Args: []string{"--demo"}})
	contains(t, "the banner", app.Process().Banner(t), `"Demo shop", errors spiked 33 minutes ago`)
	shop := demoOf(t, app)
	var session struct{ Projects []listedProject }
	app.Do(harness.Request{Method: http.MethodGet, Path: "/api/v1/session", Secret: app.Token}).Into(&session)
	equal(t, "the session's last project", session.Projects[1], listedProject{2, "Demo shop", true})

	t.Run("its incident can be found", func(t *testing.T) { findDemoIncident(t, shop.In(t)) })
	t.Run("its slow checkout can be explained", func(t *testing.T) { explainDemoCheckout(t, shop.In(t)) })
	t.Run("its errors make issues", func(t *testing.T) { checkDemoIssues(t, shop.In(t)) })
	equal(t, "rows in the user's project", app.Count(), 0)
	demoGoesOnOnlyWhenAsked(t, app, shop)
}

func findDemoIncident(t *testing.T, shop *harness.Project) {
	var spike []time.Time
	harness.Wait(t, "a spike of errors", func() bool {
		spike = nil
		for _, bucket := range shop.Stats("q=level:error", "from=now-1h", "step=1m") {
			if bucket.Values["count"] > 20 {
				spike = append(spike, bucket.Time)
			}
		}
		return len(spike) > 5
	})
	from, to := spike[0], spike[len(spike)-1].Add(time.Minute)
	if time.Since(from) > 36*time.Minute || time.Since(to) < 20*time.Minute {
		t.Errorf("the spike is from %v to %v", from, to)
	}
	found := differences(shop, "from=now-1h", "focus_from="+stamp(from), "focus_to="+stamp(to), "limit=4")
	contains(t, "what is different", harness.JSON(found.leading()), "service.version:2.15.0", "cloud.region:eu-central-1")
	type pattern struct {
		Pattern string
		New     bool
	}
	var patterns struct{ Rows []pattern }
	shop.Get("/logs/patterns", "from=now-1h", "q=level:error service:payments").Into(&patterns)
	equal(t, "the incident's pattern", patterns.Rows[0], pattern{"Could not record the charge for order <*>", true})

	for _, search := range []string{
		`"Bearer [REDACTED]"`, `"<img src=x"`, `message:~"\x1b\[32m"`, `"Traceback (most recent call last)"`, `"Caused by"`,
		`exception.stacktrace:goroutine*`, `ledger.entry_id:>9007199254740992`, `environment:staging`, `service:cart trace_id:*`,
	} {
		if shop.Count("from=now-1h", "q="+search) == 0 {
			t.Errorf("the last hour has no %s", search)
		}
	}
	equal(t, "rows that redaction damaged", shop.Count(`q=REDACTED -"Bearer [REDACTED]"`), 0)
	purchase := shop.Rows("from=now-1h", "q=service:shipping bought")[0]
	services, _ := suggestions(shop, "/logs/values", "field=service", "q=trace_id:"+purchase.TraceID)
	if len(services) < 6 {
		t.Errorf("a purchase passes through %v", services)
	}
	if total := shop.Count(); total > 400_000 {
		t.Errorf("a day has %d rows", total)
	}
	var ranking struct {
		Rows []struct{ Customer, Health string }
	}
	shop.Get("/customers").Into(&ranking)
	equal(t, "the most troubled customer", ranking.Rows[0], struct{ Customer, Health string }{"north-pier-hostel", "failing"})
	paging := only(t, (&alert{t: t, p: shop, id: 1}).wait("firing").Groups)
	equal(t, "the group that the first alert fires for", paging.Group, map[string]string{"cloud.region": "eu-central-1"})
	demoMetricsAgree(t, shop, from, to)
	lacks(t, "the intake's counts", shop.Get("/intake").OK().Body, "refused")
}

func explainDemoCheckout(t *testing.T, shop *harness.Project) {
	type span struct {
		Service, Operation, Peer string
		TraceID                  string `json:"trace_id"`
	}
	search := func(q string) []span {
		var page struct{ Rows []span }
		shop.Get("/spans", "q="+q).Into(&page)
		return page.Rows
	}
	const slow = `operation:shop.Checkout/PlaceOrder category:request service.version:3.5.0 duration_ms:>1000`
	harness.Wait(t, "slow purchases", func() bool { return len(search(slow)) > 10 })
	trace := "trace_id:" + search(slow)[10].TraceID
	if repeats := search(trace + ` operation:"SELECT sku, discount FROM promotion_rules WHERE promotion_id = ?"`); len(repeats) < 30 {
		t.Errorf("the statement is repeated %d times", len(repeats))
	}
	harness.Wait(t, "the purchase's lines", func() bool { return shop.Count("q="+trace) > 1 })
	for _, q := range []string{
		`operation:"GET /products/:slug"`, `operation:"POST /v1/customers/{id}/charges" peer:api.cardgate.example`, `operation:HGETALL peer:redis`,
		`category:queue peer:"kafka orders"`, `category:request operation:"process orders"`, `exception.type:TypeError status:error`,
	} {
		harness.Wait(t, q, func() bool { return len(search(q)) > 0 })
	}
}

func demoGoesOnOnlyWhenAsked(t *testing.T, app *harness.App, shop *harness.Project) {
	waitLive := func() {
		since := "from=" + stamp(time.Now())
		shop.WaitReadable()
		harness.Wait(t, "live traffic", func() bool { return shop.Count(since) > 0 })
	}
	keys := func(p *harness.Project) []struct{ ID int } {
		var listed struct{ Rows []struct{ ID int } }
		p.Get("/keys").Into(&listed)
		return listed.Rows
	}
	waitLive()
	firstKey := only(t, keys(shop))
	app.Kill()
	app.Restart()
	waitLive()
	demoOf(t, app)
	if slices.Contains(keys(shop), firstKey) {
		t.Error("the key of the killed run is still there")
	}
	// A request has one line with a status.
	requests := only(t, shop.Stats("q=http.response.status_code:*", "agg=count,distinct(trace_id)")).Values
	equal(t, "requests, and their distinct traces", requests["count"], requests["distinct(trace_id)"])
	app.Stop()

	stopped := time.Now()
	plain := suite.Start(t, harness.Options{Data: app.Data()})
	plain.Key, plain.Token = app.Key, app.Token
	lacks(t, "the banner", plain.Process().Banner(t), "Demo shop")
	for i := range 2 { // each takes the loader a second
		plain.Send(numbered(i, 1)...)
		plain.WaitRows(i + 1)
	}
	plain.ID = shop.ID
	equal(t, "rows and keys without --demo", []int{plain.Count("from=" + stamp(stopped)), len(keys(plain.Project))}, []int{0, 0})
}

func checkDemoIssues(t *testing.T, shop *harness.Project) {
	var issues struct {
		Rows []struct {
			Service, Title, Culprit string
			Count                   int
		}
	}
	// Thirteen bugs that Sentry's SDKs report, and the exceptions of spans and lines.
	const want = 19
	harness.Wait(t, "the issues", func() bool {
		shop.Get("/issues", "from=now-2d", "limit=100").Into(&issues)
		return len(issues.Rows) >= want
	})
	if len(issues.Rows) != want {
		t.Errorf("the issues are %+v", issues.Rows)
	}
	var failed struct {
		Rows []struct {
			TraceID string `json:"trace_id"`
		}
	}
	shop.Get("/errors", "from=now-1h", "q=service:webshop CheckoutError").Into(&failed)
	if len(failed.Rows) == 0 || shop.Count("from=now-1h", "q=service:checkout abandoned trace_id:"+failed.Rows[0].TraceID) != 1 {
		t.Errorf("the browser's errors %v do not lead to the lines of a failed purchase", failed.Rows)
	}
}
