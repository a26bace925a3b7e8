package operation

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"time"
)

const (
	// The names that a group has at one time. A large monolith has a thousand routes or statements.
	maxOperations = 2000
	maxPeers      = 400
	// maxMissing is for paths that have only ever been answered with 404.
	maxMissing = 20
	// proof is how often a name must come once a vocabulary is half full. Most junk comes once.
	proof = 3
	// reviewEvery is how often a crowded vocabulary makes room.
	reviewEvery = time.Hour
)

// vocabulary is a bounded set of names. Half its room goes to whatever comes first, a quarter more
// to names that recur, and the rest only to those that stand out among the refused, or are declared.
type vocabulary struct {
	names   map[string]*usage
	held    account
	limit   int
	missing int

	// patterns are names with {id} for their likeliest variable part, and the values seen there.
	patterns map[string]*place
	learnt   account
	pattern  []byte

	refused  place
	round    uint64
	reviewed time.Time
}

type usage struct {
	hits    uint64 // since the last review
	missing bool
}

// variablePart returns the part of a name that is likeliest to be an id, or nothing.
type variablePart func(name []byte) []byte

func newVocabulary(m *memory, limit int) vocabulary {
	return vocabulary{
		names: map[string]*usage{}, limit: limit, held: account{memory: m}, learnt: account{memory: m},
		round: m.newRound(), reviewed: m.now(),
	}
}

func (v *vocabulary) size() int { return v.held.size + v.learnt.size }

// has reports whether the name is in use, and counts it if so.
func (v *vocabulary) has(name []byte) bool {
	u := v.names[string(name)]
	if u != nil {
		u.hits++
	}
	return u != nil
}

// admit returns the name, or overwrites it with a more general one. variable may be nil.
func (v *vocabulary) admit(name []byte, variable variablePart) []byte {
	if len(name) == 0 || v.has(name) {
		return name
	}
	if variable != nil {
		if name = v.generalise(name, variable(name)); v.has(name) {
			return name
		}
	}
	if !v.hasRoomFor(name) {
		return lastResort(name, other)
	}
	v.add(name)
	return name
}

// admitDeclared is admit for a name that the application's author chose, which needs no proof
// until the vocabulary is nearly full.
func (v *vocabulary) admitDeclared(name []byte) []byte {
	if v.has(name) {
		return name
	}
	if len(v.names) >= v.limit*9/10 {
		return v.admit(name, nil)
	}
	v.add(name)
	return name
}

// admitMissing is admit for a request that was answered with 404, as a scanner's are.
func (v *vocabulary) admitMissing(name []byte) []byte {
	if v.has(name) {
		return name
	}
	if v.missing >= maxMissing {
		v.review()
	}
	if v.missing >= maxMissing || len(v.names) >= v.limit/2 {
		return lastResort(name, notFound)
	}
	v.add(name).missing = true
	v.missing++
	return name
}

func (v *vocabulary) hasRoomFor(name []byte) bool {
	if len(v.names) >= v.limit/2 {
		v.review()
	}
	switch size := len(v.names); {
	case size < v.limit/2:
		return true
	case size < v.limit*3/4:
		return v.held.memory.sight(v.round, name) >= proof
	default:
		return size < v.limit && v.refused.standsOut(name, v.held.memory)
	}
}

func (v *vocabulary) add(name []byte) *usage {
	u := &usage{hits: 1}
	v.names[string(name)] = u
	v.held.charge(len(name))
	return u
}

func (v *vocabulary) remove(name string) {
	if u := v.names[name]; u != nil {
		if u.missing {
			v.missing--
		}
		v.held.size -= entrySize + len(name)
		delete(v.names, name)
	}
}

// review, when it is due, drops the names that have not come since the last one, and the least used
// of the rest until there is room for names that recur.
func (v *vocabulary) review() {
	now := v.held.memory.now()
	if now.Sub(v.reviewed) < reviewEvery {
		return
	}
	v.reviewed, v.round = now, v.held.memory.newRound()
	leastFirst := slices.SortedFunc(maps.Keys(v.names), func(a, b string) int { return cmp.Compare(v.names[a].hits, v.names[b].hits) })
	for _, name := range leastFirst {
		if u := v.names[name]; u.hits == 0 || len(v.names) > v.limit*7/10 {
			v.remove(name)
		} else {
			u.hits = 0
		}
	}
}

// generalise puts {id} for part of a new name, if too many names differ only in that part.
func (v *vocabulary) generalise(name, part []byte) []byte {
	if len(part) == 0 || bytes.Contains(part, []byte(anyID)) {
		return name
	}
	if v.patterns == nil || v.learnt.size > maxLearnt {
		v.patterns, v.learnt.size = map[string]*place{}, 0
	}
	v.pattern = clipMiddle(appendReplaced(v.pattern[:0], name, part), maxStatement)
	p := v.patterns[string(v.pattern)]
	if p == nil {
		p = &place{}
		v.patterns[string(v.pattern)] = p
		v.learnt.charge(len(v.pattern))
	}
	if p.follow(part, false) != nil {
		return name
	}
	if len(p.values) >= maxValues {
		v.widen(p)
	}
	if p.add(part, &v.learnt) == p.anyValue {
		return append(name[:0], v.pattern...)
	}
	return name
}

// widen widens the place of the present pattern, and drops the names that it now stands for.
func (v *vocabulary) widen(p *place) {
	names := map[string]string{}
	for value, next := range p.values {
		names[value] = string(bytes.ReplaceAll(v.pattern, []byte(anyID), []byte(value)))
		if u := v.names[names[value]]; u != nil {
			next.hits = max(u.hits, 1)
		}
	}
	p.widen()
	for value, name := range names {
		if p.values[value] == nil {
			v.remove(name)
		}
	}
}

// appendReplaced appends name with {id} wherever part is not within a longer word.
func appendReplaced(dst, name, part []byte) []byte {
	for from := 0; ; {
		i := bytes.Index(name[from:], part)
		if i < 0 {
			return append(dst, name[from:]...)
		}
		start, end := from+i, from+i+len(part)
		if start > 0 && isAlphanumeric(name[start-1]) || end < len(name) && isAlphanumeric(name[end]) {
			dst = append(dst, name[from:end]...)
		} else {
			dst = append(append(dst, name[from:start]...), anyID...)
		}
		from = end
	}
}

// lastResort overwrites a name with a label, after its verb if that is one of a fixed few.
func lastResort(name []byte, label string) []byte {
	verb, _, more := bytes.Cut(name, []byte(" "))
	if more && (isMethod(verb) || isVerb(verb)) {
		return append(name[:len(verb)+1], label...)
	}
	return append(name[:0], label...)
}

func isVerb(word []byte) bool {
	switch string(word) {
	case "SELECT", "INSERT", "UPDATE", "select", "insert", "update", "delete", "publish", "process", "receive":
		return true
	}
	return false
}

// lastWord is the variable part of a name such as "sync account alice" or "publish replies.alice".
func lastWord(name []byte) []byte {
	start := bytes.LastIndexAny(name, " ./:_-=") + 1
	if start == 0 {
		return nil
	}
	return name[start:]
}
