// Package spool is the fsynced log of acknowledged records, and the loader that empties it exactly once.
package spool

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
)

// MaxEntryBytes is four times the largest request, since a frame can be larger than what it came from.
const MaxEntryBytes = 256 << 20

// Space is given back a segment at a time.
const segmentBytes = 32 << 20

// A longer backlog bypasses the page cache, where it would push out ClickHouse's files and cost twice the CPU.
const cachedBytes = 2 * batchBytes

// Append's refusals. All but ErrEntryTooLarge pass by themselves, as do its other errors.
var (
	ErrFull          = errors.New("the spool is full because ClickHouse is behind or unreachable")
	ErrShareFull     = errors.New("this project's share of the spool is full")
	ErrDiskFull      = errors.New("the disk that holds the spool is full")
	ErrClosed        = errors.New("the server is shutting down")
	ErrEntryTooLarge = errors.New("the request is larger than this project's share of the spool")
)

// Frame is the encoded records of one signal.
type Frame struct {
	Signal  event.Signal
	Payload []byte
}

// Entry is one request. Its frames commit together.
type Entry struct {
	Project      event.ProjectID
	SharePercent int // how much of the spool the project may fill
	Frames       []Frame
	Marks        Marks
}

// Config describes a spool.
type Config struct {
	Dir      string
	MaxBytes int64
	Signals  []event.Signal // each has a cursor, and needs a Loader
	Logger   *slog.Logger
	Router   Router // nil for a lone server
}

// Spool is a log of segment files. The caller ensures that one process uses it at a time.
type Spool struct {
	config  Config
	cursors map[event.Signal]*cursor
	gates   map[event.Signal]gate
	syncing chan struct{} // holds a token while an fsync is under way
	loading sync.Mutex    // held by the loader whose turn it is

	lastMark    atomic.Uint64 // the highest sequence
	savingMarks sync.Mutex

	mu           sync.Mutex
	segments     []*segment // oldest first
	nextSegment  uint64
	active       *segment // takes the next entry; nil if a new one is needed
	unsynced     *commit
	parked       []parkedBatch // oldest first
	pending      backlog
	usage        backlog // the part of pending that is event.Calls
	marks        map[string]mark
	marksChanged bool // since they were saved
	closed       bool
}

// maxGathering is how long a commit may go on taking entries before it is written.
const maxGathering = 2 * time.Millisecond

// commit is the entries that share one fsync. They are all in one segment.
type commit struct {
	segment *segment
	entries []placedEntry
	pieces  [][]byte // of the entries, which are written just before it
	done    chan struct{}
	err     error
}

type placedEntry struct {
	Entry
	at stretch
}

// Open resumes the spool in config.Dir, or starts one.
func Open(config Config) (*Spool, error) {
	s := &Spool{
		config:  config,
		cursors: map[event.Signal]*cursor{},
		gates:   map[event.Signal]gate{},
		syncing: make(chan struct{}, 1),
		marks:   map[string]mark{},
	}
	if err := s.resume(); err != nil {
		return nil, errors.Join(fmt.Errorf("open the spool: %w", err), s.Close())
	}
	return s, nil
}

// resume never writes to an old segment, so a torn tail needs no repair: readers pass over it.
func (s *Spool) resume() (err error) {
	if err := os.MkdirAll(s.asideDir(), 0o700); err != nil {
		return err
	}
	if s.segments, err = listSegments(s.config.Dir); err != nil {
		return err
	}
	for _, g := range s.segments {
		s.nextSegment = g.number + 1
	}
	if err := s.readMarks(); err != nil {
		return err
	}
	for _, signal := range s.config.Signals {
		c, err := openCursor(s.config.Dir, signal)
		if err != nil {
			return err
		}
		s.cursors[signal], s.gates[signal] = c, make(gate, 1)
		if c.state.Batch != 0 {
			s.gates[signal] <- struct{}{}
		}
		s.nextSegment = max(s.nextSegment, c.state.Loaded.Segment+1, c.state.BatchEnd.Segment+1)
	}
	if err := s.findParked(); err != nil {
		return err
	}
	if err := s.recount(); err != nil {
		return err
	}
	for _, m := range s.marks {
		s.lastMark.Store(max(s.lastMark.Load(), m.Sequence))
	}
	return nil
}

// Append returns once entry is fsynced. It does not retain the payloads.
func (s *Spool) Append(entry Entry) error {
	if len(entry.Marks) > 0 {
		marks, err := s.markFrame(entry.Marks)
		if err != nil {
			return err
		}
		entry.Frames = append(slices.Clip(entry.Frames), marks)
	}
	if len(entry.Frames) == 0 {
		return nil
	}
	if err := s.checkDisk(isUsage(entry.Frames)); err != nil {
		return err
	}
	pieces, size := encodeEntry(entry.Project, entry.Frames)
	group, err := s.enqueue(entry, pieces, size)
	if err != nil {
		return diskError(err)
	}
	select {
	case <-group.done:
	case s.syncing <- struct{}{}:
		s.sync(group)
		<-s.syncing
	}
	return diskError(group.err)
}

