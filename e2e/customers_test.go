package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

// customerEvent is a delivery for acme, with more fields or other values.
func customerEvent(id, outcome string, more fields) string {
	event := fields{"id": id, "customer": "acme", "type": "delivery", "outcome": outcome}
	maps.Copy(event, more)
	return harness.JSON(event)
}

func offerCustomerEvents(p *harness.Project, events ...string) harness.Reply {
	return p.Do(harness.Request{Method: http.MethodPost, Path: "/ingest/activity", Secret: p.Key, Body: strings.Join(events, "\n")})
}

func sendCustomerEvents(t *testing.T, p *harness.Project, events ...string) {
	t.Helper()
	var receipt harness.Receipt
	offerCustomerEvents(p, events...).Into(&receipt)
	equal(t, "the receipt", receipt, harness.Receipt{Accepted: len(events), Errors: receipt.Errors})
}

// customerColumn returns one field of each of a reply's rows.
func customerColumn(reply harness.Reply, field string) (values []string) {
	var list struct{ Rows []fields }
	reply.Into(&list)
	for _, row := range list.Rows {
		values = append(values, fmt.Sprint(row[field]))
	}
	return values
}

// customerCalls returns a valid call of each route for customers, and of each of the others.
func customerCalls(t *testing.T, p *harness.Project) (theirs, operators []harness.Request) {
	parameter := regexp.MustCompile(`{\w+}`)
	for _, o := range operations(p) {
		path := parameter.ReplaceAllString(strings.Replace(o.path, "{project}", fmt.Sprint(p.ID), 1), "1")
		if call := (harness.Request{Method: o.method, Path: path, Body: o.body}); strings.HasPrefix(path, harness.CustomerPath) {
			theirs = append(theirs, call)
		} else if !o.open {
			operators = append(operators, call)
		}
	}
	equal(t, "the number of routes for customers", len(theirs), 9)
	return theirs, operators
}

func TestCustomerSeesOnlyWhatIsTheirs(t *testing.T) {
	t.Parallel()
	const name = "acme/eu 'ü' %"
	p := suite.NewProject(t)
	other := p.NewProject(hidden)
	p.Set("/activity/settings", fields{"context_keys": []string{"order", "withdrawn"}})
	acme := p.Mint(name, `{"environment":"production"}`)
	acme.Call(http.MethodPut, "debug", `{"hours":1}`).OK()
	live := acme.Stream("")
	beginning := live.LastID

	secret := func(id, customer, environment string) string {
		return customerEvent(hidden+id, "failed", fields{
			"customer": customer, "environment": environment, "type": hidden, "message": hidden, "failure_category": "quota_exceeded", "latency_ms": 777777,
		})
	}
	sendCustomerEvents(t, other, secret("project", name, "production"))
	sendCustomerEvents(t, p, secret("case", strings.ToUpper(name), "production"), secret("prefix", "acme", "production"),
		secret("longer", name+"x", "production"), secret("staging", name, "staging"), secret("none", name, ""))
	p.Send(harness.JSON(fields{"message": hidden, "level": "error", "customer": name, "environment": "production", "outcome": "failed", "correlation_id": "c1"}))
	p.SendSpans(spansOf(hidden, chatSpan(2, time.Now(), hidden, fields{"customer.id": name})))
	own := fields{
		"customer": name, "environment": "production", "service": hidden, "trace_id": traceID(1), "correlation_id": "c1", "latency_ms": 5,
		"context": fields{"order": "A-17", "withdrawn": "regretted", hidden: hidden}, "note": hidden,
	}
	sendCustomerEvents(t, p, customerEvent("ok", "succeeded", own))
	own["failure_category"] = "table_missing"
	sendCustomerEvents(t, p, customerEvent("bad", "failed", own))
	equal(t, "what is pushed", live.Until("bad"), []string{"ok", "bad"})
	contains(t, "what is pushed", live.Text, "A-17", "regretted")

	p.Set("/activity/settings", fields{"context_keys": []string{"order"}})
	resumed := acme.Stream(beginning)
	equal(t, "what is resumed", resumed.Until("bad"), []string{"ok", "bad"})
	private := []string{hidden, traceID(1), "quota_exceeded", "777777", `"service"`, `"trace_id"`, `"resource"`, `"level"`}
	lacks(t, "what is pushed", live.Text, private...)
	private = append(private, "regretted")
	lacks(t, "what is resumed", resumed.Text, private...)

	calls, _ := customerCalls(t, p)
	others := url.Values{"customer": {"acme"}, "environment": {"staging"}, "project": {fmt.Sprint(other.ID)}, "q": {"customer:*"}}
	for _, call := range calls {
		for _, parameters := range []string{"", others.Encode(), "range=week", "range=month"} {
			if call := call; !strings.HasSuffix(call.Path, "/stream") {
				call.Path, call.Secret = call.Path+"?"+parameters, acme.Token
				lacks(t, call.Path, p.Do(call).OK().Body, private...)
			}
		}
	}
	contains(t, "the feed", acme.Get("activity").Body, "A-17", "does not exist")
	contains(t, "the insights", acme.Get("insights").Body, `"events":2,`, `"failed":1,`)
	equal(t, "the notifications", customerColumn(acme.Get("notifications"), "failure_category"), []string{"table_missing"})
	for _, refused := range []harness.Reply{acme.Get("activity", "cursor=x"), acme.Get("metrics", "range=year"), acme.Get("metrics", "time_zone=Mars/Base")} {
		lacks(t, "an error", strings.ToLower(refused.Problem(http.StatusBadRequest, "invalid_request").Detail), "clickhouse", "select", "sql")
	}

	mirror := "/customers/" + url.PathEscape(name) + "/"
	restricted := p.As(p.Create("/tokens", fields{"name": "cart team", "role": "member", "services": []string{"cart"}}).Token)
	for _, route := range []string{"activity", "insights", "notifications"} {
		equal(t, "the operator's "+route, p.Get(mirror+route, "environment=production").OK().Body, acme.Get(route).Body)
		lacks(t, "a restricted member's "+route, restricted.Get(mirror+route, "environment=production").OK().Body, "delivery", "table_missing")
	}
	restricted.Call(http.MethodPut, mirror+"debug", `{"hours":1}`).Problem(http.StatusForbidden, "forbidden")
	equal(t, "the feed in debug mode", customerColumn(acme.Get("activity"), "id"), []string{"bad", "ok"})
	p.Call(http.MethodPut, mirror+"debug?environment=production", `{"hours":0}`).OK()
	equal(t, "the feed afterwards", customerColumn(acme.Get("activity"), "id"), []string{"bad"})
}

