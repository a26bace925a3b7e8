// Package lifecycle deletes events once their project's retention has passed, and shows what that does.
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
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/schema"
)

const (
	// Settings and the disk are looked at this often, so that shortening retention frees space soon.
	pollInterval = 5 * time.Second
	// Late rows can land in a day that has just been expired, so unchanged settings are applied again too.
	repeatInterval = time.Hour
	// It doubles with each failure, up to repeatInterval.
	firstRetry = 15 * time.Second
	// A merge that removes copies can hide a late row from a partition's count, so all are read again this often.
	forgetInterval = 7 * day
	// A bucket that does not answer must not hold up the other tables for long.
	surveyTimeout = 10 * time.Minute

	noSuchPart = 232 // NO_SUCH_DATA_PART
)

// errOvertaken says that a part or a setting has changed since the survey, which must be made again.
var errOvertaken = errors.New("expiry was overtaken")

// Store is the part of control.Store that expiry uses.
type Store interface {
	// Projects gives the current settings, or an error if any of them is unreadable.
	Projects(ctx context.Context) ([]control.Project, error)
	ExpireIssues(ctx context.Context, project event.ProjectID, before time.Time) error
	NoteEarlyDeletion(ctx context.Context, deletion control.EarlyDeletion) error
}

// Expiry deletes the whole days or months that are past retention. Reads hide rows sooner.
type Expiry struct {
	admin *clickhouse.Admin
	store Store
	disk  Disk

	// These belong to the one goroutine that calls Run or Once.
	surveyors map[target]*surveyor
	forgotten time.Time
	rewrites  map[target]rewrite
	// mutationsHidden says that the account may not see them, and so has to wait for each.
	mutationsHidden bool

	awaited awaited // belongs to the one that watches the disk

	mu    sync.Mutex
	state State
}

// State is how expiry has fared since the server started.
type State struct {
	// LastRun is when a round last left nothing to delete.
	LastRun time.Time
	// Deleting says that expired rows have been found, and are not all gone yet.
	Deleting bool
	// Failure is the latest of those since FailingSince. It may quote any project's rows.
	Failure      error
	FailingSince time.Time
	// Shortage says why the share of the disk that is to stay free is not.
	Shortage error
}

// NewExpiry starts nothing.
func NewExpiry(admin *clickhouse.Admin, store Store, disk Disk) *Expiry {
	return &Expiry{admin: admin, store: store, disk: disk, rewrites: map[target]rewrite{}}
}

// State answers from memory.
func (e *Expiry) State() State {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.state
}

func (e *Expiry) update(change func(*State)) {
	e.mu.Lock()
	defer e.mu.Unlock()
	change(&e.state)
}

// Run expires rows whenever more are due, until ctx ends. Its first round waits until the start is over.
func (e *Expiry) Run(ctx context.Context) error {
	var (
		applied []cutoffs
		next    time.Time
		retry   = firstRetry
		relief  sync.WaitGroup
	)
	relief.Go(func() { e.watchDisk(ctx) })
	defer relief.Wait()
	for range ticks(ctx) {
		due, _ := e.cutoffs(ctx) // a round reports the error
		var err error
		if working := len(e.rewrites); working > 0 {
			if err = e.followRewrites(ctx); len(e.rewrites) < working {
				next = time.Time{}
			}
		}
		if err == nil && time.Now().Before(next) && slices.EqualFunc(due, applied, maps.Equal) {
			continue
		}
		applied, next = due, time.Now().Add(repeatInterval)
		if err == nil {
			err = e.round(ctx)
		}
		switch state := e.conclude(err); {
		case ctx.Err() != nil:
		case failed(err):
			slog.Error("could not expire old rows", "cause", err, "retry_in", retry.String())
			next, retry = time.Now().Add(retry), min(2*retry, repeatInterval)
		case err != nil:
			next = time.Time{}
		case state.Failure == nil:
			retry = firstRetry
		}
	}
	return nil
}

func ticks(ctx context.Context) func(func() bool) {
	return func(yield func() bool) {
		for tick := time.Tick(pollInterval); ; {
			select {
			case <-tick:
				if !yield() {
					return
				}
			case <-ctx.Done():
				return
			}
		}
	}
}

// Once drops what is due now and starts to rewrite the rest. It must not be called during Run.
func (e *Expiry) Once(ctx context.Context) error {
	err := e.round(ctx)
	e.conclude(err)
	e.relieve(ctx)
	if failed(err) {
		return err
	}
	return nil
}

func failed(err error) bool { return err != nil && err != errOvertaken } //nolint:errorlint // a failure may come with it

func (e *Expiry) conclude(err error) State {
	e.update(func(s *State) {
		switch s.Deleting = len(e.rewrites) > 0 || err != nil && !failed(err); {
		case failed(err):
			if s.Failure = err; s.FailingSince.IsZero() {
				s.FailingSince = time.Now()
			}
		case !s.Deleting:
			s.LastRun, s.Failure, s.FailingSince = time.Now(), nil, time.Time{}
		}
	})
	return e.State()
}

// cutoffs returns those of each of the kinds.
func (e *Expiry) cutoffs(ctx context.Context) (all []cutoffs, _ error) {
	projects, err := e.store.Projects(ctx)
	if err != nil {
		return nil, fmt.Errorf("read the settings: %w", err)
	}
	now := time.Now()
	for _, k := range kinds() {
		all = append(all, k.cutoffs(projects, now))
	}
	return all, nil
}

// checkStillDue reads the settings again, so that undoing a change of retention saves all that has not gone yet.
func (e *Expiry) checkStillDue(ctx context.Context, k kind, expired cutoffs) error {
	projects, err := e.store.Projects(ctx)
	if err == nil && !k.cutoffs(projects, time.Now()).covers(expired) {
		return errOvertaken
	}
	return err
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
func (e *Expiry) round(ctx context.Context) error {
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
				later = append(later, func() { o.add("expire issues", e.expireIssues(ctx, due[i])) })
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
func (e *Expiry) dropExpired(ctx context.Context, k kind, t target, due cutoffs) (mixed []*part, _ error) {
	if e.surveyors[t] == nil {
		e.surveyors[t] = &surveyor{target: t, admin: e.admin, seed: maphash.MakeSeed()}
	}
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
		if failure := e.dropPart(ctx, t.table.Name, p.name); clickhouse.Transient(failure) {
			return nil, failure
		} else if failure != nil && !failed(err) {
			err = failure
		}
	}
	return mixed, err
}

func (e *Expiry) dropPart(ctx context.Context, table, name string) error {
	s := clickhouse.Statement{Name: "expire-part"}
	s.SQL = fmt.Sprintf("ALTER TABLE %s DROP PART %s", table, s.Parameters.Text(name))
	err := e.execWithRoom(ctx, s)
	if refusal, ok := errors.AsType[*clickhouse.Exception](err); ok && refusal.Code == noSuchPart { // it has been merged or mutated
		return errOvertaken
	}
	return err
}

// expireIssues is for when no event before the cutoffs is left.
func (e *Expiry) expireIssues(ctx context.Context, due cutoffs) error {
	for project, cutoff := range due {
		if project == probes {
			continue
		}
		if err := e.store.ExpireIssues(ctx, project, time.Unix(cutoff, 0)); err != nil {
			return err
		}
	}
	return nil
}
