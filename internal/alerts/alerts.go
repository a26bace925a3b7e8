package alerts

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/explore"
)

// Config is what alerts need of the rest.
type Config struct {
	Store   *control.Store
	Sources explore.Sources
	PromQL  explore.PromQL
	// Loaded returns once all of a signal that was acknowledged before the call can be read.
	Loaded       func(context.Context, event.Signal) error
	CheckWebhook func(address string) error
	Metrics      prometheus.Registerer
}

// Alerts evaluates every project's rules, and serves them.
type Alerts struct {
	Config
	started          time.Time
	slots            slots
	answered, failed prometheus.Counter

	// mu is held across each commit, so that memory and the row store agree whenever it is free.
	mu          sync.Mutex
	rules       map[int64]*watched
	stale       bool  // another node may have led since they were read
	definitions int64 // the store's count of changes when they were read
	// outages has, for each audience, the one rule that tells it that nothing can be read.
	outages map[string]int64
	// worked is when the loop last ran, and unsaved since when commits have failed.
	worked, unsaved time.Time
}

// watched is one version of a rule, and its state.
type watched struct {
	*rule
	// These need Alerts.mu.
	standing  standing
	through   time.Time // the end of the last window that was judged
	evaluated time.Time // the same, unless that was before this version or this start
	retryAt   time.Time // after a failure
	apartTill time.Time // it shares nothing until then
	busy      bool      // a round has it

	// ruledOut has the issues that did not match, with how many events they had. Only the round uses it.
	ruledOut map[string]int64
}

// Open reads the rules and how they stood. In a shared row store it leaves that to Run, which only the leader calls.
func Open(ctx context.Context, config Config) (*Alerts, error) {
	a := &Alerts{Config: config, started: time.Now(), worked: time.Now(), rules: map[int64]*watched{}, slots: newSlots()}
	evaluations := prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "plimsoll_alert_evaluations_total", Help: "Evaluations of alerts, by whether their query was answered.",
	}, []string{"outcome"})
	a.answered, a.failed = evaluations.WithLabelValues("answered"), evaluations.WithLabelValues("failed")
	if a.stale = a.Store.IsShared(); !a.stale {
		if err := a.resumeLocked(ctx); err != nil {
			return nil, err
		}
	}
	return a, a.Metrics.Register(evaluations)
}

// resumeLocked goes on from what is stored, as after a restart.
func (a *Alerts) resumeLocked(ctx context.Context) error {
	stored, err := a.Store.AlertStandings(ctx)
	if err != nil {
		return err
	}
	a.rules = map[int64]*watched{}
	for id, body := range stored {
		w := &watched{rule: &rule{}}
		if err := json.Unmarshal([]byte(body), &w.standing); err != nil {
			return fmt.Errorf("read the state of alert %d: %w", id, err)
		}
		a.rules[id] = w
	}
	progress, err := a.Store.AlertProgress(ctx)
	if err == nil {
		err = a.reloadLocked(ctx)
	}
	if err != nil {
		return err
	}
	for _, w := range a.rules {
		w.resumeAfter(progress)
	}
	a.stale = false
	return nil
}

// resumeAfter goes back for the windows that were missed, but never to one that has changed the rule.
func (w *watched) resumeAfter(progress time.Time) {
	if w.definition.Updated.After(progress) {
		progress = w.definition.Updated.Add(-w.every)
	}
	if end := w.latestEnd(progress); end.Before(w.through) {
		w.through = end
	}
	if w.standing.Changed.After(w.through) {
		w.through = w.standing.Changed
	}
}

// reloadLocked brings the rules up to date with their definitions.
func (a *Alerts) reloadLocked(ctx context.Context) error {
	count := a.Store.DefinitionChanges()
	definitions, err := a.Store.AllDefinitions(ctx, control.Alert)
	if err != nil {
		return err
	}
	var updates []control.AlertUpdate
	rules := make(map[int64]*watched, len(definitions))
	for _, definition := range definitions {
		old := a.rules[definition.ID]
		if old != nil && old.definition.Version == definition.Version {
			rules[definition.ID] = old
			continue
		}
		w := &watched{rule: a.load(definition)}
		w.through = w.latestEnd(time.Now()).Add(-w.every)
		rules[definition.ID], updates = w, append(updates, w.succeed(old)...)
	}
	for id, old := range a.rules {
		if rules[id] == nil {
			_, notices := old.standing.closing(id, "the alert was deleted")
			updates = append(updates, old.standing.Audience.update(id, nil, nil, notices))
		}
	}
	if err := a.Store.UpdateAlerts(ctx, updates); err != nil {
		return err
	}
	a.rules, a.definitions, a.outages = rules, count, map[string]int64{}
	for id, w := range rules {
		if w.standing.Failure.Outage {
			a.outages[w.audience().key()] = id
		}
	}
	return nil
}

// load returns a rule that fails at each evaluation if the stored one is no longer valid.
func (a *Alerts) load(definition control.Definition) *rule {
	draft, err := Export(definition)
	var r *rule
	if err == nil {
		r, err = a.compile(draft)
	}
	if err != nil {
		slog.Error("an alert cannot be evaluated", "project", definition.Project, "alert", definition.Name, "cause", err)
		r = &rule{Draft: draft, every: time.Minute, windows: make([]time.Duration, 2), broken: explore.InvalidError(err.Error())}
	}
	r.definition = definition
	return r
}

// succeed takes over from an earlier version, if any, and returns what must be stored and told of that.
func (w *watched) succeed(old *watched) (updates []control.AlertUpdate) {
	id, listeners := w.definition.ID, w.audience()
	w.standing = standing{Identity: w.identity(), Watched: w.definition.Updated, Audience: listeners}
	if old == nil {
		return nil
	}
	before := old.standing
	if before.Identity != w.standing.Identity {
		reason := "the alert was changed"
		if w.Paused {
			reason = "the alert was paused"
		}
		changes, notices := before.closing(id, reason)
		return []control.AlertUpdate{before.Audience.update(id, &w.standing, changes, notices)}
	}
	w.standing = before
	// A longer every or delay would judge a window from before the trouble, and resolve it. Missed windows are still to be judged.
	if old.through.After(w.through.Add(w.every)) || old.every == w.every && old.through.Before(w.through) {
		w.through = old.through
	}
	if w.standing.Audience = listeners; encode(listeners) == encode(before.Audience) {
		return nil
	}
	_, farewells := before.closing(id, "the alert no longer notifies here")
	var current []control.Notice
	for _, key := range sortedKeys(before.Groups) {
		if g := before.Groups[key]; g.Told != "" {
			current = append(current, w.notice(g.Told, g, w.through))
		}
	}
	leaving := before.Audience.without(listeners)
	if listeners.Webhook != "" { // the outbox takes a new address for the same receiver
		leaving.Webhook = ""
	}
	return []control.AlertUpdate{
		leaving.update(id, &w.standing, nil, farewells),
		listeners.without(before.Audience).update(id, &w.standing, nil, current),
	}
}

// view is a copy of what is known of a rule. It is zero for one that the loop has yet to read.
type view struct {
	rule      *rule
	standing  standing
	evaluated time.Time
}

func (a *Alerts) viewOf(id int64) view {
	a.mu.Lock()
	defer a.mu.Unlock()
	w := a.rules[id]
	switch {
	case w == nil || a.stale:
		return view{}
	case w.evaluated.IsZero():
		return view{w.rule, w.standing, w.standing.Changed}
	}
	return view{w.rule, w.standing, w.evaluated}
}
