package spool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
)

// markSignal is that of the frame which holds an entry's Marks. No loader reads it.
const markSignal event.Signal = 255

// Marks say by name how far a source has been read. They commit with their entry's records, and outlast them.
type Marks map[string]json.RawMessage

type mark struct {
	// Of two marks of one name, the one with the higher Sequence counts.
	Sequence uint64          `json:"sequence"`
	Value    json.RawMessage `json:"value"`
}

// Mark decodes the latest durable mark of a name into value, which it leaves alone if there is none.
func (s *Spool) Mark(name string, value any) error {
	s.mu.Lock()
	latest, found := s.marks[name]
	s.mu.Unlock()
	if !found {
		return nil
	}
	return json.Unmarshal(latest.Value, value)
}

func (s *Spool) markFrame(marks Marks) (Frame, error) {
	numbered, sequence := map[string]mark{}, s.lastMark.Add(1)
	for name, value := range marks {
		numbered[name] = mark{sequence, value}
	}
	payload, err := json.Marshal(numbered)
	return Frame{markSignal, payload}, err
}

// noteMarksLocked takes in a durable frame of marks, or the file of them.
func (s *Spool) noteMarksLocked(payload []byte) error {
	var marks map[string]mark
	err := json.Unmarshal(payload, &marks)
	for name, m := range marks {
		if m.Sequence > s.marks[name].Sequence {
			s.marks[name], s.marksChanged = m, true
		}
	}
	return err
}

func (s *Spool) marksPath() string { return filepath.Join(s.config.Dir, "marks.v1.json") }

func (s *Spool) readMarks() error {
	saved, err := os.ReadFile(s.marksPath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err = errors.Join(err, s.noteMarksLocked(saved)); err != nil {
		return fmt.Errorf("%s is damaged; without it, Kafka is read from the group's offsets: %w", s.marksPath(), err)
	}
	return nil
}

// saveMarks must succeed before a segment is deleted, since that may hold the only copy of one.
func (s *Spool) saveMarks() error {
	s.savingMarks.Lock()
	defer s.savingMarks.Unlock()
	s.mu.Lock()
	marks, changed := maps.Clone(s.marks), s.marksChanged
	s.marksChanged = false
	s.mu.Unlock()
	if !changed {
		return nil
	}
	err := writeAtomically(s.marksPath(), func(file *os.File) error { return json.NewEncoder(file).Encode(marks) })
	s.mu.Lock()
	defer s.mu.Unlock()
	s.marksChanged = s.marksChanged || err != nil
	return err
}

// AwaitLoaded returns once all of a signal that was appended before the call has left the spool for good.
func (s *Spool) AwaitLoaded(ctx context.Context, signal event.Signal) error {
	loaded := s.Watch(signal)
	for tick := time.Tick(loadInterval / 10); ; {
		if loaded() {
			return nil
		}
		select {
		case <-tick:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
