package erasure

import (
	"context"
	"errors"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/clock"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/jobs"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// A replaced part stays for as long as a query reads it. One that takes longer than this is hung.
const partPatience = 15 * time.Minute

// sweep removes the bytes of what has been deleted, and last the order's own.
func (w *work) sweep(ctx context.Context) error {
	w.run.Progress("Removing replaced files", 19, 20)
	if err := w.dropKeys(ctx); err != nil {
		return err
	}
	if err := w.awaitReplacedParts(ctx); err != nil {
		return err
	}
	if err := w.Sweep(ctx); err != nil {
		return err
	}
	damaged, err := w.Spool.ClearLeftovers()
	if damaged > 0 {
		w.remain("damaged", "The unreadable bytes of damaged spool segments are kept, and cannot be searched. An operator can delete spool/aside/*.damaged in the data folder.")
	}
	return errors.Join(err, w.findDetachedParts(ctx), w.findOtherOrders(ctx), w.forgetSubject(ctx))
}

func (w *work) forgetSubject(ctx context.Context) error {
	err := w.Store.ForgetErasureSubject(ctx, w.ID)
	if err == nil {
		err = w.Store.Scrub(ctx)
	}
	if errors.Is(err, control.ErrInUse) {
		return jobs.Again(err)
	}
	return err
}

// awaitReplacedParts waits for all that are replaced at present, since one that a merge replaced earlier may hold the rows too.
func (w *work) awaitReplacedParts(ctx context.Context) error {
	giveUp := time.Now().Add(partPatience)
	return w.database.OnEachServer(ctx, func(server *clickhouse.Admin) error { return w.awaitReplacedOn(ctx, server, giveUp) })
}

func (w *work) awaitReplacedOn(ctx context.Context, server *clickhouse.Admin, giveUp time.Time) error {
	var awaited map[string]bool
	for delay := 20 * time.Millisecond; ; delay = min(2*delay, time.Second) {
		left, ofPlacements := map[string]bool{}, false
		// Only a query that names _state is shown the parts that are being deleted.
		const sql = "SELECT table, concat(table, '/', name), _state FROM system.parts WHERE database = currentDatabase() AND _state NOT IN ('Active', 'PreActive', 'Temporary')"
		err := server.Query(ctx, quietly(clickhouse.Statement{Name: "erasure-parts", SQL: sql}), func(row clickhouse.Row) error {
			if part := string(row.Text(1)); awaited == nil || awaited[part] {
				left[part], ofPlacements = true, ofPlacements || string(row.Text(0)) == schema.PlacementsTable
			}
			return nil
		})
		if ofPlacements && err == nil {
			err = clearPlacements(ctx, server)
		}
		switch awaited = left; {
		case clickhouse.Hidden(err):
			w.remain("replaced_parts", "ClickHouse removes the files of replaced parts by itself. That could not be seen without the grant SELECT ON system.parts.")
			return nil
		case err != nil || len(awaited) == 0:
			return err
		case time.Now().After(giveUp):
			w.remain("replaced_parts", "ClickHouse has kept replaced parts for over %v, and their files may hold erased rows. plimsoll doctor says why.", partPatience)
			return nil
		}
		if err := clock.Sleep(ctx, delay); err != nil {
			return err
		}
	}
}

func (w *work) findDetachedParts(ctx context.Context) error {
	count := quietly(clickhouse.Statement{Name: "erasure-parts", SQL: "SELECT count() FROM system.detached_parts WHERE database = currentDatabase()"})
	return w.database.OnEachServer(ctx, func(server *clickhouse.Admin) error {
		detached, err := reader(server.Query).number(ctx, count)
		if detached > 0 {
			w.remain("detached_parts", "ClickHouse has detached parts, which no statement can search or change. plimsoll doctor lists them for an operator to drop.")
		}
		if clickhouse.Hidden(err) {
			return nil
		}
		return err
	})
}

// findOtherOrders names the failed erasures that keep their search for a retry, and wipes those that can have none.
func (w *work) findOtherOrders(ctx context.Context) error {
	others, err := w.Store.ErasuresWithSubject(ctx)
	for _, other := range others {
		switch job, failure := w.Store.Job(ctx, other.ID); {
		case errors.Is(failure, control.ErrNotFound):
			err = errors.Join(err, w.Store.ForgetErasureSubject(ctx, other.ID))
		case job.State == control.JobFailed && other.Project == w.Project:
			w.remain("orders", "Erasure %d has failed, and keeps its search or customer until its job is retried or cancelled.", other.ID)
		default:
			err = errors.Join(err, failure)
		}
	}
	return err
}
