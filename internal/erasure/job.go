package erasure

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/jobs"
	"github.com/plimsoll/plimsoll/internal/schema"
)

const (
	// The second pass proves the first, and takes what was on its way meanwhile. Only a sender that goes on needs more.
	maxPasses = 3
	// An erasure keeps backups and rebuilds waiting, so it fails rather than wait longer for a spool that is stalled.
	drainPatience = 30 * time.Minute
)

// work is one attempt at an erasure.
type work struct {
	*eraser
	selection
	run   *jobs.Run
	state state
	pass  int
	stage int64 // counts what has been begun, for the progress
}

// state is saved with the job. It holds nothing that users sent.
type state struct {
	// Found is by step, so that one which is repeated counts once.
	Found   map[string]finding `json:"found"`
	Others  map[string]int64   `json:"others"`
	Remains []Remnant          `json:"remains"`
}

// finding is the rows of one signal that one pass deletes.
type finding struct {
	Signal string  `json:"signal"`
	Rows   int64   `json:"rows"`
	Days   []int64 `json:"days,omitempty"` // their starts in seconds, in order
	// Batches has the last of each loader's epoch that holds any.
	Batches map[uint32]uint32 `json:"batches,omitempty"`
	// Keys is how many calls or series were listed.
	Keys int64 `json:"keys,omitempty"`
}

func (e *eraser) begin(ctx context.Context, run *jobs.Run) (*work, error) {
	e.ordering.Lock()
	defer e.ordering.Unlock()
	w := &work{eraser: e, run: run, state: state{Found: map[string]finding{}, Others: map[string]int64{}}}
	var err error
	if w.Erasure, err = e.Store.Erasure(ctx, run.Job().ID); err != nil {
		return nil, err
	}
	return w, run.Load(nil, &w.state)
}

func (e *eraser) run(ctx context.Context, run *jobs.Run) error {
	w, err := e.begin(ctx, run)
	if errors.Is(err, control.ErrNotFound) {
		return jobs.Fail("the server stopped before it had taken the whole order; nothing was erased, so order it again")
	}
	if err != nil {
		return err
	}
	if err := run.Step(ctx, "erase", func() error { return w.erase(ctx) }); err != nil {
		return err
	}
	if err := w.sweep(ctx); err != nil {
		return err
	}
	receipt := w.receipt()
	text, err := json.Marshal(receipt)
	if err = cmp.Or(err, run.SetResult(receipt)); err != nil {
		return err
	}
	return e.Store.FinishErasure(ctx, w.ID, string(text))
}

