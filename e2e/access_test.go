package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

var callsLoopback = harness.Options{Args: []string{"--outbound-allow", "127.0.0.1"}}

func personalToken(user *harness.Project, name string) (token harness.Credential) {
	user.API(http.MethodPost, "/account/tokens", fields{"name": name}).Into(&token)
	return token
}

// staffed is newTenant for a signed-in admin, with a member, an invitation and a personal token as well.
func staffed(admin *harness.Project, name string) tenant {
	n := newTenant(admin, name)
	n.ids["/members"] = admin.Join(fields{"email": name + "@example.com", "role": "member"}).UserID()
	n.ids["/invitations"], _ = admin.Invite(fields{"email": name + "@example.org", "role": "member"})
	n.ids["/account/tokens"] = personalToken(admin, name).ID
	return n
}

// valid gives an operation the body that it needs in order to succeed, where any text will not do.
func valid(o operation) operation {
	body, special := map[string]fields{
		"POST /api/v1/invitations":                     {"email": "changed@example.com", "role": "admin"},
		"PUT /api/v1/account/password":                 {"current": harness.Password, "password": harness.Password},
		"PUT /api/v1/projects/{project}/pipeline":      {"version": 0, "steps": []fields{{"do": "parse", "format": "json"}}},
		"POST /api/v1/projects/{project}/kafka/replay": {"topic": "logs", "from": "now-1h", "to": "now"},

		"POST /api/v1/projects/{project}/llm/price-overrides": {"model": "changed", "rates": fields{"requests_kcount": 1}},
		"POST /api/v1/projects/{project}/llm/repricings":      {"from": "now-1h"},
		"POST /api/v1/projects/{project}/llm/budgets":         {"scope": "project", "period": "day", "limit_usd": 7},
		"PUT /api/v1/projects/{project}/llm/budgets/{id}":     {"scope": "project", "period": "month", "limit_usd": 7},
		"PUT /api/v1/projects/{project}/llm/providers/{name}": {"kind": "openai", "base_url": "http://127.0.0.1/changed"},
		"PATCH /api/v1/projects/{project}/keys/{id}":          {"spends_llm_credentials": true},

		"POST /api/v1/projects/{project}/alerts":                 {"name": "added", "above": 7, "paused": true},
		"PUT /api/v1/projects/{project}/alerts/{id}":             {"name": "changed", "above": 7, "paused": true},
		"POST /api/v1/projects/{project}/silences":               {"until": "now+1h"},
		"POST /api/v1/projects/{project}/channels":               {"name": "added", "kind": "webhook", "url": "http://127.0.0.1/added"},
		"PUT /api/v1/projects/{project}/channels/{id}":           {"name": "changed", "kind": "webhook"},
		"POST /api/v1/projects/{project}/dashboards":             {"name": "added"},
		"PUT /api/v1/projects/{project}/dashboards/{id}":         {"name": "changed"},
		"POST /api/v1/projects/{project}/dashboards/{id}/panels": {"type": "text", "title": "added"},

		"POST /api/v1/projects/{project}/exports":          {"signal": "logs"},
		"POST /api/v1/projects/{project}/rollups/rebuild":  {"signal": "spans"},
		"POST /api/v1/projects/{project}/erasures":         {"q": "absent", "signal": "logs"},
		"POST /api/v1/projects/{project}/erasures/preview": {"q": "absent", "signal": "logs"},
		"PUT /api/v1/server/health/channels":               {"channels": []int{}},
	}[o.method+" "+o.path]
	if special {
		o.body = harness.JSON(body)
	}
	return o
}

// onlyAsks reports whether it is a read with a body.
func (o operation) onlyAsks() bool { return o.isSQL() || strings.HasSuffix(o.path, "/preview") }

func (o operation) deletesProject() bool {
	return o.method == http.MethodDelete && strings.HasSuffix(o.path, "{project}")
}

// target is the project to aim an operation at, so that the tenant's own outlasts a walk over all of them.
func (n tenant) target(o operation) int {
	if o.deletesProject() {
		return n.NewProject("spare").ID
	}
	return n.ID
}

func (o operation) isOwnAccount() bool { return strings.HasPrefix(o.path, "/api/v1/account") }

