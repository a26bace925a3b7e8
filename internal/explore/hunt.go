package explore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/attributes"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
)

const (
	// A real id is in a few fields. Only something like 1 is in more.
	maxFoundFields = 20
	maxFoundTraces = 20
	maxLeads       = 200
)

// hunt finds an id in one signal in two steps. Probes say which fields seem to have it, and when. The
// ordinary search for each field then counts its rows, so the count is what that search shows.
type hunt[Row query.Record] struct {
	*Explorer[Row]
	id        query.ID
	found     map[query.FieldSearch]FieldFinds
	counted   map[query.FieldSearch]query.Scope // the times that the indexes led to
	truncated bool
}

// lead is the stretch of time in which a search may find rows.
type lead struct{ first, last int64 }

// KeptFor implements Finder.
func (e *Explorer[Row]) KeptFor(retention control.Retention) time.Duration {
	return e.Retention(retention)
}

// Find implements Finder.
func (e *Explorer[Row]) Find(ctx context.Context, scope query.Scope, id query.ID, budget time.Duration) (SignalFinds, error) {
	h := &hunt[Row]{Explorer: e, id: id, found: map[query.FieldSearch]FieldFinds{}, counted: map[query.FieldSearch]query.Scope{}}
	followed, err := h.follow(ctx, scope, func(b *query.Builder) []query.Probe { return b.IndexedProbes(id) })
	if err != nil {
		return SignalFinds{}, err
	}
	h.counted = followed
	scannedFrom := scope.To()
	if budget > 0 {
		if scannedFrom, err = h.scan(ctx, scope, budget); err != nil {
			return SignalFinds{}, err
		}
	}
	fields := slices.AppendSeq([]FieldFinds{}, maps.Values(h.found))
	slices.SortFunc(fields, func(a, b FieldFinds) int { return cmp.Or(cmp.Compare(b.Count, a.Count), strings.Compare(a.Q, b.Q)) })
	finds := SignalFinds{Signal: e.Table.Signal.String(), Fields: fields, Truncated: h.truncated}
	if finds.Complete = !scannedFrom.After(scope.From()); !finds.Complete {
		finds.ScannedFrom = scannedFrom
	}
	return finds, nil
}

// scan reads ever wider windows, and returns the start of the last one that it finished.
func (h *hunt[Row]) scan(ctx context.Context, scope query.Scope, budget time.Duration) (from time.Time, err error) {
	hurried, cancel := context.WithTimeout(ctx, budget)
	defer cancel()
	from = scope.To()
	// The first window may overrun the budget, so that asking again always gets further.
	for w, within := newWindows(scope, order{field: "time", descending: true}, nil), ctx; !w.done(); within = hurried {
		window, _ := w.current()
		_, err := h.follow(within, window, func(b *query.Builder) []query.Probe { return []query.Probe{b.ScanProbe(h.id)} })
		if errors.Is(err, clickhouse.ErrTimeout) || err != nil && errors.Is(within.Err(), context.DeadlineExceeded) {
			break
		}
		if err != nil {
			return from, err
		}
		from = window.From()
		w.advance(0, 1)
	}
	return from, nil
}

// follow adds all that some probes lead to, or on an error nothing. It returns the times that it counted.
func (h *hunt[Row]) follow(ctx context.Context, scope query.Scope, probes func(*query.Builder) []query.Probe) (map[query.FieldSearch]query.Scope, error) {
	leads, err := h.leads(ctx, scope, probes)
	if err != nil {
		return nil, err
	}
	found, counted := maps.Clone(h.found), map[query.FieldSearch]query.Scope{}
	for _, search := range slices.SortedFunc(maps.Keys(leads), func(a, b query.FieldSearch) int { return strings.Compare(a.Text, b.Text) }) {
		if _, known := found[search]; !known && len(found) == maxFoundFields {
			h.truncated = true
			continue
		}
		counted[search] = scope.Since(time.Unix(0, leads[search].first)).Before(time.Unix(0, leads[search].last+1))
		more, err := h.count(ctx, counted[search], search)
		if err != nil {
			return nil, err
		}
		if more.Count > 0 {
			found[search] = more.with(found[search])
		}
	}
	h.found = found
	return counted, nil
}

