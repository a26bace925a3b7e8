// Package lifecycle deletes events once their project's retention has passed, and shows what that does.
package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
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
	cluster *clickhouse.Cluster
	store   Store
	disk    Disk

	awaited awaited // belongs to the one that watches the disk

	mu       sync.Mutex
	sweepers map[uint32]*sweeper // by shard
	own      State               // what is no one shard's: the disk, and that some are missing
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

func (s *State) fail(err error) {
	if s.Failure = err; s.FailingSince.IsZero() {
		s.FailingSince = time.Now()
	}
}

// NewExpiry starts nothing.
func NewExpiry(cluster *clickhouse.Cluster, store Store, disk Disk) *Expiry {
	return &Expiry{cluster: cluster, store: store, disk: disk, sweepers: map[uint32]*sweeper{}}
}

// State answers from memory, for the shard that is furthest behind.
func (e *Expiry) State() State {
	e.mu.Lock()
	defer e.mu.Unlock()
	all := e.own
	for i, id := range slices.Sorted(maps.Keys(e.sweepers)) {
		one := e.sweepers[id].state
		if all.Deleting = all.Deleting || one.Deleting; i == 0 || one.LastRun.Before(all.LastRun) {
			all.LastRun = one.LastRun
		}
		if one.Failure != nil && (all.Failure == nil || one.FailingSince.Before(all.FailingSince)) {
			all.Failure, all.FailingSince = one.Failure, one.FailingSince
		}
	}
	return all
}

// Run expires rows whenever more are due, until ctx ends. Its first round waits until the start is over.
// Each shard goes at its own pace.
func (e *Expiry) Run(ctx context.Context) error {
	var running sync.WaitGroup
	running.Go(func() { e.watchDisk(ctx) })
	defer running.Wait()
	for range ticks(ctx) {
		for _, idle := range e.takeIdle(ctx) {
			running.Go(func() {
				defer idle.turn.Unlock()
				idle.sweepIfDue(ctx)
			})
		}
	}
	return nil
}

// takeIdle returns the sweepers of the shards that are up and not being worked on, each with its turn locked.
func (e *Expiry) takeIdle(ctx context.Context) (idle []*sweeper) {
	shards, missing := e.cluster.Reachable(ctx)
	e.mu.Lock()
	defer e.mu.Unlock()
	if len(missing) > 0 {
		e.own.fail(clickhouse.MissingShards(missing))
	} else {
		e.own.Failure, e.own.FailingSince = nil, time.Time{}
		maps.DeleteFunc(e.sweepers, func(id uint32, _ *sweeper) bool {
			return !slices.ContainsFunc(shards, func(shard *clickhouse.Shard) bool { return shard.ID == id })
		})
	}
	for _, shard := range shards {
		if e.sweepers[shard.ID] == nil {
			e.sweepers[shard.ID] = &sweeper{Expiry: e, rewrites: map[target]rewrite{}, retry: firstRetry}
		}
		if s := e.sweepers[shard.ID]; s.turn.TryLock() {
			s.shard, idle = shard, append(idle, s)
		}
	}
	return idle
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
	var failure error
	for _, idle := range e.takeIdle(ctx) {
		err := idle.round(ctx)
		if state := idle.conclude(err); failed(err) {
			failure = cmp.Or(failure, state.Failure)
		}
		idle.turn.Unlock()
	}
	e.relieve(ctx)
	return failure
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

func (e *Expiry) dropPart(ctx context.Context, admin *clickhouse.Admin, table, name string) error {
	s := clickhouse.Statement{Name: "expire-part"}
	s.SQL = fmt.Sprintf("ALTER TABLE %s DROP PART %s", table, s.Parameters.Text(name))
	err := e.execWithRoom(ctx, admin, s)
	if clickhouse.PartOvertaken(err) {
		return errOvertaken
	}
	return err
}
