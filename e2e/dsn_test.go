package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

func TestADSNWritesOnlySentrysProtocol(t *testing.T) {
	t.Parallel()
	p := suite.NewProject(t)
	var created struct {
		ID  int
		DSN string
	}
	p.Call(http.MethodPost, "/dsns", `{"name":"storefront"}`).OK().Into(&created)
	dsn, err := url.Parse(created.DSN)
	harness.Check(t, err)
	equal(t, "where the DSN leads", "http://"+dsn.Host+dsn.Path, fmt.Sprint(p.URL(), "/", p.ID))

	key, ids := dsn.User.Username(), fmt.Sprintf(`"trace_id":"%032x","span_id":"%016x"`, 1, 1)
	envelope := harness.Request{Method: http.MethodPost, Path: "/api" + dsn.Path + "/envelope/?sentry_key=" + key, Body: `{}
{"type":"event"}
{"message":"no stock"}
{"type":"session"}
{}
{"type":"log"}
{"items":[{"body":"checking stock"}]}
{"type":"span"}
{` + ids + `,"op":"http.server","description":"GET /stock"}`}
	p.Do(envelope).OK()
	p.WaitLoaded()
	contains(t, "the issues", p.Get("/issues").OK().Body, `"title":"no stock"`)
	contains(t, "the logs", p.Get("/logs", "q=service:storefront").OK().Body, "checking stock")
	contains(t, "the spans", p.Get("/spans", "q=service:storefront").OK().Body, "GET /stock")
	contains(t, "the counts", p.Get("/intake").OK().Body, `"key_name":"storefront","signal":"errors","outcome":"dropped","reason":"sentry_session"`)

	for _, path := range []string{"/v1/logs", "/v1/traces", "/ingest/logs", "/ingest/activity", "/elasticsearch/_bulk", "/loki/api/v1/push", p.Path("/dsns")} {
		equal(t, "the status at "+path, p.Do(harness.Request{Method: http.MethodPost, Path: path, Secret: key, Body: "{}"}).Status, http.StatusUnauthorized)
	}
	p.Call(http.MethodDelete, fmt.Sprint("/dsns/", created.ID), "").OK()
	equal(t, "the status once it is revoked", p.Do(envelope).Status, http.StatusForbidden)
	audit := p.API(http.MethodGet, "/audit?limit=1000", nil).OK().Body
	contains(t, "the audit log", audit, "dsn.create")
	contains(t, "the audit log", audit, "dsn.revoke")
}

func TestAnExceptionInASpanAndALogCountsOnce(t *testing.T) {
	t.Parallel()
	p, now := suite.NewProject(t), time.Now().UnixNano()
	const exception = `"attributes":[{"key":"exception.type","value":{"stringValue":"java.io.IOException"}},
		{"key":"exception.message","value":{"stringValue":"disk full"}},
		{"key":"exception.stacktrace","value":{"stringValue":"java.io.IOException: disk full\n\tat com.shop.Cart.save(Cart.java:12)"}}]`
	for _, trace := range []int{1, 2, 2} {
		ids := fmt.Sprintf(`"traceId":"%032x","spanId":"%016x"`, trace, 1)
		p.SendOTLP(fmt.Sprintf(`{"resourceLogs":[{"scopeLogs":[{"logRecords":[{%s,"timeUnixNano":%d,"severityNumber":17,%s}]}]}]}`, ids, now+1e6, exception))
		p.WaitLoaded()
		p.SendSpans(fmt.Sprintf(`{"resourceSpans":[{"scopeSpans":[{"spans":[{%s,"name":"save","startTimeUnixNano":%d,"events":[{"name":"exception",%s}]}]}]}]}`,
			ids, now, exception))
	}
	p.WaitLoaded()
	var issues struct{ Rows []struct{ ID, Count int } }
	p.Get("/issues").OK().Into(&issues)
	equal(t, "the count of the issue", only(t, issues.Rows).Count, 2)

	var event sdkEvent
	reply := p.Get(fmt.Sprintf("/issues/%d/events/latest", issues.Rows[0].ID)).OK()
	reply.Into(&event)
	equal(t, "the frames", only(t, event.Exceptions).Frames, []sdkFrame{{Function: "save", Filename: "Cart.java", Line: 12, InApp: true}})
	contains(t, "the event", reply.Body, `"stack_text":"java.io.IOException: disk full\n\tat com.shop.Cart.save(Cart.java:12)"`)
	contains(t, "its grouping", reply.Body, fmt.Sprintf(`"fingerprint":%q,"basis":"stack"`, event.Fingerprint))
}

func TestExceptionsCanBeIgnored(t *testing.T) {
	t.Parallel()
	p := suite.Start(t, harness.Options{Args: []string{"--ignore-exceptions"}}).Project
	p.Send(`{"level":"error","message":"lost","exception.type":"IOError"}`)
	raise(p, "FromSentry", nil)
	p.WaitLoaded()
	equal(t, "the logs", p.Messages(), []string{"lost"})
	equal(t, "the title of the only issue", only(t, issueRows(p)).Title, "FromSentry")
}