// everything returns what each read shows to the tenant's own Token, apart from the audit log.
func (n tenant) everything(t *testing.T) map[string]string {
	shown := map[string]string{}
	for _, o := range operations(n.Project) {
		if o.isRead() && o.path != "/api/v1/audit" {
			shown[o.path] = n.Do(n.request(t, o, n.ID, n.Token)).Body
		}
	}
	return shown
}

func TestViewerIsRefusedEveryWrite(t *testing.T) {
	t.Parallel()
	app := suite.Start(t, callsLoopback)
	ours := staffed(app.SetUp("owner@example.com"), "ours")
	viewer := ours.Join(fields{"email": "viewer@example.com", "role": "viewer"})
	harness.Wait(t, "ClickHouse", func() bool { return ours.Get("/logs").Status == http.StatusOK })
	ours.export(t, "done")
	for _, o := range operations(app.Project) {
		if o.method == http.MethodGet || o.open || o.isOwnAccount() || o.isSQL() {
			continue
		}
		t.Run(o.method+" "+o.path, func(t *testing.T) {
			for _, secret := range []string{viewer.Token, personalToken(viewer, "script").Token} {
				switch reply := ours.In(t).Do(ours.request(t, valid(o), ours.ID, secret)); {
				case !o.isOfExports():
					reply.Problem(http.StatusForbidden, "forbidden")
				case strings.Contains(o.path, "{id}"): // somebody else's
					reply.Problem(http.StatusNotFound, "not_found")
				default:
					reply.OK()
				}
			}
		})
	}
	viewer.API(http.MethodPatch, "/account", fields{"name": "Viewer"}).OK()
	viewer.API(http.MethodDelete, fmt.Sprint("/account/tokens/", ours.ids["/account/tokens"]), nil).Problem(http.StatusNotFound, "not_found")
}

func TestEveryRouteKeepsOrganisationsApart(t *testing.T) {
	t.Parallel()
	app := suite.Start(t, callsLoopback)
	owner := app.SetUp("owner@example.com")
	owner.API(http.MethodPatch, "/organisation", fields{"name": hidden}).OK()
	owner.Call(http.MethodPatch, "", harness.JSON(fields{"name": hidden})).OK()
	theirs := staffed(owner, hidden)
	theirs.hide()
	theirs.WaitRows(1)
	theirs.findRow()
	theirs.ids["/erasures"] = erase(t, owner, fields{"q": "absent", "signal": "logs"}).ID
	theirs.export(t, "done")

	owner.API(http.MethodPost, "/organisations", fields{"name": "second"}).OK()
	var invitation struct{ Link string }
	owner.API(http.MethodPost, "/invitations?organisation=2", fields{"email": "outsider@example.com", "role": "admin"}).Into(&invitation)
	outsider := app.As(app.As("").Redeem(invitation.Link, fields{"password": harness.Password}).Session())
	outsider.API(http.MethodDelete, fmt.Sprint("/members/", owner.UserID()), nil).OK()
	var ourProject, ourToken harness.Credential
	outsider.API(http.MethodPost, "/projects", fields{"name": "ours"}).Into(&ourProject)
	outsider.API(http.MethodPost, "/tokens", fields{"name": "ours"}).Into(&ourToken)

	before := theirs.everything(t)
	for _, route := range []string{"/session", "/projects", "/members", "/invitations", "/account/tokens"} {
		contains(t, "what the owner sees at "+route, before["/api/v1"+route], hidden)
	}
	for _, o := range operations(app.Project) {
		if o.open && !o.isRead() {
			continue
		}
		t.Run(o.method+" "+o.path, func(t *testing.T) {
			for _, secret := range []string{outsider.Token, ourToken.Token} {
				refusedElsewhere(t, theirs, valid(o), ourProject.ID, secret)
			}
		})
	}
	unchanged(t, theirs.everything(t), before)
	lacks(t, "their audit log", owner.API(http.MethodGet, "/audit", nil).Body, "outsider", "ours")
}

