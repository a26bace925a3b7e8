package alerts

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/query"
)

const (
	// Senders that found the server down take about this long to deliver what they held.
	longestSettling = 2 * time.Minute
	// A rule that was a burden then gets another chance to share.
	timeApart = time.Hour
)

// evaluation is one rule's, of the window that ends at one time.
type evaluation struct {
	*watched
	before standing
	at     time.Time

	// What ask finds.
	scope   query.Scope
	answers []answer
	seen    reading
	err     error
	burdens bool

	// What conclude makes of that.
	after    standing
	changes  []Change
	notices  []control.Notice
	tellings []telling
	retired  bool // the rule was edited or deleted meanwhile, so nothing came of it
}

// conclude commits what follows from the evaluations of one project, and only then lets it count.
func (a *Alerts) conclude(ctx context.Context, evaluations []*evaluation) error {
	var unread error
	readSilences := sync.OnceValue(func() (all silences) {
		all, unread = a.Store.Silences(ctx, control.Author{Project: evaluations[0].definition.Project})
		return all
	})
	for _, e := range evaluations {
		silenced := func(labels map[string]string) bool { return !readSilences().until(e.definition.ID, labels).IsZero() }
		if e.after = e.before; e.err != nil {
			a.fail(e, silenced)
		} else {
			a.judge(e, silenced)
		}
	}
	a.addSamples(ctx, evaluations)

	a.mu.Lock()
	defer a.mu.Unlock()
	err := unread
	if err == nil {
		err = a.commitLocked(ctx, evaluations)
	}
	if a.noteCommitLocked(ctx, err); err != nil {
		for _, e := range evaluations {
			e.retryAt = time.Now().Add(min(e.every, 10*time.Second))
		}
	}
	return err
}

func (a *Alerts) judge(e *evaluation, silenced func(map[string]string) bool) {
	id := e.definition.ID
	if past := e.before.Failure; past.Cause != "" {
		const summary = "the query works again"
		e.changes = append(e.changes, e.failureChange(QueryFailed, OK, summary))
		if e.after.Failure = (failure{}); past.Told {
			e.notices = append(e.notices, e.before.failureNotice(id, control.NoticeResolved, summary))
		}
	}
	e.seen.settling = e.Kind != Issue && e.definition.Updated.Before(a.started.Truncate(time.Second)) &&
		e.at.Before(a.started.Add(min(max(e.window, e.every), longestSettling)))
	groups, moves := e.advance(e.before.Groups, e.seen, e.at)
	for _, m := range moves {
		e.changes = append(e.changes, e.change(m, e.at))
	}
	e.tellings = e.tell(groups, e.at, silenced)
	e.tidy(groups)
	if e.after.Groups = groups; len(moves) > 0 || len(e.tellings) > 0 || e.after.Changed.IsZero() {
		e.after.Changed = e.at
	}
}

// fail leaves the groups as they are: what cannot be seen has not recovered.
func (a *Alerts) fail(e *evaluation, silenced func(map[string]string) bool) {
	failure := &e.after.Failure
	cause, whole := causeOf(e.err)
	if !whole && cause != failure.Cause {
		slog.Error("the query of an alert failed", "project", e.definition.Project, "alert", e.Name, "cause", e.err)
	}
	if failure.Cause == "" {
		failure.Since = thisSecond()
		e.changes = append(e.changes, e.failureChange(e.before.worst(), QueryFailed, cause))
	}
	if failure.Cause = cause; failure.Told || e.IgnoreFailures || time.Since(failure.Since) < failureTolerance || silenced(e.silenceable(nil)) {
		return
	}
	summary := "the alert cannot be evaluated: " + cause
	if isOutage(e.err) {
		if !a.speaksForOutage(e.watched) {
			return
		}
		failure.Outage, summary = true, "this and other alerts cannot be evaluated: "+cause
	}
	failure.Told = true
	e.notices = append(e.notices, e.after.failureNotice(e.definition.ID, control.NoticeQueryFailed, summary))
}

func (e *evaluation) failureChange(from, to State, summary string) Change {
	return Change{
		Time: thisSecond(), Group: orEmpty(nil), State: to, Previous: from, Summary: summary,
		Link: pageOf(e.definition.Project, e.definition.ID),
	}
}

func (s standing) worst() State {
	worst := OK
	for _, g := range s.Groups {
		if compareStates(g.State, worst) < 0 {
			worst = g.State
		}
	}
	return worst
}

// speaksForOutage chooses one of the rules with the same audience, which would otherwise hear of it from each.
func (a *Alerts) speaksForOutage(w *watched) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	key := w.audience().key()
	if other := a.rules[a.outages[key]]; other == nil || other.standing.Failure.Cause == "" {
		a.outages[key] = w.definition.ID
	}
	return a.outages[key] == w.definition.ID
}

func (a *Alerts) commitLocked(ctx context.Context, evaluations []*evaluation) error {
	var updates []control.AlertUpdate
	for _, e := range evaluations {
		for _, t := range e.tellings {
			e.notices = append(e.notices, t.notice)
		}
		e.retired = a.rules[e.definition.ID] != e.watched
		if !e.retired && (len(e.changes) > 0 || len(e.notices) > 0 || !e.after.sameAs(e.before) || e.after.Changed != e.before.Changed) {
			updates = append(updates, e.after.Audience.update(e.definition.ID, &e.after, e.changes, e.notices))
		}
	}
	if err := a.Store.UpdateAlerts(ctx, updates); err != nil {
		return err
	}
	now := time.Now()
	for _, e := range evaluations {
		if e.before.Failure.Outage && !e.after.Failure.Outage { // by the next one it may be silenced
			delete(a.outages, e.audience().key())
		}
		if e.standing = e.after; e.burdens {
			e.apartTill = now.Add(timeApart)
		}
		if e.err == nil {
			a.answered.Inc()
			e.through, e.evaluated, e.retryAt = e.at, e.at, time.Time{}
			continue
		}
		a.failed.Inc()
		// After an outage the missed windows are judged. Another failure would only recur in them.
		if e.retryAt = now.Add(min(e.every, time.Minute)); !isOutage(e.err) {
			e.through = e.latestEnd(now).Add(-e.every)
		}
	}
	return nil
}
