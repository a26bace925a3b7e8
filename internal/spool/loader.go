package spool

import (
	"bytes"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
)

const (
	// Large enough that ClickHouse has little to merge, small enough to keep both processes lean.
	batchBytes = 64 << 20
	// Smaller batches wait for this, since ClickHouse pays for each insert however few its rows.
	loadInterval = time.Second
	// Smaller batches of different signals take turns, which leaves a core for requests. A slow one loses its turn after this.
	longestTurn = 250 * time.Millisecond
	// After this long without work the loader gives its memory back.
	idleAfter = 10 * time.Second

	// A flow is steady once work was waiting for this many loads in a row. A PatientSink then waits for patientBytes.
	steadyLoads  = 10
	patientBytes = 2 << 20
)

// ProjectFrame is a frame's payload and its owner.
type ProjectFrame struct {
	Project event.ProjectID
	Payload []byte
}

// Batch is a stretch of the spool. Once a Sink has seen an ID, it stands for the same Frames for good.
type Batch struct {
	ID     uint64 // a random epoch in the upper half, a sequence in the lower
	Frames []ProjectFrame
	// Resumed says that an earlier attempt may have stored any part of it.
	Resumed bool
	// Shard is where every attempt at it must go; 0 on a lone server.
	Shard uint32
}

// Sink stores the batches of one signal.
type Sink interface {
	// Load returns once each row of batch is durably stored exactly once, or is in a returned Rejection.
	// After an error it is called again with the same batch, on a cluster perhaps after others of another epoch.
	// It does not retain the payloads past Idle.
	Load(ctx context.Context, batch Batch) ([]Rejection, error)
	// Idle says that the sink should let go of its buffers.
	Idle()
}

// PatientSink is a Sink whose rows are too cheap for an insert each second to be worth its cost.
type PatientSink interface {
	Sink
	// Patience is how long after one batch of a steady flow the next may wait to grow.
	Patience() time.Duration
}

// Loader moves one signal from the spool to its Sink.
type Loader struct {
	spool  *Spool
	signal event.Signal
	sink   Sink
	cursor *cursor
	// rejected hears of rows that were set aside, once their batch is finished.
	rejected func(Rejection)

	lastID   uint64
	parking  parking
	lastLoad time.Time
	streak   int // of loads for which work was waiting when their interval had passed
	memory   []byte
}

// NewLoader returns the loader of one of the spool's signals.
func (s *Spool) NewLoader(signal event.Signal, sink Sink, rejected func(Rejection)) *Loader {
	return &Loader{spool: s, signal: signal, sink: sink, cursor: s.cursors[signal], rejected: rejected, lastID: newEpoch()}
}

// newEpoch returns an id that is before those of batches which are then finished in order.
func newEpoch() uint64 { return uint64(rand.Uint32()) << 32 }

// Run loads until ctx ends. It retries every failure: nothing in the spool expires.
func (l *Loader) Run(ctx context.Context) error {
	log := l.spool.config.Logger.With("signal", l.signal.String())
	for retry := (Retry{}); ; {
		l.loadParked(ctx, log)
		err := l.loadNext(ctx)
		switch {
		case ctx.Err() != nil:
			return nil
		case errors.Is(err, errParkedDue):
		case err != nil:
			retry.Wait(ctx, log, "could not load; the rows stay in the spool and are tried again", err)
		case retry != Retry{}:
			log.Info("loading has resumed")
			retry = Retry{}
		}
	}
}

func (l *Loader) loadNext(ctx context.Context) error {
	gate := l.spool.gates[l.signal]
	if l.cursor.state.Batch == 0 {
		full, err := l.awaitWork(ctx)
		if err != nil {
			return err
		}
		if err := gate.enter(ctx); err != nil {
			return err
		}
		if !full {
			defer l.takeTurn()()
		}
	}
	defer func() {
		if l.cursor.state.Batch == 0 { // one that failed may be half stored, and keeps the gate until it is whole
			gate.leave()
		}
	}()
	batch, err := l.nextBatch()
	if err != nil {
		return err
	}
	l.lastLoad = time.Now()
	err = l.attempt(ctx, batch, func(batch Batch) error {
		state := l.cursor.state
		state.Route.Shard = batch.Shard
		return l.spool.saveCursor(l.cursor, state, nil)
	}, func() error { return l.spool.saveCursor(l.cursor, l.cursor.state.finished(), batch.Frames) })
	if errors.Is(err, ErrShardAway) && ctx.Err() == nil && l.canGoAround(l.cursor.state.Route.Shard) {
		err = l.park(batch.Frames, err)
	}
	if err != nil {
		return err
	}
	return l.spool.release()
}

