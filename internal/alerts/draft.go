// Package alerts evaluates rules on events, metrics and issues, and tells their channels of each change once.
package alerts

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/control"
)

// Kind is what a rule watches.
type Kind string

// The kinds.
const (
	Threshold Kind = "threshold"
	Absence   Kind = "absence"
	PromQL    Kind = "promql"
	Issue     Kind = "issue"
	Spend     Kind = "spend"
	SLO       Kind = "slo"
)

// Draft is an AlertDraft, whose longer name is for the OpenAPI document.
type Draft = AlertDraft

// AlertDraft is a rule as a user writes it.
type AlertDraft struct {
	Name string `json:"name" required:"false" doc:"Unique in the project. Only a preview needs none."`
	Kind Kind   `json:"kind,omitempty" enum:"threshold,absence,promql,issue,spend,slo" doc:"By default threshold, or promql if that is given."`

	Signal string `json:"signal,omitempty" doc:"logs, spans, errors, llm or activity. By default logs, and spans for slo."`
	Q      string `json:"q,omitempty" doc:"The search for the events that count."`
	Agg    string `json:"agg,omitempty" maxLength:"4000" doc:"For threshold: one aggregate, such as p95(duration_ms). By default count."`
	By     string `json:"by,omitempty" maxLength:"4000" doc:"Fields, separated by commas. Each of their groups fires by itself."`
	PromQL string `json:"promql,omitempty" doc:"Without above or below, each series that it returns fires."`
	On     string `json:"on,omitempty" enum:"any,new,regressed" doc:"For issue. By default any."`
	Period string `json:"period,omitempty" enum:"day,month" doc:"For spend, in place of window: since the start of this, in UTC."`

	Objective   *float64 `json:"objective,omitempty" doc:"For slo: the percentage of events that should be good, such as 99.9."`
	Bad         string   `json:"bad,omitempty" doc:"For slo: the search for the bad events. By default, the signal's failures."`
	ShortWindow string   `json:"short_window,omitempty" doc:"For slo: the burn rate must also be high over this. By default a twelfth of window."`

	Above *float64 `json:"above,omitempty" doc:"It fires on a value greater than this. For slo that is the burn rate, by default 14.4."`
	Below *float64 `json:"below,omitempty" doc:"It fires on a value less than this."`

	Window      string `json:"window,omitempty" doc:"How far back each evaluation looks. By default 5m; 1h for slo and spend; 24h for issue."`
	Every       string `json:"every,omitempty" doc:"By default 1m, or window if that is shorter."`
	For         string `json:"for,omitempty" doc:"How long it is pending before it fires."`
	KeepFiring  string `json:"keep_firing,omitempty" doc:"How long it must be well before it resolves."`
	Delay       string `json:"delay,omitempty" doc:"How long late data is waited for. By default up to 30s."`
	MaxGroups   int    `json:"max_groups,omitempty" doc:"How many groups may fire by themselves. By default 100, and 1,000 for issue."`
	ForgetAfter string `json:"forget_after,omitempty" doc:"When a group that has no data is no longer watched. By default 24h."`

	Severity       string   `json:"severity,omitempty" enum:"critical,error,warning,info" doc:"By default error."`
	Description    string   `json:"description,omitempty" maxLength:"2000" doc:"For whoever is woken."`
	Channels       []string `json:"channels,omitempty" maxItems:"20" nullable:"false" doc:"The names of those to notify."`
	Webhook        string   `json:"webhook,omitempty" maxLength:"2000" doc:"An address to notify, besides the channels."`
	Repeat         string   `json:"repeat,omitempty" doc:"How often to remind while it fires. By default never."`
	NotifyNoData   bool     `json:"notify_no_data,omitempty" doc:"Notify also when there is no data."`
	IgnoreFailures bool     `json:"ignore_failures,omitempty" doc:"Do not notify when the query has failed for five minutes."`
	Paused         bool     `json:"paused,omitempty"`
}

// fieldsOf lists what each kind takes, of the fields that not all do.
var fieldsOf = map[Kind]string{
	Threshold: "signal q agg by above below window for keep_firing delay forget_after notify_no_data",
	Absence:   "signal q by window for keep_firing delay forget_after",
	PromQL:    "promql above below for keep_firing delay forget_after notify_no_data",
	Issue:     "q on window",
	Spend:     "q by period above window for keep_firing delay forget_after notify_no_data",
	SLO:       "signal q by objective bad short_window above window for keep_firing delay forget_after notify_no_data",
}

