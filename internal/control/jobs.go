package control

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/control/internal/rows"
	"github.com/plimsoll/plimsoll/internal/event"
)

// Of one kind and project. A longer queue is a script gone wrong.
const maxUnfinishedJobs = 10

// JobState is where a job stands.
type JobState string

// The states. A job stays running while it waits to be tried again, and through a restart.
const (
	JobWaiting   JobState = "waiting"
	JobRunning   JobState = "running"
	JobDone      JobState = "done"
	JobFailed    JobState = "failed"
	JobCancelled JobState = "cancelled"
)

// Job is an order for long work, and how far that has come. Package jobs explains the fields, and alone changes them.
type Job struct {
	ID           int64 // set by the store
	Kind         string
	Organisation OrganisationID  // 0 for the server's own
	Project      event.ProjectID // likewise
	Subject      string
	From, To     int64
	Parameters   json.RawMessage
	Key          string
	Locks        []string
	Services     []string // the author's; nil is all
	Author       string   // for display
	Owner        string   // who ordered it, in a form that nobody can choose

	State         JobState
	Cancelling    bool
	Saved, Result json.RawMessage
	JobCourse

	Created, Started, Finished, Expires time.Time
}

// JobCourse is what the runner notes of a job.
type JobCourse struct {
	Stage     string           `json:"stage,omitempty"`
	Progress  float64          `json:"progress,omitempty"`
	Steps     []string         `json:"steps,omitempty"`     // that are done
	Statement *clickhouse.Long `json:"statement,omitempty"` // that may be running
	Shards    []uint32         `json:"shards,omitempty"`    // on which it may; none stands for a lone server
	Step      string           `json:"step,omitempty"`      // which that statement completes
	Cause     string           `json:"cause,omitempty"`     // why it has failed, or is held up
	Detail    string           `json:"detail,omitempty"`    // the whole error, for operators
}

// JobFilter chooses jobs. A zero field admits all.
type JobFilter struct {
	Organisation OrganisationID // counts only without a Project
	Project      event.ProjectID
	Kind         string
	State        JobState
	Below        int64 // an id
}

// CreateJob queues job, or returns the unfinished one that has its kind, project and Key.
func (s *Store) CreateJob(ctx context.Context, job Job) (Job, error) {
	return writeValueAbout(ctx, s, AboutJobs, func(q *rows.Queries) (Job, error) { return createJob(ctx, q, job) })
}

func createJob(ctx context.Context, q *rows.Queries, job Job) (Job, error) {
	unfinished, err := q.UnfinishedJobsLike(ctx, rows.UnfinishedJobsLikeParams{Kind: job.Kind, ProjectID: int64(job.Project)})
	if err != nil {
		return job, err
	}
	for _, other := range unfinished {
		if job.Key != "" && other.OnceKey == job.Key {
			return readJob(ctx, q, other.ID)
		}
	}
	if len(unfinished) >= maxUnfinishedJobs {
		return job, invalid("%d jobs of this kind have yet to finish; wait for one of them, or cancel one", len(unfinished))
	}
	id, idErr := nextID(ctx, q, "jobs")
	locks, locksErr := json.Marshal(job.Locks)
	services, servicesErr := json.Marshal(job.Services)
	if err := errors.Join(idErr, locksErr, servicesErr); err != nil {
		return job, err
	}
	err = q.CreateJob(ctx, rows.CreateJobParams{
		ID: id, Kind: job.Kind, OrganisationID: int64(job.Organisation), ProjectID: int64(job.Project), Subject: job.Subject,
		FromNanos: job.From, ToNanos: job.To, Parameters: string(job.Parameters), OnceKey: job.Key, Locks: string(locks),
		Services: string(services), Author: job.Author, Owner: job.Owner, CreatedAt: now().Unix(),
	})
	if err != nil {
		return job, err
	}
	return readJob(ctx, q, id)
}

// Job returns one, or ErrNotFound.
func (s *Store) Job(ctx context.Context, id int64) (Job, error) { return readJob(ctx, s.read, id) }

