package alerts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
)

const (
	// Progress is stored this often, which bounds what is evaluated again after a restart.
	progressInterval = time.Minute
	// After an outage a rule goes back for this many windows' lengths, and no further than longestCatchUp.
	mostCaughtUp   = 30
	longestCatchUp = 6 * time.Hour
	stalledAfter   = 3 * time.Minute
)

// round is the rules that are evaluated together. They are of one project and signal, and their windows end together.
type round struct {
	rules  []*watched
	latest time.Time
	apart  bool // it is one rule that has been a burden
}

// Run evaluates rules until ctx ends. It may be called again.
func (a *Alerts) Run(ctx context.Context) {
	defer func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.stale, a.unsaved = a.Store.IsShared(), time.Time{}
	}()
	var rounds sync.WaitGroup
	defer rounds.Wait()
	for saved := time.Now(); ; {
		due, progress := a.dispatch(ctx, time.Now())
		for _, r := range due {
			rounds.Go(func() { a.work(ctx, r) })
		}
		if !progress.IsZero() && time.Since(saved) >= progressInterval {
			saved = time.Now()
			if err := a.Store.SetAlertProgress(ctx, progress); err != nil && ctx.Err() == nil {
				slog.Error("could not store how far alerts have been evaluated", "cause", err)
			}
		}
		select {
		case <-time.After(time.Until(time.Now().Truncate(time.Second).Add(time.Second))):
		case <-ctx.Done():
			return
		}
	}
}

// Stalled returns why alerts have not worked for some minutes, or nil.
func (a *Alerts) Stalled() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case !a.stale && time.Since(a.worked) > stalledAfter:
		return errors.New("alerts are not being evaluated")
	case !a.unsaved.IsZero() && time.Since(a.unsaved) > stalledAfter:
		return errors.New("the changes of alerts cannot be stored")
	}
	return nil
}

// dispatch hands out the rules that are due. It also returns the time by which all that was due is done, if there are rules.
func (a *Alerts) dispatch(ctx context.Context, now time.Time) (due []*round, progress time.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.worked = now; a.stale {
		if a.noteCommitLocked(ctx, a.resumeLocked(ctx)); a.stale {
			return nil, progress
		}
	}
	if a.definitions != a.Store.DefinitionChanges() {
		a.noteCommitLocked(ctx, a.reloadLocked(ctx))
	}
	type likeness struct {
		project  event.ProjectID
		services string
		signals  string
		latest   time.Time
		apart    int64
	}
	rounds := map[likeness]*round{}
	for id, w := range a.rules {
		if w.Paused {
			continue
		}
		progress = slices.MinFunc([]time.Time{cmp.Or(progress, now), w.through.Add(w.every + w.delay - time.Second)}, time.Time.Compare)
		latest := w.latestEnd(now)
		if w.busy || !latest.After(w.through) || now.Before(w.retryAt) {
			continue
		}
		key := likeness{w.definition.Project, fmt.Sprintf("%#v", w.definition.Services), fmt.Sprintf("%d", w.signals()), latest, 0}
		if now.Before(w.apartTill) {
			key.apart = id
		}
		if rounds[key] == nil {
			rounds[key] = &round{latest: latest, apart: key.apart != 0}
			due = append(due, rounds[key])
		}
		w.busy, rounds[key].rules = true, append(rounds[key].rules, w)
	}
	return due, progress
}

func (a *Alerts) noteCommitLocked(ctx context.Context, err error) {
	switch {
	case err == nil:
		a.unsaved = time.Time{}
	case a.unsaved.IsZero() && ctx.Err() == nil:
		a.unsaved = time.Now()
		slog.Error("could not store the changes of alerts; they are evaluated again", "cause", err)
	}
}

// work evaluates a round's rules up to its latest window, once all that could be in that has left the spool.
func (a *Alerts) work(ctx context.Context, r *round) {
	defer func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		for _, w := range r.rules {
			w.busy = false
		}
	}()
	if a.awaitData(ctx, r) != nil {
		return
	}
	for left := slices.Clone(r.rules); len(left) > 0; {
		evaluations := a.earliest(left, r.latest)
		if a.ask(ctx, evaluations, r.apart); ctx.Err() != nil || a.conclude(ctx, evaluations) != nil {
			return
		}
		done := map[*watched]bool{}
		for _, e := range evaluations {
			done[e.watched] = e.err != nil || e.retired || e.at.Equal(r.latest)
		}
		left = slices.DeleteFunc(left, func(w *watched) bool { return done[w] })
	}
}

// earliest begins the evaluations of the earliest window that any of some rules has yet to judge.
func (a *Alerts) earliest(rules []*watched, latest time.Time) (evaluations []*evaluation) {
	a.mu.Lock()
	defer a.mu.Unlock()
	at := latest
	for _, w := range rules {
		if end := w.nextEnd(latest); end.Before(at) {
			at = end
		}
	}
	for _, w := range rules {
		if w.nextEnd(latest).Equal(at) {
			evaluations = append(evaluations, &evaluation{watched: w, before: w.standing, at: at})
		}
	}
	return evaluations
}

// nextEnd skips no event. The latest of the missed windows overlap too, or a burst could be cut in two and pass unseen.
func (w *watched) nextEnd(latest time.Time) time.Time {
	if w.Kind == Issue || w.window == 0 {
		return latest
	}
	stride := w.stride()
	furthest := floor(latest.Add(-min(mostCaughtUp*stride, longestCatchUp)), w.every)
	step := max(w.every, (stride / 10).Truncate(w.every))
	leap := slices.MinFunc([]time.Time{w.through.Add(stride), latest.Add(-mostCaughtUp * step)}, time.Time.Compare)
	next := floor(slices.MaxFunc([]time.Time{w.through.Add(step), leap, furthest}, time.Time.Compare), w.every)
	return slices.MinFunc([]time.Time{next, latest}, time.Time.Compare)
}

// awaitData waits however long it takes, since a window that is judged without its data raises false alarms.
// Meanwhile the rules show that they are failing.
func (a *Alerts) awaitData(ctx context.Context, r *round) error {
	loaded := make(chan error, 1)
	go func() {
		var err error
		for _, signal := range r.rules[0].signals() {
			err = cmp.Or(err, a.Loaded(ctx, signal))
		}
		loaded <- err
	}()
	patience := time.Minute
	for _, w := range r.rules {
		patience = min(patience, max(w.every, 10*time.Second))
	}
	for {
		select {
		case err := <-loaded:
			return err
		case <-time.After(patience):
		}
		var evaluations []*evaluation
		a.mu.Lock()
		for _, w := range r.rules {
			evaluations = append(evaluations, &evaluation{watched: w, before: w.standing, at: r.latest, err: errBehind})
		}
		a.mu.Unlock()
		_ = a.conclude(ctx, evaluations) // it has been logged, and the next turn tries again
	}
}