// checkFields refuses a field that the kind would ignore.
func (d *Draft) checkFields() error {
	taken, known := fieldsOf[d.Kind]
	if !known {
		return control.Refuse("kind", "%q is not a kind; use threshold, absence, promql, issue, spend or slo", d.Kind)
	}
	for _, field := range []struct {
		name  string
		given bool
	}{
		{"signal", d.Signal != ""}, {"q", d.Q != ""}, {"agg", d.Agg != ""}, {"by", d.By != ""}, {"promql", d.PromQL != ""},
		{"on", d.On != ""}, {"period", d.Period != ""}, {"objective", d.Objective != nil}, {"bad", d.Bad != ""},
		{"short_window", d.ShortWindow != ""}, {"above", d.Above != nil}, {"below", d.Below != nil}, {"window", d.Window != ""},
		{"for", d.For != ""}, {"keep_firing", d.KeepFiring != ""}, {"delay", d.Delay != ""}, {"forget_after", d.ForgetAfter != ""},
		{"notify_no_data", d.NotifyNoData},
	} {
		if field.given && !slices.Contains(strings.Fields(taken), field.name) {
			return control.Refuse(field.name, "a rule of the kind %s does not take this", d.Kind)
		}
	}
	return cmp.Or(
		oneOf("on", d.On, "any", "new", "regressed"),
		oneOf("period", d.Period, "day", "month"),
		oneOf("severity", d.Severity, "critical", "error", "warning", "info"),
	)
}

// failuresOf is the search for each signal's failures.
var failuresOf = map[string]string{"logs": "level:>=error", "spans": "status:error", "llm": "status:(error OR timeout OR refused)", "activity": "outcome:failed"}

// fillDefaults leaves out those that follow another field, so that they go on following it when that is edited.
func (d *Draft) fillDefaults() {
	if d.Kind == "" && d.PromQL != "" {
		d.Kind = PromQL
	}
	d.Kind, d.Severity = cmp.Or(d.Kind, Threshold), cmp.Or(d.Severity, "error")
	d.Channels = slices.Compact(slices.Sorted(slices.Values(d.Channels)))
	d.Name, d.Webhook, d.Agg = strings.TrimSpace(d.Name), strings.TrimSpace(d.Webhook), strings.TrimSpace(d.Agg)
	switch d.Kind {
	case Threshold:
		d.Signal, d.Window, d.Agg = cmp.Or(d.Signal, "logs"), cmp.Or(d.Window, "5m"), cmp.Or(d.Agg, "count")
	case Absence:
		d.Signal, d.Window = cmp.Or(d.Signal, "logs"), cmp.Or(d.Window, "5m")
	case Issue:
		d.On, d.Window = cmp.Or(d.On, "any"), cmp.Or(d.Window, "24h")
	case Spend:
		if d.Period == "" {
			d.Window = cmp.Or(d.Window, "1h")
		}
	case SLO:
		// At this rate an hour takes 2% of a 30-day budget.
		d.Signal, d.Window, d.Above = cmp.Or(d.Signal, "spans"), cmp.Or(d.Window, "1h"), cmp.Or(d.Above, new(14.4))
	}
	every := "1m"
	if window, err := parseDuration(d.Window); err == nil && window < time.Minute { // or events would fall between the windows
		every = d.Window
	}
	d.Every = cmp.Or(d.Every, every)
}

// Prepare validates a draft for a project with some retention, and fills its defaults. It saves nothing.
func (a *Alerts) Prepare(retention control.Retention, draft Draft, old *control.Definition) (control.Definition, error) {
	r, err := a.compile(draft)
	if err != nil {
		return control.Definition{}, err
	}
	if r.Webhook != "" {
		if err := a.CheckWebhook(r.Webhook); err != nil {
			return control.Definition{}, control.InField("webhook", err)
		}
	}
	if err := cmp.Or(r.checkKept(retention), r.checkCanFire()); err != nil {
		return control.Definition{}, err
	}
	body, err := json.Marshal(r.Draft)
	definition := control.Definition{Kind: control.Alert, Name: r.Name, Body: string(body), Channels: r.Channels}
	if old != nil {
		definition.ID = old.ID
	}
	return definition, err
}

// Export returns the draft of a stored rule.
func Export(definition control.Definition) (draft Draft, err error) {
	err = json.Unmarshal([]byte(definition.Body), &draft)
	draft.Name = definition.Name
	return draft, err
}

func oneOf(field, value string, choices ...string) error {
	if value == "" || slices.Contains(choices, value) {
		return nil
	}
	return control.Refuse(field, "%q is not one of %s", value, strings.Join(choices, ", "))
}
