package kafka

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/jobs"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// replacing deletes the rows that a replay's own have replaced. Its parameters are the replay.
var replacing = jobs.Kind{Name: "replay", Title: "Replace rows from Kafka", Run: replace, Audience: jobs.Everyone, Cancel: jobs.OnceFailed}

// A mutation rewrites each part's projection with it, where a lightweight delete would leave counts wrong.
func replace(ctx context.Context, run *jobs.Run) error {
	var r replay
	if err := run.Load(&r, nil); err != nil {
		return err
	}
	starts, bounds := []int64{}, []int64{-1}
	for _, s := range r.Read {
		starts, bounds = append(starts, int64(s[0])), append(bounds, int64(s[0]), int64(s[1]))
	}
	var s clickhouse.Statement
	p := &s.Parameters
	s.SQL = fmt.Sprintf("ALTER TABLE %s DELETE WHERE %s = %s AND %s = %s AND %s < %s AND roundDown(toInt64(%s), %s) IN %s", schema.Logs.Name,
		schema.Project.Name, p.Uint(uint64(run.Job().Project)), schema.SourceTopic.Name, p.Uint(r.Topic), schema.SourceReplay.Name, p.Uint(r.Number),
		schema.SourcePlace.Name, p.Ints(bounds), p.Ints(starts))
	run.Progress("Deleting the earlier rows", 0, 1)
	return run.Mutate(ctx, "logs", s)
}

// deleteEarlier orders the job once old and new rows are out of the spool, and waits for it. One that has failed holds
// the replay up until somebody retries it or gives it up.
func (t *topic) deleteEarlier(ctx context.Context, r *replay) error {
	if r.Job == 0 {
		return t.orderDeletion(ctx, r)
	}
	job, err := t.awaitDeletion(ctx, r.Job)
	switch {
	case errors.Is(err, control.ErrNotFound):
		return t.orderDeletion(ctx, r)
	case err != nil:
		return err
	case job.State == control.JobFailed:
		return fmt.Errorf("job %d has failed, and must be retried or cancelled: %s", job.ID, job.Cause)
	case job.State == control.JobCancelled:
		r.Failure = strings.TrimPrefix(fmt.Sprintf("%s; job %d was cancelled, so some records have both their old and their new rows", r.Failure, job.ID), "; ")
	}
	r.Read, r.Job = nil, 0
	return t.save(r)
}

func (t *topic) orderDeletion(ctx context.Context, r *replay) error {
	await := t.Spool.AwaitLoaded
	if t.AwaitEverywhere != nil {
		await = t.AwaitEverywhere
	}
	if err := await(ctx, event.Logs); err != nil {
		return err
	}
	replaced := replay{Number: r.Number, Topic: r.Topic, Read: r.Read}
	job, err := t.Jobs.OrderAs(ctx, "replay", jobs.Order{
		Kind: replacing.Name, Project: t.project, Subject: t.name, From: r.From, To: r.To, Parameters: replaced,
		Locks: []string{jobs.Data(t.project, "logs")}, Key: fmt.Sprintf("%x", sha256.Sum256(encode(&replaced))),
	})
	if err != nil {
		return err
	}
	r.Job = job.ID
	return t.save(r)
}

// awaitDeletion passes on what holds the job up meanwhile.
func (t *topic) awaitDeletion(ctx context.Context, id int64) (jobs.Job, error) {
	for {
		briefly, cancel := context.WithTimeout(ctx, time.Second)
		job, err := t.Jobs.Await(briefly, id)
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) || ctx.Err() != nil {
			return job, err
		}
		if t.holdReplay(nil); job.Cause != "" {
			t.holdReplay(errors.New(job.Cause))
		}
	}
}
