package exports

import (
	"bufio"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/control/storetest"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/jobs"
	"github.com/plimsoll/plimsoll/internal/jobs/jobstest"
)

// counting is a signal whose rows are the numbers from 0, four to each hour, and which is slow over more than three days.
type counting struct {
	start time.Time
	// before is called with the number of each page that is asked for, and may fail it.
	before func(ctx context.Context, page int) error
	pages  int
}

const countedRows, pageRows = 1000, 70

func (*counting) Holds() event.Signal                       { return event.Logs }
func (*counting) KeptFor(r control.Retention) time.Duration { return r.Of(event.Logs) }

func numbers(sort string) []int {
	all := make([]int, countedRows)
	for i := range all {
		all[i] = i
	}
	if sort != oldestFirst {
		slices.Reverse(all)
	}
	return all
}

func (c *counting) File(_ explore.Routes, _, _, sort string) (explore.File, error) {
	count := func(context.Context, explore.Selection) (int64, error) { return 0, clickhouse.ErrTimeout }
	return explore.File{Head: []byte("n\n"), Count: count, Page: func(ctx context.Context, _ control.Project, s explore.Selection, cursor string) (page explore.FilePage, err error) {
		if s.Scope.To().Sub(s.Scope.From()) > 72*time.Hour {
			return page, clickhouse.ErrTimeout
		}
		c.pages++
		rest, text := numbers(sort), ""
		if after, err := strconv.Atoi(cursor); err == nil {
			rest = rest[slices.Index(rest, after)+1:]
		}
		for _, n := range rest {
			at := c.start.Add(time.Duration(n/4) * time.Hour)
			if at.Before(s.Scope.From()) || !at.Before(s.Scope.To()) {
				continue
			}
			if page.Rows == pageRows {
				page.Next = cursor
				break
			}
			page.Rows, page.Last, cursor, text = page.Rows+1, at, strconv.Itoa(n), text+fmt.Sprintln(n)
		}
		page.Write = func(w *bufio.Writer) error { _, err := w.WriteString(text); return err }
		return page, c.before(ctx, c.pages)
	}}, nil
}

type fixture struct {
	*Exports
	t      *testing.T
	source *counting
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newFixture(t *testing.T, projectBytes int64, before func(context.Context, int) error) fixture {
	t.Parallel()
	dir := t.TempDir()
	store, err := control.Open(t.Context(), storetest.Location(t))
	check(t, err)
	t.Cleanup(func() { _ = store.Close() })
	_, err = store.Bootstrap(t.Context(), "", "")
	check(t, err)
	source := &counting{start: time.Now().Add(-20 * 24 * time.Hour), before: before}
	e := New(Config{Dir: filepath.Join(dir, "exports"), Store: store, Runner: jobs.New(store, nil), Sources: []explore.Exporter{source}, ProjectBytes: projectBytes})
	jobstest.Start(t, e.runner)
	return fixture{e, t, source}
}

func (f fixture) start(sort string) jobs.Job {
	asked := parameters{Signal: "logs", Sort: sort, From: f.source.start, To: time.Now()}
	job, err := f.runner.OrderAs(f.t.Context(), "test", jobs.Order{Kind: kind, Project: 1, Parameters: asked, Locks: []string{"exports/1"}})
	check(f.t, err)
	return job
}

func (f fixture) wantWhole(job jobs.Job, sort string) {
	f.t.Helper()
	jobstest.Await(f.t, f.runner, job.ID, control.JobDone)
	file, err := os.Open(f.path(job))
	check(f.t, err)
	defer func() { _ = file.Close() }()
	reader, err := gzip.NewReader(file)
	check(f.t, err)
	reader.Multistream(false)
	text, err := io.ReadAll(reader)
	check(f.t, err)
	if got, want := fmt.Sprint(strings.Fields(string(text))), "[n "+fmt.Sprint(numbers(sort))[1:]; got != want {
		f.t.Errorf("sorted by %s, the file has %s", sort, got)
	}
}

func (f fixture) wantFiles(want int) {
	f.t.Helper()
	if files, err := f.files(); err != nil || len(files) != want {
		f.t.Errorf("there are %d files, want %d: %v", len(files), want, err)
	}
}

func TestAnInterruptedExportIsOneWholeFile(t *testing.T) {
	f := newFixture(t, 1<<20, func(_ context.Context, page int) error {
		if page%9 == 0 {
			return errors.New("broken")
		}
		return nil
	})
	for _, sort := range []string{oldestFirst, "-time"} {
		job := f.start(sort)
		for ended, err := f.runner.Await(t.Context(), job.ID); ended.State == control.JobFailed; ended, err = f.runner.Await(t.Context(), job.ID) {
			check(t, err)
			torn, err := os.OpenFile(f.path(job), os.O_WRONLY|os.O_APPEND, 0)
			check(t, err)
			_, err = torn.WriteString("half a page")
			if f.source.pages == 18 { // as after a restore
				err = os.Remove(f.path(job))
			}
			check(t, errors.Join(err, torn.Close(), f.runner.Retry(t.Context(), job.ID)))
		}
		f.wantWhole(job, sort)
	}
}

func TestExportsAreBoundedAndDeleted(t *testing.T) {
	holding, held := false, make(chan struct{})
	f := newFixture(t, 3000, func(ctx context.Context, _ int) error {
		if holding {
			close(held)
			<-ctx.Done()
		}
		return ctx.Err()
	})
	first := f.start(oldestFirst)
	f.wantWhole(first, oldestFirst)
	if second := jobstest.Await(t, f.runner, f.start(oldestFirst).ID, control.JobFailed); !strings.Contains(second.Cause, "--export-size") {
		t.Error("an export without room failed with:", second.Cause)
	}
	check(t, os.WriteFile(f.path(jobs.Job{Project: 1, ID: 99}), nil, 0o600))
	check(t, f.sweep(t.Context()))
	f.wantFiles(1)

	first = jobstest.Await(t, f.runner, first.ID, control.JobDone)
	first.Expires = time.Now().Add(-time.Minute)
	check(t, errors.Join(f.store.SaveJob(t.Context(), first), f.sweep(t.Context())))
	f.wantFiles(0)

	f.wantWhole(f.start(oldestFirst), oldestFirst)
	holding = true
	f.start(oldestFirst)
	f.start(oldestFirst)
	<-held
	deleted, err := f.Purge(t.Context(), 1)
	check(t, err)
	if left, err := f.store.Jobs(t.Context(), control.JobFilter{}, 10); deleted != 2 || len(left) > 0 || err != nil {
		t.Errorf("a purge deleted %d files, want 2, and left %d jobs: %v", deleted, len(left), err)
	}
	f.wantFiles(0)
}
