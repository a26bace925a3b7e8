package alerts

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/query"
)

const (
	issueLabel       = "issue"
	fingerprintField = "fingerprint"
	// Fewer than the terms of the longest search.
	fingerprintsAtOnce = 200
	// The events that reopen an issue were made a little before it hears of them.
	regressionMargin = time.Minute
)

func newsKey(n control.IssueNews) string { return fmt.Sprintf("%d/%d", n.Issue, n.Regression) }

// newsIn returns the issues that the rule could fire on, if they match its search.
func (a *Alerts) newsIn(ctx context.Context, r *rule, scope query.Scope) (news []control.IssueNews, err error) {
	project := scope.Lock().Project
	if r.On != "regressed" {
		news, err = a.Store.NewIssues(ctx, project, scope.From(), scope.To())
	}
	if r.On != "new" && err == nil {
		var more []control.IssueNews
		more, err = a.Store.RegressedIssues(ctx, project, scope.From(), scope.To())
		news = append(news, more...)
	}
	return slices.DeleteFunc(news, func(n control.IssueNews) bool { return !scope.Allows(n.Service) }), err
}

// matching returns the keys of the news whose issue has had an event since that matches the rule's search.
func (r *rule) matching(ctx context.Context, all query.Scope, news []control.IssueNews) (map[string]bool, error) {
	matches := map[string]bool{}
	var fresh []control.IssueNews
	var batches [][]control.IssueNews
	for _, n := range news {
		switch {
		case len(query.Terms(r.search)) == 0:
			matches[newsKey(n)] = true
		case n.Regression == 0:
			fresh = append(fresh, n)
		default: // it has earlier events, which must not count
			n.Time = n.Time.Add(-regressionMargin)
			batches = append(batches, []control.IssueNews{n})
		}
	}
	for _, batch := range slices.AppendSeq(batches, slices.Chunk(fresh, fingerprintsAtOnce)) {
		var fingerprints query.Or
		keys := map[string]string{}
		for _, n := range batch {
			fingerprints, keys[n.Fingerprint] = append(fingerprints, query.Equal(fingerprintField, n.Fingerprint)), newsKey(n)
		}
		earliest := slices.MinFunc(batch, func(a, b control.IssueNews) int { return a.Time.Compare(b.Time) }).Time
		stats, err := r.source.Stats(ctx, explore.Selection{Scope: all.Since(earliest), Search: query.And{r.search, fingerprints}},
			explore.StatsRequest{By: []string{fingerprintField}, Aggregates: []explore.Aggregate{explore.Count("count", nil)}, Limit: len(batch)})
		if err != nil {
			return nil, err
		}
		for _, row := range stats.Rows {
			matches[keys[textOf(row.Group[fingerprintField])]] = true
		}
	}
	return matches, nil
}

func sampleOfNews(n control.IssueNews) sample {
	what := "new issue"
	if n.Regression != 0 {
		what = "regressed"
	}
	return sample{
		labels: map[string]string{issueLabel: strconv.FormatInt(int64(n.Issue), 10), serviceField: control.Abridge(n.Service, maxLabelLength)},
		about:  what + ": " + control.Abridge(n.Title, maxLabelLength), value: float64(n.Events), verdict: breached, fingerprint: n.Fingerprint,
	}
}

// readIssues has a group for each piece of news, which breaches until someone resolves or ignores its issue.
func (a *Alerts) readIssues(ctx context.Context, e *evaluation, all query.Scope) (reading, error) {
	news, err := a.newsIn(ctx, e.rule, all.Since(e.at.Add(-e.window)).Since(e.before.Watched))
	if err != nil {
		return reading{}, err
	}
	// An issue that did not match is asked about again only when it has more events.
	unsure := slices.DeleteFunc(slices.Clone(news), func(n control.IssueNews) bool {
		return n.Handled || e.before.Groups[newsKey(n)].Fired || e.ruledOut[newsKey(n)] == n.Events
	})
	matches, err := e.matching(ctx, all, unsure)
	if err != nil {
		return reading{}, err
	}
	seen := reading{samples: map[string]sample{}, missing: sample{verdict: over, value: math.NaN()}}
	e.ruledOut = map[string]int64{}
	for _, n := range news {
		switch key, s := newsKey(n), sampleOfNews(n); {
		case n.Handled:
			s.verdict, s.about = healthy, "resolved or ignored: "+control.Abridge(n.Title, maxLabelLength)
			seen.samples[key] = s
		case matches[key] || e.before.Groups[key].Fired:
			seen.samples[key] = s
		default:
			e.ruledOut[key] = n.Events
		}
	}
	return seen, nil
}
