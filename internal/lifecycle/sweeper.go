package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// sweeper expires the rows of one shard, on one of its replicas. ClickHouse takes drops and mutations to the others.
type sweeper struct {
	*Expiry
	turn sync.Mutex // held while it works, and guards what follows

	shard     *clickhouse.Shard
	surveyors map[target]*surveyor
	forgotten time.Time
	rewrites  map[target]rewrite
	// mutationsHidden says that the account may not see them, and so has to wait for each.
	mutationsHidden bool

	applied []cutoffs
	next    time.Time
	retry   time.Duration

	// Expiry's lock guards these.
	state      State
	errorsGone cutoffs // no error from before these is left
}

func (e *sweeper) update(change func(*State)) {
	e.mu.Lock()
	defer e.mu.Unlock()
	change(&e.state)
}

// sweepIfDue runs a round if settings have changed, a rewrite has ended or it is time.
func (e *sweeper) sweepIfDue(ctx context.Context) {
	due, _ := e.cutoffs(ctx) // a round reports the error
	var err error
	if working := len(e.rewrites); working > 0 {
		if err = e.followRewrites(ctx); len(e.rewrites) < working {
			e.next = time.Time{}
		}
	}
	if err == nil && time.Now().Before(e.next) && slices.EqualFunc(due, e.applied, maps.Equal) {
		return
	}
	e.applied, e.next = due, time.Now().Add(repeatInterval)
	if err == nil {
		err = e.round(ctx)
	}
	switch state := e.conclude(err); {
	case ctx.Err() != nil:
		e.next = time.Time{}
	case failed(err):
		slog.Error("could not expire old rows", "cause", state.Failure, "retry_in", e.retry.String())
		e.next, e.retry = time.Now().Add(e.retry), min(2*e.retry, repeatInterval)
	case err != nil:
		e.next = time.Time{}
	case state.Failure == nil:
		e.retry = firstRetry
	}
}

func failed(err error) bool { return err != nil && err != errOvertaken } //nolint:errorlint // a failure may come with it

func (e *sweeper) conclude(err error) (concluded State) {
	e.update(func(s *State) {
		switch s.Deleting = len(e.rewrites) > 0 || err != nil && !failed(err); {
		case failed(err):
			s.fail(e.shard.Blame(err))
		case !s.Deleting:
			s.LastRun, s.Failure, s.FailingSince = time.Now(), nil, time.Time{}
		}
		concluded = *s
	})
	return concluded
}

// outcome collects the errors of a round's steps, none of which stops the others.
type outcome struct {
	failure   error
	overtaken bool
}

func (o *outcome) add(what string, err error) {
	if errors.Is(err, errOvertaken) {
		o.overtaken = true
	} else if err != nil && o.failure == nil {
		o.failure = fmt.Errorf("%s: %w", what, err)
	}
}

// round returns errOvertaken if all that went wrong is that.
func (e *sweeper) round(ctx context.Context) error {
	due, err := e.cutoffs(ctx)
	if err != nil {
		return err
	}
	if time.Since(e.forgotten) > forgetInterval {
		e.surveyors, e.forgotten = map[target]*surveyor{}, time.Now()
	}
	var (
		o     outcome
		later []func()
	)
	unfollowed := e.followRewrites(ctx)
	o.add("follow rewrites", unfollowed)
	for i, k := range kinds() {
		for _, t := range k.targets {
			mixed, err := e.dropExpired(ctx, k, t, due[i])
			o.add("expire "+t.table.Name, err)
			switch _, working := e.rewrites[t]; {
			case err != nil:
			case len(mixed) > 0 && !working && unfollowed == nil: // drops make room for rewrites
				later = append(later, func() { o.add("rewrite "+t.table.Name, e.orderRewrite(ctx, k, t, mixed)) })
			case len(mixed) == 0 && t.table == schema.Errors:
				later = append(later, func() { o.add("expire issues", e.noteErrorsGone(ctx, due[i])) })
			}
		}
	}
	for _, step := range later {
		step()
	}
	if o.failure == nil && o.overtaken {
		return errOvertaken
	}
	return o.failure
}

// dropExpired drops the parts of a target that hold nothing else, and returns those that do. It goes part by part,
// so that a row that has arrived since the survey is not dropped with its partition.
func (e *sweeper) dropExpired(ctx context.Context, k kind, t target, due cutoffs) (mixed []*part, _ error) {
	if e.surveyors[t] == nil {
		e.surveyors[t] = &surveyor{target: t, seed: maphash.MakeSeed()}
	}
	e.surveyors[t].admin = e.shard.Admin
	surveying, cancel := context.WithTimeout(ctx, surveyTimeout)
	defer cancel()
	parts, err := e.surveyors[t].survey(surveying, due)
	if len(parts) > 0 {
		e.update(func(s *State) { s.Deleting = true })
	}
	for _, p := range parts {
		if p.live {
			mixed = append(mixed, p)
			continue
		}
		if stop := e.checkStillDue(ctx, k, p.expired); stop != nil {
			return nil, stop
		}
		if failure := e.dropPart(ctx, e.shard.Admin, t.table.Name, p.name); clickhouse.Transient(failure) {
			return nil, failure
		} else if failure != nil && !failed(err) {
			err = failure
		}
	}
	return mixed, err
}

// noteErrorsGone expires the issues of which no shard has an event left.
func (e *sweeper) noteErrorsGone(ctx context.Context, before cutoffs) error {
	gone := maps.Clone(before)
	delete(gone, probes)
	e.mu.Lock()
	if e.errorsGone = before; e.own.Failure != nil { // a shard is missing
		clear(gone)
	}
	for _, other := range e.sweepers {
		for project := range gone {
			gone[project] = min(gone[project], other.errorsGone[project])
		}
	}
	e.mu.Unlock()
	for project, cutoff := range gone {
		if cutoff == 0 {
			continue
		}
		if err := e.store.ExpireIssues(ctx, project, time.Unix(cutoff, 0)); err != nil {
			return err
		}
	}
	return nil
}
