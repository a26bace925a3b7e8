// Package erasure deletes what matches a search, a customer or a whole project from every place that holds it.
package erasure

import (
	"context"
	"sync"
	"time"

	"github.com/plimsoll/plimsoll/internal/attributes"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/jobs"
	"github.com/plimsoll/plimsoll/internal/nodes"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// Config is the stores, and the features that keep copies of events or something made from them.
type Config struct {
	Store   *control.Store
	Tally   *control.Tally
	Spool   Spool
	Nodes   *nodes.Nodes
	Cluster *clickhouse.Cluster
	Jobs    *jobs.Runner
	Reads   explore.Routes
	Sources []Source

	Alerts interface {
		Forget(ctx context.Context, project event.ProjectID, quotes control.Quotes) error
	}
	Budgets interface {
		// Forget deletes a customer's budgets, or with "" all of the project's.
		Forget(ctx context.Context, project event.ProjectID, customer string) (deleted int64, err error)
	}
	Customers interface {
		// ForgetEvents drops what is held for streams.
		ForgetEvents(project event.ProjectID)
		ForgetIncidents(ctx context.Context, project event.ProjectID, types map[control.CustomerType]bool) (notifications int64, err error)
		ForgetDebugModes(ctx context.Context, project event.ProjectID, customer string) error
		ForgetProject(project event.ProjectID)
	}
	Rollups interface {
		// AfterErasure makes the rollups of whole days agree with their rows, unless those have expired.
		AfterErasure(ctx context.Context, run *jobs.Run, project event.ProjectID, signal event.Signal, from, to time.Time) (kept []time.Time, err error)
		// Discard drops what an interrupted rebuild has left.
		Discard(ctx context.Context, project event.ProjectID) error
	}
	Exports interface {
		Purge(ctx context.Context, project event.ProjectID) (files int, err error)
	}
	// AwaitSpooled returns once the LLM calls that have ended are in the spool.
	AwaitSpooled func(context.Context) error
	// ForgetSeries drops what memory has of a project's metrics.
	ForgetSeries func(event.ProjectID)

	// Sweep removes what ClickHouse keeps of deleted parts and finished queries, outside its tables.
	Sweep func(context.Context) error
	// Beyond returns what may hold a project's events and is out of reach, such as backups.
	Beyond func(event.ProjectID) []Remnant
	// SettingOf names a setting of the server that sends data to a project, if there is one.
	SettingOf func(control.Project) string
}

// Source is a signal that can be searched.
type Source struct {
	table   *schema.Table
	catalog *attributes.Catalog
	// rows yields the events of a spool frame's payload.
	rows func(payload []byte, yield func(query.Record) bool) error
}

// SourceOf returns the Source of an explorer's signal.
func SourceOf[Row query.Record](signal explore.Signal[Row]) Source {
	return Source{signal.Table, signal.Catalog, func(payload []byte, yield func(query.Record) bool) error {
		return signal.FrameRows(payload, func(row Row) bool { return yield(row) })
	}}
}

// eraser takes orders and carries them out.
type eraser struct {
	Config
	database jobs.Database
	// ordering is held from a job's order until its erasure is stored.
	ordering sync.Mutex
}

// The kinds of job.
const (
	erasureJob  = "erasure"
	deletionJob = "project-deletion"
)

// Register adds the kinds of job and the routes.
func Register(config Config) {
	e := &eraser{Config: config, database: jobs.Whole(config.Cluster)}
	e.Jobs.Register(jobs.Kind{Name: erasureJob, Title: "Erase data", Run: e.run, Abandon: e.abandon, Cancel: jobs.UntilBegun, Confidential: true})
	e.Jobs.Register(jobs.Kind{Name: deletionJob, Title: "Delete a project", Run: e.run, Abandon: e.abandon, Cancel: jobs.Never, Confidential: true})
	nodes.Handle(e.Nodes, forgetCall, e.forgetHere)
	e.addRoutes()
}

// reader runs a SELECT: for a preview as any other read of a request, and for a job without a request's deadline.
type reader func(ctx context.Context, statement clickhouse.Statement, visit func(clickhouse.Row) error) error

// number adds up the first column.
func (read reader) number(ctx context.Context, statement clickhouse.Statement) (n int64, err error) {
	err = read(ctx, statement, func(row clickhouse.Row) error {
		n += row.Int(0)
		return nil
	})
	return n, err
}

// readForJob reads the rows of all shards. With pinned projects, each cluster gives a result of its own.
func (e *eraser) readForJob(ctx context.Context, statement clickhouse.Statement, visit func(clickhouse.Row) error) error {
	return e.database.QueryEverywhere(ctx, quietly(statement), visit)
}

// quietly leaves cores to the searches, and keeps a read out of a server's query log.
func quietly(statement clickhouse.Statement) clickhouse.Statement {
	statement.SQL += " SETTINGS max_threads = 2, log_queries = 0, precise_float_parsing = 1"
	return statement
}
