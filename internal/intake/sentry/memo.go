package sentry

import (
	"encoding/binary"
	"hash/maphash"
	"unsafe"

	"github.com/plimsoll/plimsoll/internal/redact"
)

// reading is how a text is redacted: as a value under the redact.Rule of that number, or as one of those below.
type reading uint16

const (
	asName reading = 1<<8 + iota
	asCode
	asPackages
)

const (
	shortBits = 11
	fibonacci = 0x9E3779B97F4A7C15
)

// memo remembers texts that needed no mask, since an application's events repeat their names, source lines,
// packages and queries. Each text has one place, and takes it from whichever was there.
type memo struct {
	short [1 << shortBits]knownShort
	// Other texts are known by a 64-bit hash whose seed no sender can learn. The lowest byte of a hash is
	// told by its place, so the rule of a name is kept there.
	sums [1 << 14]uint64
	seed maphash.Seed

	touched uint64 // keeps the compiler from leaving prefetch out
}

// prefetchValues is the size of an event whose look-ups would wait longer for memory than prefetch takes.
const prefetchValues = 1000

// prefetch brings m back into the processor's cache. Reading in order is many times as fast as at random.
func (m *memo) prefetch() {
	const line = 64
	var sum uint64
	for i := 0; i < len(m.sums); i += line / 8 {
		sum += m.sums[i]
	}
	for i := 0; i < len(m.short); i += line / int(unsafe.Sizeof(m.short[0])) {
		sum += m.short[i].text.low
	}
	m.touched = sum
}

// knownShort is a name or a value of up to 15 bytes, which is compared without a loop or a call.
type knownShort struct {
	text shortText
	how  reading
	rule redact.Rule
}

// shortText has zeros after its bytes, and one more than their count at its end.
type shortText struct{ low, high uint64 }

// short returns a part of the buffer as a shortText, if it fits.
func (t *tree) short(e extent) (_ shortText, fits bool) {
	size, rest := uint64(e.end-e.start), t.buffer[e.start:]
	if size >= 16 || len(rest) < 16 {
		return shortText{}, false
	}
	const all = 1<<64 - 1
	low, high := binary.LittleEndian.Uint64(rest)&^(all<<(8*size)), binary.LittleEndian.Uint64(rest[8:])&(all>>(128-8*size))
	return shortText{low, high | (size+1)<<56}, true
}

func (m *memo) placeOf(text shortText) *knownShort {
	return &m.short[(text.low+text.high*31)*fibonacci>>(64-shortBits)]
}

func (m *memo) sum(text []byte, how reading) uint64 {
	return maphash.Bytes(m.seed, text) + uint64(how)*fibonacci
}

func (m *memo) find(sum uint64) (rule redact.Rule, harmless bool) {
	held := m.sums[sum%uint64(len(m.sums))]
	return redact.Rule(held), held>>8 == sum>>8
}

func (m *memo) keep(sum uint64, rule redact.Rule) {
	m.sums[sum%uint64(len(m.sums))] = sum&^0xff | uint64(rule)
}
