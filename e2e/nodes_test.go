package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/plimsoll/plimsoll/e2e/harness"
	"github.com/plimsoll/plimsoll/internal/control/storetest"
)

type listedNode struct {
	ID, State   string
	Leads, Self bool
}

func listNodes(app *harness.App) []listedNode {
	var list struct{ Rows []listedNode }
	app.API(http.MethodGet, "/server/nodes", nil).Into(&list)
	return list.Rows
}

// TestNodesWorkAsOne gives the first node a way to PostgreSQL, and the second a way to ClickHouse, that can be cut.
func TestNodesWorkAsOne(t *testing.T) {
	t.Parallel()
	postgres, server, hook := storetest.StartPostgres(t), harness.HostClickHouse(t, harness.NewAccounts()), harness.StartWebhook(t)
	toPostgres, toClickHouse := harness.NewProxy(t, postgres.Address), harness.NewProxy(t, server.Proxy.Address())
	args := server.Args("--outbound-allow", "127.0.0.1")
	a := suite.Start(t, harness.Options{Args: harness.NodeArgs(strings.Replace(postgres.DSN(), postgres.Address, toPostgres.Address(), 1), args...)})
	a.WaitReadable()
	args = append(args, "--clickhouse", strings.Replace(server.DSN(), server.Proxy.Address(), toClickHouse.Address(), 1))
	b := suite.StartBeside(a, harness.NodeArgs(postgres.DSN(), args...)...)
	b.WaitReadable()
	failsWith(t, suite.Run(t, nil, harness.ServeArgs(server.Args("--database", postgres.DSN(), "--data", t.TempDir())...)...), "another secret key")
	other := harness.HostClickHouse(t, harness.NewAccounts())
	failsWith(t, suite.Run(t, nil, harness.ServeArgs(harness.NodeArgs(postgres.DSN(), other.Args("--data", t.TempDir())...)...)...), "uses another ClickHouse")
	nodes := listNodes(b)
	equal(t, "the nodes, and whether the second leads", []any{len(nodes), nodes[0].Self == nodes[0].Leads}, []any{2, false})
	awaitText := func(from *harness.App, route, text string) {
		t.Helper()
		harness.Wait(t, text+" at "+route, func() bool { return strings.Contains(from.Get(route).Body, text) })
	}

	// What one changes, the other follows.
	made := a.Create("/keys", fields{"name": "brief"})
	send := b.Ingestion(`{"message":"by a new key"}`)
	send.Secret = made.Key
	harness.Wait(t, "the key to work", func() bool { return b.Do(send).Status == http.StatusOK })
	a.Call(http.MethodDelete, fmt.Sprint("/keys/", made.ID), "").OK()
	harness.Wait(t, "the key to end", func() bool { return b.Do(send).Status == http.StatusUnauthorized })
	a.Set("/pipeline", fields{"version": 0, "steps": []fields{{"do": "parse", "format": "logfmt"}}})
	a.Call(http.MethodPost, "/llm/price-overrides", `{"model":"own-model","rates":{"requests_kcount":1}}`).OK()
	a.Set("/llm/providers/own-provider", fields{"kind": "openai", "base_url": hook.URL})
	for route, text := range map[string]string{"/pipeline": "logfmt", "/llm/price-overrides": "own-model", "/llm/providers": "own-provider"} {
		awaitText(b, route, text)
	}
	a.SetUp("owner@example.com")
	b.As(b.SignIn("owner@example.com", harness.Password).Session()).Get("/jobs").OK()

	// The leader's erasure reaches what the other has set aside, and what it has yet to load.
	server.SQL("ALTER TABLE log_events ADD CONSTRAINT picky CHECK service != 'poison'")
	b.Send(`{"service":"poison","message":"zelda aside"}`, `{"service":"poison","message":"norah aside"}`)
	harness.Wait(t, "the rows that are set aside", func() bool { return setAside(t, a.Project) == 2 })
	toClickHouse.Cut()
	b.Send(`{"message":"zelda waits","cart.zelda.total":1}`, `{"message":"norah waits"}`)
	ordered := b.Call(http.MethodPost, "/erasures", `{"q":"zelda","signal":"logs"}`)
	awaitText(b, "/erasures", "Waiting for the spool")
	toClickHouse.Mend()
	equal(t, "what was erased", waitErased(t, b.Project, ordered).Receipt.Erased.byCode(), map[string]int{"logs": 1, "set_aside": 1})
	server.SQL("ALTER TABLE log_events DROP CONSTRAINT picky")
	equal(t, "the rows that are replayed", replay(a.Project), 1)
	b.WaitLoaded()
	equal(t, "what is left", a.Messages("q=zelda OR norah"), []string{"norah aside", "norah waits"})

	// An alert is told once, though its leader is cut off and comes back. Backups and exports work through either node.
	export := b.Create("/exports", fields{"signal": "logs"}).ID
	awaitText(b, fmt.Sprint("/exports/", export), `"available":true`)
	rule := fields{"name": "first", "q": "fire", "above": 0, "window": "1h", "every": "1s", "webhook": hook.URL}
	b.Create("/alerts", rule)
	b.Send(`{"message":"fire"}`)
	awaitText(b, "/deliveries", `"delivered"`)
	contains(t, "the state, from the follower", b.Get("/alerts").OK().Body, `"firing"`)
	shelf := t.TempDir()
	backUp(t, b, shelf, "--without-events")
	toPostgres.Cut()
	a.Send(`{"message":"taken in without PostgreSQL"}`)
	rule["name"] = "second"
	harness.Wait(t, "the second to lead", func() bool { return strings.Contains(b.Process().Stderr.String(), "this node leads") })
	b.Create("/alerts", rule)
	hook.Wait(2)
	ordered = b.Call(http.MethodPost, "/erasures", `{"q":"absent","signal":"errors"}`)
	awaitText(b, "/erasures", "a node is down")
	contains(t, "the health", b.API(http.MethodGet, "/server/health?fresh=true", nil).OK().Body, "is down.")
	toPostgres.Mend()
	waitErased(t, b.Project, ordered)
	a.Get(fmt.Sprint("/exports/", export, "/file")).Problem(http.StatusNotFound, "not_found") // an erasure deletes exports on every node
	backUp(t, a, shelf, "--without-events")                                                   // by another leader, to the same destination
	export = a.Create("/exports", fields{"signal": "logs"}).ID
	awaitText(a, fmt.Sprint("/exports/", export), `"available":true`)
	equal(t, "the file through either node", a.Get(fmt.Sprint("/exports/", export, "/file")).OK().Body, b.Get(fmt.Sprint("/exports/", export, "/file")).OK().Body)

	// The leader is told to stop: it is no longer ready, loads its spool, and leaves the list.
	toClickHouse.Cut()
	b.Send(`{"message":"drained"}`)
	b.Process().Signal(syscall.SIGTERM)
	harness.Wait(t, "it to be unready", func() bool { return b.Status("/readyz") == http.StatusServiceUnavailable })
	harness.Wait(t, "the drain", func() bool { return strings.Contains(b.Process().Stderr.String(), "loading the spool") })
	toClickHouse.Mend()
	b.Process().Succeed(t)
	equal(t, "the drained row, and the nodes", []int{a.Count("q=drained"), len(listNodes(a))}, []int{1, 1})
	rule["name"] = "third"
	a.Create("/alerts", rule)
	for i, call := range hook.Wait(3) {
		contains(t, "a notice", call.Body, []string{"first", "second", "third"}[min(i, 2)], `"firing"`)
	}

	// One that died with rows can be given up, and then does not come back by itself.
	toClickHouse.Cut()
	b.Restart()
	b.Send(`{"message":"lost"}`)
	var id string
	for _, node := range listNodes(b) {
		if node.Self {
			id = node.ID
		}
	}
	a.API(http.MethodDelete, "/server/nodes/"+id, nil).Problem(http.StatusConflict, "node_is_live")
	b.Kill()
	harness.Wait(t, "it to be given up", func() bool { return a.API(http.MethodDelete, "/server/nodes/"+id, nil).Status == http.StatusNoContent })
	contains(t, "the audit log", a.API(http.MethodGet, "/audit", nil).OK().Body, `"node.forget"`, `"alert.create"`)
	failsWith(t, suite.Run(t, nil, harness.ServeArgs(harness.NodeArgs(postgres.DSN(), append(args, "--data", b.Data())...)...)...), "given this node up")
	equal(t, "the notices in the end", len(hook.Calls()), 3)
}
