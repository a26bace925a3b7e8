package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

// hidden is in every name and value that the caller under test must not see.
const hidden = "classified"

const hiddenLine = `{"service":"classified","environment":"classified","level":"classified","message":"classified plans","classified_key":1,"note":"classified"}`

// operation is a route of the OpenAPI document, with what it needs to be a valid call.
type operation struct {
	method, path, body string
	open               bool // it takes no credential
}

func (o operation) isTail() bool { return strings.HasSuffix(o.path, "/tail") }

// isSQL is true of the routes that only read, whatever their method. They have tests of their own.
func (o operation) isSQL() bool { return strings.Contains(o.path, "/sql") }

// isOfExports is true of the routes by which whoever may search orders an export, and manages their own.
func (o operation) isOfExports() bool {
	return strings.Contains(o.path, "{project}/exports") || strings.Contains(o.path, "{project}/jobs")
}

func (o operation) isOfServer() bool { return strings.HasPrefix(o.path, "/api/v1/server") }

func (o operation) isRead() bool { return o.method == http.MethodGet && !o.isTail() }

type openAPI struct {
	Paths map[string]map[string]struct {
		Security    []fields
		RequestBody struct {
			Content map[string]struct {
				Schema struct {
					Ref string `json:"$ref"`
				}
			}
		}
	}
	Components struct {
		Schemas map[string]struct {
			Properties map[string]struct {
				Type any
				Enum []any
			}
		}
	}
}

// operations lists every route. Their bodies set each plain string and integer to something new, and each choice to its first.
func operations(p *harness.Project) (all []operation) {
	var document openAPI
	p.Do(harness.Request{Method: http.MethodGet, Path: "/api/v1/openapi.json", Secret: p.Token}).Into(&document)
	for path, methods := range document.Paths {
		for method, described := range methods {
			body := fields{}
			name := strings.TrimPrefix(described.RequestBody.Content["application/json"].Schema.Ref, "#/components/schemas/")
			for member, property := range document.Components.Schemas[name].Properties {
				if value, plain := (fields{"string": "changed", "integer": 7})[fmt.Sprint(property.Type)]; plain {
					body[member] = append(property.Enum, value)[0]
				}
			}
			all = append(all, operation{strings.ToUpper(method), path, harness.JSON(body), described.Security != nil})
		}
	}
	return all
}

// tenant is a project and the ids of things in it.
type tenant struct {
	*harness.Project
	ids       map[string]int // by the route that lists them
	row, call string
	made      time.Time
}

// request calls an operation under a project's path, with the tenant's other ids.
func (n tenant) request(t *testing.T, o operation, project int, secret string) harness.Request {
	list, _, hasID := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(o.path, "/api/v1"), "/projects/{project}"), "/{id}")
	id, known := n.ids[list]
	path := strings.NewReplacer(
		"/calls/{id}", "/calls/"+n.call, "{project}", fmt.Sprint(project), "{id}", fmt.Sprint(id),
		"{trace_id}", traceID(1), "{span_id}", spanID(2), "{event_id}", traceID(1), "{name}", "local", "{conversation}", "talk", "{customer}", "acme",
	).Replace(o.path)
	if hasID && !known && list != "/llm/calls" || strings.Contains(path, "{") {
		t.Fatalf("%s has a parameter that this test has no id for", o.path)
	}
	parameters := url.Values{"field": {"note"}, "by": {"service,note"}, "focus": {"note:" + hidden}, "row": {n.row}}
	if strings.Contains(path, "/services") || strings.HasSuffix(path, "/trends") || strings.HasSuffix(path, "/preview") { // whose replies would otherwise follow the clock
		parameters["from"], parameters["to"] = []string{stamp(n.made.Add(-time.Hour))}, []string{stamp(n.made.Add(-time.Minute))}
	}
	if strings.HasSuffix(path, "/trends") {
		parameters.Set("ids", fmt.Sprint(n.ids["/issues"]))
	}
	if strings.HasSuffix(path, "/find") {
		parameters.Set("id", "1") // the value of a hidden key
	}
	if o.path == configurationPath {
		o.body = fmt.Sprintf(`{"projects":[{"id":%d,"dashboards":[{"name":"applied"}]}]}`, project)
	}
	return harness.Request{Method: o.method, Path: path + "?" + parameters.Encode(), Secret: secret, Body: o.body}
}

