package e2e

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

type alertGroup struct {
	Group                map[string]string
	State, Summary, Link string
	Value                *float64
}

type alertStanding struct {
	State, Error, Webhook string
	Value                 *float64
	Version, Firing       int
	Evaluated             time.Time
	Groups                []alertGroup
}

type alertNotice struct {
	Status, Title, Summary, Link string
	Group                        map[string]string
	Value                        *float64
	From, To                     time.Time
	Samples                      []string
}

// readableProject waits out the server's start, during which rules would show that they cannot be evaluated.
func readableProject(t *testing.T) *harness.Project {
	p := suite.NewProject(t)
	p.WaitReadable()
	return p
}

// alert is a rule that is evaluated every second, with a webhook of its own.
type alert struct {
	t     *testing.T
	p     *harness.Project
	id    int
	draft fields
	hook  *harness.Webhook
}

func newAlert(t *testing.T, p *harness.Project, rule fields) *alert {
	t.Helper()
	a := &alert{t: t, p: p, hook: harness.StartWebhook(t)}
	a.draft = fields{"name": a.hook.URL, "every": "1s", "webhook": a.hook.URL + "/hook"}
	maps.Copy(a.draft, rule)
	a.id = p.Create("/alerts", a.draft).ID
	t.Cleanup(a.remove)
	return a
}

// remove waits for the last notices, so that none is sent to a port that the webhook has given up.
func (a *alert) remove() {
	if reply, err := a.p.Open(context.Background(), harness.Request{Method: http.MethodDelete, Path: a.p.Path(a.path()), Secret: a.p.Token}); err == nil {
		_ = reply.Body.Close()
	}
	harness.Wait(a.t, "the end of all that fired", func() bool {
		open := map[string]bool{}
		for _, n := range a.notices(0) {
			open[harness.JSON(n.Group)] = n.Status != "resolved"
		}
		return !slices.Contains(slices.Collect(maps.Values(open)), true) || a.t.Failed()
	})
}

func (a *alert) path() string { return fmt.Sprint("/alerts/", a.id) }

func (a *alert) edit(changes fields) {
	a.t.Helper()
	maps.Copy(a.draft, changes)
	a.p.Call(http.MethodPut, a.path(), harness.JSON(a.draft)).OK()
}

func (a *alert) standing() (s alertStanding) {
	a.t.Helper()
	a.p.Get(a.path()).Into(&s)
	return s
}

func (a *alert) wait(state string) (s alertStanding) {
	a.t.Helper()
	harness.Wait(a.t, fmt.Sprint(a.draft, " to be ", state), func() bool { s = a.standing(); return s.State == state })
	return s
}

// provoke sends until it fires, since a rule on PromQL does not go back for a moment that it missed.
func (a *alert) provoke(send func()) {
	a.t.Helper()
	harness.Wait(a.t, fmt.Sprint(a.draft, " to fire"), func() bool { send(); return a.standing().State == "firing" })
}

// judged returns how it stands once a window that ends after the present has been evaluated.
func (a *alert) judged() (s alertStanding) {
	a.t.Helper()
	now := time.Now()
	harness.Wait(a.t, fmt.Sprint("an evaluation of ", a.draft), func() bool { s = a.standing(); return s.Evaluated.After(now) })
	return s
}

// history returns its states, the oldest first.
func (a *alert) history() (states []string) {
	var page struct{ Rows []struct{ State string } }
	a.p.Get("/alerts/history", fmt.Sprint("alert=", a.id)).Into(&page)
	for _, row := range slices.Backward(page.Rows) {
		states = append(states, row.State)
	}
	return states
}

// notices returns all that its webhook has got, once that is at least count.
func (a *alert) notices(count int) (all []alertNotice) {
	a.t.Helper()
	for _, call := range a.hook.Wait(count) {
		all = append(all, alertNotice{})
		harness.Decode(a.t, call.Body, &all[len(all)-1])
	}
	return all
}

// told is notices, each as its status and the values of its group.
func (a *alert) told(count int) (all []string) {
	a.t.Helper()
	for _, n := range a.notices(count) {
		all = append(all, strings.Join(append([]string{n.Status}, slices.Sorted(maps.Values(n.Group))...), " "))
	}
	return all
}

