package jobs

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"sync"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
)

// Exec is a Step that runs one statement on some shards at once, for as long as that takes, under a query id such as
// job-12-erasure-STEP-…. If this process dies meanwhile, the next attempt begins only once ClickHouse has ended the
// statement, and knows on which shards the step is done. Without a step's name, the statement runs in every attempt.
func (r *Run) Exec(ctx context.Context, shards []*clickhouse.Shard, step string, statement clickhouse.Statement) error {
	return r.runLong(ctx, shards, step, statement, false)
}

// Mutate is Exec on every shard for an ALTER TABLE … DELETE or UPDATE, whose SQL must end with its condition. It returns
// once every part is rewritten on every replica, each of which must have the same rows in any table that it reads.
// A mutation that fails is killed, and may have changed some parts.
func (r *Run) Mutate(ctx context.Context, step string, statement clickhouse.Statement) error {
	shards, err := Whole(r.runner.cluster).Shards(ctx)
	if err != nil {
		return err
	}
	return r.MutateOn(ctx, shards, step, statement)
}

// MutateOn is Mutate for some of Database.Shards.
func (r *Run) MutateOn(ctx context.Context, shards []*clickhouse.Shard, step string, statement clickhouse.Statement) error {
	return r.runLong(ctx, shards, step, statement, true)
}

// stepOn names a shard's part of a step.
func stepOn(step string, shard uint32) string {
	if step == "" || shard == 0 {
		return step
	}
	return fmt.Sprint(step, "@", shard)
}

func (r *Run) runLong(ctx context.Context, shards []*clickhouse.Shard, step string, statement clickhouse.Statement, mutation bool) error {
	var (
		due []*clickhouse.Shard
		ids []uint32
	)
	for _, shard := range shards {
		done, err := r.take(stepOn(step, shard.ID))
		if err = cmp.Or(err, r.failedMeanwhile[stepOn(step, shard.ID)]); err != nil {
			return err
		}
		if !done {
			due, ids = append(due, shard), append(ids, shard.ID)
		}
	}
	if len(due) == 0 {
		return nil
	}
	id := fmt.Sprintf("job-%d-%s-%s-%s", r.Job().ID, r.kind.Name, cmp.Or(step, statement.Name), rand.Text()[:10])
	long := clickhouse.Long{QueryID: id, Mutation: mutation, Confidential: r.kind.Confidential}
	if err := r.commit(r.storing(ctx), func(job *Job) { job.Statement, job.Shards, job.Step = &long, ids, step }); err != nil {
		return err
	}
	// One shard's passing trouble ends the wait for the others, so that it shows at once. Their mutations go on.
	together, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	failures := atOnce(due, func(shard *clickhouse.Shard) error {
		own := statement
		own.Parameters = slices.Clone(statement.Parameters)
		err := shard.RunLong(together, long, own, r.watching(shard))
		if r.ended(shard, err == nil); clickhouse.Transient(err) {
			giveUp(shard.Blame(err))
		}
		return err
	})
	failure := cmp.Or(failures...)
	if together.Err() != nil && ctx.Err() == nil {
		failure = context.Cause(together)
	}
	var completed, open []uint32
	for i, err := range failures {
		if err == nil {
			completed = append(completed, ids[i])
		} else if together.Err() != nil { // it may still be running
			open = append(open, ids[i])
		}
	}
	if len(open) == len(due) {
		return failure
	}
	return cmp.Or(r.closeStatement(ctx, completed, open), failure)
}

// atOnce returns what do has returned for each shard.
func atOnce(shards []*clickhouse.Shard, do func(*clickhouse.Shard) error) []error {
	failures := make([]error, len(shards))
	var all sync.WaitGroup
	for i, shard := range shards {
		all.Go(func() { failures[i] = shard.Blame(do(shard)) })
	}
	all.Wait()
	return failures
}

