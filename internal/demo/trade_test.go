package demo

import (
	"bytes"
	"log/slog"
	"maps"
	"slices"
	"testing"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
)

func TestEveryNoticeLeadsToLinesOfItsTrace(t *testing.T) {
	const start = 1_800_000_000
	all := shop{fleet{}, []incident{start}}.play(period{start, start + 1800})
	traces := map[string][16]byte{}
	for _, l := range all.lines {
		l.Attrs(func(a slog.Attr) bool {
			if a.Key == "correlation_id" {
				traces[a.Value.String()] = l.traceID
			}
			return true
		})
	}
	failures := map[string]bool{}
	for _, n := range all.notices {
		if traces[n.from.correlationID()] != n.from.traceID {
			t.Fatalf("no line has the correlation id of %q", n.message)
		}
		if n.outcome == event.ActivityFailed {
			failures[n.customer+" "+n.category] = true
		}
	}
	for _, want := range []string{"north-pier-hostel table_missing", "fell-and-tarn service_unavailable", "kettle-club service_unavailable"} {
		if !failures[want] {
			t.Errorf("the failures %v lack %s", slices.Collect(maps.Keys(failures)), want)
		}
	}

	settings := control.DefaultActivitySettings()
	settings.Categories = slices.DeleteFunc(settings.Categories, func(c control.FailureCategory) bool { return c.Name == "table_missing" })
	body, err := encodeActivity(all.notices, settings)
	if err != nil || bytes.Contains(body, []byte("table_missing")) || !bytes.Contains(body, []byte(`"failure_category":"unknown"`)) {
		t.Errorf("a category that is off the list was not sent as unknown: %v", err)
	}
}