// Accepting returns why no request is likely to fit at present, or nil.
func (s *Spool) Accepting() error {
	if s.PendingBytes() >= s.config.MaxBytes/100*99 {
		return ErrFull
	}
	return s.checkDisk(false)
}

// enqueue gives an entry its place in the next commit.
func (s *Spool) enqueue(entry Entry, pieces [][]byte, size int64) (*commit, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, ErrClosed
	}
	if err := s.checkRoomLocked(&entry); err != nil {
		return nil, err
	}
	if s.active == nil {
		if err := s.createSegmentLocked(); err != nil {
			return nil, err
		}
	}
	g := s.active
	copy(pieces[0], g.marker[:])
	g.written += size
	s.addPendingLocked(entry.Project, 1, entry.Frames...)
	if s.unsynced == nil || s.unsynced.segment != g {
		s.unsynced = &commit{segment: g, done: make(chan struct{})}
	}
	s.unsynced.entries = append(s.unsynced.entries, placedEntry{entry, stretch{g.written - size, g.written}})
	s.unsynced.pieces = append(s.unsynced.pieces, pieces...)
	return s.unsynced, nil
}

func (s *Spool) createSegmentLocked() (err error) {
	g := &segment{number: s.nextSegment, marker: newMarker(), direct: s.pending.total > cachedBytes}
	s.nextSegment++
	if g.file, err = os.OpenFile(g.path(s.config.Dir), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600); err != nil {
		return err
	}
	if err := SyncPath(s.config.Dir); err != nil {
		return errors.Join(err, g.file.Close(), os.Remove(g.path(s.config.Dir)))
	}
	if g.direct {
		setDirect(g.file, true)
		g.blocks = newBlockWriter(g.file)
	}
	s.segments, s.active = append(s.segments, g), g
	return nil
}

// sync finishes group, unless an earlier holder of the syncing token already has.
func (s *Spool) sync(group *commit) {
	select {
	case <-group.done:
		return
	default:
		defer close(group.done)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.gatherLocked(group)
	if s.unsynced == group {
		s.unsynced = nil
	}
	group.err = s.syncLocked(group.segment, group.pieces)
	for _, entry := range group.entries {
		if group.err != nil {
			s.addPendingLocked(entry.Project, -1, entry.Frames...)
			continue
		}
		group.segment.note(entry.at, entry.Frames)
		for _, frame := range entry.Frames {
			if frame.Signal == markSignal {
				_ = s.noteMarksLocked(frame.Payload) // Append encoded it
			} else if c := s.cursors[frame.Signal]; c != nil {
				c.wake()
			}
		}
	}
}

// gatherLocked lets the requests that are waiting for a core join group, since a commit costs a tenth of a
// millisecond of CPU whatever its size. With a core to spare it returns at once.
func (s *Spool) gatherLocked(group *commit) {
	for joined, began := 0, time.Now(); joined < len(group.entries) && time.Since(began) < maxGathering; {
		joined = len(group.entries)
		s.mu.Unlock()
		runtime.Gosched()
		s.mu.Lock()
	}
}

// syncLocked adds pieces to g durably. It lets go of the lock meanwhile, so that the next
// commit can gather.
func (s *Spool) syncLocked(g *segment, pieces [][]byte) error {
	if g.failure != nil {
		return g.failure
	}
	if g == s.active && g.written >= segmentBytes {
		s.active = nil
	}
	written := g.written

	s.mu.Unlock()
	err := g.commit(pieces)
	s.mu.Lock()

	if err != nil {
		g.failure, g.written = err, g.durable
		_ = g.file.Truncate(g.durable) // if it fails, refused entries may load after a restart, like a lost reply
		s.retireLocked(g)
	} else if g.durable = written; g != s.active && g.durable == g.written {
		s.retireLocked(g)
	}
	return err
}

// retireLocked ends writing to g, all of which is durable.
func (s *Spool) retireLocked(g *segment) {
	if g == s.active {
		s.active = nil
	}
	_ = g.file.Close() // nothing is left to flush
	g.file, g.blocks = nil, nil
	s.wakeLoadersLocked() // g may have held one back, or hold only marks, which any of them can release
}

func (s *Spool) wakeLoadersLocked() {
	for _, c := range s.cursors {
		c.wake()
	}
}

// PendingBytes returns how much has been acknowledged but is not yet in ClickHouse.
func (s *Spool) PendingBytes() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.pending.total
}

// Close releases the files. Call it once the loaders have returned.
func (s *Spool) Close() error {
	s.mu.Lock()
	s.closed = true
	last := s.unsynced
	s.mu.Unlock()

	s.syncing <- struct{}{}
	defer func() { <-s.syncing }()
	if last != nil {
		s.sync(last)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.active != nil {
		s.retireLocked(s.active)
	}
	var err error
	for _, c := range s.cursors {
		err = errors.Join(err, c.file.Close())
	}
	return err
}