func TestAlertFiresOnceAndResolvesOnceThroughAKill(t *testing.T) {
	t.Parallel()
	mail := harness.StartSMTP(t)
	app := suite.Start(t, harness.Options{Args: append(mail.Args(), "--outbound-allow", "127.0.0.1")})
	app.WaitReadable()
	app.Create("/channels", fields{"name": "team", "kind": "email", "to": []string{"team@example.com"}})
	a := newAlert(t, app.Project, fields{"signal": "logs", "q": "level:error", "agg": "count", "above": 1, "window": "4s", "channels": []string{"team"}})
	const declined = `{"service":"cart","level":"error","message":"card <b>declined</b>"}`
	app.Send(declined, declined, `{"level":"info","message":"fine"}`)

	firing := a.notices(1)[0]
	equal(t, "the notice", []any{firing.Status, firing.Summary, *firing.Value, firing.To.Sub(firing.From)}, []any{"firing", "count was 2 in 4s, above 1", 2.0, 4 * time.Second})
	contains(t, "its samples", strings.Join(firing.Samples, "\n"), "cart error card <b>declined</b>")
	link, err := url.Parse(firing.Link)
	harness.Check(t, err)
	fixed := []string{"q=" + link.Query().Get("q"), "from=" + link.Query().Get("from"), "to=" + link.Query().Get("to")}
	equal(t, "the rows behind its link", []any{link.Path, app.Count(fixed...)}, []any{"/projects/1/logs", 2})
	contains(t, "the mail", mail.Wait(1)[0].Text, "count was 2 in 4s, above 1", "card <b>declined</b>")

	// A delivery that was made but not yet recorded would rightly be made again.
	harness.Wait(t, "both deliveries to be recorded", func() bool { return strings.Count(app.Get("/deliveries").OK().Body, `"delivered"`) == 2 })
	app.Send(declined, declined)
	app.Kill()
	app.Restart()
	equal(t, "the state after the restart", a.standing().State, "firing")

	a.notices(2)
	mail.Wait(2)
	a.judged()
	equal(t, "the notices", a.told(2), []string{"firing", "resolved"})
	equal(t, "the mails", len(mail.Mails()), 2)
	history := slices.DeleteFunc(a.history(), func(state string) bool { return state == "query_failed" || state == "ok" }) // on a slow machine
	equal(t, "the history", history, []string{"firing", "resolved"})
}

func TestAlertsThroughAnOutageOfClickHouse(t *testing.T) {
	t.Parallel()
	app, server := startExternal(t, "--outbound-allow", "127.0.0.1")
	beats := make([]string, 600) // the next five minutes' heartbeats
	for i := range beats {
		beats[i] = lineAt(time.Now().Add(time.Duration(i)*500*time.Millisecond), "beat")
	}
	app.Send(append(beats[:8:8], lineAt(time.Now(), "stuck"))...)
	app.WaitRows(9)
	stuck := newAlert(t, app.Project, fields{"q": "stuck", "above": 0, "window": "1h"})
	onSpans := newAlert(t, app.Project, fields{"signal": "spans", "above": 0})
	stuck.wait("firing")

	server.Proxy.Cut()
	app.Send(beats[8:]...)
	burstAt := time.Now().Add(2 * time.Second)
	app.Send(lineAt(burstAt, "burst"))
	absence := newAlert(t, app.Project, fields{"kind": "absence", "q": "beat", "window": "2s"})
	burst := newAlert(t, app.Project, fields{"q": "burst", "above": 0, "window": "1s"})
	contains(t, "the cause", onSpans.wait("query_failed").Error, "ClickHouse")
	harness.Wait(t, "the burst's window to pass", func() bool { return time.Since(burstAt) > 3*time.Second })
	equal(t, "a firing rule in the outage", stuck.standing().State, "firing")

	server.Proxy.Mend()
	equal(t, "what is told of a burst in the outage", burst.told(2), []string{"firing", "resolved"})
	equal(t, "the absence of what was in the spool", absence.judged().State, "ok")
	equal(t, "its notices", len(absence.hook.Calls()), 0)
	onSpans.wait("ok")
	equal(t, "the history of a failure", onSpans.history(), []string{"query_failed", "ok"})
	equal(t, "the notices of the firing rule", stuck.told(1), []string{"firing"})
}

func TestAlertGroupsSilencesAndEdits(t *testing.T) {
	t.Parallel()
	p := readableProject(t)
	line := func(service string) string { return harness.JSON(fields{"service": service, "level": "error"}) }
	silence := p.Create("/silences", fields{"group": fields{"service": "pay"}, "until": "now+1h"})
	p.Send(line("cart"), line("cart"), line("cart"), line("pay"), line("pay"), line("mail"))
	a := newAlert(t, p, fields{"q": "level:error", "by": "service", "above": 0, "for": "1s", "max_groups": 2})
	equal(t, "the first notices", slices.Sorted(slices.Values(a.told(2))), []string{"firing cart", "firing past max_groups"})
	equal(t, "the groups that fire", a.judged().Firing, 3)
	equal(t, "the history", a.history(), []string{"pending", "pending", "pending", "firing", "firing", "firing"})

	p.Call(http.MethodDelete, fmt.Sprint("/silences/", silence.ID), "").OK()
	equal(t, "the notice after the silence", a.told(3)[2:], []string{"firing pay"})
	a.edit(fields{"above": 2})
	equal(t, "the notices of a higher threshold", slices.Sorted(slices.Values(a.told(5)[3:])), []string{"resolved past max_groups", "resolved pay"})

	first := *a
	a.hook = harness.StartWebhook(t)
	p.Create("/channels", fields{"name": "team", "kind": "webhook", "url": a.hook.URL})
	a.edit(fields{"webhook": "", "channels": []string{"team"}})
	contains(t, "what the webhook is told", first.notices(6)[5].Summary, "closed without recovery", "no longer notifies")
	equal(t, "what the channel is told", a.told(1), []string{"firing cart"})
	p.Call(http.MethodDelete, a.path(), "").OK()
	contains(t, "what is told of the deletion", a.notices(2)[1].Summary, "the alert was deleted")
	equal(t, "all history afterwards", strings.TrimSpace(p.Get("/alerts/history").OK().Body), `{"rows":[],"next_before":null}`)
}

