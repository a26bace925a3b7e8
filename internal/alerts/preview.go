package alerts

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/query"
)

const (
	// A day of minutes.
	usualPreviewSteps = 1440
	// A longer range of short windows is cut at its start.
	mostPreviewSteps = 5000
	// Each row counts in every window that holds it, so the work grows with this.
	mostStepsInWindow = 120
	mostPreviewGroups = 100
)

// AlertPreview is what a rule would have done.
type AlertPreview struct {
	From        time.Time   `json:"from" doc:"Later than was asked, if the range has more than 5,000 windows."`
	To          time.Time   `json:"to"`
	StepSeconds int64       `json:"step_seconds" doc:"The rule's every, or a multiple of it if the range or the window is long."`
	Times       []time.Time `json:"times" nullable:"false" doc:"Where each window ends."`
	Measure     string      `json:"measure" doc:"What the values are."`
	Above       *float64    `json:"above,omitempty"`
	Below       *float64    `json:"below,omitempty"`

	Firings   int            `json:"firings" doc:"How often a group began to fire."`
	Groups    []PreviewGroup `json:"groups" nullable:"false" doc:"Those that fired first."`
	Truncated bool           `json:"truncated" doc:"There are more groups. Of events, those with the most rows were evaluated."`
}

// PreviewGroup is one group of an AlertPreview.
type PreviewGroup struct {
	Group   map[string]string `json:"group"`
	Summary string            `json:"summary,omitempty" doc:"For issue: what happened."`
	Values  []*float64        `json:"values" nullable:"false" doc:"One for each of times, or null where there is no data. Empty for issue."`
	Firings []PreviewFiring   `json:"firings" nullable:"false"`
}

// PreviewFiring is a stretch in which a group would have been firing.
type PreviewFiring struct {
	From  time.Time  `json:"from"`
	To    *time.Time `json:"to" doc:"Null if it had not ended."`
	Value *float64   `json:"value" doc:"When it began."`
}

// PreviewRange is the parameters of every preview.
type PreviewRange struct {
	api.InProject
	From string `query:"from" default:"now-24h"`
	To   string `query:"to" default:"now"`
}

type previewInput struct {
	PreviewRange
	Body AlertDraft
}

type storedPreviewInput struct {
	PreviewRange
	ID int64 `path:"id"`
}

func (a *Alerts) previewStored(ctx context.Context, reads explore.Routes, in *storedPreviewInput) (AlertPreview, error) {
	definition, err := a.Store.Definition(ctx, api.AuthorFrom(ctx), control.Alert, in.ID)
	if err != nil {
		return AlertPreview{}, err
	}
	draft, err := Export(definition)
	if err != nil {
		return AlertPreview{}, err
	}
	return a.preview(ctx, reads, in.PreviewRange, draft, definition.Services)
}

func (a *Alerts) preview(ctx context.Context, reads explore.Routes, in PreviewRange, draft Draft, services []string) (preview AlertPreview, err error) {
	r, err := a.compile(draft)
	if err != nil {
		return preview, err
	}
	now := time.Now()
	if preview.From, err = parseTime("from", in.From, now); err != nil {
		return preview, err
	}
	if preview.To, err = parseTime("to", in.To, now); err != nil {
		return preview, err
	}
	if preview.To.Before(preview.From) {
		return preview, control.Refuse("to", "it is before from")
	}
	scope := r.scopeIn(api.AccessFrom(ctx).Project, services)
	clipped := scope.Since(preview.From).Before(preview.To).Before(now)
	preview.From, preview.To, preview.Times, preview.Groups = clipped.From(), clipped.To(), []time.Time{}, []PreviewGroup{}
	err = reads.Guard(ctx, func(ctx context.Context) error {
		if r.Kind == Issue {
			return a.previewIssues(ctx, r, scope, &preview)
		}
		return a.previewValues(ctx, r, scope, &preview)
	})
	for _, g := range preview.Groups {
		preview.Firings += len(g.Firings)
	}
	slices.SortStableFunc(preview.Groups, func(a, b PreviewGroup) int { return cmp.Compare(len(b.Firings), len(a.Firings)) })
	if len(preview.Groups) > mostPreviewGroups {
		preview.Groups, preview.Truncated = preview.Groups[:mostPreviewGroups], true
	}
	return preview, err
}