// refusedElsewhere aims an operation at their project and organisation, and then at our own with their ids.
func refusedElsewhere(t *testing.T, theirs tenant, o operation, ourProject int, secret string) {
	request := theirs.request(t, o, theirs.ID, secret)
	request.Path += "&organisation=1"
	switch reply := theirs.In(t).Do(request); {
	case strings.Contains(o.path, "{project}"):
		reply.Problem(http.StatusNotFound, "no_such_project")
	case !o.open:
		reply.Problem(http.StatusNotFound, "no_such_organisation")
	}
	if o.isTail() || o.deletesProject() {
		return
	}
	reply := theirs.In(t).Do(theirs.request(t, o, ourProject, secret))
	if lacks(t, "the reply in our own organisation", reply.Body, hidden); o.isOfServer() {
		reply.Problem(http.StatusForbidden, "forbidden")
	}
	if reply.Status < http.StatusBadRequest && (strings.Contains(o.path, "{id}") || o.path == "/api/v1/organisations") {
		t.Errorf("got status %d in our own organisation", reply.Status)
	}
}

func TestAdminOfOneProjectGetsNothingOfAnother(t *testing.T) {
	t.Parallel()
	ours := suite.NewProject(t)
	theirs := newTenant(ours.NewProject(hidden), hidden)
	admin := ours.Join(fields{"email": fmt.Sprintf("admin%d@example.com", ours.ID), "role": "admin", "projects": []int{ours.ID}})
	admin.Set("/retention", fields{"logs_days": 7})
	for _, o := range operations(ours) {
		if o.isOwnAccount() || o.open && !o.isRead() {
			continue
		}
		reply := ours.Do(theirs.request(t, valid(o), theirs.ID, admin.Token))
		if lacks(t, o.path, reply.Body, hidden); strings.Contains(o.path, "{project}") {
			reply.Problem(http.StatusNotFound, "no_such_project")
		} else if !o.isRead() || o.isOfServer() {
			refusedToProjectAdmin(t, o, reply)
		}
	}
}

func TestEveryWriteIsAudited(t *testing.T) {
	harness.NeedsEmbedded(t)
	t.Parallel()
	brokers := harness.FakeKafka(t, nil, kfake.SeedTopics(1, "logs"))
	backups := t.TempDir()
	// With no room for it, an export fails, and so can be both retried and given up.
	app := suite.Start(t, harness.Options{Args: brokers.Args("logs", "--outbound-allow", "127.0.0.1", "--export-size", "1B")})
	owner := app.SetUp("owner@example.com")
	for i, o := range operations(app.Project) {
		if o.method == http.MethodGet || o.open || o.onlyAsks() || strings.Contains(o.path, "/nodes/") { // which a lone server has none of
			continue
		}
		t.Run(o.method+" "+o.path, func(t *testing.T) {
			n := staffed(owner.In(t), fmt.Sprint("thing", i))
			if o.path == "/api/v1/tokens/{id}" {
				var token harness.Credential
				n.API(http.MethodPost, "/tokens", fields{"name": "spare"}).Into(&token)
				n.ids["/tokens"] = token.ID
			}
			call, project := valid(o), n.target(o)
			switch {
			case strings.Contains(o.path, "/issues"):
				call = n.onOwnIssues(t, call)
			case strings.Contains(o.path, "/exports") || strings.Contains(o.path, "/jobs"):
				n.liftLimits()
				n.export(t, "failed")
			case strings.HasSuffix(o.path, "/backups"):
				call.body = harness.JSON(fields{"destination": backups})
			}
			before := latestAuditEntry(n.Project)
			if reply := n.Do(n.request(t, call, project, n.Token)).OK(); strings.HasSuffix(o.path, "/erasures") {
				waitErased(t, n.Project, reply) // or it would delete the export of a later operation
			}
			entry := latestAuditEntry(n.Project)
			if entry.ID == before.ID || entry.Actor != "owner@example.com" || entry.Address != "127.0.0.1" || entry.Target == "" || len(strings.Split(strings.Trim(entry.Action, "."), ".")) != 2 {
				t.Errorf("the latest entry was %+v and is %+v", before, entry)
			}
		})
	}
	log := wholeAuditLog(owner)
	contains(t, "the audit log", log, `"key.rotate"`, `"member.change"`, `"limits.set"`, `"invitation.accept"`, `"setup_link.redeem"`)
	lacks(t, "the audit log", log, "plk_", "plt_", "pls_", "pll_", harness.Password)
}

