package demo

import (
	"bytes"
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
)

func TestAStretchOfTimeIsTheSameHoweverItIsCut(t *testing.T) {
	const start = 1_800_000_000
	incidents := []incident{start + 60}
	whole := shop{fleet{}, incidents}.play(period{start, start + 900})
	var pieces telemetry
	again := shop{fleet{}, incidents}
	for second := int64(start); second < start+900; second++ {
		piece := again.play(period{second, second + 1})
		pieces.lines, pieces.spans = append(pieces.lines, piece.lines...), append(pieces.spans, piece.spans...)
		for _, l := range piece.lines {
			if l.Time.Unix() > second {
				t.Fatalf("%q is sent at %d, before its time %v", l.Message, second, l.Time)
			}
		}
	}
	encode := func(all telemetry) []byte {
		return slices.Concat(encodeJSON(all.lines), encodeLogs(all.lines), encodeSpans(all.spans))
	}
	if len(whole.lines) < 900 || !bytes.Equal(encode(whole), encode(pieces)) {
		t.Errorf("%d lines at once differ from %d in pieces", len(whole.lines), len(pieces.lines))
	}
}

func TestSpansNestAndHoldTheirLines(t *testing.T) {
	const start = 1_800_000_000
	all := shop{fleet{}, []incident{start}}.play(period{start, start + 1800})
	spans := map[spanContext]*span{}
	for _, s := range all.spans {
		spans[s.spanContext] = s
		if s.ended <= s.began || s.ended > s.clock {
			t.Fatalf("%s runs from %v to %v, in a request of %v", s.name, s.began, s.ended, s.clock)
		}
		if p := s.parent; p != nil && (s.traceID != p.traceID || s.began < p.began || s.ended > p.ended && s.kind != event.ConsumerSpan) {
			t.Fatalf("%s is not within %s", s.name, p.name)
		}
	}
	if len(spans) != len(all.spans) || len(spans) < len(all.lines) {
		t.Errorf("%d spans with %d ids, for %d lines", len(all.spans), len(spans), len(all.lines))
	}
	for _, l := range all.lines {
		if l.spanContext == (spanContext{}) {
			continue
		}
		if s, at := spans[l.spanContext], time.Duration(l.Time.UnixNano()); s == nil || at < s.start+s.began || at > s.start+s.ended {
			t.Fatalf("%q is outside its span", l.Message)
		}
	}
}

func TestTheIncidentStandsOutAtEveryHour(t *testing.T) {
	pods := fleet{}
	for start := int64(1_800_000_000); start < 1_800_000_000+86400; start += 3600 {
		shares := func(p period) (ofErrors, ofRegion float64) {
			lines := shop{pods, []incident{incident(start)}}.play(p).lines
			for _, l := range lines {
				if l.Level == slog.LevelError {
					ofErrors++
				}
				if slices.ContainsFunc(l.pod.resource, slog.String("cloud.region", badRegion).Equal) {
					ofRegion++
				}
			}
			return ofErrors / float64(len(lines)), ofRegion / float64(len(lines))
		}
		before, regionBefore := shares(period{start - 600, start})
		during, regionDuring := shares(period{start, start + incidentEnds})
		if after, _ := shares(period{start + incidentEnds, start + incidentEnds + 600}); during < 0.1 || max(before, after) > 0.02 {
			t.Errorf("at %d errors are %.3f of the lines before, %.3f during and %.3f after", start, before, during, after)
		}
		// Or the incident's symptoms would rank above its region among the differences.
		if regionDuring < 3*regionBefore {
			t.Errorf("at %d its region has %.3f of the lines before, and %.3f during", start, regionBefore, regionDuring)
		}
	}
}

func TestRestartsSendEachSecondOnce(t *testing.T) {
	var (
		now    = time.Unix(1_800_000_000, 0)
		stored = []byte("{}")
		sent   = map[int64]bool{}
	)
	for _, run := range []struct {
		after             time.Duration
		pieces, incidents int
	}{
		{0, 20, 1}, {time.Minute, 5, 1}, {30 * time.Minute, 1000, 1}, {35 * time.Minute, 2, 2}, {-time.Hour, 1000, 2},
		{2 * time.Hour, 1000, 3}, {72 * time.Hour, 1000, 1},
	} {
		var l ledger
		if err := json.Unmarshal(stored, &l); err != nil {
			t.Fatal(err)
		}
		now = now.Add(run.after)
		if l.catchUp(now); len(l.Incidents) != run.incidents {
			t.Fatalf("%+v has the incidents %v", run, l.Incidents)
		}
		for i := range run.pieces {
			now = now.Add(100 * time.Millisecond)
			next, _ := l.take(now)
			if i == 0 && run.after > 0 && next.To != now.Unix() {
				t.Errorf("%+v begins with %v, not with the newest", run, next)
			}
			for second := next.From; second < next.To; second++ {
				if sent[second] {
					t.Fatalf("%+v sends %d again", run, second)
				}
				sent[second] = true
			}
			stored, _ = json.Marshal(l)
		}
		for second := now.Add(-23 * time.Hour).Unix(); run.pieces == 1000 && second < now.Unix(); second++ {
			if !sent[second] {
				t.Fatalf("after %+v, %d is missing", run, second)
			}
		}
	}
}

func TestAfterTheMachineSleptNoPieceIsLong(t *testing.T) {
	var l ledger
	now := time.Unix(1_800_000_000, 0)
	l.catchUp(now)
	if next, _ := l.take(now.Add(promptHistory + time.Hour)); next.To-next.From != int64(piece.Seconds()) || len(l.Missing) != 1 {
		t.Errorf("took %v, and left %v", next, l.Missing)
	}
}

func TestOnlyARefusalThatAsksForItIsRetried(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	statuses := []int{http.StatusTooManyRequests, http.StatusOK, http.StatusUnauthorized, http.StatusServiceUnavailable}
	to := sender{intake: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if statuses[0] > http.StatusUnauthorized {
			w.Header().Set("Retry-After", "1")
		}
		w.WriteHeader(statuses[0])
		statuses = statuses[1:]
	})}
	post := func() error { return to.post(ctx, "/v1/logs", "text/plain", []byte("x")) }
	if err := post(); err != nil {
		t.Errorf("after a pause: %v", err)
	}
	if err := post(); err == nil || !strings.Contains(err.Error(), "401") {
		t.Errorf("with a revoked key: %v", err)
	}
	if stop(); post() == nil || len(statuses) != 0 {
		t.Errorf("while stopping, %v are left", statuses)
	}
}
