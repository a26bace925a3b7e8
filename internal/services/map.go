package services

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// Map is which services call which, and what else they use.
type Map struct {
	Nodes       []Node    `json:"nodes" nullable:"false"`
	Edges       []Edge    `json:"edges" nullable:"false"`
	Approximate bool      `json:"approximate" doc:"The edges between services are from a sample of the spans, so a rare one may be missing."`
	Truncated   bool      `json:"truncated" doc:"Only the busiest nodes are here."`
	SpansFrom   time.Time `json:"spans_from,omitzero" required:"false" doc:"Where the retention of spans starts, if the range starts earlier. Edges between services are found only after it."`
	Covered
}

// Dependency is how many spans of one service had a parent in another.
type Dependency struct {
	Parent, Child string
	Calls         int64
}

func (s Services) serviceMap(ctx context.Context, selection explore.Selection, in explore.Ranged) (Map, error) {
	for _, term := range query.Terms(selection.Search) {
		if term.Field != schema.Environment.Name {
			return Map{}, explore.InvalidError(fmt.Sprintf("q: a map can be narrowed only by environment, not by %q", term.Field))
		}
	}
	found, err := s.survey(ctx, selection)
	if err != nil {
		return Map{}, err
	}
	m := Map{Covered: found.period.covered(), Approximate: found.sampled}
	if in.From == "" { // or every rate would be spread over all of retention
		m.From = found.period.scope.Since(found.first).From()
	}
	if m.From.Before(found.spansKept) {
		m.SpansFrom = found.spansKept.UTC()
	}
	m.Nodes, m.Edges, m.Truncated = found.graph().lists(max(m.To.Sub(m.From), time.Millisecond).Seconds())
	return m, nil
}

// Dependencies returns which services led to work in which others, directly or through a queue. The counts are
// estimates where those of the map are.
func (s Services) Dependencies(ctx context.Context, scope query.Scope) ([]Dependency, error) {
	found, err := s.survey(ctx, explore.Selection{Scope: scope, Search: query.And{}})
	calls := map[Dependency]int64{}
	for _, l := range found.links {
		if l.parent.service != l.child.service {
			calls[Dependency{Parent: l.parent.service, Child: l.child.service}] += l.Count
		}
	}
	dependencies := slices.SortedFunc(maps.Keys(calls), func(a, b Dependency) int {
		return cmp.Or(cmp.Compare(a.Parent, b.Parent), cmp.Compare(a.Child, b.Child))
	})
	for i, pair := range dependencies {
		dependencies[i].Calls = calls[pair]
	}
	return dependencies, err
}

// findings is what the rollups and the spans say of a period.
type findings struct {
	drawing
	period    period
	first     time.Time // the minute of the first span
	spansKept time.Time
	sampled   bool
}

func (s Services) survey(ctx context.Context, selection explore.Selection) (f findings, err error) {
	if f.period, err = newPeriod(ctx, selection.Scope, ""); err != nil {
		return f, err
	}
	if f.usages, f.first, err = s.usages(ctx, f.period, selection.Search); err != nil {
		return f, err
	}
	f.spansKept = time.Now().Add(-api.AccessFrom(ctx).Project.Retention.Of(event.Spans))
	joiner := joiner{s, f.period.scope.Since(f.spansKept), selection.Search}
	hasExpired := len(f.usages) > 0 && f.first.Before(f.spansKept)
	f.links, f.sampled, err = joiner.links(ctx, f.usages, hasExpired)
	f.partial, f.restricted = f.sampled || hasExpired, selection.Scope.Lock().Services != nil
	return f, err
}

// usages returns the exact totals of each service's work, and the minute in which the first began.
func (s Services) usages(ctx context.Context, p period, search query.Node) (usages []usage, first time.Time, err error) {
	err = s.read(ctx, p.scope, "map", func(b *query.Builder) string {
		keys := []string{schema.Service.Name, schema.Category.Name, schema.Peer.Name, schema.Operation.Name}
		return fmt.Sprintf(`SELECT service, category, peer, toInt64(category = %s AND splitByChar(' ', operation)[1] IN %s) AS fetches,
	sum(spans) AS n, sum(errors), toInt64(min(first_minute))
FROM (%s) GROUP BY service, category, peer, fetches ORDER BY n DESC, service, category, peer LIMIT %d`,
			b.Text(queue), b.Texts([]string{"receive", "poll", "settle", "ack", "nack", "commit"}),
			p.rowsSQL(b, search, keys, schema.SpanCount, schema.ErrorCount, schema.FirstMinute), maxUsages)
	}, func(row clickhouse.Row) error {
		usages = append(usages, usage{readWork(row), row.Int(3) != 0, Traffic{row.Int(4), row.Int(5)}})
		if began := time.Unix(row.Int(6), 0); first.IsZero() || began.Before(first) {
			first = began
		}
		return nil
	})
	return usages, first, err
}

// maxUsages is far more than the edges among maxNodes nodes ever come to.
const maxUsages = 100_000

func readWork(row clickhouse.Row) work {
	return work{service: string(row.Text(0)), category: string(row.Text(1)), peer: string(row.Text(2))}
}