// liftLimits undoes what another operation may have set.
func (n tenant) liftLimits() {
	n.Set("/limits", fields{"ingest_bytes_per_second": 0, "reads_per_minute": 0})
}

// onOwnIssues gives the tenant two issues, and aims an operation at them.
func (n tenant) onOwnIssues(t *testing.T, o operation) operation {
	n.liftLimits()
	service := fmt.Sprint("service", n.ids["/keys"])
	raise(n.Project, "First", fields{"tags": fields{"service": service}})
	raise(n.Project, "Second", fields{"tags": fields{"service": service}})
	var rows []issueRow
	harness.Wait(t, "two issues", func() bool {
		rows = issueRows(n.Project, "service="+service)
		return len(rows) == 2
	})
	n.ids["/issues"] = rows[0].ID
	if o.method == http.MethodPatch {
		o.body = harness.JSON(fields{"ids": []int{rows[0].ID}, "status": "ignored"})
	} else if strings.HasSuffix(o.path, "/merge") {
		o.body = harness.JSON(fields{"ids": []int{rows[0].ID, rows[1].ID}})
	}
	return o
}

type auditEntry struct {
	ID                             int
	Actor, Action, Target, Address string
}

func latestAuditEntry(p *harness.Project) auditEntry {
	var page struct{ Rows []auditEntry }
	p.API(http.MethodGet, "/audit?limit=1", nil).Into(&page)
	return page.Rows[0]
}

func wholeAuditLog(p *harness.Project) (log string) {
	for cursor := ""; log == "" || cursor != ""; {
		var page struct {
			Next string `json:"next_cursor"`
		}
		reply := p.API(http.MethodGet, "/audit?limit=1000&cursor="+cursor, nil)
		reply.Into(&page)
		log, cursor = log+reply.Body, page.Next
	}
	return log
}

func TestPersonalTokenMintsNothing(t *testing.T) {
	t.Parallel()
	app := suite.Start(t, callsLoopback)
	owner := app.SetUp("owner@example.com")
	token := personalToken(owner, "script").Token
	for i, o := range operations(app.Project) {
		if o.method != http.MethodGet {
			n := staffed(owner, fmt.Sprint("thing", i))
			reply := n.Do(n.request(t, valid(o), n.target(o), token))
			lacks(t, o.method+" "+o.path, reply.Body+reply.Header.Get("Set-Cookie"), "plk_", "plt_", "pls_", "pll_")
			if o.method == http.MethodPut && (o.isOwnAccount() || strings.Contains(o.path, "/members/")) {
				reply.Problem(http.StatusForbidden, "forbidden")
			}
		}
	}
	app.As(token).Set("/retention", fields{"logs_days": 9})
}

func TestTailEndsWhenAccessShrinks(t *testing.T) {
	t.Parallel()
	p := suite.NewProject(t)
	member := p.Join(fields{"email": fmt.Sprintf("tail%d@example.com", p.ID), "role": "member", "services": []string{"cart"}})
	route := fmt.Sprint("/members/", member.UserID())
	ends := func(what string, tail *harness.Tail) {
		p.Send(`{"service":"cart","message":"late"}`)
		if row, open := tail.Next(); open {
			t.Errorf("after %s the tail showed %+v", what, row)
		}
	}

	tail := member.Tail()
	p.API(http.MethodPut, route, fields{"role": "viewer"}).OK()
	p.Send(`{"service":"cart","message":"still"}`)
	tail.Until("still")

	tail = member.Tail()
	p.API(http.MethodPut, route, fields{"role": "viewer", "services": []string{"cart", "checkout"}}).OK()
	ends("a restriction", tail)

	tail = member.Tail()
	p.API(http.MethodPut, route, fields{"role": "viewer", "services": []string{"cart"}}).OK()
	ends("a narrower restriction", tail)

	tail = member.Tail()
	member.API(http.MethodDelete, "/session", nil).OK()
	ends("signing out", tail)
}
