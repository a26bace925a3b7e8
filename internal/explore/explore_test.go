package explore

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/spool"
)

// Package logs tests this package's SQL, on a real signal.

func TestParseTime(t *testing.T) {
	now := time.Date(2027, 1, 10, 12, 0, 0, 0, time.UTC)
	for text, want := range map[string]string{
		"now":                            "2027-01-10T12:00:00Z",
		"now-1h30m":                      "2027-01-10T10:30:00Z",
		"now-1w":                         "2027-01-03T12:00:00Z",
		"now 2d":                         "2027-01-12T12:00:00Z",
		"2027-01-02T05:30:00 05:30":      "2027-01-02T00:00:00Z",
		"2027-01-02T00:00:00.000000001Z": "2027-01-02T00:00:00.000000001Z",
		"2027-01-02 08:00:00Z":           "2027-01-02T08:00:00Z",
		"2027-01-02 08:00":               `from: "2027-01-02 08:00" is not a time`,
		"now-5x":                         `from: "now-5x" is not a time`,
		"01/02/2027":                     `from: "01/02/2027" is not a time`,
	} {
		parsed, err := ParseTime("from", text, now)
		got := parsed.UTC().Format(time.RFC3339Nano)
		if err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%s gives %s, want %s", text, got, want)
		}
	}
}

func TestSplitList(t *testing.T) {
	got := SplitList(` count, ratio(a:"x,)" OR (b:1,2)) ,,count,"p,q"`)
	if want := []string{"count", `ratio(a:"x,)" OR (b:1,2))`, `"p,q"`}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestWindowsCoverTheScopeOnceInFewSteps(t *testing.T) {
	whole := query.NewScope(1, nil, 36500*24*time.Hour, time.Now())
	for _, scope := range []query.Scope{whole, whole.Since(time.Now().Add(-90 * time.Second)), whole.Since(time.Now().Add(time.Minute)), whole.Before(time.Unix(1e9, 1))} {
		for _, o := range []order{{field: "time"}, {field: "time", descending: true}} {
			for _, small := range []bool{false, true} {
				w := newWindows(scope, o, query.And{})
				if small {
					w.startSmall()
				}
				var edges []int64
				for ; !w.done() && len(edges) < 30; w.advance(0, 100) {
					window, _ := w.current()
					if edges = append(edges, window.From().UnixNano(), window.To().UnixNano()); o.descending {
						slices.Reverse(edges[len(edges)-2:])
					}
				}
				if o.descending {
					slices.Reverse(edges)
				}
				joined := slices.IsSorted(edges) && len(slices.Compact(slices.Clone(edges))) == len(edges)/2+1
				if !joined || edges[0] != scope.From().UnixNano() || edges[len(edges)-1] != scope.To().UnixNano() {
					t.Errorf("%v to %v by %v is cut at %v", scope.From(), scope.To(), o, edges)
				}
			}
		}
	}
}

func TestASlowTailSkipsAndSaysSo(t *testing.T) {
	feed := NewFeed()
	mine, err := feed.subscribe(topic{1, event.Logs})
	if err != nil {
		t.Fatal(err)
	}
	frame := spool.Frame{Signal: event.Logs, Payload: make([]byte, maxTailBacklogBytes/2)}
	for _, project := range []event.ProjectID{1, 2, 1, 1, 1} {
		feed.Publish(project, frame)
	}
	first := mine.take()
	feed.Publish(1, frame)
	later := mine.take()
	if got := fmt.Sprint(len(first.Frames), first.Skipped, len(later.Frames)); got != "2 2 1" {
		t.Errorf("frames taken, skipped and taken later: %s", got)
	}
}
