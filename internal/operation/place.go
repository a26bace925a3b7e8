package operation

import (
	"maps"
	"slices"
)

const (
	// maxValues is more resources than an API has under one path. A place with more holds ids.
	maxValues = 100
	// Among ids, a value is a name after all if it comes standOut times in one round of them.
	standOut  = 10
	roundSize = 200
)

// place is a position in a name, such as the segment after /users, with the values seen there.
type place struct {
	values   map[string]*place // each leads to the place after it
	anyValue *place            // the place after an id
	hits     uint64

	wide  bool   // it has had too many values, so a new one is taken for an id
	round uint64 // stands for the present round in the tally
	taken int    // values taken for ids in this round
}

// follow returns the place after a value, or nil if the value is new.
func (p *place) follow(value []byte, count bool) *place {
	if p == nil {
		return nil
	}
	if string(value) == anyID {
		return p.anyValue
	}
	next := p.values[string(value)]
	if next != nil && count {
		next.hits++
	}
	return next
}

// add returns the place after a new value, which is anyValue if the value is taken for an id.
func (p *place) add(value []byte, a *account) *place {
	if len(p.values) >= maxValues {
		p.widen()
	}
	if string(value) == anyID || p.wide && !p.standsOut(value, a.memory) {
		if p.anyValue == nil {
			p.anyValue = &place{}
			a.charge(0)
		}
		return p.anyValue
	}
	if p.values == nil {
		p.values = map[string]*place{}
	}
	next := &place{hits: 1}
	p.values[string(value)] = next
	a.charge(len(value))
	return next
}

// widen keeps only the values that are used far more than most, as /users/me is beside /users/alice.
func (p *place) widen() {
	hits := make([]uint64, 0, len(p.values))
	for _, next := range p.values {
		hits = append(hits, next.hits)
	}
	slices.Sort(hits)
	usual := hits[len(hits)/2]
	maps.DeleteFunc(p.values, func(_ string, next *place) bool { return next.hits < 4*usual })
	p.wide = true
}

func (p *place) standsOut(value []byte, m *memory) bool {
	if p.taken%roundSize == 0 {
		p.round, p.taken = m.newRound(), 0
	}
	p.taken++
	return m.sight(p.round, value) >= standOut
}
