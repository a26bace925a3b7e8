package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

type issueRow struct {
	ID, Count, Users       int
	Title, Status, Service string
	Regressed              bool
	LastRelease            string `json:"last_release"`
	ResolvedIn             string `json:"resolved_in"`
	Assignee               *struct{ ID int }
	Q                      string
	Activity               []struct{ Kind, Actor, Text string }
}

// raise sends a Sentry event whose type decides its issue, and returns its id.
func raise(p *harness.Project, kind string, more fields) string {
	sent := fields{"tags": fields{"service": "shop"}, "exception": []fields{{"type": kind}}}
	maps.Copy(sent, more)
	var reply struct{ ID string }
	p.Do(harness.Request{Method: http.MethodPost, Path: fmt.Sprintf("/api/%d/store/?sentry_key=%s", p.ID, p.Key), Body: harness.JSON(sent)}).Into(&reply)
	return reply.ID
}

// issueRows reads every page, of two issues each.
func issueRows(p *harness.Project, parameters ...string) (rows []issueRow) {
	for cursor := ""; ; {
		var page struct {
			Rows []issueRow
			Next string `json:"next_cursor"`
		}
		p.Get("/issues", append(parameters, "limit=2", "cursor="+cursor)...).Into(&page)
		if rows, cursor = append(rows, page.Rows...), page.Next; cursor == "" {
			return rows
		}
	}
}

func issueTitles(p *harness.Project, parameters ...string) string {
	var titles []string
	for _, row := range issueRows(p, parameters...) {
		titles = append(titles, row.Title)
	}
	return strings.Join(titles, " ")
}

func issueCalled(t *testing.T, p *harness.Project, title string) (issue issueRow) {
	t.Helper()
	p.WaitLoaded()
	p.Get(fmt.Sprint("/issues/", only(t, issueRows(p, "q="+title)).ID)).Into(&issue)
	return issue
}

func updateIssues(p *harness.Project, change fields, ids ...int) harness.Reply {
	change["ids"] = ids
	return p.Call(http.MethodPatch, "/issues", harness.JSON(change))
}

func joinAs(p *harness.Project, role string, services ...string) *harness.Project {
	invitation := fields{"email": fmt.Sprintf("%s%s%d@example.com", role, strings.Join(services, ""), p.ID), "role": role}
	if services != nil {
		invitation["services"] = services
	}
	return p.Join(invitation)
}

func TestIssuesAreSearchedAndSorted(t *testing.T) {
	t.Parallel()
	p, now := suite.NewProject(t), time.Now()
	ago := func(hours time.Duration) string { return stamp(now.Add(-hours * time.Hour)) }
	raise(p, "Alpha", fields{"timestamp": ago(9), "user": fields{"id": 1}, "environment": "staging", "transaction": "GET /cart", "release": "1.0"})
	raise(p, "Alpha", fields{"timestamp": ago(1), "user": fields{"id": 1}, "level": "fatal"})
	raise(p, "Alpha", fields{"timestamp": ago(8), "user": fields{"id": 1}})
	raise(p, "Beta", fields{"timestamp": ago(5), "user": fields{"id": 1}, "tags": fields{"service": "pay", "plan": "free"}})
	raise(p, "Beta", fields{"timestamp": ago(4), "user": fields{"id": 2}, "tags": fields{"service": "pay"}, "environment": "staging"})
	raise(p, "Gamma", fields{"timestamp": ago(3), "level": "warning"})
	member := joinAs(p, "member")
	updateIssues(member, fields{"status": "resolved", "assignee": member.UserID()}, issueCalled(t, p, "beta").ID).OK()

	for parameters, want := range map[string]string{
		"q=":               "Alpha Gamma Beta",
		"sort=-first_seen": "Gamma Beta Alpha", "sort=-count": "Alpha Beta Gamma", "sort=-users": "Beta Alpha Gamma",
		"status=resolved": "Beta", "service=shop": "Alpha Gamma", "environment=staging": "Alpha Beta",
		"from=now-210m": "Alpha Gamma", "from=now-6h&environment=staging": "Beta", "from=0001-01-01T00:00:00Z&to=now": "Alpha Gamma Beta", "from=now+99w": "",
		"from=now-7h&to=now-2h": "Gamma Beta", "to=now-270m&environment=staging": "Alpha",
		"q=is:unresolved": "Alpha Gamma", "q=-is:unresolved": "Beta", "q=assigned:me": "Beta", "q=is:unassigned": "Alpha Gamma",
		"q=is:resolved OR gamma": "Gamma Beta", "q=/cart": "Alpha", "q=gam": "", "q=gam*": "Gamma", "q=g*a": "Gamma", `q=~"^B"`: "Beta", "q=-service:shop": "Beta",
		"q=plan:free": "Beta", "q=level:error": "Alpha Beta", "q=level:>=fatal": "Alpha", "q=user:1 is:unresolved": "Alpha", "q=release:1.0 OR gamma": "Alpha Gamma",
		"q=plan:free environment:staging": "", "q=plan:free&environment=staging": "", "q=user:1&from=now-2h": "Alpha",
	} {
		equal(t, "the issues for "+parameters, issueTitles(member, strings.Split(parameters, "&")...), want)
	}
	for _, faulty := range []string{"q=is:open", "q=assigned:me", "q=is:resolved OR plan:free", "cursor=abc", "from=soon"} {
		p.Get("/issues", faulty).Problem(http.StatusBadRequest, "invalid_request")
	}
	p.Get("/issues", "stauts=resolved").Problem(http.StatusUnprocessableEntity, "invalid_request")

	var trends struct{ Rows []struct{ Counts []int } }
	ids := fmt.Sprintf("ids=%d,0,%d", issueCalled(t, p, "beta").ID, issueCalled(t, p, "alpha").ID)
	start := now.Add(-5 * time.Hour).Truncate(time.Hour)
	p.Get("/issues/trends", ids, "step=1h", "environment=production", "from="+stamp(start), "to="+stamp(start.Add(5*time.Hour))).Into(&trends)
	equal(t, "the trends", fmt.Sprint(trends.Rows), "[{[1 0 0 0 0]} {[0 0 0 0 1]}]")
	p.Get("/issues/trends", ids, "step=1s").Problem(http.StatusBadRequest, "invalid_request")
	contains(t, "the tags", p.Get(fmt.Sprintf("/issues/%d/tags", issueCalled(t, p, "alpha").ID)).OK().Body,
		`{"field":"level","count":3,"distinct":2,"values":[{"value":"error","count":2,"q":"level:error"},{"value":"fatal","count":1,`, `"total":3`)
}