func TestAlertOfARestrictedMember(t *testing.T) {
	t.Parallel()
	p := readableProject(t)
	member := p.As(p.Create("/tokens", fields{"name": "cart", "role": "member", "services": []string{"cart"}}).Token)
	viewer := p.As(p.Create("/tokens", fields{"name": "viewer"}).Token)
	p.Send(hiddenLine, `{"service":"cart","message":"mine"}`)
	theirs, own := newAlert(t, p, fields{"by": "service", "above": 0}), newAlert(t, member, fields{"by": "service", "above": 0})
	theirs.notices(2)
	equal(t, "the member's notices", own.told(1), []string{"firing cart"})
	for _, route := range []string{"/alerts", "/alerts/history", own.path(), own.path() + "/preview"} {
		lacks(t, route, member.Get(route).OK().Body, hidden, theirs.hook.URL)
	}
	lacks(t, "a preview", member.Call(http.MethodPost, "/alerts/preview?from=now-1m", harness.JSON(own.draft)).OK().Body, hidden)
	member.Get(theirs.path()).Problem(http.StatusNotFound, "not_found")
	member.Get("/alerts/history", fmt.Sprint("alert=", theirs.id)).Problem(http.StatusNotFound, "not_found")
	member.Call(http.MethodDelete, theirs.path(), "").Problem(http.StatusNotFound, "not_found")
	for _, silenced := range []int{0, theirs.id} {
		member.Call(http.MethodPost, "/silences", harness.JSON(fields{"alert": silenced, "until": "now+1h"})).Problem(http.StatusUnprocessableEntity, "invalid_request")
	}
	lacks(t, "the webhook that a viewer sees", viewer.Get(theirs.path()).OK().Body, "/hook")
}

func TestAnAlertFailsOnceItsWindowOutlastsRetention(t *testing.T) {
	t.Parallel()
	p := suite.NewProject(t)
	a := newAlert(t, p, fields{"above": 0, "window": "2d"})
	p.Set("/retention", fields{"logs_days": 1})
	contains(t, "the cause", a.wait("query_failed").Error, "keeps logs for only 1d")
}

func TestBadAlertsAreRefused(t *testing.T) {
	t.Parallel()
	p := readableProject(t)
	refused := func(rule, field, cause string) {
		t.Helper()
		reply := p.Call(http.MethodPost, "/alerts", `{"name":"bad",`+rule+`}`)
		contains(t, "the refusal of "+rule, reply.Problem(http.StatusUnprocessableEntity, "invalid_request").Detail, field, cause)
	}
	refused(`"q":"level:error"`, "above:", "above is 0")
	refused(`"q":"level:(error","above":0`, "q:", "column 7")
	refused(`"signal":"log","above":0`, "signal:", "logs, spans")
	refused(`"agg":"median(x)","above":0`, "agg:", "p95(x)")
	refused(`"agg":"count,sum(x)","above":0`, "agg:", "one aggregate")
	refused(`"window":"5","above":0`, "window:", "try 30s")
	refused(`"window":"60d","above":0`, "window:", "keeps logs for only 30d")
	refused(`"every":"0s","above":0`, "every:", "from 1s")
	refused(`"above":1,"below":2`, "below:", "every value")
	refused(`"kind":"absence","above":1`, "above:", "does not take")
	refused(`"promql":"sum(\nrate(x))"`, "promql:", "line 2")
	refused(`"promql":"time()"`, "promql:", "needs above or below")
	refused(`"kind":"slo","objective":0.5`, "above:", "would never fire")
	refused(`"kind":"slo","objective":100`, "objective:", "99.9")
	refused(`"kind":"issue","q":"is:regressed"`, "q:", "set on to regressed")
	refused(`"kind":"spend","q":"password","above":1`, "q:", "requests and responses")
	refused(`"signal":"llm","q":"error_message:*limit*","above":0`, "q:", "error_message")
	refused(`"signal":"errors","q":"assigned:me","above":0`, "q:", "no is: or assigned:")
	refused(`"below":0`, "below:", "the kind absence")
	refused(`"agg":"ratio(level:error)","above":5`, "above:", "5% is 0.05")
	refused(`"above":0,"webhook":"http://10.0.0.1/hook"`, "webhook:", "PLIMSOLL_OUTBOUND_ALLOW")
	refused(`"above":0,"channels":["nobody"]`, "", `no channel named "nobody"`)
	equal(t, "what was saved", strings.TrimSpace(p.Get("/alerts").OK().Body), `{"rows":[]}`)

	a := newAlert(t, p, fields{"above": 0, "paused": true})
	a.edit(fields{"version": 1})
	p.Call(http.MethodPut, a.path(), harness.JSON(a.draft)).Problem(http.StatusConflict, "changed_meanwhile")
}
