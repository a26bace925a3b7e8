package alerts

import (
	"cmp"
	"math"
	"net/url"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/control"
)

// Alert is a rule and how it stands.
type Alert struct {
	ID int64 `json:"id"`
	AlertDraft
	Version  int64     `json:"version"`
	Services []string  `json:"services,omitempty" nullable:"false" doc:"The only ones that it reads, if its author was restricted."`
	Author   string    `json:"author" doc:"Who saved it last."`
	Updated  time.Time `json:"updated"`

	State         State     `json:"state" enum:"firing,query_failed,pending,no_data,ok,waiting,paused" doc:"The first of these that applies. waiting is before its first evaluation."`
	Since         time.Time `json:"since,omitzero" required:"false"`
	Value         *float64  `json:"value" doc:"The latest, unless it has groups."`
	Firing        int       `json:"firing" doc:"How many groups are."`
	Pending       int       `json:"pending"`
	Error         string    `json:"error,omitempty" doc:"Why the latest evaluation failed. The groups then stay as they were."`
	Evaluated     time.Time `json:"evaluated,omitzero" required:"false" doc:"Where the latest window ended."`
	SilencedUntil time.Time `json:"silenced_until,omitzero" required:"false" doc:"Set if the whole rule is silenced."`
}

// AlertDetails is an Alert with its groups.
type AlertDetails struct {
	Alert
	Groups []AlertGroup `json:"groups" nullable:"false" doc:"The worst first. Those that are well are listed only if their absence would count."`
}

// AlertGroup is how one group of a rule stands.
type AlertGroup struct {
	Group         map[string]string `json:"group"`
	State         State             `json:"state" enum:"firing,pending,no_data,ok"`
	Since         time.Time         `json:"since"`
	Value         *float64          `json:"value"`
	Summary       string            `json:"summary"`
	Link          string            `json:"link" doc:"The page of the browser app that shows its data."`
	SilencedUntil time.Time         `json:"silenced_until,omitzero" required:"false"`
}

// AlertChange is an entry of the history.
type AlertChange struct {
	ID    int64  `json:"id"`
	Alert int64  `json:"alert"`
	Name  string `json:"name" doc:"The alert's."`
	Change
}

// Change is a group's move from one state to another, or the whole rule's to or from query_failed.
type Change struct {
	Time      time.Time         `json:"time"`
	WindowEnd time.Time         `json:"window_end,omitzero" required:"false" doc:"Of the evaluation that caused it."`
	Group     map[string]string `json:"group"`
	State     State             `json:"state" enum:"pending,firing,resolved,ok,no_data,query_failed,closed" doc:"resolved follows firing. closed is an end without recovery."`
	Previous  State             `json:"previous" enum:"ok,pending,firing,no_data,query_failed"`
	Value     *float64          `json:"value"`
	Summary   string            `json:"summary"`
	Link      string            `json:"link" doc:"The page of the browser app that shows its data."`
}

// worstFirst orders states.
var worstFirst = []State{Firing, QueryFailed, Pending, NoData, OK, Waiting}

func compareStates(a, b State) int {
	return cmp.Compare(slices.Index(worstFirst, a), slices.Index(worstFirst, b))
}

// viewer is who is shown rules.
type viewer struct {
	writer   control.Author // whose Services are those in which the viewer is a member
	silences silences
}

func (a *Alerts) show(to viewer, definition control.Definition) (Alert, view, error) {
	draft, err := Export(definition)
	shown := Alert{
		ID: definition.ID, AlertDraft: draft, Version: definition.Version, Services: definition.Services, Author: definition.Author, Updated: definition.Updated,
		State: Waiting, SilencedUntil: to.silences.until(definition.ID, nil),
	}
	if address, err := url.Parse(draft.Webhook); err == nil && draft.Webhook != "" && !to.writer.Sees(definition.Services) {
		shown.Webhook = address.Scheme + "://" + address.Host + "/…" // the rest often lets anyone post there
	}
	v := a.viewOf(definition.ID)
	if draft.Paused {
		shown.State = Paused
		return shown, view{}, err
	}
	if v.rule != nil {
		shown.SilencedUntil = to.silences.until(definition.ID, v.rule.silenceable(nil))
	}
	if shown.Evaluated = v.evaluated; !v.evaluated.IsZero() {
		shown.State, shown.Since = OK, v.standing.Changed
	}
	consider := func(state State, since time.Time) {
		if order := compareStates(state, shown.State); order < 0 || order == 0 && state != OK && since.Before(shown.Since) {
			shown.State, shown.Since = state, since
		}
	}
	for _, g := range v.standing.Groups {
		switch consider(g.State, g.Since); g.State {
		case Firing:
			shown.Firing++
		case Pending:
			shown.Pending++
		}
	}
	if failure := v.standing.Failure; failure.Cause != "" {
		shown.Error = failure.Cause
		consider(QueryFailed, failure.Since)
	}
	shown.Value = v.standing.Groups[ungrouped].Value
	return shown, v, err
}

func (a *Alerts) showDetails(to viewer, definition control.Definition) (AlertDetails, error) {
	alert, v, err := a.show(to, definition)
	details := AlertDetails{alert, []AlertGroup{}}
	for _, key := range sortedKeys(v.standing.Groups) {
		g := v.standing.Groups[key]
		details.Groups = append(details.Groups, AlertGroup{
			Group: orEmpty(g.Labels), State: g.State, Since: g.Since, Value: g.Value, Summary: v.rule.summary(g),
			Link: v.rule.link(g, v.evaluated), SilencedUntil: to.silences.until(definition.ID, v.rule.silenceable(g.Labels)),
		})
	}
	slices.SortStableFunc(details.Groups, func(a, b AlertGroup) int { return compareStates(a.State, b.State) })
	return details, err
}

func orEmpty(labels map[string]string) map[string]string {
	if labels == nil {
		return map[string]string{}
	}
	return labels
}

// finite returns nil for what JSON cannot say.
func finite(value float64) *float64 {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return nil
	}
	return &value
}