// hide sends a hidden line, span, LLM call, error and activity.
func (n tenant) hide() {
	n.Send(hiddenLine)
	n.SendSpans(spansOf(hidden, serverSpan(1, 1, n.made.Add(-5*time.Minute), time.Second, fields{"name": hidden, "attributes": keyValues(fields{"note": hidden})})))
	n.SendSpans(spansOf(hidden, chatSpan(2, n.made.Add(-5*time.Minute), hidden, fields{"note": hidden, "customer.id": hidden})))
	offerCustomerEvents(n.Project, customerEvent("1", "failed", fields{"service": hidden, "type": hidden, "time": stamp(n.made.Add(-5 * time.Minute))})).OK()
	raise(n.Project, hidden, fields{"event_id": traceID(1), "timestamp": stamp(n.made.Add(-5 * time.Minute)), "tags": fields{"service": hidden, "note": hidden}})
}

// findRow notes the ids of a hidden row, issue and call, once they have been loaded.
func (n *tenant) findRow() {
	var page struct {
		IDs []string `json:"row_ids"`
	}
	n.Get("/logs", "q=service:"+hidden).Into(&page)
	n.row, n.ids["/issues"] = page.IDs[0], issueRows(n.Project)[0].ID
	n.call = callIDs(n.Project)[0]
}

// export orders a file of the hidden lines, and waits for its job to end.
func (n tenant) export(t *testing.T, state string) {
	id := n.Create("/exports", fields{"signal": "logs", "q": hidden}).ID
	harness.Wait(t, "the export's end", func() bool {
		return strings.Contains(n.Get(fmt.Sprint("/jobs/", id)).OK().Body, `"state":"`+state)
	})
	n.ids["/exports"], n.ids["/jobs"], n.ids["/server/jobs"] = id, id, id
}

// reads returns what each of the project's own routes shows to a token.
func (n tenant) reads(t *testing.T, token string) map[string]string {
	shown := map[string]string{}
	for _, o := range operations(n.Project) {
		if o.isRead() && strings.Contains(o.path, "{project}") {
			shown[o.path] = n.Do(n.request(t, o, n.ID, token)).Body
		}
	}
	return shown
}

func unchanged(t *testing.T, after, before map[string]string) {
	t.Helper()
	// Other tests add to the members of the organisation, to the parts that projects share and to the server's state. A customer's hours follow the clock.
	shifting := regexp.MustCompile(`/assignees$|/usage|/retention/|^/api/v1/server|/{customer}/metrics$`)
	for path := range before {
		if !shifting.MatchString(path) {
			equal(t, "what they see afterwards at "+path, after[path], before[path])
		}
	}
}

func newTenant(p *harness.Project, name string) tenant {
	// The first three are not a project's, and the others take a while. A test that reaches them puts its own in their place.
	ids := map[string]int{
		"/members": 1, "/invitations": 1, "/account/tokens": 1,
		"/issues": 1, "/customer/v1/notifications": 1, "/exports": 1, "/jobs": 1, "/server/jobs": 1, "/server/nodes": 1, "/erasures": 1,
	}
	for _, list := range []string{"/keys", "/dsns", "/tokens", "/minters", "/analysts"} {
		ids[list] = p.Create(list, fields{"name": name}).ID
	}
	ids["/searches"] = p.Create("/searches", fields{"name": name, "signal": "logs", "state": "q=" + hidden}).ID
	ids["/dashboards"] = p.Create("/dashboards", fields{"name": name}).ID
	ids["/llm/price-overrides"] = p.Create("/llm/price-overrides", fields{"model": name, "rates": fields{"input_mtok": 1, "output_mtok": 2}}).ID
	ids["/llm/budgets"] = p.Create("/llm/budgets", fields{"scope": "customer", "customer": name, "period": "total", "limit_usd": 1}).ID
	p.Call(http.MethodPut, "/llm/providers/local", harness.JSON(fields{"kind": "openai", "base_url": "https://llm.invalid/" + url.PathEscape(name)})).OK()
	ids["/channels"] = p.Create("/channels", fields{"name": name, "kind": "webhook", "url": p.URL() + "/hook"}).ID
	ids["/alerts"] = p.Create("/alerts", fields{"name": name, "signal": "spans", "by": "note", "above": 0, "paused": true}).ID
	ids["/silences"] = p.Create("/silences", fields{"comment": hidden, "until": "now+1h"}).ID
	ids["/source-maps"] = uploadMap(p, name)
	return tenant{Project: p, ids: ids, call: traceID(1), made: time.Now()}
}

