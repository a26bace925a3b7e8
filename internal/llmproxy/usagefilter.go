package llmproxy

import (
	"bytes"

	"github.com/plimsoll/plimsoll/internal/dialect"
)

// A longer line is not the chunk of usage, and is passed on before it ends.
const maxHeldLineBytes = 16 << 10

// usageFilter takes the chunk of usage out of a stream. It holds back only an unfinished line, of which
// no client could make anything yet.
type usageFilter struct {
	next func([]byte) error

	held       []byte
	inLongLine bool
	inEvent    bool // a line of this event has been passed on
	dropBlank  bool // the blank line that comes next ends an event of which nothing is left
}

func (f *usageFilter) write(piece []byte) error {
	if len(f.held) > 0 {
		f.held = append(f.held, piece...)
		piece = f.held
	}
	start, at := 0, 0 // of what is to be passed on, and of the next line
	for {
		length := bytes.IndexByte(piece[at:], '\n') + 1
		if length == 0 {
			break
		}
		if f.drops(piece[at : at+length]) {
			if err := f.next(piece[start:at]); err != nil {
				return err
			}
			start = at + length
		}
		at += length
	}
	if f.inLongLine || len(piece)-at > maxHeldLineBytes {
		f.inLongLine, at = true, len(piece)
	}
	err := f.next(piece[start:at])
	f.held = append(f.held[:0], piece[at:]...)
	return err
}

func (f *usageFilter) drops(line []byte) (drop bool) {
	switch {
	case f.inLongLine:
		f.inLongLine, f.inEvent, f.dropBlank = false, true, false
	case len(bytes.TrimRight(line, "\r\n")) == 0:
		drop, f.inEvent, f.dropBlank = f.dropBlank, false, false
	default:
		guarded(func() { drop = dialect.IsUsageChunk(line) })
		f.inEvent = f.inEvent || !drop
		f.dropBlank = !f.inEvent
	}
	return drop
}

// flush passes on a last line that has no end.
func (f *usageFilter) flush() error {
	if len(f.held) == 0 || f.drops(f.held) {
		return nil
	}
	return f.next(f.held)
}
