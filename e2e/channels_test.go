package e2e

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

type loggedDelivery struct{ Destination, Status, State, Problem string }

func testChannel(p *harness.Project, id int) (outcome loggedDelivery) {
	p.Call(http.MethodPost, fmt.Sprintf("/channels/%d/test", id), "").Into(&outcome)
	return outcome
}

func TestTheLifeOfAChannel(t *testing.T) {
	t.Parallel()
	p, hook := suite.NewProject(t), harness.StartWebhook(t)
	id := p.Create("/channels", fields{"name": "ops", "kind": "webhook", "url": hook.URL + "/hush-hush", "headers": fields{"x-key": "hush-hush-too"}}).ID
	route := fmt.Sprint("/channels/", id)
	equal(t, "a test", testChannel(p, id), loggedDelivery{"ops", "test", "delivered", ""})

	call := only(t, hook.Calls())
	var signing struct{ Secret string }
	p.Get("/webhook-secret").Into(&signing)
	verifier, err := standardwebhooks.NewWebhook(signing.Secret)
	harness.Check(t, err)
	harness.Check(t, verifier.Verify([]byte(call.Body), call.Header))
	equal(t, "the channel's own header", call.Header.Get("X-Key"), "hush-hush-too")
	lacks(t, "another project's secret", p.NewProject("other").Get("/webhook-secret").OK().Body, signing.Secret)

	p.Call(http.MethodPut, route+"?version=1", `{"name":"on call","kind":"webhook"}`).OK()
	p.Call(http.MethodPut, route+"?version=1", `{"name":"stale","kind":"webhook"}`).Problem(http.StatusConflict, "changed_meanwhile")
	hook.Refusal.Store(http.StatusNotFound)
	equal(t, "a test that fails", testChannel(p, id), loggedDelivery{"on call", "test", "failed", "the receiver answered 404 Not Found: cannot POST /…"})
	listed, log := p.Get("/channels").OK().Body, p.Get("/deliveries", fmt.Sprint("channel=", id), "limit=1").OK().Body
	contains(t, "the list", listed, `"target":"`+hook.URL+`"`, `"headers":["X-Key"]`, `"last_attempt":{"state":"failed"`)
	contains(t, "the log's next page", p.Get("/deliveries", fmt.Sprint("cursor=", object(t, log)["next_cursor"])).OK().Body, `"state":"delivered"`)
	lacks(t, "what is shown", listed+log+p.API(http.MethodGet, "/audit", nil).OK().Body, "hush-hush")

	ofOneService := p.As(p.Create("/tokens", fields{"name": "cart", "role": "member", "services": []string{"cart"}}).Token)
	contains(t, "the list of a restricted member", ofOneService.Get("/channels").OK().Body, "on call")
	ofOneService.Call(http.MethodPut, route, `{"name":"mine","kind":"webhook"}`).Problem(http.StatusForbidden, "forbidden")
	ofOneService.Get("/webhook-secret").Problem(http.StatusForbidden, "forbidden")

	blocked := p.Call(http.MethodPut, route, `{"name":"on call","kind":"slack","url":"http://192.168.0.1/x"}`)
	contains(t, "the refusal", blocked.Problem(http.StatusUnprocessableEntity, "invalid_request").Detail, "url:", "PLIMSOLL_OUTBOUND_ALLOW")
	p.Call(http.MethodDelete, route, "").OK()
	p.Get(route).Problem(http.StatusNotFound, "not_found")
}

func TestATestOfPagerDutyLeavesNoIncidentOpen(t *testing.T) {
	t.Parallel()
	p, events := suite.NewProject(t), harness.StartWebhook(t)
	id := p.Create("/channels", fields{"name": "pager", "kind": "pagerduty", "url": events.URL, "routing_key": strings.Repeat("a1", 16)}).ID
	equal(t, "the state", testChannel(p, id).State, "delivered")
	calls := events.Wait(2)
	opened, closed := object(t, calls[0].Body), object(t, calls[1].Body)
	equal(t, "the events", []any{opened["event_action"], closed["event_action"], closed["dedup_key"]}, []any{"trigger", "resolve", opened["dedup_key"]})
}

func TestMailOverTLSAndTheHeartbeat(t *testing.T) {
	t.Parallel()
	certPath, keyPath := filepath.Join(t.TempDir(), "cert.pem"), filepath.Join(t.TempDir(), "key.pem")
	issue(t, certPath, keyPath)
	certificate, err := tls.LoadX509KeyPair(certPath, keyPath)
	harness.Check(t, err)
	mail, monitor := harness.StartSecureSMTP(t, &certificate), harness.StartWebhook(t)
	app := suite.Start(t, harness.Options{
		Args: append(mail.Args(), "--heartbeat-url", monitor.URL+"/beat", "--heartbeat-every", "50ms", "--public-url", "https://plimsoll.example"),
		Env:  []string{"SSL_CERT_FILE=" + certPath},
	})
	id := app.Create("/channels", fields{"name": "Équipe <b>", "kind": "email", "to": []string{"gone@example.com; Ops <ops@example.com>"}}).ID
	outcome := testChannel(app.Project, id)
	equal(t, "the state with one recipient refused", outcome.State, "delivered")
	contains(t, "the remark", outcome.Problem, "gone@example.com", "no such user")
	letter := only(t, mail.Mails())
	equal(t, "the envelope and subject", append(letter.To, letter.Subject), []string{"ops@example.com", "[Test] Équipe <b>"})
	contains(t, "the text", letter.Text, "https://plimsoll.example/projects/1/alerts")
	contains(t, "the HTML", letter.HTML, "Équipe &lt;b&gt;")

	app.Call(http.MethodPut, fmt.Sprint("/channels/", id), `{"name":"left","kind":"email","to":["gone@example.com"]}`).OK()
	equal(t, "the state with all refused", testChannel(app.Project, id).State, "failed")

	equal(t, "where the heart beats", monitor.Wait(2)[1].Path, "/beat")
}
