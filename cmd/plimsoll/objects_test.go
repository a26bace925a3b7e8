package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/alecthomas/kong"

	"github.com/plimsoll/plimsoll/internal/app"
)

func TestListsOfObjects(t *testing.T) {
	type source struct {
		Name  string        `yaml:"name"`
		Wait  time.Duration `yaml:"max-wait"`
		Parts []struct {
			ID int `yaml:"id"`
		} `yaml:"parts"`
	}
	reads := func(file, want string, flags ...string) {
		t.Helper()
		var verbs struct {
			Serve struct {
				Sources app.Objects[source] `sep:"none"`
				Config  configFile
			} `cmd:""`
		}
		path := filepath.Join(t.TempDir(), "plimsoll.yaml")
		if err := os.WriteFile(path, []byte(file), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := kong.Must(&verbs).Parse(append([]string{"serve", "--config", path}, flags...))
		if got := fmt.Sprint(verbs.Serve.Sources, err); !strings.Contains(got, want) {
			t.Errorf("%q gave %s, want %s", file, got, want)
		}
	}
	reads("sources:\n- name: 007\n  Max_Wait: 2s\n  parts: [{id: 1}]", "[{007 2s [{1}]}] <nil>")
	reads("sources:\n- &a {name: a, max-wait: 1s}\n- {<<: *a, name: b}", "[{a 1s []} {b 1s []}] <nil>")
	reads("sources: [{name: file}]", "[{flag 0s []}] <nil>", "--sources", `[{"name": "flag"}]`)
	reads("sources:\n- name: a\n  parts:\n  - idd: 1", `sources: line 4: "idd" is not one of id`)
	reads("sources:\n  name: a", "line 2: expected a list")
	reads("sources: [a]", "line 1: expected keys and values, of max-wait, name, parts")
	reads("sources:\n- parts: [{id: x}]", `line 2: expected a whole number, not "x"`)
}
