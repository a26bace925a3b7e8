package spool

import (
	"bytes"
	"testing"

	"github.com/plimsoll/plimsoll/internal/event"
)

func FuzzEntriesAreFoundPastDamage(f *testing.F) {
	mark := marker([]byte("a marker"))
	entry := func(project event.ProjectID, frames []Frame) []byte {
		pieces, _ := encodeEntry(project, frames)
		copy(pieces[0], mark[:])
		return bytes.Join(pieces, nil)
	}
	f.Add([]byte("row"), uint16(0), []byte{})
	f.Add([]byte("row"), uint16(8), []byte{0xff, 0xff})
	f.Add([]byte{}, uint16(14), mark[:])
	f.Fuzz(func(t *testing.T, payload []byte, at uint16, damage []byte) {
		if bytes.Contains(payload, mark[:]) { // no sender knows it
			t.Skip()
		}
		frames := []Frame{{event.Logs, payload}, {event.Spans, []byte("span")}}
		whole := entry(2, frames)
		damaged := bytes.Clone(whole)
		copy(damaged[int(at)%len(whole):], damage)
		isIntact := bytes.Equal(damaged, whole)

		reader := entryReader{marker: mark, rest: bytes.Join([][]byte{entry(1, frames), damaged, entry(3, frames)}, nil)}
		var got []byte
		for body := reader.next(); body != nil; body = reader.next() {
			got = append(got, entry(decodeEntry(body, nil))...)
		}
		if !isIntact {
			whole = nil
		}
		if want := bytes.Join([][]byte{entry(1, frames), whole, entry(3, frames)}, nil); !bytes.Equal(got, want) || reader.damaged == isIntact {
			t.Errorf("read %q, want %q; damage reported: %t", got, want, reader.damaged)
		}
	})
}
