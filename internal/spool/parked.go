package spool

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/clock"
	"github.com/plimsoll/plimsoll/internal/event"
)

// A parked batch waits for its shard in a file of its own, laid out like a segment, so that later ones can pass it.
const parkedName = "%016x-%d-%016x-%08x-%x.batch" // order, signal, id, shard, marker

var errParkedDue = errors.New("it is time to try the parked batches again")

type parkedBatch struct {
	order  uint64
	signal event.Signal
	id     uint64
	shard  uint32
	marker marker
	from   position // where it was in the log; zero after a restart
}

// parking is what a Loader keeps for shards.
type parking struct {
	turns  map[int]int // by destination
	due    time.Time
	lastID uint64 // of the batches that were first sent from their files, which have an epoch of their own
}

func (l *Loader) owns(p parkedBatch) bool { return p.signal == l.signal }

func (s *Spool) parkedDir() string { return filepath.Join(s.config.Dir, "parked") }

func (s *Spool) parkedPath(p parkedBatch) string {
	return filepath.Join(s.parkedDir(), fmt.Sprintf(parkedName, p.order, p.signal, p.id, p.shard, p.marker))
}

func (s *Spool) anyParkedLocked(wanted func(parkedBatch) bool) bool {
	return slices.ContainsFunc(s.parked, wanted)
}

func (s *Spool) anyParked(wanted func(parkedBatch) bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.anyParkedLocked(wanted)
}

func (s *Spool) awaitUnparked(ctx context.Context, wanted func(parkedBatch) bool) error {
	for s.anyParked(wanted) {
		if err := clock.Sleep(ctx, loadInterval/10); err != nil {
			return err
		}
	}
	return nil
}

// findParked deletes a file whose batch is still the cursor's, since a crash came between the two steps of parking it.
func (s *Spool) findParked() error {
	files, err := os.ReadDir(s.parkedDir())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, file := range files {
		var (
			p    parkedBatch
			mark []byte
		)
		_, unreadable := fmt.Sscanf(file.Name(), parkedName, &p.order, &p.signal, &p.id, &p.shard, &mark)
		c := s.cursors[p.signal]
		switch copy(p.marker[:], mark); {
		case unreadable != nil || c == nil:
			return fmt.Errorf("%s is from a newer Plimsoll, or not its file", filepath.Join(s.parkedDir(), file.Name()))
		case filepath.Ext(file.Name()) == ".partial" || c.state.Batch == p.id:
			err = errors.Join(err, os.Remove(filepath.Join(s.parkedDir(), file.Name())), SyncPath(s.parkedDir()))
		case p.shard == unplaced:
			err = errors.Join(err, s.requeue(p))
		default:
			frames, failure := s.readParked(p)
			s.countLocked(p.signal, 1, frames)
			s.parked, err = append(s.parked, p), errors.Join(err, failure)
		}
	}
	return err
}

// requeue makes a segment of a batch that went nowhere, since its projects may since have been pinned apart.
func (s *Spool) requeue(p parkedBatch) error {
	info, err := os.Stat(s.parkedPath(p))
	if err != nil {
		return err
	}
	g := &segment{number: s.nextSegment, marker: p.marker, written: info.Size(), durable: info.Size()}
	if err := os.Rename(s.parkedPath(p), g.path(s.config.Dir)); err != nil {
		return err
	}
	s.segments, s.nextSegment = append(s.segments, g), g.number+1
	return errors.Join(SyncPath(s.config.Dir), SyncPath(s.parkedDir()))
}

func (s *Spool) readParked(p parkedBatch) (frames []ProjectFrame, _ error) {
	whole, err := os.ReadFile(s.parkedPath(p))
	entries := entryReader{marker: p.marker, rest: whole}
	for body := entries.next(); body != nil; body = entries.next() {
		project, found := decodeEntry(body, nil)
		frames = append(frames, ProjectFrame{project, found[0].Payload})
	}
	if entries.damaged || len(entries.rest) > 0 {
		s.keepDamaged(s.parkedPath(p))
	}
	return frames, err
}