func readJob(ctx context.Context, q *rows.Queries, id int64) (Job, error) {
	row, err := found(q.Job(ctx, id))
	if err != nil {
		return Job{}, err
	}
	return jobFromRow(row)
}

// Jobs returns up to limit of them, newest first.
func (s *Store) Jobs(ctx context.Context, filter JobFilter, limit int32) (_ []Job, err error) {
	var stored []rows.Job
	if below := cmp.Or(filter.Below, math.MaxInt64); filter.Project != 0 {
		stored, err = s.read.ProjectJobs(ctx, rows.ProjectJobsParams{Project: int64(filter.Project), Below: below, OfKind: filter.Kind, InState: string(filter.State), Most: limit})
	} else {
		stored, err = s.read.Jobs(ctx, rows.JobsParams{Organisation: int64(filter.Organisation), Below: below, OfKind: filter.Kind, InState: string(filter.State), Most: limit})
	}
	if err != nil {
		return nil, err
	}
	return convertAll(stored, jobFromRow)
}

// UnfinishedJobs returns those that wait or run, oldest first.
func (s *Store) UnfinishedJobs(ctx context.Context) ([]Job, error) {
	stored, err := s.read.UnfinishedJobs(ctx)
	if err != nil {
		return nil, err
	}
	return convertAll(stored, jobFromRow)
}

// SaveJob stores how far a job has come.
func (s *Store) SaveJob(ctx context.Context, job Job) error {
	return s.write(ctx, func(q *rows.Queries) error { return saveJob(ctx, q, job) })
}

// MoveJob is SaveJob that also stores Cancelling, and deletes the jobs that have expired. With wipe, its parameters and saved state go.
func (s *Store) MoveJob(ctx context.Context, job Job, wipe bool) error {
	return s.write(ctx, func(q *rows.Queries) error {
		err := errors.Join(q.PruneJobs(ctx, now().Unix()), saveJob(ctx, q, job), q.SetJobCancelling(ctx, rows.SetJobCancellingParams{ID: job.ID, Cancelling: job.Cancelling}))
		if err != nil || !wipe {
			return err
		}
		return q.WipeJob(ctx, job.ID)
	})
}

// AskJobToStop sets Cancelling alone.
func (s *Store) AskJobToStop(ctx context.Context, id int64) error {
	return s.write(ctx, func(q *rows.Queries) error {
		return q.SetJobCancelling(ctx, rows.SetJobCancellingParams{ID: id, Cancelling: true})
	})
}

// DeleteJob removes one, if it exists.
func (s *Store) DeleteJob(ctx context.Context, id int64) error {
	return s.write(ctx, func(q *rows.Queries) error { return q.DeleteJob(ctx, id) })
}

func saveJob(ctx context.Context, q *rows.Queries, job Job) error {
	course, err := json.Marshal(job.JobCourse)
	if err != nil {
		return err
	}
	return q.SaveJob(ctx, rows.SaveJobParams{
		ID: job.ID, State: string(job.State), Saved: string(job.Saved), Result: string(job.Result), Course: string(course),
		StartedAt: toUnix(job.Started), FinishedAt: toUnix(job.Finished), ExpiresAt: toUnix(job.Expires),
	})
}

func jobFromRow(row rows.Job) (Job, error) {
	job := Job{
		ID: row.ID, Kind: row.Kind, Organisation: OrganisationID(row.OrganisationID), Project: event.ProjectID(row.ProjectID),
		Subject: row.Subject, From: row.FromNanos, To: row.ToNanos, Parameters: []byte(row.Parameters), Key: row.OnceKey,
		Author: row.Author, Owner: row.Owner, State: JobState(row.State), Cancelling: row.Cancelling, Saved: []byte(row.Saved), Result: []byte(row.Result),
		Created: fromUnix(row.CreatedAt), Started: fromUnix(row.StartedAt), Finished: fromUnix(row.FinishedAt), Expires: fromUnix(row.ExpiresAt),
	}
	err := errors.Join(json.Unmarshal([]byte(row.Locks), &job.Locks), json.Unmarshal([]byte(row.Services), &job.Services), json.Unmarshal([]byte(row.Course), &job.JobCourse))
	return job, err
}
