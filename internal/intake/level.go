package intake

import (
	"bytes"
	"slices"

	"github.com/plimsoll/plimsoll/internal/event"
)

const (
	severitiesPerLevel = 4
	// maxCachedLevels is far more spellings than real senders use between them.
	maxCachedLevels = 256
)

// FirstSeverity returns the lowest OpenTelemetry severity number of the standard level that name
// stands for, or zero.
func FirstSeverity(name string) int {
	index := slices.Index(event.Levels[:], event.CanonicalLevel(name))
	if index < 0 {
		return 0
	}
	return index*severitiesPerLevel + 1
}

// severity is a severity as it is stored.
type severity struct {
	level, text []byte
	number      uint8
}

// setLevel works each severity out once, and finds it again by its number and text.
func (b *Batch) setLevel(log *event.Log, record *Record) {
	number := record.SeverityNumber
	if number < 0 || number > len(event.Levels)*severitiesPerLevel {
		number = 0
	}
	var found *severity
	if len(record.SeverityText) > MaxLevelBytes {
		found = newSeverity(number, b.cleaner.text(record.SeverityText))
	} else {
		var room [1 + MaxLevelBytes]byte
		key := append(append(room[:0], byte(number)), record.SeverityText...)
		if found = b.levels[string(key)]; found == nil {
			if len(b.levels) == maxCachedLevels {
				clear(b.levels)
			}
			found = newSeverity(number, bytes.Clone(b.cleaner.text(record.SeverityText)))
			b.levels[string(key)] = found
		}
	}
	log.Level, log.SeverityText, log.SeverityNumber = found.level, found.text, found.number
}

// newSeverity keeps the sender's number and text only where they say more than the level.
func newSeverity(number int, text []byte) *severity {
	var s severity
	switch {
	case number > 0:
		s.level = []byte(event.Levels[(number-1)/severitiesPerLevel])
		if number%severitiesPerLevel != 1 {
			s.number = uint8(number)
		}
	case len(text) <= MaxLevelBytes:
		s.level = []byte(event.CanonicalLevel(string(text)))
	}
	if !bytes.EqualFold(text, s.level) {
		s.text = text
	}
	return &s
}