func (h *hunt[Row]) leads(ctx context.Context, scope query.Scope, probes func(*query.Builder) []query.Probe) (map[query.FieldSearch]lead, error) {
	type sighting struct {
		searches []query.FieldSearch
		lead
	}
	sightings, err := Read(ctx, h.Explorer, scope, func(b *query.Builder, _ *attributes.Places) clickhouse.Statement {
		parts := []string{"SELECT '' AS found, toDateTime64(0, 9, 'UTC') AS time WHERE 0"} // for when there are no probes
		for _, probe := range probes(b) {
			parts = append(parts, fmt.Sprintf("SELECT CAST(arrayJoin(%s) AS String) AS found, time %s", probe.Members, b.From(query.And{}, probe.Condition)))
		}
		// Maps that have the id under the same keys are alike, whatever else they hold.
		alike := `if(endsWith(found, '}') OR endsWith(found, ']'), ` + b.Outline("found", h.id) + `, found)`
		return b.Statement("find", fmt.Sprintf("SELECT any(found), min(time), max(time) FROM (%s) GROUP BY %s LIMIT %d",
			strings.Join(parts, " UNION ALL "), alike, maxLeads))
	}, func(row clickhouse.Row) (sighting, error) {
		return sighting{h.id.Searches(row.Text(0)), lead{row.Int(1), row.Int(2)}}, nil
	})
	h.truncated = h.truncated || len(sightings) == maxLeads
	leads := map[query.FieldSearch]lead{}
	for _, s := range sightings {
		for _, search := range s.searches {
			other := cmp.Or(leads[search], s.lead)
			leads[search] = lead{min(s.first, other.first), max(s.last, other.last)}
		}
	}
	return leads, err
}

// count sums up the rows of a search, apart from those that have been counted already.
func (h *hunt[Row]) count(ctx context.Context, scope query.Scope, search query.FieldSearch) (FieldFinds, error) {
	finds := FieldFinds{Field: search.Field, Q: search.Text, Traces: []FoundTrace{}}
	node, err := query.Parse(search.Text)
	if err != nil { // the field's name is longer than a search may be
		h.truncated = true
		return finds, nil
	}
	trace, span := "toFixedString('', 16)", "toFixedString('', 8)"
	if h.Table.Has(schema.TraceID) {
		trace = schema.TraceID.Name
	}
	if h.Table.Has(schema.SpanID) {
		span = schema.SpanID.Name
	}
	traces, err := Read(ctx, h.Explorer, scope, func(b *query.Builder, _ *attributes.Places) clickhouse.Statement {
		return b.Statement("find-rows", fmt.Sprintf(`SELECT %s AS trace, argMin(%s, time), min(time) AS first, argMin(service, time),
	sum(count()) OVER (), min(min(time)) OVER (), max(max(time)) OVER ()
%s GROUP BY trace ORDER BY empty(trace), first DESC LIMIT %d`, trace, span, b.From(node, "NOT "+b.During(h.counted[search])), maxFoundTraces+1))
	}, func(row clickhouse.Row) (FoundTrace, error) {
		finds.Count, finds.First, finds.Last = row.Int(4), time.Unix(0, row.Int(5)).UTC(), time.Unix(0, row.Int(6)).UTC()
		return FoundTrace{event.HexID(row.Text(0)), event.HexID(row.Text(1)), time.Unix(0, row.Int(2)).UTC(), string(row.Text(3))}, nil
	})
	finds.Traces = slices.DeleteFunc(traces, func(t FoundTrace) bool { return t.TraceID == "" })
	return finds, err
}

// with adds the finds of another stretch of time, which may be none.
func (f FieldFinds) with(other FieldFinds) FieldFinds {
	if other.Count > 0 {
		f.Count += other.Count
		f.First = slices.MinFunc([]time.Time{f.First, other.First}, time.Time.Compare)
		f.Last = slices.MaxFunc([]time.Time{f.Last, other.Last}, time.Time.Compare)
	}
	traces := append(append([]FoundTrace{}, f.Traces...), other.Traces...) // never nil
	slices.SortFunc(traces, func(a, b FoundTrace) int {
		return cmp.Or(strings.Compare(a.TraceID, b.TraceID), a.Time.Compare(b.Time))
	})
	traces = slices.CompactFunc(traces, func(a, b FoundTrace) bool { return a.TraceID == b.TraceID })
	slices.SortStableFunc(traces, func(a, b FoundTrace) int { return b.Time.Compare(a.Time) })
	f.Traces, f.MoreTraces = traces[:min(len(traces), maxFoundTraces)], other.MoreTraces || len(traces) > maxFoundTraces
	return f
}