// refusedToProjectAdmin checks a write outside any project. A configuration is open to them, but for their own projects alone.
func refusedToProjectAdmin(t *testing.T, o operation, reply harness.Reply) {
	if o.path == configurationPath {
		contains(t, "the refusal", reply.Problem(http.StatusUnprocessableEntity, "invalid_request").Detail, "you are an admin of no project")
	} else {
		reply.Problem(http.StatusForbidden, "forbidden")
	}
}

func TestEveryRouteKeepsProjectsApart(t *testing.T) {
	t.Parallel()
	ours := suite.NewProject(t)
	theirs := newTenant(ours.NewProject(hidden), hidden)
	ours.Send(`{"message":"ours","note":"ours"}`)
	theirs.hide()
	theirs.WaitRows(1)
	theirs.findRow()
	theirs.export(t, "done")
	before := theirs.reads(t, theirs.Token)
	for _, route := range []string{"", "/keys", "/dsns", "/tokens", "/intake", "/searches", "/logs", "/logs/stats", "/logs/fields", "/logs/values", "/logs/around", "/logs/export",
		"/source-maps", "/source-maps/{id}", "/llm/providers", "/channels", "/channels/{id}", "/alerts", "/alerts/{id}", "/alerts/{id}/preview", "/silences",
		"/minters", "/customers/{customer}/activity", "/customers/{customer}/insights", "/customers/{customer}/metrics", "/customers/{customer}/notifications",
		"/llm", "/llm/stats", "/llm/values", "/llm/export", "/llm/calls/{id}", "/llm/bodies/{trace_id}/{span_id}", "/llm/conversations/{conversation}", "/llm/monthly-costs",
		"/errors", "/errors/stats", "/errors/values", "/errors/export", "/errors/{event_id}", "/issues", "/issues/{id}", "/issues/{id}/tags", "/issues/{id}/events/{event_id}",
		"/spans", "/spans/stats", "/spans/values", "/spans/export", "/traces/{trace_id}", "/traces/{trace_id}/waterfall",
		"/exports", "/exports/{id}", "/usage", "/usage/columns", "/usage/patterns"} {
		contains(t, "what the admin sees at P"+route, before["/api/v1/projects/{project}"+route], hidden)
	}

	viewer, admin := ours.Create("/tokens", fields{"name": "viewer"}).Token, ours.Create("/tokens", fields{"name": "admin", "role": "admin"}).Token
	for _, o := range operations(ours) {
		t.Run(o.method+" "+o.path, func(t *testing.T) {
			ours := ours.In(t)
			if o.open {
				for _, secret := range []string{"", theirs.Key, viewer, admin} {
					lacks(t, "the reply", ours.Do(theirs.request(t, o, theirs.ID, secret)).Body, hidden)
				}
				return
			}
			ours.Do(theirs.request(t, o, theirs.ID, "")).Problem(http.StatusUnauthorized, "no_token")
			ours.Do(theirs.request(t, o, theirs.ID, theirs.Key)).Problem(http.StatusForbidden, "ingest_key")
			for _, token := range []string{viewer, admin} {
				reply := ours.Do(theirs.request(t, o, theirs.ID, token))
				if lacks(t, "the reply", reply.Body, hidden); strings.Contains(o.path, "{project}") {
					reply.Problem(http.StatusNotFound, "no_such_project")
				} else if !o.isRead() && token == admin {
					refusedToProjectAdmin(t, o, reply)
				} else if !o.isRead() || o.isOfServer() {
					reply.Problem(http.StatusForbidden, "forbidden")
				}
				if o.isRead() || strings.Contains(o.path, "{id}") { // their ids under our project
					reply = ours.Do(theirs.request(t, o, ours.ID, token))
					if lacks(t, "the reply under our project", reply.Body, hidden); o.isOfExports() && strings.Contains(o.path, "{id}") {
						reply.Problem(http.StatusNotFound, "not_found")
					}
				}
			}
			if o.method != http.MethodGet && !o.isSQL() && !o.isOfExports() {
				ours.Do(theirs.request(t, o, ours.ID, viewer)).Problem(http.StatusForbidden, "forbidden")
			}
		})
	}
	unchanged(t, theirs.reads(t, theirs.Token), before)

	tail := ours.As(viewer).Tail()
	theirs.Send(hiddenLine)
	ours.Send(`{"message":"end"}`)
	equal(t, "their rows in our tail", tail.Until("end"), nil)
}