// park moves the batch in flight out of the way. It still counts as waiting.
func (l *Loader) park(frames []ProjectFrame, cause error) error {
	s, state := l.spool, l.cursor.state
	p := parkedBatch{order: state.Generation, signal: l.signal, id: state.Batch, shard: state.Route.Shard, marker: newMarker(), from: state.Loaded}
	if err := errors.Join(os.MkdirAll(s.parkedDir(), 0o700), SyncPath(s.config.Dir)); err != nil {
		return err
	}
	err := writeAtomically(s.parkedPath(p), func(file *os.File) error {
		out := bufio.NewWriterSize(file, 1<<20)
		for _, frame := range frames {
			pieces, _ := encodeEntry(frame.Project, []Frame{{l.signal, frame.Payload}})
			copy(pieces[0], p.marker[:])
			for _, piece := range pieces {
				_, _ = out.Write(piece) // Flush has the error
			}
		}
		return out.Flush()
	})
	if err == nil {
		s.replaceParked(p, &p) // first, so that nobody takes it for loaded
		err = s.saveCursor(l.cursor, state.finished(), nil)
	}
	if err != nil {
		s.replaceParked(p, nil)
		if s.saveCursor(l.cursor, state, nil) == nil { // or else the failed write may have reached the disk, and the file be all there is
			_ = os.Remove(s.parkedPath(p)) // if it was written at all
		}
		return errors.Join(err, SyncPath(s.parkedDir()))
	}
	if p.shard != unplaced { // a watermark would take later batches of its epoch as proof of it
		l.lastID = newEpoch()
		s.config.Logger.Warn("a batch waits for its shard, and later ones go to others", "signal", l.signal.String(), "cause", cause)
	}
	return nil
}

// replaceParked adds, changes or, given nil, removes a batch.
func (s *Spool) replaceParked(old parkedBatch, with *parkedBatch) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.parked = slices.DeleteFunc(s.parked, func(p parkedBatch) bool { return p.marker == old.marker })
	if with != nil {
		s.parked = append(s.parked, *with)
		slices.SortStableFunc(s.parked, func(a, b parkedBatch) int { return cmp.Compare(a.order, b.order) })
	}
}

// loadParked tries each of the signal's parked batches, if it is time to.
func (l *Loader) loadParked(ctx context.Context, log *slog.Logger) {
	s := l.spool
	if !s.anyParked(l.owns) || time.Now().Before(l.parking.due) {
		return
	}
	if l.cursor.state.Batch == 0 {
		if s.gates[l.signal].enter(ctx) != nil {
			return
		}
		defer s.gates[l.signal].leave()
	}
	s.mu.Lock()
	waiting := slices.DeleteFunc(slices.Clone(s.parked), func(p parkedBatch) bool { return !l.owns(p) })
	s.mu.Unlock()
	var wasted time.Duration
	for _, p := range waiting {
		began := time.Now()
		err := l.unpark(ctx, p)
		if err != nil {
			wasted += time.Since(began)
		}
		if err != nil && !errors.Is(err, ErrShardAway) && ctx.Err() == nil {
			log.Warn("could not load a parked batch; it is tried again", "cause", err)
		}
	}
	// Failing takes at most a tenth of the loader's time.
	l.parking.due = time.Now().Add(max(loadInterval, 9*wasted))
}

func (l *Loader) unpark(ctx context.Context, p parkedBatch) error {
	s := l.spool
	if p.shard == unplaced && s.config.Router != nil {
		// A long outage leaves thousands, so the file is not read to learn that.
		if _, err := l.takers(s.config.Router.DestinationOf(s.firstProject(p)), 0); err != nil {
			return err
		}
	}
	frames, err := s.readParked(p)
	if err != nil {
		return err
	}
	batch := Batch{ID: p.id, Frames: frames, Resumed: p.shard != unplaced, Shard: p.shard}
	if !batch.Resumed {
		l.parking.lastID = cmp.Or(l.parking.lastID, newEpoch()) + 1
		batch.ID = l.parking.lastID
	}
	err = l.attempt(ctx, batch, func(batch Batch) error {
		placed := p
		placed.id, placed.shard = batch.ID, batch.Shard
		if err := os.Rename(s.parkedPath(p), s.parkedPath(placed)); err != nil {
			return err
		}
		p = placed
		s.replaceParked(p, &p)
		return SyncPath(s.parkedDir())
	}, func() error {
		if err := os.Remove(s.parkedPath(p)); err != nil {
			return err
		}
		s.replaceParked(p, nil)
		s.mu.Lock()
		s.countLocked(l.signal, -1, frames)
		s.mu.Unlock()
		return SyncPath(s.parkedDir())
	})
	if err != nil && !batch.Resumed {
		l.parking.lastID = 0
	}
	return err
}

// firstProject returns 0 if the file cannot be read, which reading all of it then reports.
func (s *Spool) firstProject(p parkedBatch) event.ProjectID {
	var head [entryHeaderBytes + projectBytes]byte
	if file, err := os.Open(s.parkedPath(p)); err == nil {
		_, _ = file.Read(head[:])
		_ = file.Close()
	}
	project, _ := decodeEntry(head[entryHeaderBytes:], nil)
	return project
}
