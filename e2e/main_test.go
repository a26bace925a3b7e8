// Package e2e tests the plimsoll binary from outside, with real clients and the real ClickHouse.
package e2e

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/e2e/harness"
	"github.com/plimsoll/plimsoll/internal/engine"
)

const (
	root = ".."
	day  = 24 * time.Hour
)

type fields = harness.Fields

// suite is set once, before any test runs.
var suite *harness.Suite

func TestMain(m *testing.M) {
	engine.RunIfChild()
	var err error
	if suite, err = harness.Build(root); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer suite.Close()
	m.Run()
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %.1500s\nwant %.1500s", what, harness.JSON(got), harness.JSON(want))
	}
}

func contains(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s lacks %q: %.1500s", what, part, text)
		}
	}
}

func lacks(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if at := strings.Index(text, part); at >= 0 {
			t.Errorf("%s has %q, in %.300q", what, part, text[max(0, at-100):])
		}
	}
}

func only[T any](t *testing.T, items []T) T {
	t.Helper()
	if len(items) != 1 {
		t.Fatalf("got %d results, want one: %.1500s", len(items), harness.JSON(items))
	}
	return items[0]
}

// object decodes JSON as the harness decodes attributes.
func object(t *testing.T, text string) (decoded fields) {
	t.Helper()
	harness.Decode(t, text, &decoded)
	return decoded
}

func stamp(at time.Time) string { return at.UTC().Format(time.RFC3339Nano) }

func lineAt(at time.Time, message string) string {
	return harness.JSON(fields{"time": stamp(at), "message": message})
}

// numbered returns lines whose attribute n counts up from first.
func numbered(first, count int) []string {
	lines := make([]string, count)
	for i := range lines {
		lines[i] = fmt.Sprintf(`{"message":"line %[1]d","n":%[1]d}`, first+i)
	}
	return lines
}

// waitNumbered expects the project to hold numbered(0, count), each line once.
func waitNumbered(t *testing.T, p *harness.Project, count int) {
	t.Helper()
	p.WaitRows(count)
	got := only(t, p.Stats("agg=distinct(n),max(n)")).Values
	equal(t, "the numbered lines", got, map[string]int{"distinct(n)": count, "max(n)": count - 1})
}

// otlpRequest wraps OTLP/JSON records.
func otlpRequest(records ...string) string {
	return `{"resourceLogs":[{"scopeLogs":[{"logRecords":[` + strings.Join(records, ",") + `]}]}]}`
}

func writeFile(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	harness.Check(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	harness.Check(t, err)
	return string(text)
}

// filesUnder returns the content of each file. One that a running server has just removed is left out.
func filesUnder(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	harness.Check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			var content []byte
			content, err = os.ReadFile(path)
			files[path] = string(content)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	}))
	return files
}

func lines(text string) []string { return strings.Split(strings.TrimSuffix(text, "\n"), "\n") }
