package services

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// joinedSpans are joined to their parents in a few tenths of a second on two cores.
const joinedSpans = 1_000_000

// joiner finds which spans have a parent in another service. The two arrive in different requests, so rollups
// cannot know that.
type joiner struct {
	Services
	scope  query.Scope // within the retention of spans
	search query.Node
}

// minuteCount is how many spans a minute has, and how many of them are to be joined.
type minuteCount struct{ start, all, wanted int64 }

// sample is the spans that are joined: in some minutes, one trace in so many.
type sample struct {
	minutes []int64 // their starts in seconds, or nil for all
	oneIn   int64
}

func (s sample) isWhole() bool { return s.minutes == nil && s.oneIn == 1 }

// joined is the links in a sample, and all of its spans by their work.
type joined struct {
	links  []link
	totals map[work]Traffic
	whole  bool
}

// links scales what it finds up to the totals of usages, unless it has joined every span that they count.
func (j joiner) links(ctx context.Context, usages []usage, hasExpired bool) (links []link, sampled bool, err error) {
	first, err := j.join(ctx, j.search)
	if err != nil || first.whole && !hasExpired {
		return first.links, false, err
	}
	exact := map[work]Traffic{}
	var missed query.Or
	for _, u := range usages {
		exact[u.work] = exact[u.work].plus(u.Traffic)
		if u.category == request && first.totals[u.work].Count == 0 && len(missed) < maxNodes {
			missed = append(missed, query.Equal(schema.Service.Name, u.service))
		}
	}
	links = first.scaled(exact)
	// A quiet service beside a busy one is easily missed, so those get a sample of their own minutes.
	if len(missed) > 0 && !first.whole {
		second, err := j.join(ctx, query.And{j.search, missed, query.Equal(schema.Category.Name, request)})
		if err != nil {
			return nil, false, err
		}
		links = append(links, slices.DeleteFunc(second.scaled(exact), func(l link) bool { return first.totals[l.child].Count > 0 })...)
	}
	return links, !first.whole || slices.ContainsFunc(links, func(l link) bool { return l.approximate }), nil
}

// scaled gives each link the same share of its work's exact total that it has of the sample's.
func (j joined) scaled(exact map[work]Traffic) []link {
	links := slices.Clone(j.links)
	for i, l := range links {
		seen, all := j.totals[l.child], exact[l.child]
		if all.Count <= seen.Count {
			continue
		}
		share := float64(l.Count) / float64(seen.Count)
		errorShare := share
		if seen.Errors > 0 {
			errorShare = float64(l.Errors) / float64(seen.Errors)
		}
		count := int64(math.Round(share * float64(all.Count)))
		links[i].Traffic, links[i].approximate = Traffic{count, min(count, int64(math.Round(errorShare*float64(all.Errors))))}, true
	}
	return links
}

// join samples the spans that match children, and finds their parents.
func (j joiner) join(ctx context.Context, children query.Node) (joined, error) {
	minutes, err := j.minutes(ctx, children)
	if err != nil || len(minutes) == 0 {
		return joined{whole: true}, err
	}
	chosen := sampleOf(minutes, joinedSpans)
	found := joined{totals: map[work]Traffic{}, whole: chosen.isWhole()}
	err = j.read(ctx, j.scope.Earlier(time.Minute), "map-links", func(b *query.Builder) string {
		return j.joinSQL(b, children, chosen)
	}, func(row clickhouse.Row) error {
		l := link{child: readWork(row), parent: readWork(row.From(3)), Traffic: Traffic{row.Int(6), row.Int(7)}}
		found.totals[l.child] = found.totals[l.child].plus(l.Traffic)
		if hasParent := l.parent.category != ""; hasParent && (l.parent.service != l.child.service || l.parent.category == call) {
			found.links = append(found.links, l)
		}
		return nil
	})
	return found, err
}

// minutes returns those that have any of the children, in order.
func (j joiner) minutes(ctx context.Context, children query.Node) (minutes []minuteCount, err error) {
	p := period{scope: j.scope, step: time.Minute}
	err = j.read(ctx, j.scope, "map-minutes", func(b *query.Builder) string {
		keys := []string{schema.Service.Name, schema.Environment.Name, schema.Category.Name}
		return fmt.Sprintf("SELECT toInt64(minute), sum(spans), sumIf(spans, %s) AS wanted FROM (%s) GROUP BY minute HAVING wanted > 0 ORDER BY minute",
			b.Condition(children), p.rowsSQL(b, query.And{}, keys, schema.SpanCount))
	}, func(row clickhouse.Row) error {
		minutes = append(minutes, minuteCount{row.Int(0), row.Int(1), row.Int(2)})
		return nil
	})
	return minutes, err
}

// sampleOf spaces its minutes evenly. If they still have too many spans, it takes a share of their traces.
func sampleOf(minutes []minuteCount, budget int64) sample {
	var all int64
	for _, m := range minutes {
		all += m.all
	}
	if all <= budget {
		return sample{oneIn: 1}
	}
	// Each minute is read with the one before it, where parents may have begun.
	count := max(1, int(float64(len(minutes))*float64(budget)/float64(2*all)))
	var chosen sample
	var wanted int64
	for i := range count {
		m := minutes[(2*i+1)*len(minutes)/(2*count)]
		chosen.minutes, wanted = append(chosen.minutes, m.start), wanted+m.wanted
	}
	chosen.oneIn = 1 + wanted/budget
	return chosen
}

// joinSQL counts the sample's spans by their work and their parent's, which is empty if there is none.
func (j joiner) joinSQL(b *query.Builder, children query.Node, s sample) string {
	ofChildren, ofParents := b.During(j.scope), b.During(j.scope.Earlier(time.Minute))
	if s.minutes != nil {
		withEarlier := slices.Clone(s.minutes)
		for _, start := range s.minutes {
			withEarlier = append(withEarlier, start-60)
		}
		ofChildren += " AND minute IN " + b.Seconds(s.minutes)
		ofParents += " AND minute IN " + b.Seconds(withEarlier)
	}
	if s.oneIn > 1 {
		thinned := " AND cityHash64(trace_id) % " + b.Int(s.oneIn) + " = 0"
		ofChildren, ofParents = ofChildren+thinned, ofParents+thinned
	}
	// The right side is the one that is held in memory, and the children are the fewer.
	return fmt.Sprintf(`SELECT child.service, child.category, child.peer, parent.service, parent.category, parent.peer, count(), sum(child.failure)
FROM (SELECT cityHash64(trace_id, span_id) AS id, service, category, peer %s) AS parent
ANY RIGHT JOIN (SELECT cityHash64(trace_id, parent_span_id) AS id, service, category, peer, failure %s) AS child USING id
GROUP BY ALL`, b.FromParted(schema.Spans, j.search, []string{ofParents}), b.FromParted(schema.Spans, children, []string{ofChildren}))
}
