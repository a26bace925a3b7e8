// Package jobs runs long work: in order, a few at a time, and on through restarts.
package jobs

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
)

// Job is an order, and how far it has come.
type Job = control.Job

// Kind is one sort of work.
type Kind struct {
	Name  string // such as erasure
	Title string // for people, such as "Erase data"
	// Run does the work. It is called afresh after a restart, a transient error and a retry, so all that it does must be
	// harmless to repeat. It must return when ctx ends. Fail and Again say what its errors lead to.
	Run func(ctx context.Context, run *Run) error
	// Abandon, if set, clears up after a job that is cancelled. It too may be repeated. A job that was never Started
	// does not wait for its locks, so another may then be at work on the same data.
	Abandon func(ctx context.Context, run *Run) error

	Audience Audience
	Cancel   Cancellation
	// Confidential keeps errors' messages out of the log, has ClickHouse forget each mutation that has ended, and wipes the
	// parameters and saved state of a job that is done or cancelled.
	Confidential bool
	// Keep is how long a job that has ended is listed; by default 90 days.
	Keep time.Duration
}

// Audience is who sees a project's job. Its admins always do, and may cancel and retry it.
type Audience int

// The audiences.
const (
	Admins   Audience = iota
	Everyone          // whose access is not restricted to some services
	Orderer           // who may also cancel and retry it, while they still see all the services that they saw
)

// Cancellation says when a job may be cancelled. Cancelling one that has failed gives it up.
type Cancellation int

// The cancellations.
const (
	UntilBegun  Cancellation = iota
	AnyTime                  // its context ends, and its statement is killed
	WhenChecked              // its Run calls Run.Cancelled wherever it can stop
	OnceFailed
	Never // nobody could order it again, so one that has failed waits for a retry however long that takes
)

// Order asks for a job.
type Order struct {
	Kind    string
	Project event.ProjectID // 0 for a job of the server, which only operators see
	// Subject is shown after the kind's title, such as a model's name. It is never wiped.
	Subject string
	// From and To are the range of data that is shown with it, if it has one.
	From, To   time.Time
	Parameters any // as JSON; never shown
	// Locks name the data that it works on. Jobs run one after another if a lock of one is, or is a folder above, a lock of the other.
	Locks []string
	// Key, if set, makes an order return the unfinished job that has its kind, project and key, if there is one.
	Key string
}

// AllData is the lock that excludes every Data.
const AllData = "data"

// Data returns the lock on a project's data, or on a part of it such as Data(7, "spans").
func Data(project event.ProjectID, part ...string) string {
	return strings.Join(append([]string{AllData, fmt.Sprint(project)}, part...), "/")
}

// Register adds a kind. Call it before Run.
func (r *Runner) Register(kind Kind) { r.kinds[kind.Name] = kind }

// Order queues a job durably for the caller of an operation, whose context ctx must be. api.Explain suits its errors.
func (r *Runner) Order(ctx context.Context, order Order) (Job, error) {
	access := api.AccessFrom(ctx)
	job := Job{Author: access.Actor, Owner: ownerOf(access.Caller)}
	if access.Project.ID != 0 {
		job.Services = access.Services
	}
	return r.order(ctx, order, job)
}

// OrderAs is Order outside a request. author is what is shown, such as "schedule".
func (r *Runner) OrderAs(ctx context.Context, author string, order Order) (Job, error) {
	return r.order(ctx, order, Job{Author: author})
}

func (r *Runner) order(ctx context.Context, order Order, job Job) (_ Job, err error) {
	if _, known := r.kinds[order.Kind]; !known {
		return job, fmt.Errorf("no kind of job is named %q", order.Kind)
	}
	if job.Parameters, err = json.Marshal(order.Parameters); err != nil {
		return job, err
	}
	project, _ := r.store.Project(order.Project)
	job.Kind, job.Organisation, job.Project = order.Kind, project.Organisation, order.Project
	job.Subject, job.Locks, job.Key = order.Subject, order.Locks, order.Key
	job.From, job.To = toNanos(order.From), toNanos(order.To)
	defer r.announce()
	return r.store.CreateJob(ctx, job)
}

func toNanos(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixNano()
}

func ownerOf(caller control.Caller) string {
	if caller.Via == control.ViaServiceToken {
		return "token " + caller.TokenName
	}
	return fmt.Sprint("user ", caller.User.ID)
}
