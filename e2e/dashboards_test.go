package e2e

import (
	"fmt"
	"net/http"
	"sync"
	"testing"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

type savedDashboard struct {
	ID, Version  int
	Name, Author string
	Panels       []struct {
		Title, Type   string
		Width, Height int
	}
}

func panelAsking(query fields) fields { return fields{"title": "Errors", "queries": []fields{query}} }

func saveDashboard(p *harness.Project, draft any) (saved savedDashboard, route string) {
	p.Call(http.MethodPost, "/dashboards", harness.JSON(draft)).Into(&saved)
	return saved, fmt.Sprint("/dashboards/", saved.ID)
}

func TestDashboardsAreSavedByMembersAndNotOverOneAnother(t *testing.T) {
	t.Parallel()
	p := suite.NewProject(t)
	member, viewer := p.As(p.Create("/tokens", fields{"name": "team", "role": "member"}).Token), p.As(p.Create("/tokens", fields{"name": "wall"}).Token)
	panel := panelAsking(fields{"signal": "logs", "q": "level:error"})
	saved, route := saveDashboard(member, fields{"name": "Shop <b>", "panels": []fields{panel}})
	equal(t, "what was saved", fmt.Sprintf("%v %v %v %v", saved.Name, saved.Author, saved.Version, saved.Panels), "Shop <b> team 1 [{Errors timeseries 6 5}]")
	contains(t, "the list", viewer.Get("/dashboards").OK().Body, `"panels":1`)

	read := viewer.Get(route).OK().Body
	viewer.Call(http.MethodPut, route, read).Problem(http.StatusForbidden, "forbidden")
	p.Call(http.MethodPut, route, read).OK()
	member.Call(http.MethodPut, route, read).Problem(http.StatusConflict, "changed_meanwhile")
	contains(t, "a second of one name", member.Call(http.MethodPost, "/dashboards", read).Problem(http.StatusUnprocessableEntity, "invalid_request").Detail, "another dashboard")

	panel["variables"] = []fields{{"name": "service"}} // which only the first may add
	var adding sync.WaitGroup
	for range 12 {
		adding.Go(func() { member.Call(http.MethodPost, route+"/panels", harness.JSON(panel)) })
	}
	adding.Wait()
	viewer.Get(route).Into(&saved)
	equal(t, "the panels and the version after adding at once", []int{len(saved.Panels), saved.Version}, []int{13, 14})

	member.Call(http.MethodPut, route, `{"name":"Without a version"}`).OK()
	equal(t, "the status of a deletion", member.Call(http.MethodDelete, route, "").Status, http.StatusNoContent)
	viewer.Get(route).Problem(http.StatusNotFound, "not_found")
}

func TestADashboardsMistakesAreNamed(t *testing.T) {
	t.Parallel()
	p := suite.NewProject(t)
	p.WaitReadable()
	for field, mistake := range map[string][2]string{
		"q":      {"level:error (", "column 14"},
		"promql": {"sum(\n  rate(up[$__interval]) +* 1)", "line 2, column 26"},
		"sql":    {"SELECT count()\nFROM logs WHERE )", "line 2"},
	} {
		query := fields{field: mistake[0]}
		if field == "q" {
			query["signal"] = "logs"
		}
		reply := p.Call(http.MethodPost, "/dashboards", harness.JSON(fields{"name": "x", "panels": []fields{panelAsking(query)}}))
		reply.Problem(http.StatusUnprocessableEntity, "invalid_request")
		contains(t, "the problem", reply.Body, `"field":"panels[0].queries[0].`+field+`"`, mistake[1])
	}
	contains(t, "the list", p.Get("/dashboards").OK().Body, `"rows":[]`)
	saveDashboard(p, fields{"name": "x", "variables": []fields{{"name": "s", "multiple": true}}, "panels": []fields{
		panelAsking(fields{"sql": "SELECT count() FROM logs WHERE service IN {s:Array(String)} AND time >= {from:DateTime64}"}),
	}})
}

func TestBuiltInDashboardsCanBeCopied(t *testing.T) {
	t.Parallel()
	p := suite.NewProject(t)
	var builtIn struct{ Rows []fields }
	p.Get("/dashboards/built-in").Into(&builtIn)
	var keys []any
	for _, draft := range builtIn.Rows {
		keys = append(keys, draft["key"])
		delete(draft, "key")
		saveDashboard(p, draft)
	}
	equal(t, "the keys", keys, []any{"activity", "errors", "hosts", "llm", "logs", "runtimes", "services"})
}
