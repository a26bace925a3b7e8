package operation

import (
	"hash/maphash"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
)

const (
	// maxMemory holds some 200,000 names. Past it, the project with the most is forgotten.
	maxMemory = 64 << 20
	// maxLearnt bounds the places of one group, which then starts to learn again.
	maxLearnt = 4 << 20
	// entrySize is about what an entry takes in a map, with what it points to, apart from its text.
	entrySize = 250
	tallySize = 1 << 16
)

// memory is all that a Namer has learnt.
type memory struct {
	now      func() time.Time
	projects map[event.ProjectID]map[string]*service
	charged  int // bytes since the last audit

	// Spans come in runs from one service.
	last        *service
	lastProject event.ProjectID

	seed   maphash.Seed
	rounds uint64
	tally  *[tallySize]sighting // made when first needed, since a live tail has a Namer for each request
}

type service struct {
	name   string
	groups [Internal]*group
}

// group holds the names of one category of one service.
type group struct {
	operations, peers vocabulary
	paths             *place
	learnt            account // for paths
}

// account counts the bytes that a part of the memory holds.
type account struct {
	memory *memory
	size   int
}

func (a *account) charge(text int) {
	a.size += entrySize + text
	a.memory.charged += entrySize + text
}

func newMemory(now func() time.Time) *memory {
	return &memory{now: now, projects: map[event.ProjectID]map[string]*service{}, seed: maphash.MakeSeed()}
}

func (m *memory) group(project event.ProjectID, name []byte, category Category) *group {
	if m.charged > maxMemory/16 {
		m.audit()
	}
	if m.last == nil || m.lastProject != project || m.last.name != string(name) {
		m.last, m.lastProject = m.service(project, name), project
	}
	g := m.last.groups[category]
	if g == nil {
		g = &group{operations: newVocabulary(m, maxOperations), peers: newVocabulary(m, maxPeers), learnt: account{memory: m}}
		m.last.groups[category] = g
		m.charged += groupSize
	}
	return g
}

const groupSize = 4 * entrySize

func (m *memory) service(project event.ProjectID, name []byte) *service {
	s := m.projects[project][string(name)]
	if s == nil {
		if m.projects[project] == nil {
			m.projects[project] = map[string]*service{}
		}
		s = &service{name: string(name)}
		m.projects[project][s.name] = s
		m.charged += len(name)
	}
	return s
}

// audit forgets the largest projects until the rest fit, so that one's junk costs the others nothing.
func (m *memory) audit() {
	m.charged, m.last = 0, nil
	for {
		total, most, largest := 0, 0, event.ProjectID(0)
		for project, services := range m.projects {
			size := 0
			for _, s := range services {
				size += s.size()
			}
			if total += size; size > most {
				most, largest = size, project
			}
		}
		if total <= maxMemory {
			return
		}
		delete(m.projects, largest)
	}
}

func (s *service) size() int {
	size := len(s.name)
	for _, g := range s.groups {
		if g != nil {
			size += groupSize + g.learnt.size + g.operations.size() + g.peers.size()
		}
	}
	return size
}

// root returns the place of a path's first segment.
func (g *group) root() *place {
	if g.paths == nil || g.learnt.size > maxLearnt {
		g.paths, g.learnt.size = &place{}, 0
	}
	return g.paths
}

// sighting counts a text that is not remembered yet.
type sighting struct{ mark, count uint32 }

// newRound returns a number under which nothing has been sighted.
func (m *memory) newRound() uint64 {
	m.rounds++
	return m.rounds * 0x9e3779b97f4a7c15 // spreads the rounds over the tally
}

// sight returns how often text has come in a round, this time included. Texts displace each other,
// so the count may be too low, and only what recurs soon adds up.
func (m *memory) sight(round uint64, text []byte) uint32 {
	if m.tally == nil {
		m.tally = new([tallySize]sighting)
	}
	hash := maphash.Bytes(m.seed, text) ^ round
	s := &m.tally[hash%tallySize]
	if mark := uint32(hash >> 32); s.mark != mark {
		*s = sighting{mark: mark}
	}
	s.count++
	return s.count
}
