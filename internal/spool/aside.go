package spool

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
)

// A file of rows that were set aside is a segment of one entry, so that one rename replays it exactly once.
const asideName = "%d-%d-%016x-%x.aside" // project, signal, batch, marker

// noteSignal marks the frame that says why. No loader reads it.
const noteSignal event.Signal = 0

// Rejection is rows of one project that ClickHouse refuses for good, encoded as a frame again.
type Rejection struct {
	ProjectFrame
	Records int
	Cause   string
}

// Aside describes a Rejection that waits to be replayed.
type Aside struct {
	Time    time.Time `json:"time"`
	Signal  string    `json:"signal"`
	Records int       `json:"records"`
	Cause   string    `json:"cause"`
}

type asideFile struct {
	path    string
	project event.ProjectID
	signal  event.Signal
	batch   uint64
	marker  marker
}

func (s *Spool) asideDir() string { return filepath.Join(s.config.Dir, "aside") }

func (s *Spool) asideFiles(wanted func(asideFile) bool) ([]asideFile, error) {
	entries, err := os.ReadDir(s.asideDir())
	var files []asideFile
	for _, entry := range entries {
		var mark []byte
		f := asideFile{path: filepath.Join(s.asideDir(), entry.Name())}
		_, err := fmt.Sscanf(entry.Name(), asideName, &f.project, &f.signal, &f.batch, &mark)
		if err == nil && strings.HasSuffix(f.path, ".aside") && copy(f.marker[:], mark) == len(f.marker) && wanted(f) {
			files = append(files, f)
		}
	}
	return files, err
}

// setAside replaces whatever an earlier attempt at the batch set aside.
func (s *Spool) setAside(signal event.Signal, batch uint64, rejections []Rejection) error {
	earlier, err := s.asideFiles(func(f asideFile) bool { return f.signal == signal && f.batch == batch })
	for _, f := range earlier {
		err = errors.Join(err, os.Remove(f.path), SyncPath(s.asideDir()))
	}
	if err != nil {
		return err
	}
	for _, r := range rejections {
		f := asideFile{project: r.Project, signal: signal, batch: batch, marker: newMarker()}
		f.path = filepath.Join(s.asideDir(), fmt.Sprintf(asideName, r.Project, signal, batch, f.marker))
		if err := f.write(Aside{time.Now().UTC(), signal.String(), r.Records, r.Cause}, r.Payload); err != nil {
			return err
		}
	}
	return nil
}

func (f asideFile) write(note Aside, payload []byte) error {
	text, err := json.Marshal(note)
	if err != nil {
		return err
	}
	pieces, _ := encodeEntry(f.project, []Frame{{noteSignal, text}, {f.signal, payload}})
	copy(pieces[0], f.marker[:])
	return writeAtomically(f.path, func(file *os.File) error { return writePieces(file, 0, pieces) })
}

// settledAsidesLocked leaves out those of a batch in flight, whose next attempt may yet store the rows.
func (s *Spool) settledAsidesLocked(project event.ProjectID) ([]asideFile, error) {
	return s.asideFiles(func(f asideFile) bool {
		c, known := s.cursors[f.signal]
		return f.project == project && known && f.batch != c.state.Batch && !s.anyParkedLocked(func(p parkedBatch) bool { return p.id == f.batch })
	})
}

func (f asideFile) read() (note Aside, rows Frame, size int64, err error) {
	whole, err := os.ReadFile(f.path)
	if err != nil {
		return note, rows, 0, err
	}
	body := (&entryReader{marker: f.marker, rest: whole}).next()
	if body == nil {
		return note, rows, 0, fmt.Errorf("%s is damaged", f.path)
	}
	_, frames := decodeEntry(body, nil)
	return note, frames[1], int64(len(whole)), json.Unmarshal(frames[0].Payload, &note)
}

// Asides lists what was set aside for a project.
func (s *Spool) Asides(project event.ProjectID) ([]Aside, error) {
	s.mu.Lock()
	files, err := s.settledAsidesLocked(project)
	s.mu.Unlock()
	notes := []Aside{}
	for _, f := range files {
		note, _, _, readErr := f.read()
		notes, err = append(notes, note), errors.Join(err, readErr)
	}
	return notes, err
}

// Replay puts what was set aside for a project back into the spool, and returns the number of records.
func (s *Spool) Replay(project event.ProjectID) (records int, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	files, err := s.settledAsidesLocked(project)
	if err != nil {
		return 0, err
	}
	defer s.wakeLoadersLocked()
	for _, f := range files {
		note, rows, size, failure := f.read()
		g := &segment{number: s.nextSegment, marker: f.marker, written: size, durable: size}
		if failure == nil {
			failure = os.Rename(f.path, g.path(s.config.Dir))
		}
		if err = errors.Join(err, failure); failure != nil {
			continue
		}
		g.note(stretch{0, size}, []Frame{rows})
		s.sealActiveLocked() // later entries must follow the new segment
		s.segments, s.nextSegment = append(s.segments, g), g.number+1
		s.addPendingLocked(project, 1, rows)
		records += note.Records
	}
	return records, errors.Join(err, SyncPath(s.config.Dir), SyncPath(s.asideDir()))
}

// sealActiveLocked sends later entries to a new segment. A commit under way retires the old one.
func (s *Spool) sealActiveLocked() {
	if g := s.active; g != nil && g.durable == g.written {
		s.retireLocked(g)
	}
	s.active = nil
}
