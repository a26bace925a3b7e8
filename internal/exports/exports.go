// Package exports writes the rows of a search to a compressed file, as a job, and keeps that for a while to be downloaded.
package exports

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/jobs"
	"github.com/plimsoll/plimsoll/internal/nodes"
	"github.com/plimsoll/plimsoll/internal/spool"
)

const (
	kind        = "export"
	oldestFirst = "time"

	// Long enough for a weekend, and short beside any retention.
	keptFor       = 3 * 24 * time.Hour
	sweepInterval = 10 * time.Minute
	// Exports stop far sooner than intake does: at this much free disk, or a quarter of a small one.
	leastFreeBytes = 2 << 30
	// A job that is running stops at once, but one that is held up needs a turn to do so.
	stopPatience = 5 * time.Second
)

// Config is what exports need.
type Config struct {
	Dir     string
	Store   *control.Store
	Runner  *jobs.Runner
	Nodes   *nodes.Nodes
	Reads   explore.Routes
	Sources []explore.Exporter
	// ProjectBytes is the most that the files of one project may take together.
	ProjectBytes int64
	// FreeShare is the share of the disk below which rows would be deleted early, or 0.
	FreeShare float64
}

// Exports is the files of all projects.
type Exports struct {
	dir          string
	store        *control.Store
	runner       *jobs.Runner
	nodes        *nodes.Nodes
	reads        explore.Routes
	sources      map[string]explore.Exporter // by signal
	projectBytes int64
	freeShare    float64
}

// New adds the kind of job to the runner.
func New(c Config) *Exports {
	e := &Exports{c.Dir, c.Store, c.Runner, c.Nodes, c.Reads, map[string]explore.Exporter{}, c.ProjectBytes, c.FreeShare}
	e.answerPeers()
	for _, source := range c.Sources {
		e.sources[source.Holds().String()] = source
	}
	c.Runner.Register(jobs.Kind{
		Name: kind, Title: "Export", Run: e.work, Audience: jobs.Orderer, Cancel: jobs.AnyTime, Keep: keptFor,
		Abandon: func(_ context.Context, run *jobs.Run) error { return e.remove(run.Job()) },
	})
	return e
}

const fileName = "%d-%d.gz" // of the project and the job

func (e *Exports) path(job jobs.Job) string {
	return filepath.Join(e.dir, fmt.Sprintf(fileName, job.Project, job.ID))
}

func (e *Exports) remove(job jobs.Job) error {
	if err := os.Remove(e.path(job)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// files returns those in the folder, each as a job that has only its project and id.
func (e *Exports) files() (found []jobs.Job, err error) {
	entries, err := os.ReadDir(e.dir)
	for _, entry := range entries {
		var job jobs.Job
		if _, err := fmt.Sscanf(entry.Name(), fileName, &job.Project, &job.ID); err == nil {
			found = append(found, job)
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return found, err
}

// roomError says why no more may be written.
type roomError string

func (e roomError) Error() string { return string(e) }

const errDiskFull = roomError("the server's disk has too little room for the export; narrow the search, or delete earlier exports")

func (e *Exports) checkRoom(project event.ProjectID) error {
	files, err := e.files()
	if err != nil {
		return err
	}
	taken := int64(0)
	for _, file := range files {
		if info, err := os.Stat(e.path(file)); err == nil && file.Project == project {
			taken += info.Size()
		}
	}
	if taken > e.projectBytes {
		return roomError(fmt.Sprintf("a project's exports may take %s together (--export-size); narrow the search, or delete earlier exports",
			humanize.IBytes(uint64(e.projectBytes))))
	}
	free, total, err := spool.DiskSpace(filepath.Dir(e.dir))
	if err == nil && free < min(leastFreeBytes, total/4)+uint64(e.freeShare*float64(total)) {
		return errDiskFull
	}
	return err
}

// discard stops an export if need be, and deletes its file and its job, which holds its search.
func (e *Exports) discard(ctx context.Context, job jobs.Job) error {
	if job.Finished.IsZero() {
		err := e.runner.Cancel(ctx, job.ID)
		if _, hasEnded := errors.AsType[*api.Problem](err); err != nil && !hasEnded && !errors.Is(err, control.ErrNotFound) {
			return err
		}
		stopping, cancel := context.WithTimeout(ctx, stopPatience)
		defer cancel()
		_, _ = e.runner.Await(stopping, job.ID) // Forget refuses one that still runs
	}
	if err := e.runner.Forget(ctx, job.ID); err != nil {
		return err
	}
	return e.remove(job)
}

// each visits the exports of a project, or of all if that is 0, newest first.
func (e *Exports) each(ctx context.Context, project event.ProjectID, visit func(jobs.Job) error) error {
	const pageJobs = 200
	for filter := (control.JobFilter{Project: project, Kind: kind}); ; {
		found, err := e.store.Jobs(ctx, filter, pageJobs)
		for _, job := range found {
			if filter.Below = job.ID; err == nil {
				err = visit(job)
			}
		}
		if err != nil || len(found) < pageJobs {
			return err
		}
	}
}

// Purge stops the exports of a project, and deletes them all with their searches. It returns how many files there were.
// Its errors suit a job.
func (e *Exports) Purge(ctx context.Context, project event.ProjectID) (deleted int, err error) {
	files, err := e.files()
	if err == nil {
		err = e.each(ctx, project, func(job jobs.Job) error { return e.discard(ctx, job) })
	}
	for _, file := range files {
		if file.Project == project && err == nil { // also one whose job is gone
			deleted, err = deleted+1, e.remove(file)
		}
	}
	if err != nil {
		return deleted, err
	}
	more, err := e.removeElsewhere(ctx, named{Project: project})
	return deleted + more, err
}

func hasExpired(job jobs.Job) bool { return !job.Finished.IsZero() && time.Now().After(job.Expires) }

// Run deletes exports as they expire, until ctx ends.
func (e *Exports) Run(ctx context.Context) {
	for tick := time.Tick(sweepInterval); ; {
		if err := e.sweep(ctx); err != nil && ctx.Err() == nil {
			slog.Error("could not delete the exports that have expired", "cause", err)
		}
		select {
		case <-tick:
		case <-ctx.Done():
			return
		}
	}
}

func (e *Exports) sweep(ctx context.Context) error {
	files, err := e.files()
	for _, file := range files {
		switch job, failure := e.store.Job(ctx, file.ID); {
		case errors.Is(failure, control.ErrNotFound):
			err = errors.Join(err, e.remove(file))
		case failure == nil && hasExpired(job):
			err = errors.Join(err, e.discard(ctx, job))
		default:
			err = errors.Join(err, failure)
		}
	}
	return err
}
