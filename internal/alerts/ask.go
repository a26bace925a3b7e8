package alerts

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/query"
)

const (
	// Alerts take nothing from a project's read quota, or a busy dashboard could keep them from firing. These bound them instead.
	queriesOfProject = 2
	queriesInAll     = 8
	// A query that takes longer delays too many others.
	slowQuery = 5 * time.Second
	// A round starts no query after this, so that rules which cannot keep up say so.
	longestRound = 2 * time.Minute
)

var (
	errBehind  = errors.New("events are waiting to be loaded, because ClickHouse is behind or unreachable")
	errCrowded = explore.InvalidError("its turn did not come, because the project's alerts take too long; narrow the slow ones, or evaluate them less often")
)

// isOutage reports whether an error is no rule's own fault.
func isOutage(err error) bool {
	return errors.Is(err, errBehind) || errors.Is(err, clickhouse.ErrUnavailable) || errors.Is(err, clickhouse.ErrOverloaded) || errors.Is(err, control.ErrAway)
}

// slots bounds the queries in flight. Each project has two lines, so that its slow rules wait only for each other.
type slots struct {
	all   *semaphore.Weighted
	lines *sync.Map // of *semaphore.Weighted, by line
}

type line struct {
	project event.ProjectID
	apart   bool
}

// ticket admits a round's queries to a line.
type ticket struct {
	line
	until time.Time
}

func newSlots() slots { return slots{semaphore.NewWeighted(queriesInAll), new(sync.Map)} }

// run returns whether the query was slow, and its error.
func (s slots) run(ctx context.Context, in ticket, query func() error) (slow bool, _ error) {
	own, _ := s.lines.LoadOrStore(in.line, semaphore.NewWeighted(queriesOfProject))
	waiting, cancel := context.WithDeadline(ctx, in.until)
	defer cancel()
	for _, slot := range []*semaphore.Weighted{own.(*semaphore.Weighted), s.all} {
		if slot.Acquire(waiting, 1) != nil {
			return false, cmp.Or[error](ctx.Err(), errCrowded)
		}
		defer slot.Release(1)
	}
	began := time.Now()
	err := query()
	return time.Since(began) > slowQuery, err
}

// signals returns those that the rule reads.
func (r *rule) signals() []event.Signal {
	switch {
	case r.broken != nil:
		return nil
	case r.Kind != PromQL:
		return []event.Signal{r.source.Holds()}
	case strings.Contains(r.values, derivedPrefix):
		return []event.Signal{event.Metrics, event.Logs, event.Spans, event.Errors, event.Calls}
	}
	return []event.Signal{event.Metrics}
}

func (r *rule) scopeIn(project control.Project, services []string) query.Scope {
	if r.Kind == PromQL {
		return query.NewScope(project.ID, services, project.Retention.Of(event.Metrics), time.Now())
	}
	return explore.ScopeOf(r.source, project, services)
}

// ask gives each of a round's evaluations its reading or its error.
func (a *Alerts) ask(ctx context.Context, evaluations []*evaluation, apart bool) {
	first := evaluations[0]
	project, _ := a.Store.Project(first.definition.Project) // projects are never deleted
	in := ticket{line{project.ID, apart}, time.Now().Add(longestRound)}
	var (
		group       errgroup.Group
		questions   []question
		expressions = map[string][]question{}
	)
	group.SetLimit(queriesOfProject)
	for _, e := range evaluations {
		if e.err = cmp.Or(e.broken, e.checkKept(project.Retention)); e.err != nil {
			continue
		}
		switch e.scope = e.scopeIn(project, e.definition.Services); e.Kind {
		case Issue:
			group.Go(func() error {
				e.burdens, e.err = a.slots.run(ctx, in, func() (err error) {
					e.seen, err = a.readIssues(ctx, e, e.scope)
					return err
				})
				return nil
			})
		case PromQL:
			e.answers = make([]answer, 2)
			expressions[e.values] = append(expressions[e.values], question{rule: e.rule, answer: &e.answers[0]})
			if e.presence != "" {
				expressions[e.presence] = append(expressions[e.presence], question{rule: e.rule, answer: &e.answers[1]})
			}
		default:
			e.answers = make([]answer, len(e.windows))
			for i, window := range e.windows {
				questions = append(questions, question{e.rule, e.start(window, e.at), &e.answers[i]})
			}
		}
	}
	for _, s := range plan(questions) {
		group.Go(func() error { a.askShared(ctx, in, first.scope.Before(first.at), s); return nil })
	}
	for text, askers := range expressions {
		group.Go(func() error { a.askPromQL(ctx, in, first.scope, first.at, text, askers); return nil })
	}
	_ = group.Wait() // each error is with its answer
	for _, e := range evaluations {
		if e.answers != nil {
			e.seen, e.err = e.read(e.answers)
			e.burdens = slices.ContainsFunc(e.answers, func(a answer) bool { return a.burdens })
		}
	}
}

// askShared answers a statement's questions. If they cannot be answered together it halves them, so that one rule's fault is only its own.
func (a *Alerts) askShared(ctx context.Context, in ticket, scope query.Scope, s statement) {
	var stats explore.Stats
	slow, err := a.slots.run(ctx, in, func() (err error) {
		search, request := s.request()
		stats, err = s[0].source.Stats(ctx, explore.Selection{Scope: scope.Since(s[0].from), Search: search}, request)
		return err
	})
	failed := err != nil && !isOutage(err) && ctx.Err() == nil
	if len(s) > 1 && (failed || stats.Truncated) {
		a.askShared(ctx, in, scope, s[:len(s)/2])
		a.askShared(ctx, in, scope, s[len(s)/2:])
		return
	}
	s.distribute(stats.Rows, stats.Truncated)
	for _, q := range s {
		q.answer.err, q.answer.burdens = err, len(s) == 1 && slow || failed || stats.Truncated
	}
}

func (a *Alerts) askPromQL(ctx context.Context, in ticket, scope query.Scope, at time.Time, text string, askers []question) {
	var all []explore.Series
	slow, err := a.slots.run(ctx, in, func() (err error) {
		all, err = a.PromQL.Instant(ctx, scope, text, at)
		return err
	})
	for _, q := range askers {
		*q.answer = answer{groups: make(map[string]measure, len(all)), err: err, burdens: slow}
	}
	for _, series := range all {
		key, labels := groupOfSeries(series)
		for _, q := range askers {
			q.answer.add(q.rule, key, measure{labels, series.Points[0].Value})
		}
	}
}

// causeOf returns what a rule's readers may be told of an error, and false if that is not all there is to it.
func causeOf(err error) (cause string, whole bool) {
	if errors.Is(err, errBehind) {
		return err.Error(), true
	}
	cause = explore.Cause(err)
	return cmp.Or(cause, "the query failed; the server's log has the cause"), cause != ""
}
