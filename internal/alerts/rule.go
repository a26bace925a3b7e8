package alerts

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
)

const (
	day = 24 * time.Hour

	longestWindow = 92 * day // a quarter of a year
	// SDKs and shippers send in batches of up to some seconds, and Prometheus's remote write too.
	usualDelay = 30 * time.Second
	// More notices at once than anyone reads.
	mostOpenGroups = 1000
)

// rule is a draft made ready to evaluate. It does not change.
type rule struct {
	Draft
	definition control.Definition // zero in a preview
	broken     error              // why a stored rule cannot be evaluated

	window, every, delay, pendingFor, keepFiring, forgetAfter, repeat time.Duration

	above, below *float64
	maxGroups    int

	// For the kinds on events.
	source    explore.Source
	search    query.Node
	by        []string
	aggregate explore.Aggregate
	windows   []time.Duration // those that the aggregate is asked of
	shared    sharing

	expression // for PromQL
}

func (a *Alerts) compile(draft Draft) (*rule, error) {
	draft.fillDefaults()
	r := &rule{Draft: draft, above: draft.Above, below: draft.Below, maxGroups: cmp.Or(draft.MaxGroups, 100)}
	if r.Kind == Issue {
		r.maxGroups = cmp.Or(draft.MaxGroups, mostOpenGroups)
	}
	if err := cmp.Or(r.checkFields(), r.parseDurations(), r.checkNumbers()); err != nil {
		return nil, err
	}
	if r.Kind == PromQL {
		return r, control.InField("promql", r.compileExpression(a.PromQL))
	}
	return r, r.compileSearch(a.Sources)
}

func (r *rule) parseDurations() error {
	var shortWindow time.Duration
	for _, field := range []struct {
		name, text  string
		into        *time.Duration
		least, most time.Duration
	}{
		{"window", r.Window, &r.window, time.Second, longestWindow},
		{"short_window", r.ShortWindow, &shortWindow, time.Second, longestWindow},
		{"every", r.Every, &r.every, time.Second, day},
		{"for", r.For, &r.pendingFor, 0, 30 * day},
		{"keep_firing", r.KeepFiring, &r.keepFiring, 0, 30 * day},
		{"delay", r.Delay, &r.delay, 0, day},
		{"forget_after", cmp.Or(r.ForgetAfter, "24h"), &r.forgetAfter, time.Second, longestWindow},
		{"repeat", r.Repeat, &r.repeat, time.Minute, 30 * day},
	} {
		if field.text == "" {
			continue
		}
		d, err := parseDuration(field.text)
		if err != nil || d%time.Second != 0 {
			return control.Refuse(field.name, "%q is not a duration in whole seconds; try 30s, 5m, 1h or 7d", field.text)
		}
		if *field.into = d; d < field.least || d > field.most {
			return control.Refuse(field.name, "it must be from %s to %s", spell(field.least), spell(field.most))
		}
	}
	if r.ForgetAfter == "" {
		r.forgetAfter += r.pendingFor
	}
	switch r.windows = []time.Duration{r.window}; {
	case r.Period != "" && r.Window != "":
		return control.Refuse("period", "give either this or window")
	case shortWindow > r.window:
		return control.Refuse("short_window", "it must not be longer than window")
	case r.forgetAfter <= r.pendingFor:
		return control.Refuse("forget_after", "it must be longer than for")
	case r.Kind == Issue && r.window < r.every:
		return control.Refuse("window", "it must not be shorter than every, or issues would be missed")
	case r.Kind == SLO:
		r.windows = append(r.windows, cmp.Or(shortWindow, max(time.Second, (r.window/12).Truncate(time.Second))))
	}
	if r.Delay == "" {
		r.delay = r.defaultDelay()
	}
	return nil
}

func parseDuration(text string) (time.Duration, error) {
	return explore.ParseDuration(strings.ReplaceAll(text, " ", ""))
}

// defaultDelay is short only where the next evaluation is soon, and data that is still missing raises no alarm.
func (r *rule) defaultDelay() time.Duration {
	switch {
	case r.Kind == Issue:
		return 0
	case r.Kind == PromQL:
		return usualDelay
	case r.Kind == Absence || r.Below != nil:
		return min(usualDelay, max(r.every, r.window))
	}
	return min(usualDelay, r.every)
}

func (r *rule) checkNumbers() error {
	switch {
	case r.maxGroups < 1 || r.maxGroups > mostOpenGroups:
		return control.Refuse("max_groups", "it must be from 1 to %d", mostOpenGroups)
	case r.Kind == Threshold && r.Above == nil && r.Below == nil:
		return control.Refuse("above", "give above or below; to fire on any match, above is 0")
	case r.Kind == Spend && r.Above == nil:
		return control.Refuse("above", "give the amount in US dollars")
	case r.Above != nil && r.Below != nil && *r.Below > *r.Above:
		return control.Refuse("below", "it is greater than above, so every value would fire")
	case r.Kind == SLO && (r.Objective == nil || *r.Objective <= 0 || *r.Objective >= 100):
		return control.Refuse("objective", "give a percentage between 0 and 100, such as 99.9")
	case r.Kind == SLO && *r.Above*r.budget() >= 1:
		return control.Refuse("above", "with an objective of %s%% the burn rate is at most %s, so this would never fire", number(*r.Objective), number(1/r.budget()))
	}
	return nil
}

// budget is the share of events that an SLO lets be bad.
func (r *rule) budget() float64 { return (100 - *r.Objective) / 100 }