func TestCustomerEventsThatAreRefusedNameWhatIsAllowed(t *testing.T) {
	t.Parallel()
	p := suite.NewProject(t)
	live := p.Mint("acme", "").Stream("")
	var receipt harness.Receipt
	offerCustomerEvents(p, customerEvent("1", "exploded", nil), customerEvent("2", "failed", fields{"failure_category": "gremlins"}),
		`{"id":"3","outcome":"failed"}`, customerEvent("4", "failed", nil)).Into(&receipt)
	if receipt.Accepted != 1 || len(receipt.Errors) != 3 {
		t.Fatalf("got %+v, want one accepted and three errors", receipt)
	}
	contains(t, "an unknown outcome", receipt.Errors[0].Detail, "succeeded", "failed", "warning", "info")
	contains(t, "an unknown category", receipt.Errors[1].Detail, "authentication_failed", "connection_refused", "table_missing")
	contains(t, "a missing customer", receipt.Errors[2].Detail, "customer")
	equal(t, "what the customer gets", live.Until("4"), []string{"4"})
}

func TestCustomerStreamAndNotificationsSurviveAKill(t *testing.T) {
	t.Parallel()
	app := suite.Start(t, harness.Options{})
	minter := app.Create("/minters", fields{"name": "shop"}).Key
	acme := app.As(minter).Mint("acme", "")
	foreign := suite.NewProject(t).Do(harness.Request{Method: http.MethodGet, Path: harness.CustomerPath + "session", Secret: acme.Token})
	foreign.Problem(http.StatusUnauthorized, "invalid_token")

	queries := func() string {
		metrics := app.Do(harness.Request{Method: http.MethodGet, Path: "/metrics"}).Body
		return only(t, regexp.MustCompile(`queries_total{for="customers"} \d+`).FindAllString(metrics, -1))
	}
	app.WaitReadable()
	before, live := queries(), acme.Stream("")
	sendCustomerEvents(t, app.Project, customerEvent("1", "failed", nil))
	equal(t, "what is pushed", live.Until("1"), []string{"1"})
	sendCustomerEvents(t, app.Project, customerEvent("2", "failed", nil))
	equal(t, "what a reconnect gets", acme.Stream(live.LastID).Until("2"), []string{"2"})
	equal(t, "the queries for customers", queries(), before)
	app.Send(harness.JSON(fields{"message": "opened /customer/1/#token=" + acme.Token + " made by " + minter}), harness.JSON(fields{"message": acme.Token}))
	sendCustomerEvents(t, app.Project, customerEvent("3", "failed", nil))
	app.Kill()
	written := app.Process().Stderr.String()
	app.Restart()
	app.WaitReadable()

	resumed := acme.Stream(live.LastID)
	sendCustomerEvents(t, app.Project, customerEvent("1", "failed", nil), customerEvent("ok", "succeeded", nil))
	sendCustomerEvents(t, app.Project, customerEvent("4", "info", fields{"milestone": true}))
	equal(t, "what is resumed", resumed.Until("4"), []string{"2", "3", "4"})
	equal(t, "the notifications", customerColumn(acme.Get("notifications"), "kind"), []string{"recovery", "incident"})

	app.WaitRows(2)
	written += harness.JSON(app.Messages())
	app.Stop()
	equal(t, "the rest of the stream", resumed.Until(""), nil)
	written += app.Process().Stderr.String() + readFile(t, app.Data()+"/control.db")
	lacks(t, "what the server wrote", written, minter, acme.Token[strings.LastIndex(acme.Token, "."):])
}
