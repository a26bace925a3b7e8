package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/plimsoll/plimsoll/internal/programtest"
)

// A variable that the server does not know is ignored, so nothing else would notice one that was renamed.
func TestDeploymentsUseSettingsThatExist(t *testing.T) {
	const dir = "../../deploy/"
	read := func(name string) string {
		text, err := os.ReadFile(dir + name)
		check(err)
		return string(text)
	}
	newSession(t, nil)
	_, start, _ := strings.Cut(regexp.MustCompile(`(?m)^ExecStart=.*`).FindString(read("plimsoll.service")), " ")
	command, err := parse(t.Context(), strings.Fields(start), &console{})
	if err != nil || command.Command() != "serve" {
		t.Fatalf("the unit runs %q: %v", start, err)
	}
	known := map[string]bool{}
	for _, flag := range command.Flags() {
		for _, variable := range flag.Envs {
			known[variable] = true
		}
	}
	expectKnown := func(name, text string) {
		variables := regexp.MustCompile(`PLIMSOLL_\w+`).FindAllString(text, -1)
		for _, variable := range variables {
			if !known[variable] {
				t.Errorf("%s sets %s, which the server does not read", name, variable)
			}
		}
		if len(variables) == 0 {
			t.Errorf("%s sets no variable", name)
		}
	}
	for _, name := range []string{"Dockerfile", "compose/compose.yaml"} {
		expectKnown(name, read(name))
	}

	helm := programtest.Find(t, "Helm", "helm")
	render := func(values string) (string, error) {
		output, err := exec.Command(helm, "template", dir+"helm/plimsoll", "--set", values).CombinedOutput()
		return string(output), err
	}
	rendered, err := render("image=plimsoll:1")
	if err != nil {
		t.Fatal(err, rendered)
	}
	expectKnown("the chart", rendered)
	settings := filepath.Join(t.TempDir(), "plimsoll.yaml")
	check(os.WriteFile(settings, []byte(regexp.MustCompile(`plimsoll.yaml: \|\n((?: .*\n)+)`).FindStringSubmatch(rendered)[1]), 0o600))
	if _, err := parse(t.Context(), []string{"serve", "--config", settings}, &console{}); err != nil {
		t.Error("the chart's settings:", err)
	}
	if refusal, err := render("image=plimsoll:1,secrets.database=null"); err == nil || !strings.Contains(refusal, "need secrets.database") {
		t.Errorf("two replicas without a shared row store give %v: %.300s", err, refusal)
	}
}
