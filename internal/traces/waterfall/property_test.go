package waterfall

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime/debug"
	"slices"
	"strconv"
	"testing"
	"time"
)

// randomTrace has few ids and few moments, so that cycles, shared ids, missing parents and ties are all common.
func randomTrace(r *rand.Rand) (spans []Span) {
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	ids := 1 + r.IntN(20)
	for range 1 + r.IntN(25) {
		span := Span{
			Label: Label{
				Service: pick("a", "b", "c"), Kind: pick("internal", "server", "client", "producer", "consumer"),
				Category: pick("request", "database", "queue", "call", "internal"), Peer: pick("p", "q"),
			},
			ID: strconv.Itoa(r.IntN(ids)), Parent: pick("", strconv.Itoa(r.IntN(ids)), strconv.Itoa(r.IntN(ids)), strconv.Itoa(r.IntN(ids+3))),
			Start: time.Unix(1e9, r.Int64N(60)*7e5), Duration: time.Duration(r.IntN(40)) * 7e5, Failed: r.IntN(5) == 0,
		}
		if r.IntN(200) == 0 {
			span.Duration = math.MaxInt64
		}
		if !slices.ContainsFunc(spans, func(s Span) bool { return s.ID == span.ID && s.Kind == span.Kind }) {
			spans = append(spans, span)
		}
	}
	return spans
}

func TestAnyTraceIsShownWholeAndAddsUp(t *testing.T) {
	for seed := range uint64(5000) {
		r := rand.New(rand.NewPCG(seed, 0))
		spans := randomTrace(r)
		got := Analyse(spans)
		if err := check(spans, got); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		r.Shuffle(len(spans), func(i, j int) { spans[i], spans[j] = spans[j], spans[i] })
		if !reflect.DeepEqual(Analyse(spans), got) {
			t.Fatalf("seed %d: the order of the spans changes the answer", seed)
		}
	}
}

func check(spans []Span, got Analysis) error {
	if err := checkRows(spans, got); err != nil {
		return err
	}
	var at int64
	totals := make([]int64, len(got.Account))
	for _, s := range got.CriticalPath {
		bar := got.Rows[s.Row]
		isWithin := s.Start >= bar.Start && s.Start+s.Duration <= bar.Start+bar.Duration
		if s.Start != at || s.Duration <= 0 || bar.Oddity == Missing || s.Waiting == isWithin {
			return fmt.Errorf("after %d ns the path has %+v, of %+v", at, s, bar)
		}
		at += s.Duration
		totals[s.Part] += s.Duration
	}
	if at != got.Duration {
		return fmt.Errorf("the path covers %d ns of %d", at, got.Duration)
	}
	for i, part := range got.Account {
		if part.Duration != totals[i] {
			return fmt.Errorf("%+v has %d ns on the path", part, totals[i])
		}
	}
	return nil
}

func checkRows(spans []Span, got Analysis) error {
	unseen, ids := map[[2]string]Span{}, map[string]bool{}
	for _, span := range spans {
		unseen[[2]string{span.ID, span.Kind}], ids[span.ID] = span, true
	}
	above := []string{""} // the id at each depth, from no parent down
	for _, bar := range got.Rows {
		if bar.Depth >= len(above) || bar.Start < 0 || bar.Duration < 0 || bar.Duration > got.Duration-bar.Start {
			return fmt.Errorf("%+v is out of place", bar)
		}
		key := [2]string{bar.SpanID, got.Labels[bar.Label].Kind}
		span, isNew := unseen[key]
		parent := map[Oddity]string{"": span.Parent, Shared: span.ID}[bar.Oddity]
		if bar.Oddity == Missing {
			isNew, ids[bar.SpanID] = !ids[bar.SpanID], true
		} else if !got.Time.Add(time.Duration(bar.Start)).Equal(span.Start) {
			return fmt.Errorf("%+v was moved", bar)
		}
		if !isNew || above[bar.Depth] != parent {
			return fmt.Errorf("%+v is repeated, or wrongly under %q", bar, above[bar.Depth])
		}
		delete(unseen, key)
		above = append(above[:bar.Depth+1], bar.SpanID)
	}
	if len(unseen) > 0 {
		return fmt.Errorf("%v have no row", unseen)
	}
	return nil
}

const large = 50_000

// largeTraces are the shapes that would show recursion, or a pass over the spans for each span.
func largeTraces() map[string][]Span {
	traces := map[string][]Span{}
	for name, shape := range map[string]func(i int) (parent, start, duration int){
		"nested":    func(i int) (int, int, int) { return i - 1, i, 2 * (large - i) },
		"backwards": func(i int) (int, int, int) { return i - 1, large - i, large },
		"relay":     func(i int) (int, int, int) { return i - 1, 2 * i, 1 },
		"ring":      func(i int) (int, int, int) { return (i + 1) % large, i, 3 },
		"orphans":   func(i int) (int, int, int) { return large + i, 2 * i, 1 },
		"flat":      func(i int) (int, int, int) { return min(i-1, 0), 2 * i, max(1, 2*large*(1-i)) },
	} {
		for i := range large {
			parent, start, duration := shape(i)
			span := Span{ID: strconv.Itoa(i), Start: time.Unix(1e9, int64(start)), Duration: time.Duration(duration)}
			if parent >= 0 {
				span.Parent = strconv.Itoa(parent)
			}
			traces[name] = append(traces[name], span)
		}
	}
	return traces
}

func TestLargeTracesNeedNoDeepStack(t *testing.T) {
	defer debug.SetMaxStack(debug.SetMaxStack(256 << 10))
	for name, spans := range largeTraces() {
		if err := check(spans, Analyse(spans)); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func BenchmarkAnalyse(b *testing.B) {
	for name, spans := range largeTraces() {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Analyse(spans)
			}
		})
	}
}