func (r *Run) watching(shard *clickhouse.Shard) func(clickhouse.Sighting) {
	return func(seen clickhouse.Sighting) {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.seen == nil {
			r.seen = map[uint32]clickhouse.Sighting{}
		}
		r.seen[shard.ID], r.moved = seen, r.moved || seen.Fate == clickhouse.Running
	}
}

func (r *Run) ended(shard *clickhouse.Shard, completed bool) {
	var seen clickhouse.Sighting
	if completed {
		seen.Share = 1
	}
	r.watching(shard)(seen)
}

// sightingLocked adds up the shards' progress.
func (r *Run) sightingLocked() (all clickhouse.Sighting) {
	for _, seen := range r.seen {
		all.Fate, all.PartsLeft = cmp.Or(all.Fate, seen.Fate), all.PartsLeft+seen.PartsLeft
		if statement := r.job.Statement; statement != nil && !statement.Mutation {
			all.Share += seen.Share / float64(max(1, len(r.job.Shards)))
		}
	}
	return all
}

// closeStatement notes on which shards the statement has completed, and on which it may still be running.
func (r *Run) closeStatement(ctx context.Context, completed, open []uint32) error {
	r.change(func(*Job) { r.seen = nil })
	save := r.advance
	if len(completed) == 0 || len(open) > 0 {
		save = r.commit
	}
	return save(r.storing(ctx), func(job *Job) {
		for _, id := range completed {
			if job.Step != "" {
				job.Steps = append(job.Steps, stepOn(job.Step, id))
			}
		}
		if job.Shards = open; len(open) == 0 {
			job.Statement, job.Step = nil, ""
		}
	})
}

// running returns those of shards on which the job's statement may be running.
func (r *Run) running(shards []*clickhouse.Shard) []*clickhouse.Shard {
	ids := r.Job().Shards
	return slices.DeleteFunc(slices.Clone(shards), func(s *clickhouse.Shard) bool { return len(ids) > 0 && !slices.Contains(ids, s.ID) })
}

// hosts returns the shards that can be asked about a statement, and an error if they may not be all that run it.
func (r *Run) hosts(ctx context.Context, long clickhouse.Long) ([]*clickhouse.Shard, error) {
	shards, missing := r.runner.cluster.Reachable(ctx)
	if shards = r.running(shards); len(shards) > 0 && len(shards) == len(r.Job().Shards) {
		missing = nil
	}
	if long.Mutation {
		missing = append(missing, incomplete(shards)...)
	}
	return shards, awaiting(missing)
}

// rejoin waits for the statement that an earlier attempt lost sight of.
func (r *Run) rejoin(ctx context.Context) error {
	long, step := r.Job().Statement, r.Job().Step
	if long == nil {
		return nil
	}
	shards, err := r.hosts(ctx, *long)
	if err != nil {
		return err
	}
	var completed []uint32
	r.failedMeanwhile = map[string]error{}
	for _, shard := range shards {
		seen, err := shard.Follow(ctx, *long, r.watching(shard))
		if err != nil {
			return Again(shard.Blame(err))
		}
		if r.ended(shard, seen.Fate == clickhouse.Completed); seen.Fate == clickhouse.Completed {
			completed = append(completed, shard.ID)
		}
		if step != "" && !clickhouse.Transient(seen.Failure) {
			r.failedMeanwhile[stepOn(step, shard.ID)] = shard.Blame(seen.Failure)
		}
	}
	return r.closeStatement(ctx, completed, nil)
}

// stopStatement stops it at once wherever it can, and succeeds only when that was everywhere.
func (r *Run) stopStatement(ctx context.Context) error {
	long := r.Job().Statement
	if long == nil {
		return nil
	}
	shards, err := r.hosts(ctx, *long)
	return cmp.Or(cmp.Or(atOnce(shards, func(shard *clickhouse.Shard) error { return shard.Stop(ctx, *long) })...), err)
}
