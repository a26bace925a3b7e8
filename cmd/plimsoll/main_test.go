package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
)

// session runs verbs against a server of the test's own.
type session struct {
	*testing.T
	ctx        context.Context
	in         io.Reader
	isTerminal bool
}

func newSession(t *testing.T, handler http.HandlerFunc) *session {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "PLIMSOLL_") {
			t.Setenv(name, "") // so that it is restored
			check(os.Unsetenv(name))
		}
	}
	t.Setenv("PLIMSOLL_URL", server.URL)
	t.Setenv("PLIMSOLL_TOKEN", "admin")
	return &session{T: t, ctx: t.Context()}
}

type outcome struct {
	status     int
	out, notes string
}

func (s *session) run(args ...string) outcome {
	var out, notes bytes.Buffer
	c := &console{
		in: s.in, out: bufio.NewWriter(&out), notes: &notes,
		outIsTerminal: s.isTerminal, notesIsTerminal: s.isTerminal, colour: s.isTerminal,
	}
	status := run(s.ctx, args, c)
	return outcome{status, out.String(), notes.String()}
}

// expect wants exactly want's status and output, and its notes among the notes.
func (s *session) expect(want outcome, args ...string) {
	s.Helper()
	got := s.run(args...)
	if got.status != want.status || got.out != want.out || !strings.Contains(got.notes, want.notes) || (want.notes == "") != (got.notes == "") {
		s.Errorf("%q\ngot status %d\n%s%s\nwant status %d\n%s%s", args, got.status, got.out, got.notes, want.status, want.out, want.notes)
	}
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func reply(w http.ResponseWriter, status int, format string, args ...any) {
	w.WriteHeader(status)
	_, _ = fmt.Fprintf(w, format, args...)
}

func answering(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { reply(w, status, "%s", body) }
}

func TestVersion(t *testing.T) {
	newSession(t, nil).expect(outcome{0, "plimsoll " + version() + "\n", ""}, "version")
}

func TestMistakesGetOneLine(t *testing.T) {
	s := newSession(t, answering(502, "<html>Bad gateway</html>"))
	for args, want := range map[string]outcome{
		"serch":                      {status: 2, notes: `did you mean one of "serve", "search"`},
		"search -json":               {status: 2, notes: "put -- before it"},
		"search --sort":              {status: 2, notes: "expected a field"},
		"search --limit=-1":          {status: 2, notes: "--limit"},
		"search --token=":            {status: 1, notes: "set PLIMSOLL_TOKEN"},
		"search --url example:1":     {status: 1, notes: "must begin with http://"},
		"stats":                      {status: 1, notes: "answered 502 Bad Gateway"},
		"tail":                       {status: 1, notes: "answered 502 Bad Gateway"},
		"import main.go missing.log": {status: 1, notes: "missing.log: no such file"},
		"import .":                   {status: 1, notes: "is a folder"},
		"import --token= main.go":    {status: 1, notes: "set PLIMSOLL_INGEST_KEY"},
	} {
		got := s.run(strings.Fields(args)...)
		if got.status != want.status || got.out != "" || !strings.Contains(got.notes, want.notes) || strings.Count(got.notes, "\n") != 1 {
			t.Errorf("%s: got %+v, want %+v", args, got, want)
		}
	}
}

func TestEveryFlagHasAVariable(t *testing.T) {
	// A variable that was left in a shell must not choose what is deleted or replaced.
	without := map[string][]string{
		"erase": {"signal", "from", "to", "customer", "whole-project", "yes"}, "rebuild": {"force"}, "doctor": {"fix", "delete-quarantine"},
		"backup": {"keep", "without-events", "list"}, "restore": {"backup", "list", "verify"},
	}
	newSession(t, nil)
	command, err := parse(t.Context(), []string{"version"}, &console{})
	check(err)
	for _, verb := range command.Model.Children {
		for _, flag := range verb.Flags {
			has := len(flag.Envs) == 1 && strings.HasPrefix(flag.Envs[0], "PLIMSOLL_")
			if has == slices.Contains(without[verb.Name], flag.Name) {
				t.Errorf("%s --%s has the variables %q", verb.Name, flag.Name, flag.Envs)
			}
		}
	}
}
