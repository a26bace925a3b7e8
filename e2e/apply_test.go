package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

const configurationPath = "/api/v1/configuration"

const shopConfiguration = `# The shop
projects:
  - name: %s
    retention: {logs_days: 14}
    pipeline:
      - {do: drop, if: "level:debug"}
    channels:
      - name: on call
        kind: webhook
        url: !env HOOK
    alerts:
      - name: Checkout is failing
        q: service:checkout level:error
        above: 20
        channels: [on call]
    dashboards:
      - name: Checkout
        panels:
          - title: Errors
            queries: [{signal: logs, q: "level:error"}]
`

func applyText(t *testing.T, p *harness.Project, text string, flags ...string) *harness.Process {
	env := []string{"PLIMSOLL_URL=" + p.URL(), "PLIMSOLL_TOKEN=" + p.Token, "HOOK=https://hooks.invalid/" + hidden, fmt.Sprint("PLIMSOLL_PROJECT=", p.ID)}
	return suite.Run(t, env, append([]string{"apply", "-f", writeFile(t, "shop.yaml", text)}, flags...)...)
}

func projectNamed(t *testing.T, admin *harness.Project, name string) *harness.Project {
	var list struct {
		Rows []struct {
			ID   int
			Name string
		}
	}
	admin.Do(harness.Request{Method: http.MethodGet, Path: "/api/v1/projects", Secret: admin.Token}).Into(&list)
	for _, row := range list.Rows {
		if row.Name == name {
			found := admin.In(t)
			found.ID = row.ID
			found.Key = found.Create("/keys", fields{"name": "test"}).Key
			return found
		}
	}
	return nil
}

func TestApplyCreatesUpdatesAndPrunes(t *testing.T) {
	t.Parallel()
	admin := suite.NewProject(t)
	name := fmt.Sprint("applied ", admin.ID)
	file := fmt.Sprintf(shopConfiguration, name)

	planned := applyText(t, admin, file, "--dry-run").Succeed(t)
	contains(t, "the plan", planned, "create project "+name, "retention.logs_days: 30 → 14", "update pipeline", "create channel on call", "create alert Checkout is failing", "create dashboard Checkout")
	equal(t, "the project after a dry run", projectNamed(t, admin, name), nil)
	equal(t, "what is done", applyText(t, admin, file).Succeed(t), planned)
	equal(t, "what is done again", applyText(t, admin, file).Succeed(t), "")

	shop := projectNamed(t, admin, name)
	shop.Offer(`{"level":"debug","message":"dropped"}`, `{"message":"kept"}`)
	shop.WaitRows(1)
	contains(t, "the alerts", shop.Get("/alerts").OK().Body, "Checkout is failing")

	exported := shop.CLI("export").Succeed(t)
	contains(t, "the export", exported, "logs_days: 14", "q: service:checkout level:error", "title: Errors")
	lacks(t, "the export", exported, hidden)
	equal(t, "what applying the export does", applyText(t, admin, exported, "--prune").Succeed(t), "")

	equal(t, "an update", object(t, applyText(t, admin, strings.Replace(file, "above: 20", "above: 30", 1), "--json").Succeed(t)),
		object(t, `{"project":"`+name+`","kind":"alert","name":"Checkout is failing","action":"update","differences":[{"field":"above","from":20,"to":30}]}`))
	equal(t, "what empty lists do", applyText(t, shop, "alerts: []\nchannels: []").Succeed(t), "")
	equal(t, "what they prune", lines(applyText(t, shop, "alerts: []\nchannels: []", "--prune").Succeed(t)),
		[]string{name, "  delete channel on call", "  delete alert Checkout is failing"})
	contains(t, "the dashboards", shop.Get("/dashboards").OK().Body, `"Checkout"`)
	contains(t, "the audit log", admin.API(http.MethodGet, "/audit", nil).OK().Body, "alert.delete", "retention.logs_days from 30 to 14")
}

func TestApplyRefusesWithTheLineAndChangesNothing(t *testing.T) {
	t.Parallel()
	p := suite.NewProject(t)
	name := fmt.Sprint("refused ", p.ID)
	p.Call(http.MethodPatch, "", harness.JSON(fields{"name": name})).OK()
	before := p.CLI("export").Succeed(t)
	refuses := func(old, mistake string, want ...string) {
		t.Helper()
		run := applyText(t, p, strings.Replace(fmt.Sprintf(shopConfiguration, name), old, mistake, 1))
		equal(t, "the exit status for "+mistake, run.Wait(t), 1)
		contains(t, "the refusal of "+mistake, run.Stderr.String(), want...)
	}
	refuses("name: refused", "name: Refused", "shop.yaml, line 3: name: there is a project named")
	refuses("logs_days: 14", "logs_days: 0", "line 4: retention.logs_days: must be from 1")
	refuses("level:debug", "level:(", "line 6: pipeline[0]")
	refuses("kind: webhook", "kind: pigeon", "line 9: channels[0].kind")
	refuses("!env HOOK", "http://10.0.0.1/", "line 10: channels[0].url", "OUTBOUND_ALLOW")
	refuses("q: service:checkout", `q: a "service:checkout`, "line 13: alerts[0].q")
	refuses("above: 20", "abov: 20", `line 14: "abov" is not one of`)
	refuses("above: 20", "above: 20\n        window: 20d", "line 15: alerts[0].window", "keeps logs for only 14d")
	refuses("[on call]", "[off duty]", "line 15: alerts[0].channels", `no channel named "off duty"`)
	refuses("signal: logs, q: \"level:error\"", "promql: 'sum('", "line 20: dashboards[0].panels[0].queries[0].promql")
	equal(t, "the configuration", p.CLI("export").Succeed(t), before)
}

func TestApplyReadsAFolderForAProjectsAdmin(t *testing.T) {
	t.Parallel()
	p := suite.NewProject(t)
	team := p.As(p.Create("/tokens", fields{"name": "ci", "role": "admin"}).Token)
	folder := t.TempDir()
	for name, text := range map[string]string{
		"a.yaml":          "dashboards: [{name: one}]\n---\ndashboards: [{name: two}]",
		"more/b.JSON":     `{"retention": {"spans_days": 3, "logs_days": 90}, "alerts": [{"name": "padded ", "above": 0, "window": "60d"}]}`,
		".github/ci.yaml": "on: push",
		"README.md":       "# Ours",
	} {
		harness.Check(t, os.MkdirAll(filepath.Dir(filepath.Join(folder, name)), 0o700))
		harness.Check(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
	team.CLI("apply", "-f", folder).Succeed(t)
	exported := team.CLI("export").Succeed(t)
	contains(t, "the export", exported, "name: one", "name: two", "spans_days: 3")
	equal(t, "what applying the export does", applyText(t, team, exported).Succeed(t), "")
	for _, text := range []string{"limits: {concurrent_reads: 100}", "name: a project of our own"} {
		run := applyText(t, team, text)
		equal(t, "the exit status for "+text, run.Wait(t), 1)
		contains(t, "the refusal of "+text, run.Stderr.String(), "only an admin of the organisation")
	}
}