func TestTheLifeOfAnIssue(t *testing.T) {
	t.Parallel()
	p := suite.NewProject(t)
	member, viewer, outsider := joinAs(p, "member"), joinAs(p, "viewer"), joinAs(p, "member", "cart")
	raise(p, "Alpha", fields{"release": "1.0"})
	raise(p, "Beta", fields{"release": "1.1"})
	alpha, beta := issueCalled(t, p, "alpha").ID, issueCalled(t, p, "beta").ID
	comments, merge := fmt.Sprintf("/issues/%d/comments", beta), harness.JSON(fields{"ids": []int{beta, alpha}})

	for who, status := range map[*harness.Project]int{viewer: http.StatusForbidden, outsider: http.StatusNotFound, p.NewProject("other"): http.StatusNotFound} {
		equal(t, "the answers to one who may not act", []int{
			updateIssues(who, fields{"status": "ignored"}, alpha).Status,
			who.Call(http.MethodPost, "/issues/merge", merge).Status, who.Call(http.MethodPost, comments, `{"text":"x"}`).Status,
		}, []int{status, status, status})
	}
	for _, faulty := range []fields{{}, {"in_next_release": true}, {"assignee": viewer.UserID()}, {"assignee": outsider.UserID()}, {"status": "ignored", "assignee": 1 << 40}} {
		updateIssues(member, faulty, alpha).Problem(http.StatusUnprocessableEntity, "invalid_request")
	}
	member.Call(http.MethodPost, comments, `{"text":" "}`).Problem(http.StatusUnprocessableEntity, "invalid_request")
	assignees := viewer.Get("/issues/assignees", "service=shop").OK().Body
	contains(t, "the assignees", assignees, fmt.Sprintf("member%d@", p.ID))
	lacks(t, "the assignees", assignees, fmt.Sprintf("viewer%d@", p.ID), fmt.Sprintf("membercart%d@", p.ID))

	member.Call(http.MethodPost, comments, `{"text":"<b>same</b> cause"}`).OK()
	member.Call(http.MethodPost, "/issues/merge", merge).OK()
	updateIssues(member, fields{"status": "resolved", "in_next_release": true, "assignee": member.UserID()}, beta).OK()
	raise(p, "Beta", fields{"release": "1.1"})
	issue := issueCalled(t, viewer, "alpha")
	equal(t, "the issue before the next release", []any{issue.Status, issue.ResolvedIn, issue.Count, issue.Assignee.ID}, []any{"resolved", "1.1", 3, member.UserID()})
	raise(p, "Beta", fields{"release": "1.2"})
	issue = issueCalled(t, viewer, "is:regressed")
	equal(t, "the issue after it", []any{issue.ID, issue.Status, issue.LastRelease, issue.Count}, []any{alpha, "unresolved", "1.2", 4})

	var kinds []string
	for _, a := range issue.Activity {
		kinds = append(kinds, a.Kind)
	}
	equal(t, "the trail", kinds, []string{"comment", "merged", "resolved_in_next_release", "assigned", "regressed"})
	equal(t, "the comment", issue.Activity[0].Text, "<b>same</b> cause")
	contains(t, "the events of its search", p.Get("/errors/stats", "q="+issue.Q).OK().Body, `"count":4`)
	equal(t, "where the merged id leads", p.Get(fmt.Sprint("/issues/", beta)).OK().Body, p.Get(fmt.Sprint("/issues/", alpha)).OK().Body)
	contains(t, "the audit log", p.API(http.MethodGet, "/audit?limit=1000", nil).OK().Body,
		"issues.merge", "issue_comment.create", fmt.Sprint("resolved in the next release, assigned to user ", member.UserID()))

	p.API(http.MethodDelete, fmt.Sprint("/members/", member.UserID()), nil).OK()
	equal(t, "the assignee once they have left", issueCalled(t, viewer, "is:unassigned").Assignee == nil, true)
}

