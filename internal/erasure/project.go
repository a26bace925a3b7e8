package erasure

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// eventTables are what a receipt counts of a project, and derivedTables the rest that has a project's rows.
var (
	eventTables   = []*schema.Table{schema.Logs, schema.Spans, schema.Errors, schema.Calls, schema.Activity, schema.MetricSamples}
	derivedTables = []*schema.Table{
		schema.TraceMinutes, schema.SpanRollups, schema.Bodies, schema.ActivityFeed, schema.ActivityRollups, schema.ActivityIDs,
		schema.MetricSeries, schema.MetricMetadata,
	}
)

// closeProject ends all access to a project, and empties the row store and memory of it. It can be repeated.
func (e *eraser) closeProject(ctx context.Context, project control.Owner) error {
	if _, err := e.Budgets.Forget(ctx, project.Project, ""); err != nil {
		return err
	}
	if err := e.Store.DeleteProject(ctx, project); err != nil {
		return err
	}
	e.Customers.ForgetProject(project.Project)
	e.ForgetSeries(project.Project)
	return nil
}

// eraseProject lets the spool load what it has of the project, since a batch's rows may never change, and then deletes that too.
func (w *work) eraseProject(ctx context.Context) error {
	if err := w.closeProject(ctx, w.Owner); err != nil {
		return err
	}
	if err := w.inPasses(ctx, w.emptyTables); err != nil {
		return err
	}
	w.progress("Deleting the project's settings and files")
	if err := w.deletePlacements(ctx, func(*clickhouse.Parameters) string { return "1" }); err != nil {
		return err
	}
	for _, src := range w.Sources {
		if err := w.paused(ctx, src.table.Signal, func() error { return w.forgetPlacements(ctx, src) }); err != nil {
			return err
		}
	}
	return errors.Join(
		w.Spool.DropAsides(w.Project), w.eraseCopies(ctx, nil), w.forgetOtherJobs(ctx), w.Store.UnnameCustomer(ctx, w.Project, ""), w.closeProject(ctx, w.Owner))
}

func (s selection) countOfProject(ctx context.Context, read reader, table *schema.Table) (int64, error) {
	return read.number(ctx, s.inProject("count", func(_ *clickhouse.Parameters, inProject string) string {
		return fmt.Sprintf("SELECT count() FROM %s WHERE %s", table.Name, inProject)
	}))
}

func (w *work) emptyTables(ctx context.Context) error {
	for i, table := range slices.Concat(eventTables, derivedTables) {
		if i < len(eventTables) {
			w.announce(table.Signal)
		}
		found, err := w.find(ctx, table.Name, table.Signal, func(found *finding) (err error) {
			if i >= len(eventTables) {
				found.Signal = ""
			}
			found.Rows, err = w.countOfProject(ctx, w.readForJob, table)
			return err
		})
		if err == nil && found.Rows > 0 {
			err = w.mutate(ctx, table.Name, w.inProject("delete", func(_ *clickhouse.Parameters, inProject string) string {
				return fmt.Sprintf("ALTER TABLE %s DELETE WHERE %s", table.Name, inProject)
			}))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// forgetOtherJobs deletes the project's jobs with their parameters. The receipts of its erasures stay.
func (w *work) forgetOtherJobs(ctx context.Context) error {
	const page = 500
	for filter := (control.JobFilter{Project: w.Project}); ; {
		listed, err := w.Store.Jobs(ctx, filter, page)
		for _, job := range listed {
			if filter.Below = job.ID; job.ID != w.ID && err == nil {
				err = errors.Join(w.Jobs.Forget(ctx, job.ID), w.dropKeysOf(ctx, job))
			}
		}
		if err != nil || len(listed) < page {
			return err
		}
	}
}

func (w *work) dropKeysOf(ctx context.Context, job control.Job) error {
	if job.Kind != erasureJob || job.State != control.JobFailed {
		return nil
	}
	other := work{eraser: w.eraser, selection: selection{Erasure: control.Erasure{ID: job.ID}}}
	return other.dropKeys(ctx)
}