func (a *Alerts) previewIssues(ctx context.Context, r *rule, scope query.Scope, preview *AlertPreview) error {
	news, err := a.newsIn(ctx, r, scope.Since(preview.From).Before(preview.To))
	if err != nil {
		return err
	}
	matches, err := r.matching(ctx, scope.Before(preview.To), news)
	preview.Measure, preview.StepSeconds = "issues", int64(r.every/time.Second)
	for _, n := range news {
		if s := sampleOfNews(n); matches[newsKey(n)] {
			preview.Groups = append(preview.Groups, PreviewGroup{s.labels, s.about, []*float64{}, []PreviewFiring{{From: n.Time, To: &n.Time}}})
		}
	}
	return err
}

// previewStep returns a multiple of every that keeps a preview small.
func (r *rule) previewStep(length time.Duration) time.Duration {
	least := max(length/usualPreviewSteps, r.window/mostStepsInWindow)
	if least <= r.every && (r.Period == "" || day%r.every == 0) {
		return r.every
	}
	// Round steps are read from projections, and do not straddle the start of a period.
	for _, step := range []time.Duration{5, 10, 30, 60, 120, 300, 600, 1800, 3600, 3 * 3600, 6 * 3600, 24 * 3600} {
		if step *= time.Second; step >= least && (step%r.every == 0 || r.Period != "" && step > r.every) {
			return step
		}
	}
	return (least/r.every + 1) * r.every
}

// previewValues runs the same judgement as the rule would, on every window.
func (a *Alerts) previewValues(ctx context.Context, r *rule, scope query.Scope, preview *AlertPreview) (err error) {
	step := r.previewStep(preview.To.Sub(preview.From))
	if r.window > 0 { // no event may fall between two windows that the rule would have seen
		step = max(min(step, r.stride()), r.previewStep(0))
	}
	if earliest := preview.To.Add(-mostPreviewSteps * step); earliest.After(preview.From) {
		preview.From = earliest
	}
	preview.StepSeconds, preview.Above, preview.Below, preview.Measure = int64(step/time.Second), r.above, r.below, cmp.Or(r.values, r.aggregate.Name)
	if r.Kind == SLO {
		preview.Measure = "burn rate"
	}
	for end := floor(preview.From, step).Add(step); !end.After(preview.To) && !end.After(time.Now().Add(-r.delay)); end = end.Add(step) {
		preview.Times = append(preview.Times, end)
	}
	if len(preview.Times) == 0 {
		return nil
	}
	ends := explore.Sliding{First: preview.Times[0], Last: preview.Times[len(preview.Times)-1]}
	var timelines [2][]answer
	if r.Kind == PromQL {
		for i, text := range []string{r.values, r.presence} {
			if text != "" && err == nil {
				timelines[i], err = a.pastOfPromQL(ctx, r, scope, text, ends, step)
			}
		}
	} else {
		for i := 0; i < len(r.windows) && err == nil; i++ {
			ends.Window = r.windows[i]
			timelines[i], err = r.pastOfEvents(ctx, scope, ends, step, &preview.Truncated)
		}
	}
	if err != nil {
		return err
	}
	return r.replay(timelines, preview)
}

func (r *rule) replay(timelines [2][]answer, preview *AlertPreview) error {
	var groups map[string]group
	shown := map[string]*PreviewGroup{}
	unseen := make([]*float64, len(preview.Times)) // the values of a group that has had no rows yet
	show := func(key string, labels map[string]string) *PreviewGroup {
		if shown[key] == nil {
			shown[key] = &PreviewGroup{Group: orEmpty(labels), Values: slices.Clone(unseen), Firings: []PreviewFiring{}}
		}
		return shown[key]
	}
	for i, at := range preview.Times {
		answers := []answer{timelines[0][i], {}}
		if timelines[1] != nil {
			answers[1] = timelines[1][i]
		}
		seen, err := r.read(answers)
		if err != nil {
			return err
		}
		for key, s := range seen.samples {
			show(key, s.labels)
		}
		if !r.grouped() {
			show(ungrouped, nil)
		}
		for key, g := range shown {
			g.Values[i] = finite(seen.of(key).value)
		}
		unseen[i] = finite(seen.missing.value)
		var moves []move
		groups, moves = r.advance(groups, seen, at)
		for _, m := range moves {
			if m.to == Firing || shown[m.key] != nil {
				show(m.key, m.group.Labels).note(m, at)
			}
		}
		r.tidy(groups)
	}
	byLabels := map[string]PreviewGroup{}
	for key, g := range shown {
		byLabels[encode(g.Group)+key] = *g
	}
	for _, labels := range sortedKeys(byLabels) {
		preview.Groups = append(preview.Groups, byLabels[labels])
	}
	return nil
}