func (r *rule) compileSearch(sources explore.Sources) (err error) {
	signal, aggregate, aggregateField := r.Signal, cmp.Or(r.Agg, "count"), "agg"
	switch r.Kind {
	case Absence:
		r.below = new(1.0)
	case Issue:
		signal = event.Errors.String()
	case Spend:
		signal, aggregate = event.Calls.String(), "sum(cost_usd)"
	}
	if r.source, err = sources.Named(signal); err != nil {
		return control.InField("signal", err)
	}
	if r.search, err = query.Parse(r.Q); err != nil {
		return control.InField("q", err)
	}
	if r.source.Holds() == event.Errors && (query.Tests(r.search, "is") || query.Tests(r.search, "assigned")) {
		return control.Refuse("q", "this searches an issue's events, which have no is: or assigned:; in a rule of the kind issue set on to regressed, or search for handled:no")
	}
	if r.Kind == SLO {
		bad := cmp.Or(strings.TrimSpace(r.Bad), failuresOf[signal])
		if bad == "" {
			return control.Refuse("bad", "give the search for the events that count against the objective")
		}
		if _, err := query.Parse(bad); err != nil {
			return control.InField("bad", err)
		}
		aggregate, aggregateField = "ratio("+bad+")", "bad"
	}
	if len(explore.SplitList(aggregate)) > 1 {
		return control.Refuse("agg", "a rule takes one aggregate")
	}
	if r.aggregate, err = explore.ParseAggregate(aggregate); err != nil {
		return control.InField(aggregateField, err)
	}
	request, err := explore.ParseStats(explore.Ranged{}, query.Scope{}, r.By, "count", "", 0)
	if err != nil {
		return control.Refuse("by", "it takes at most 8 fields, and not time")
	}
	r.by, r.shared = request.By, share(r.search, r.aggregate)
	if r.source.Holds() == event.Calls {
		return r.checkNoBodies(aggregateField)
	}
	return nil
}

// checkNoBodies keeps what calls said from viewers and channels, who would learn it from a rule's values.
func (r *rule) checkNoBodies(aggregateField string) error {
	const cause = "an alert cannot read the requests and responses of calls, or error_message, which may quote them; name another field, as in status:error"
	for _, field := range []string{query.MessageField, schema.ErrorMessage.Name} {
		switch {
		case query.Tests(r.search, field):
			return control.Refuse("q", cause)
		case query.Tests(r.aggregate.Counts(), field) || r.aggregate.Field() == field:
			return control.Refuse(aggregateField, cause)
		case slices.Contains(r.by, field):
			return control.Refuse("by", cause)
		}
	}
	return nil
}

// checkKept refuses a window whose start has expired, since its counts and sums would be too low.
func (r *rule) checkKept(retention control.Retention) error {
	field, longest := "window", r.window
	if r.Period == "month" {
		field, longest = "period", 31*day
	}
	if r.source == nil || r.Kind == Issue || longest <= r.source.KeptFor(retention) {
		return nil
	}
	return control.InField(field, explore.InvalidError(fmt.Sprintf("the project keeps %s for only %s", r.source.Holds(), spell(r.source.KeptFor(retention)))))
}

// checkCanFire refuses a threshold that no count or ratio can pass.
func (r *rule) checkCanFire() error {
	switch {
	case r.Kind != Threshold || !r.aggregate.IsOfCounts():
	case r.Above == nil && *r.Below <= 0:
		return control.Refuse("below", "no count or ratio is below 0, so this would never fire; to fire when nothing matches, use the kind absence")
	case r.Below == nil && *r.Above >= 1 && !r.aggregate.IsTotal():
		return control.Refuse("above", "a ratio is at most 1, so this would never fire; 5%% is 0.05")
	}
	return nil
}

// identity differs between two versions of a rule if their groups do not mean the same.
func (r *rule) identity() string {
	switch {
	case r.Paused:
		return string(Paused)
	case r.grouped():
		return fmt.Sprintf("%s %s %q %q %q", r.Kind, r.Signal, r.by, r.Q, cmp.Or(r.presence, r.values))
	}
	return fmt.Sprintf("%s %s", r.Kind, r.Signal)
}

func (r *rule) grouped() bool { return len(r.by) > 0 || r.Kind == PromQL || r.Kind == Issue }

// remembers reports whether it matters that a group which was well has gone.
func (r *rule) remembers() bool {
	return r.NotifyNoData || r.below != nil && r.Kind != PromQL && r.aggregate.IsTotal()
}

// start returns where one of the rule's windows begins, given its end.
func (r *rule) start(window time.Duration, end time.Time) time.Time {
	year, month, date := end.Add(-1).UTC().Date()
	switch r.Period {
	case "day":
		return time.Date(year, month, date, 0, 0, 0, 0, time.UTC)
	case "month":
		return time.Date(year, month, 1, 0, 0, 0, 0, time.UTC)
	}
	return end.Add(-window)
}

// latestEnd returns the end of the last window that is due. Ends are multiples of every, so that rules can share queries.
func (r *rule) latestEnd(now time.Time) time.Time { return floor(now.Add(-r.delay), r.every) }

// stride returns the longest multiple of every at which the rule's windows leave no gap, or every if they always do.
func (r *rule) stride() time.Duration { return max(r.every, slices.Min(r.windows)/r.every*r.every) }

// floor rounds down to a multiple of step since 1970, as buckets of statistics do. Time.Truncate counts from the year 1.
func floor(t time.Time, step time.Duration) time.Time {
	return time.Unix(0, t.UnixNano()/int64(step)*int64(step)).UTC()
}