func TestAnEventIsShownAmongItsNeighbours(t *testing.T) {
	t.Parallel()
	p, at := suite.NewProject(t), time.Now().Add(-time.Hour)
	var ids []string
	for i, days := range []int{-20, 0, 0} {
		ids = append(ids, raise(p, "Alpha", fields{
			"timestamp": stamp(at.AddDate(0, 0, days)), "user": fields{"id": fmt.Sprint("customer-", i)}, "extra": fields{"big": uint64(1<<64 - 1)},
			"contexts": fields{"trace": fields{"trace_id": traceID(7), "span_id": "00000000000000a1"}},
		}))
	}
	raise(p, "Alpha", fields{"event_id": ids[2], "timestamp": stamp(at)})
	other := raise(p, "Beta", nil)
	issue := issueCalled(t, p, "alpha")
	events := fmt.Sprintf("/issues/%d/events/", issue.ID)

	type shown struct {
		ID           string `json:"event_id"`
		Issue        int    `json:"issue_id"`
		Older, Newer string
	}
	dashed := strings.ToUpper(ids[1][:8] + "-" + ids[1][8:12] + "-" + ids[1][12:16] + "-" + ids[1][16:20] + "-" + ids[1][20:])
	for route, want := range map[string]shown{
		events + "oldest": {ids[0], issue.ID, "", ids[1]}, events + "latest": {ids[2], issue.ID, ids[1], ""},
		events + ids[1]: {ids[1], issue.ID, ids[0], ids[2]}, "/errors/" + dashed: {ids[1], issue.ID, ids[0], ids[2]},
	} {
		var got shown
		p.Get(route).Into(&got)
		equal(t, route, got, want)
	}
	contains(t, "an event", p.Get(events+"latest", "q=user:customer-1").OK().Body,
		`"user":{"id":"customer-1"}`, `"extra":{"big":18446744073709551615}`, `{"kind":"type","value":"Alpha","used":true}`, traceID(7))
	for _, route := range []string{events + other, "/errors/" + traceID(9), "/errors/nonsense"} {
		p.Get(route).Problem(http.StatusNotFound, "no_such_event")
	}
	for id, search := range map[string]string{dashed: "event_id:" + ids[1], traceID(7): "trace_id:" + traceID(7), "customer-0": "user:customer-0"} {
		contains(t, "what the indexes find of "+id, p.Get("/find", "id="+id, "indexed=true").OK().Body, `"q":"`+search+`"`)
	}
	p.Create("/searches", fields{"name": "mine", "signal": "errors", "state": "q=" + issue.Q})

	p.Set("/retention", fields{"errors_days": 7})
	p.Get("/errors/"+ids[0]).Problem(http.StatusNotFound, "no_such_event")
	equal(t, "the count once an event has expired", issueCalled(t, p, "alpha").Count, 3)
}

func TestIssuesAreExactThroughKills(t *testing.T) {
	t.Parallel()
	app := suite.Start(t, harness.Options{})
	const rounds, each = 3, 30
	for round := range rounds {
		for n := range (round + 1) * each { // those of earlier rounds are sent again
			raise(app.Project, []string{"Alpha", "Beta", "Gamma"}[n%3], fields{"event_id": traceID(1 + n), "user": fields{"id": n}})
		}
		app.Kill()
		app.Restart()
	}
	app.WaitLoaded()
	rows := issueRows(app.Project)
	if len(rows) != 3 || slices.ContainsFunc(rows, func(r issueRow) bool { return r.Count != each || r.Users != each }) {
		t.Errorf("got %+v", rows)
	}
}