func (g *PreviewGroup) note(m move, at time.Time) {
	isOpen := len(g.Firings) > 0 && g.Firings[len(g.Firings)-1].To == nil
	switch {
	case m.to == Firing && !isOpen:
		g.Firings = append(g.Firings, PreviewFiring{From: at, Value: m.group.Value})
	case (m.to == Resolved || m.to == Closed) && isOpen:
		g.Firings[len(g.Firings)-1].To = &at
	}
}

func newTimeline(ends explore.Sliding, step time.Duration) []answer {
	timeline := make([]answer, ends.Last.Sub(ends.First)/step+1)
	for i := range timeline {
		timeline[i].groups = map[string]measure{}
	}
	return timeline
}

func (a *Alerts) pastOfPromQL(ctx context.Context, r *rule, scope query.Scope, text string, ends explore.Sliding, step time.Duration) ([]answer, error) {
	all, err := a.PromQL.Range(ctx, scope, text, ends.First, ends.Last, step)
	timeline := newTimeline(ends, step)
	if err == nil && len(all)*len(timeline) > 10*explore.MaxPoints {
		return nil, explore.InvalidError("the expression has too many series to preview over this range; shorten the range, or sum the series up")
	}
	for _, series := range all {
		key, labels := groupOfSeries(series)
		for _, point := range series.Points {
			timeline[point.Time.Sub(ends.First)/step].add(r, key, measure{labels, point.Value})
		}
	}
	return timeline, err
}

// pastOfEvents returns the answer for each window, from one query.
func (r *rule) pastOfEvents(ctx context.Context, scope query.Scope, ends explore.Sliding, step time.Duration, truncated *bool) ([]answer, error) {
	if r.Period != "" {
		return r.pastOfPeriods(ctx, scope, ends, step, truncated)
	}
	timeline := newTimeline(ends, step)
	search, request := statement{{rule: r}}.request()
	request.Step, request.Sliding, request.Limit = step, &ends, min(mostPreviewGroups, explore.MaxPoints/len(timeline)-1)
	stats, err := r.source.Stats(ctx, explore.Selection{Scope: scope.Since(ends.First.Add(-ends.Window)).Before(ends.Last), Search: search}, request)
	*truncated = *truncated || stats.Truncated
	for rows := stats.Rows; len(rows) > 0; {
		count := slices.IndexFunc(rows, func(row explore.StatsRow) bool { return !row.Time.Equal(rows[0].Time) })
		if count < 0 {
			count = len(rows)
		}
		statement{{rule: r, answer: &timeline[rows[0].Time.Add(step).Sub(ends.First)/step]}}.distribute(rows[:count], false)
		rows = rows[count:]
	}
	return timeline, err
}

// pastOfPeriods adds up the steps of each day or month.
func (r *rule) pastOfPeriods(ctx context.Context, scope query.Scope, ends explore.Sliding, step time.Duration, truncated *bool) ([]answer, error) {
	first, firstStart := ends.First, r.start(0, ends.First)
	ofSteps := *r
	ofSteps.Period, ends.Window = "", step
	timeline, err := ofSteps.pastOfEvents(ctx, scope, ends, step, truncated)
	var earlier answer
	if search, request := (statement{{rule: r}}).request(); err == nil {
		var stats explore.Stats
		request.Limit = mostPreviewGroups
		stats, err = r.source.Stats(ctx, explore.Selection{Scope: scope.Since(firstStart).Before(first.Add(-step)), Search: search}, request)
		statement{{rule: r, answer: &earlier}}.distribute(stats.Rows, false)
	}
	for i, now := range timeline {
		if end := first.Add(time.Duration(i) * step); r.start(0, end).Before(end.Add(-step)) {
			for key, sum := range earlier.groups {
				if m, found := now.groups[key]; !found || math.IsNaN(m.value) {
					now.groups[key] = sum
				} else if !math.IsNaN(sum.value) {
					now.groups[key] = measure{m.labels, m.value + sum.value}
				}
			}
		}
		earlier = now
	}
	return timeline, err
}
