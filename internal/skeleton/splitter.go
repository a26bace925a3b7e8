package skeleton

import "hash/maphash"

// Splitter splits messages, learning as it goes which skeletons are common enough to be worth a place in a
// dictionary. The zero value is not usable; call NewSplitter.
type Splitter struct {
	seed             maphash.Seed
	skeletons, words frequencies
	parts            Parts
	general          []byte
}

const (
	// Counts are halved after this many observations.
	window = 1 << 18
	// How often a skeleton must occur to be common. A few thousand at most can be, which keeps
	// ClickHouse's dictionaries small however free the text.
	commonSkeleton = 16
	// A word is part of a template if at least one in this many messages of the same outline have it there.
	templateWordShare = 4
)

// NewSplitter returns a Splitter that has seen nothing.
func NewSplitter() *Splitter { return &Splitter{seed: maphash.MakeSeed()} }

// Split returns parts that are valid until the next call.
func (s *Splitter) Split(message []byte) Parts {
	p := &s.parts
	p.takeVariables(message)
	if s.isCommon(p.Skeleton) {
		return *p
	}
	// A name or a host may be all that makes it rare.
	if s.takeRareWords() && s.isCommon(s.general) {
		return Parts{s.general, p.Variables, p.Rare}
	}
	s.general, p.Skeleton = append(s.general[:0], RareMark), append(p.Skeleton, RareMark)
	return Parts{s.general, p.Variables, p.Skeleton}
}

func (s *Splitter) isCommon(skeleton []byte) bool {
	return s.skeletons.observe(maphash.Bytes(s.seed, skeleton)) >= commonSkeleton
}

// takeRareWords writes the skeleton to s.general without the words that vary among messages with the
// same outline, which is all but their tokens. It reports whether there were any.
func (s *Splitter) takeRareWords() bool {
	shape, outline := s.parts.Skeleton, s.general[:0]
	for _, c := range shape {
		if !InToken(c) {
			outline = append(outline, c)
		}
	}
	context := maphash.Bytes(s.seed, outline)
	alike := s.words.observe(context)
	if s.general = outline; alike < commonSkeleton {
		return false
	}
	general, rare, copied := outline[:0], s.parts.Rare, 0
	for i := 0; i < len(shape); i++ {
		start := i
		for i < len(shape) && InToken(shape[i]) {
			i++
		}
		context++
		if i == start || touchesLetter(shape, start, i) || s.words.observe(context+maphash.Bytes(s.seed, shape[start:i]))*templateWordShare >= alike {
			continue
		}
		general = append(append(general, shape[copied:start]...), RareMark)
		rare, copied = append(append(rare, shape[start:i]...), RareMark), i
	}
	general = append(general, shape[copied:]...)
	s.general, s.parts.Rare = general, rare
	return copied > 0
}

// frequencies estimates recent counts in fixed memory. Hashes that collide share a count.
type frequencies struct {
	observed int
	counts   [window]uint16
}

func (f *frequencies) observe(hash uint64) int {
	if f.observed++; f.observed%window == 0 {
		for i := range f.counts {
			f.counts[i] /= 2
		}
	}
	count := &f.counts[hash%window]
	*count = min(*count, 1<<16-2) + 1
	return int(*count)
}