func TestViewerOfOneService(t *testing.T) {
	t.Parallel()
	p := newTenant(suite.NewProject(t), "other")
	seesOnlyCart(t, p, p.As(p.Create("/tokens", fields{"name": "cart team", "services": []string{"cart"}}).Token))
}

func TestMemberOfOneService(t *testing.T) {
	t.Parallel()
	for _, credential := range []string{"session", "token"} {
		t.Run(credential, func(t *testing.T) {
			p := newTenant(suite.NewProject(t), "other")
			member := p.Join(fields{"email": fmt.Sprintf("cart%d@example.com", p.ID), "role": "member", "services": []string{"cart"}})
			if credential == "token" {
				member = p.As(personalToken(member, "script").Token)
			}
			seesOnlyCart(t, p, member)
			member.Get("/keys").Problem(http.StatusForbidden, "forbidden")
		})
	}
}

func seesOnlyCart(t *testing.T, p tenant, viewer *harness.Project) {
	tail := viewer.Tail()
	p.hide()
	// The last two look like the viewer's own, without being so.
	p.Send(`{"message":"classified, of no service"}`, `{"service":"cart,x","message":"classified"}`, `{"service":"Cart","message":"classified"}`)
	p.SendOTLP(otlpRequest(`{"body":{"stringValue":"classified"},"attributes":[{"key":"service","value":{"stringValue":"cart"}}]}`))
	p.Send(`{"service":"cart","message":"mine","note":"mine"}`)
	p.WaitRows(6)
	p.findRow()
	p.export(t, "done")

	viewer.Get(fmt.Sprint("/exports/", p.ids["/exports"], "/file")).Problem(http.StatusNotFound, "not_found")
	equal(t, "others' rows in the tail", tail.Until("mine"), nil)
	for path, body := range p.reads(t, viewer.Token) {
		lacks(t, path, body, hidden)
	}
	for _, search := range []string{"", "classified OR mine", "service:(cart OR classified)", "-service:absent", "service:*"} {
		equal(t, "rows for "+search, viewer.Messages("q="+search), []string{"mine"})
		equal(t, "the count for "+search, viewer.Count("q="+search), 1)
		equal(t, "the histogram for "+search, viewer.Count("q="+search, "step=1m", "by=level"), 1)
	}
	for field, want := range map[string]string{"service": "cart", "message": "mine", "note": "mine"} {
		values, _ := suggestions(viewer, "/logs/values", "field="+field)
		equal(t, "values of "+field, values, map[string]int{want: 1})
	}
	contains(t, "the trend of a hidden issue", viewer.Get("/issues/trends", fmt.Sprint("ids=", p.ids["/issues"])).OK().Body, `"rows":[]`)
	names, _ := suggestions(viewer, "/logs/fields")
	equal(t, "rows with a note, and with a message", []int{names["note"], names["message"]}, []int{1, 1})
	viewer.Get("/intake").Problem(http.StatusForbidden, "forbidden")
	viewer.Get("/set-aside").Problem(http.StatusForbidden, "forbidden")
}