// attempt loads a batch. Before it goes to a shard that it was not meant for, place records that; finish records its end.
func (l *Loader) attempt(ctx context.Context, batch Batch, place func(Batch) error, finish func() error) (err error) {
	var rejections []Rejection
	if batch.Shard != unplaced {
		rejections, err = l.sink.Load(ctx, batch)
	}
	if errors.Is(err, ErrShardGone) {
		l.spool.config.Logger.Warn("a batch was being stored on a shard that has left the cluster, and goes to another", "signal", l.signal.String())
	}
	if batch.Shard == unplaced || errors.Is(err, ErrShardGone) {
		if batch.Shard, err = l.chooseShard(batch.Frames); err == nil {
			err = place(batch)
		}
		if err == nil {
			rejections, err = l.sink.Load(ctx, batch)
		}
	}
	if err == nil && (batch.Resumed || len(rejections) > 0) {
		err = l.spool.setAside(l.signal, batch.ID, rejections)
	}
	if err == nil {
		err = finish()
	}
	if err != nil {
		return err
	}
	for _, rejection := range rejections {
		l.rejected(rejection)
	}
	return nil
}

func (l *Loader) takeTurn() (end func()) {
	l.spool.loading.Lock()
	end = sync.OnceFunc(l.spool.loading.Unlock)
	time.AfterFunc(longestTurn, end)
	return end
}

// nextBatch returns the batch in flight, or else fixes the extent and the shard of a new one durably.
func (l *Loader) nextBatch() (batch Batch, err error) {
	state := l.cursor.state
	// One that went nowhere is made anew, since the pins may have changed.
	if batch.Resumed = state.Batch != 0 && state.Route.Shard != unplaced; state.Batch != 0 || state.Route.First != 0 {
		batch.Frames, _, err = l.read(state.Loaded, state.BatchEnd, math.MaxInt64)
	} else if err = l.anyOpen(0); err == nil {
		batch.Frames, state.BatchEnd, err = l.read(state.Loaded, endOfLog, batchBytes)
	}
	if err != nil {
		return Batch{}, err
	}
	if !batch.Resumed {
		state.Route.Before = l.endOfRun(batch.Frames, state.Route.First)
	}
	batch.Frames = slices.DeleteFunc(batch.Frames, func(frame ProjectFrame) bool { return !state.Route.has(frame.Project) })
	if !batch.Resumed {
		l.lastID++
		state.Batch = l.lastID
		state.Route.Shard, _ = l.chooseShard(batch.Frames) // if none can take it, the attempt says why
		err = l.spool.saveCursor(l.cursor, state, nil)
	}
	batch.ID, batch.Shard = state.Batch, state.Route.Shard
	return batch, err
}

// awaitWork returns when a full batch is waiting, or anything is and the interval has passed, and any patience.
func (l *Loader) awaitWork(ctx context.Context) (full bool, err error) {
	due, idle := time.After(loadInterval-time.Since(l.lastLoad)), time.After(idleAfter)
	if l.cursor.state.Route.First != 0 { // the rest of a stretch has waited already
		return true, nil
	}
	var patience, parkedDue <-chan time.Time
	if l.spool.anyParked(l.owns) {
		parkedDue = time.After(time.Until(l.parking.due))
	}
	if sink, patient := l.sink.(PatientSink); patient && l.streak >= steadyLoads {
		patience = time.After(sink.Patience() - time.Since(l.lastLoad))
	}
	for {
		if err := l.spool.release(); err != nil {
			return false, err
		}
		_, size := l.spool.extents(l.signal, l.cursor.state.Loaded, endOfLog)
		switch {
		case size >= batchBytes || size > 0 && due == nil && (patience == nil || size >= patientBytes):
			l.streak++
			return size >= batchBytes, nil
		case size == 0 && due == nil:
			l.streak, patience = 0, nil
		}
		select {
		case <-l.cursor.woken:
		case <-due:
			due = nil
		case <-patience:
			patience = nil
		case <-parkedDue:
			return false, errParkedDue
		case <-idle:
			l.memory = nil
			l.sink.Idle()
		case <-ctx.Done():
			return false, ctx.Err()
		}
	}
}

// read returns the signal's frames up to a position, or as many as fit in budget, and at least one stretch.
func (l *Loader) read(from, to position, budget int64) (frames []ProjectFrame, end position, err error) {
	extents, size := l.spool.extents(l.signal, from, to)
	if size += 2 * blockBytes; int64(cap(l.memory)) < min(size, batchBytes) {
		l.memory = make([]byte, min(2*size, batchBytes))
	}
	free := l.memory
	for i, e := range extents {
		room, first, own := e.blocks().size(), len(frames), int64(0)
		if i > 0 && room > budget {
			break
		}
		if room > int64(len(free)) {
			free = make([]byte, room)
		}
		if err := l.spool.walk(e, free, false, func(_ stretch, project event.ProjectID, found []Frame) {
			for _, frame := range found {
				if frame.Signal == l.signal {
					frames, own = append(frames, ProjectFrame{project, frame.Payload}), own+weight(frame)
				}
			}
		}); err != nil {
			return nil, end, err
		}
		if end = (position{e.segment.number, e.to}); own >= room*3/4 {
			free, budget = free[room:], budget-room
			continue
		}
		// Much of it is another signal's, so its memory is used again.
		for k := first; k < len(frames); k++ {
			frames[k].Payload = bytes.Clone(frames[k].Payload)
		}
		budget -= own
	}
	return frames, end, nil
}