// abandon leaves nothing of the order itself. What a failed job has deleted stays so.
func (e *eraser) abandon(ctx context.Context, run *jobs.Run) error {
	w, err := e.begin(ctx, run)
	if errors.Is(err, control.ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	return cmp.Or(w.dropKeys(ctx), e.Store.NoteErasedErrors(ctx, w.Erasure, nil), w.forgetSubject(ctx))
}

func (w *work) erase(ctx context.Context) (err error) {
	if w.Kind != control.ProjectErasure && w.Subject == nil {
		return jobs.Fail("the erasure's project has been deleted")
	}
	if w.selection, err = newSelection(w.Erasure); err != nil {
		return err
	}
	if w.Kind == control.ProjectErasure {
		return w.eraseProject(ctx)
	}
	if err := w.inPasses(ctx, w.eraseSelected); err != nil {
		return err
	}
	w.progress("Erasing what was made from the events")
	return w.eraseDerived(ctx)
}

// inPasses calls once, each time with the spool drained, until it finds nothing.
func (w *work) inPasses(ctx context.Context, once func(context.Context) error) error {
	for w.pass = 1; w.pass <= maxPasses; w.pass++ {
		w.progress("Waiting for the spool to be loaded")
		if err := w.step(ctx, "spool", func() error { return w.drain(ctx) }); err != nil {
			return err
		}
		if err := w.catchUp(ctx); err != nil {
			return err
		}
		if err := once(ctx); err != nil {
			return err
		}
		if !w.foundInPass() {
			return nil
		}
		if w.Kind != control.ProjectErasure { // or a sender that goes on would lose what it sends for as long as this runs
			w.scope = w.scope.Before(w.Ordered.Add(time.Second))
		}
	}
	w.remain("arriving", "Matching events from before the order were still arriving when it ended. Stop their sender, and erase again.")
	return nil
}

func (w *work) foundInPass() bool {
	for step, found := range w.state.Found {
		if found.Rows > 0 && step[0] == w.named("")[0] {
			return true
		}
	}
	return false
}

func (w *work) drain(ctx context.Context) error {
	patient, cancel := context.WithTimeout(ctx, drainPatience)
	defer cancel()
	err := w.AwaitSpooled(patient)
	if err == nil {
		err = w.Spool.Drain(patient)
	}
	if err != nil && ctx.Err() == nil && patient.Err() != nil {
		return jobs.Fail("the spool has not been loaded for %v, and may hold what is to be erased; retry once plimsoll doctor finds it well", drainPatience)
	}
	return err
}

func (w *work) eraseSelected(ctx context.Context) error {
	for _, src := range w.Sources {
		if !w.covers(src.table.Signal) {
			continue
		}
		erase := w.eraseEvents
		if src.table == schema.Calls {
			erase = w.eraseCalls
		}
		w.announce(src.table.Signal)
		if err := erase(ctx, src); err != nil {
			return err
		}
	}
	if !w.covers(event.Metrics) {
		return nil
	}
	w.announce(event.Metrics)
	return errors.Join(w.eraseSeries(ctx), w.forgetElsewhere(ctx, ""))
}

func (w *work) announce(signal event.Signal) {
	if w.pass == 1 {
		w.progress("Erasing " + labels[signal.String()])
	} else {
		w.progress("Looking again for " + labels[signal.String()])
	}
}

// progress expects two passes over every signal, and what follows them.
func (w *work) progress(words string) {
	stages := int64(2*(len(w.Sources)+2) + 3)
	if w.Signal != allSignals {
		stages = 2*2 + 3
	}
	w.run.Progress(words, min(w.stage, stages-1), stages)
	w.stage++
}

// named returns the name of a step in this pass.
func (w *work) named(step string) string { return fmt.Sprint(w.pass, "-", step) }

// step does something once in a pass, and saves what it has added to the state.
func (w *work) step(ctx context.Context, name string, do func() error) error {
	return w.run.Step(ctx, w.named(name), func() error {
		if err := do(); err != nil {
			return err
		}
		return w.run.Save(ctx, w.state)
	})
}

// find is a step whose result later attempts are given too.
func (w *work) find(ctx context.Context, name string, signal event.Signal, look func(*finding) error) (finding, error) {
	err := w.step(ctx, name+"-find", func() error {
		found := finding{Signal: signal.String()}
		err := look(&found)
		w.state.Found[w.named(name)] = found
		return err
	})
	return w.state.Found[w.named(name)], err
}

// mutate runs on every shard, where a subquery sees only that shard's rows.
func (w *work) mutate(ctx context.Context, step string, statement clickhouse.Statement) error {
	return w.run.Mutate(ctx, w.named(step), statement)
}

func (w *work) remain(code, format string, args ...any) {
	w.state.Remains = slices.DeleteFunc(w.state.Remains, func(r Remnant) bool { return r.Code == code })
	w.state.Remains = append(w.state.Remains, Remnant{code, fmt.Sprintf(format, args...)})
}

// paused calls do while a signal's loader is between two batches.
func (w *work) paused(ctx context.Context, signal event.Signal, do func() error) error {
	resume, err := w.Spool.Pause(ctx, signal)
	if err != nil {
		return err
	}
	defer resume()
	if err := w.catchUp(ctx); err != nil {
		return err
	}
	return do()
}

// catchUp gives every replica what has been loaded.
func (w *work) catchUp(ctx context.Context) error {
	tables := []string{schema.PlacementsTable}
	for _, table := range slices.Concat(eventTables, derivedTables) {
		tables = append(tables, table.Name)
	}
	return w.database.CatchUp(ctx, tables...)
}
