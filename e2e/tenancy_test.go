package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

// hidden is in every name and value that the caller under test must not see.
const hidden = "classified"

const hiddenLine = `{"service":"classified","environment":"classified","level":"classified","message":"classified plans","classified_key":1,"note":"classified"}`

// operation is a route of the OpenAPI document, with what it needs to be a valid call.
type operation struct{ method, path, body string }

func (o operation) isTail() bool { return strings.HasSuffix(o.path, "/tail") }

func (o operation) isRead() bool { return o.method == http.MethodGet && !o.isTail() }

type openAPI struct {
	Paths map[string]map[string]struct {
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
			Properties map[string]struct{ Type, Enum any }
		}
	}
}

// operations lists every route. Their bodies set each plain string and integer to something new.
func operations(p *harness.Project) (all []operation) {
	var document openAPI
	p.Do(harness.Request{Method: http.MethodGet, Path: "/api/v1/openapi.json", Secret: p.Token}).Into(&document)
	for path, methods := range document.Paths {
		for method, described := range methods {
			body := fields{}
			name := strings.TrimPrefix(described.RequestBody.Content["application/json"].Schema.Ref, "#/components/schemas/")
			for member, property := range document.Components.Schemas[name].Properties {
				if value, plain := (fields{"string": "changed", "integer": 7})[fmt.Sprint(property.Type)]; plain && property.Enum == nil {
					body[member] = value
				}
			}
			all = append(all, operation{strings.ToUpper(method), path, harness.JSON(body)})
		}
	}
	return all
}

// tenant is a project and the ids of things in it.
type tenant struct {
	*harness.Project
	keyID, tokenID int
}

// request calls an operation under a project's path, with the tenant's other ids.
func (n tenant) request(t *testing.T, o operation, project int, secret string) harness.Request {
	path := strings.NewReplacer("{project}", fmt.Sprint(project), "keys/{id}", fmt.Sprint("keys/", n.keyID), "tokens/{id}", fmt.Sprint("tokens/", n.tokenID)).Replace(o.path)
	if strings.Contains(path, "{") {
		t.Fatalf("%s has a parameter that this test has no id for", o.path)
	}
	return harness.Request{Method: o.method, Path: path + "?field=note&by=service,note", Secret: secret, Body: o.body}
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

func newTenant(p *harness.Project, name string) tenant {
	return tenant{p, p.Create("/keys", fields{"name": name}).ID, p.Create("/tokens", fields{"name": name}).ID}
}

func TestEveryRouteKeepsProjectsApart(t *testing.T) {
	t.Parallel()
	ours := suite.NewProject(t)
	theirs := newTenant(ours.NewProject(hidden), hidden)
	ours.Send(`{"message":"ours","note":"ours"}`)
	theirs.Send(hiddenLine)
	theirs.WaitRows(1)
	before := theirs.reads(t, theirs.Token)
	for _, route := range []string{"", "/keys", "/tokens", "/intake", "/logs", "/logs/stats", "/logs/fields", "/logs/values"} {
		contains(t, "what the admin sees at P"+route, before["/api/v1/projects/{project}"+route], hidden)
	}

	viewer, admin := ours.Create("/tokens", fields{"name": "viewer"}).Token, ours.Create("/tokens", fields{"name": "admin", "role": "admin"}).Token
	for _, o := range operations(ours) {
		t.Run(o.method+" "+o.path, func(t *testing.T) {
			ours := ours.In(t)
			ours.Do(theirs.request(t, o, theirs.ID, "")).Problem(http.StatusUnauthorized, "no_token")
			ours.Do(theirs.request(t, o, theirs.ID, theirs.Key)).Problem(http.StatusForbidden, "ingest_key")
			for _, token := range []string{viewer, admin} {
				reply := ours.Do(theirs.request(t, o, theirs.ID, token))
				if lacks(t, "the reply", reply.Body, hidden); strings.Contains(o.path, "{project}") {
					reply.Problem(http.StatusNotFound, "no_such_project")
				} else if !o.isRead() {
					reply.Problem(http.StatusForbidden, "forbidden")
				}
				if o.isRead() || strings.Contains(o.path, "{id}") { // their ids under our project
					lacks(t, "the reply under our project", ours.Do(theirs.request(t, o, ours.ID, token)).Body, hidden)
				}
			}
			if o.method != http.MethodGet {
				ours.Do(theirs.request(t, o, ours.ID, viewer)).Problem(http.StatusForbidden, "forbidden")
			}
		})
	}
	equal(t, "their project afterwards", theirs.reads(t, theirs.Token), before)

	tail := ours.As(viewer).Tail()
	theirs.Send(hiddenLine)
	ours.Send(`{"message":"end"}`)
	equal(t, "their rows in our tail", tail.Until("end"), nil)
}

func TestViewerOfOneService(t *testing.T) {
	t.Parallel()
	p := newTenant(suite.NewProject(t), "other")
	viewer := p.As(p.Create("/tokens", fields{"name": "cart team", "services": []string{"cart"}}).Token)
	tail := viewer.Tail()
	// The last two look like the viewer's own, without being so.
	p.Send(hiddenLine, `{"message":"classified, of no service"}`, `{"service":"cart,x","message":"classified"}`, `{"service":"Cart","message":"classified"}`)
	p.SendOTLP(otlpRequest(`{"body":{"stringValue":"classified"},"attributes":[{"key":"service","value":{"stringValue":"cart"}}]}`))
	p.Send(`{"service":"cart","message":"mine","note":"mine"}`)
	p.WaitRows(6)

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
	names, _ := suggestions(viewer, "/logs/fields")
	equal(t, "rows with a note, and with a message", []int{names["note"], names["message"]}, []int{1, 1})
	viewer.Get("/intake").Problem(http.StatusForbidden, "forbidden")
	viewer.Get("/set-aside").Problem(http.StatusForbidden, "forbidden")
}
