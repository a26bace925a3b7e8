package exports

import (
	"cmp"
	"context"
	"errors"
	"os"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/sync/errgroup"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/jobs"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/spool"
)

const (
	// The count only serves to show progress, which otherwise goes by time.
	countPatience = 3 * time.Second
	// A range that is too much for one query is cut into this many, down to the narrowest.
	slicesOfRange, narrowest = 8, time.Second
)

// parameters are an order, with its times fixed and with what its author could see.
type parameters struct {
	Signal, Search, Format, Columns, Sort string
	From, To                              time.Time
	BodyServices                          []string // nil is all; the job has the others
}

// place is how far the rows have been read.
type place struct {
	From, To time.Time     // what is left
	Width    time.Duration // of the slice of that which is read next
	Cursor   string        // within that slice
}

// progress is what a job saves after each page.
type progress struct {
	place
	mark
	Rows, Expected int64
	Node           string `json:",omitempty"` // that has the file
}

// Result is the receipt of an export.
type Result struct {
	Rows       int64 `json:"rows"`
	Bytes      int64 `json:"bytes" doc:"Of the compressed file."`
	PlainBytes int64 `json:"plain_bytes" doc:"Once it is decompressed."`
}

// export is one attempt at a job.
type export struct {
	*Exports
	parameters
	run    *jobs.Run
	job    jobs.Job
	file   explore.File
	search query.Node
}

func (e *Exports) work(ctx context.Context, run *jobs.Run) (err error) {
	x, saved := &export{Exports: e, run: run, job: run.Job()}, progress{}
	if err := run.Load(&x.parameters, &saved); err != nil {
		return err
	}
	if x.file, err = e.sources[x.Signal].File(e.reads, x.Format, x.Columns, x.Sort); err != nil {
		return err
	}
	if x.search, err = query.Parse(x.Search); err != nil {
		return err
	}
	// The file is gone after a restore, and after it has run out of room.
	if info, err := os.Stat(e.path(x.job)); err != nil || saved.Bytes == 0 || info.Size() < saved.Bytes || saved.Node != e.nodes.ID() {
		saved = progress{place: place{From: x.From, To: x.To, Width: x.To.Sub(x.From)}, Expected: x.count(ctx), Node: e.nodes.ID()}
	}
	err = x.write(ctx, saved)
	if errors.Is(err, syscall.ENOSPC) {
		err = errDiskFull
	}
	if _, noRoom := errors.AsType[roomError](err); noRoom {
		return errors.Join(jobs.Fail("%v", err), e.remove(x.job))
	}
	if cause := explore.Cause(err); cause != "" && ctx.Err() == nil && !clickhouse.Transient(err) {
		return jobs.Fail("%s", cause)
	}
	return err
}

// selection returns the rows in a range, of those that the project still keeps.
func (x *export) selection(from, to time.Time) (control.Project, explore.Selection, error) {
	project, exists := x.store.Project(x.job.Project)
	if !exists {
		return project, explore.Selection{}, jobs.Fail("the project has been deleted")
	}
	now := time.Now()
	scope := query.NewScope(project.ID, x.job.Services, x.sources[x.Signal].KeptFor(project.Retention), now)
	if x.BodyServices == nil || len(x.BodyServices) > 0 {
		scope = scope.WithBodies(x.BodyServices, now.Add(-project.Retention.Of(event.Bodies)))
	}
	return project, explore.Selection{Scope: scope.Since(from).Before(to), Search: x.search}, nil
}

// count returns 0 if it cannot tell soon.
func (x *export) count(ctx context.Context) int64 {
	ctx, cancel := context.WithTimeout(ctx, countPatience)
	defer cancel()
	_, selection, _ := x.selection(x.From, x.To) // the first page reports any error
	rows, _ := x.file.Count(ctx, selection)
	return rows
}

// page is some rows, and the place after them.
type page struct {
	explore.FilePage
	next place
}

// write reads one page while it compresses the one before.
func (x *export) write(ctx context.Context, saved progress) error {
	if err := os.MkdirAll(x.dir, 0o700); err != nil {
		return err
	}
	file, err := openArchive(x.path(x.job), saved.mark)
	if err != nil {
		return err
	}
	defer func() { _ = file.file.Close() }() // what counts has been synced
	if saved.Bytes == 0 {
		_, _ = file.Write(x.file.Head) // the writer keeps its error for the next call
	}
	pages, start := make(chan page), saved.place
	both, ctx := errgroup.WithContext(ctx)
	both.Go(func() error {
		defer close(pages)
		return x.read(ctx, start, pages)
	})
	both.Go(func() error {
		for p := range pages {
			if err := x.append(ctx, file, p, &saved); err != nil {
				return err
			}
		}
		return nil
	})
	if err := both.Wait(); err != nil {
		return err
	}
	whole, err := file.finish()
	return cmp.Or(err, spool.SyncPath(x.dir), x.run.SetResult(Result{saved.Rows, whole.Bytes, whole.PlainBytes}))
}

func (x *export) append(ctx context.Context, file *archive, p page, saved *progress) (err error) {
	if err := p.Write(file.Writer); err != nil {
		return err
	}
	if saved.mark, err = file.sync(); err != nil {
		return err
	}
	if err := x.checkRoom(x.job.Project); err != nil {
		return err
	}
	saved.place, saved.Rows = p.next, saved.Rows+int64(p.Rows)
	done, total := saved.Rows, saved.Expected
	if total == 0 {
		done, total = int64(x.To.Sub(x.From)-p.next.To.Sub(p.next.From)), int64(x.To.Sub(x.From))
	}
	x.run.Progress(humanize.Comma(saved.Rows)+" rows written", done, total)
	return x.run.Save(ctx, saved)
}

// read sends the pages from a place on. A search that few rows match may take too long over the whole range, and is then run in slices.
func (x *export) read(ctx context.Context, at place, pages chan<- page) error {
	for at.From.Before(at.To) {
		from, to := at.To.Add(-at.Width), at.To
		if x.Sort == oldestFirst {
			from, to = at.From, at.From.Add(at.Width)
		}
		project, selection, err := x.selection(at.From, at.To)
		if err != nil {
			return err
		}
		selection.Scope = selection.Scope.Since(from).Before(to)
		rows, err := x.file.Page(ctx, project, selection, at.Cursor)
		if (errors.Is(err, clickhouse.ErrTimeout) || errors.Is(err, clickhouse.ErrOutOfMemory)) && at.Width > narrowest {
			at.Width = max(at.Width/slicesOfRange, narrowest)
			continue
		}
		if err != nil {
			return err
		}
		at = at.after(rows, x.Sort == oldestFirst)
		select {
		case pages <- page{rows, at}:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// after returns the place that follows a page.
func (p place) after(rows explore.FilePage, ascending bool) place {
	switch more := rows.Next != ""; {
	case more && ascending:
		p.From, p.Cursor = rows.Last, rows.Next
	case more:
		p.To, p.Cursor = rows.Last.Add(1), rows.Next
	case ascending:
		p.From, p.Cursor = p.From.Add(p.Width), ""
	default:
		p.To, p.Cursor = p.To.Add(-p.Width), ""
	}
	if rows.Next == "" { // so that one slow moment does not leave a year to be read by the second
		p.Width += p.Width / 4
	}
	p.Width = min(p.Width, p.To.Sub(p.From))
	return p
}
