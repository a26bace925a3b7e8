package skeleton

import (
	"hash/maphash"
	"unicode/utf8"
)

// Splitter splits messages, learning as it goes which skeletons are common enough to be worth a place in a
// dictionary. The zero value is not usable; call NewSplitter.
type Splitter struct {
	skeletons, words frequencies
	parts            Parts
	general          []byte
}

// How often, within about two windows, something must occur to be common. A few thousand skeletons at most
// can be, which keeps ClickHouse's dictionaries small however free the text.
const (
	window         = 1 << 18
	commonSkeleton = 16
	commonWord     = 24
)

// NewSplitter returns a Splitter that has seen nothing.
func NewSplitter() *Splitter {
	seed := maphash.MakeSeed()
	return &Splitter{skeletons: frequencies{seed: seed}, words: frequencies{seed: seed}}
}

// Split returns parts that are valid until the next call.
func (s *Splitter) Split(message []byte) Parts {
	p := &s.parts
	p.takeVariables(message)
	if s.skeletons.observe(p.Skeleton) >= commonSkeleton {
		return *p
	}
	// A name or a host may be all that makes it rare.
	if s.takeRareWords() && s.skeletons.observe(s.general) >= commonSkeleton {
		return Parts{s.general, p.Variables, p.Rare}
	}
	s.general = append(s.general[:0], RareMark)
	p.Skeleton = append(p.Skeleton, RareMark)
	return Parts{s.general, p.Variables, p.Skeleton}
}

// takeRareWords writes the skeleton without its rare words to s.general, and reports whether it had any.
func (s *Splitter) takeRareWords() bool {
	shape, general, rare, copied := s.parts.Skeleton, s.general[:0], s.parts.Rare, 0
	for i := 0; i < len(shape); i++ {
		start := i
		for i < len(shape) && InToken(shape[i]) {
			i++
		}
		// A token that touches a letter beyond ASCII is only part of a word.
		partial := start > 0 && shape[start-1] >= utf8.RuneSelf || i < len(shape) && shape[i] >= utf8.RuneSelf
		if i == start || partial || s.words.observe(shape[start:i]) >= commonWord {
			continue
		}
		general = append(append(general, shape[copied:start]...), RareMark)
		rare, copied = append(append(rare, shape[start:i]...), RareMark), i
	}
	s.general, s.parts.Rare = append(general, shape[copied:]...), rare
	return copied > 0
}

// frequencies estimates recent counts in fixed memory. Texts that collide share a count.
type frequencies struct {
	seed     maphash.Seed
	observed int
	counts   [window]uint8
}

func (f *frequencies) observe(text []byte) uint8 {
	if f.observed++; f.observed%window == 0 {
		for i := range f.counts {
			f.counts[i] /= 2
		}
	}
	count := &f.counts[maphash.Bytes(f.seed, text)%window]
	*count = min(*count, 254) + 1
	return *count
}
