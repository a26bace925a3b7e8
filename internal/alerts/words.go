package alerts

import (
	"fmt"
	"maps"
	"math"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/query"
)

// summary says what was last seen of a group.
func (r *rule) summary(g group) string {
	if g.About != "" {
		return g.About
	}
	subject, during := r.Agg, " in "+spell(r.window)
	switch r.Kind {
	case PromQL:
		subject, during = "the expression", ""
	case Spend:
		if subject = "the cost of LLM calls"; r.Period != "" {
			during = " this " + r.Period
		}
	case SLO:
		subject, during = fmt.Sprintf("the burn rate of %s%%", number(*r.Objective)), fmt.Sprintf(" in both %s and %s", spell(r.window), spell(r.windows[1]))
	case Absence:
		if subject = "the search"; g.Value != nil {
			return fmt.Sprintf("%s matched %s of the %s%s", subject, r.amount(*g.Value), r.plural(), during)
		}
	}
	switch {
	case g.State == NoData || g.State == Closed:
		return subject + " had no data" + during
	case g.Value == nil && g.State == OK:
		return subject + " no longer returns this series"
	case g.Value == nil:
		return subject + " had no finite value"
	}
	seen := fmt.Sprintf("%s was %s%s", subject, r.amount(*g.Value), during)
	threshold := r.thresholdOf(g)
	if threshold == nil {
		return seen
	}
	relation := "below"
	if threshold == r.above {
		relation = "above"
	}
	if r.inclusive {
		relation = "at or " + relation
	}
	if r.judge(measure{value: *g.Value}).verdict != breached {
		relation = "not " + relation
	}
	return fmt.Sprintf("%s, %s %s", seen, relation, r.amount(*threshold))
}

// thresholdOf returns the threshold that a group's value is past, or nearest to.
func (r *rule) thresholdOf(g group) *float64 {
	if r.above == nil || r.below != nil && g.Value != nil && *r.below-*g.Value > *g.Value-*r.above {
		return r.below
	}
	return r.above
}

func (r *rule) plural() string {
	switch r.Signal {
	case event.Calls.String():
		return "LLM calls"
	case event.Activities.String():
		return "activity events"
	}
	return r.Signal
}

func (r *rule) amount(value float64) string {
	switch {
	case r.Kind == Absence && value == 0:
		return "none"
	case r.Kind == Spend && value >= 1:
		return fmt.Sprintf("$%.2f", value)
	case r.Kind == Spend:
		return "$" + number(value)
	}
	return number(value)
}

// number keeps all the digits before the point, and six in all if that is more.
func number(value float64) string {
	if math.Abs(value) >= 1e5 && math.Abs(value) < 1e15 {
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	return strconv.FormatFloat(value, 'g', 6, 64)
}

// spell writes a duration as a user would.
func spell(d time.Duration) string {
	for _, unit := range []struct {
		length time.Duration
		name   string
	}{{day, "d"}, {time.Hour, "h"}, {time.Minute, "m"}} {
		if d > 0 && d%unit.length == 0 {
			return fmt.Sprintf("%d%s", d/unit.length, unit.name)
		}
	}
	return fmt.Sprintf("%ds", d/time.Second)
}

// searchOf returns the search for the events behind a group's value.
func (r *rule) searchOf(g group) string {
	parts := []string{r.Q}
	if counted, isRatio := strings.CutPrefix(r.aggregate.Name, "ratio("); isRatio && g.Fired {
		parts = append(parts, strings.TrimSuffix(counted, ")"))
	}
	for _, field := range r.by {
		switch value, has := g.Labels[field]; {
		case !has || isAbridged(value):
		case value == noValue:
			parts = append(parts, "-"+query.SpellField(field)+":*")
		default:
			parts = append(parts, query.SpellField(field)+":"+query.SpellValue(value))
		}
	}
	for i, part := range parts {
		node, _ := query.Parse(part) // each has been parsed before
		if _, isOr := node.(query.Or); isOr && len(parts) > 1 {
			parts[i] = "(" + part + ")"
		}
	}
	return strings.TrimSpace(strings.Join(parts, " "))
}

var pages = map[event.Signal]string{event.Logs: "logs", event.Spans: "traces", event.Errors: "errors", event.Calls: "llm/calls", event.Activities: "activity"}

// rangeOf returns the range that shows why a group was as it was at the end of a window.
func (r *rule) rangeOf(end time.Time) (from, to time.Time) {
	switch r.Kind {
	case PromQL: // an instant draws no line
		return end.Add(-max(time.Hour, 2*r.pendingFor)), end
	case Issue:
		return time.Time{}, time.Time{}
	}
	return r.start(r.window, end), end
}

// link returns the page of the browser app that shows a group's data.
func (r *rule) link(g group, end time.Time) string {
	project := fmt.Sprintf("/projects/%d/", r.definition.Project)
	from, to := r.rangeOf(end)
	switch r.Kind {
	case Issue:
		return project + strings.TrimSuffix("issues/"+g.Labels[issueLabel], "/")
	case Absence: // the window itself is empty
		from = from.Add(-max(time.Hour, r.window))
	}
	state := url.Values{"q": {r.values}, "from": {from.Format(time.RFC3339)}, "to": {to.Format(time.RFC3339)}}
	if r.source == nil {
		return project + "metrics?" + state.Encode()
	}
	if state.Set("q", r.searchOf(g)); r.aggregate.Field() != "" {
		state.Set("view", "chart")
		state.Set("agg", r.aggregate.Name)
	}
	return project + pages[r.source.Holds()] + "?" + state.Encode()
}

func pageOf(project event.ProjectID, alert int64) string {
	return fmt.Sprintf("/projects/%d/alerts/%d", project, alert)
}

// silenceable returns the labels by which a silence can choose a group: its own, and the service that the search requires.
func (r *rule) silenceable(labels map[string]string) map[string]string {
	if r.shared.service == "" {
		return labels
	}
	all := map[string]string{serviceField: r.shared.service}
	maps.Copy(all, labels)
	return all
}
