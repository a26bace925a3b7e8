package alerts

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/control"
)

// State is how a rule or one of its groups stands.
type State string

// The states.
const (
	OK          State = "ok"
	Pending     State = "pending"
	Firing      State = "firing"
	NoData      State = "no_data"
	QueryFailed State = "query_failed"

	Waiting State = "waiting"
	Paused  State = "paused"

	// Only the history has these, as ways of becoming OK.
	Resolved State = "resolved"
	Closed   State = "closed"
)

// The keys of the groups that no labels make.
const (
	// ungrouped is the one group of a rule without groups. In a rule with groups it stands for having none.
	ungrouped = ""
	// overflow stands for the groups that breach while max_groups others are open.
	overflow = "+"
)

// standing is all that is stored of a rule's state.
type standing struct {
	Identity string    `json:"identity"`
	Watched  time.Time `json:"watched"`          // since when the rule has had this identity
	Changed  time.Time `json:"changed,omitzero"` // the end of the last window that changed a group
	Audience audience  `json:"audience"`

	Groups  map[string]group `json:"groups,omitempty"`
	Failure failure          `json:"failure,omitzero"`
}

// failure is a run of evaluations that failed.
type failure struct {
	Since time.Time `json:"since"`
	Cause string    `json:"cause"`
	Told  bool      `json:"told,omitempty"`
	// Outage says that it was told for other rules too.
	Outage bool `json:"outage,omitempty"`
}

type group struct {
	Labels map[string]string `json:"labels,omitempty"`
	About  string            `json:"about,omitempty"` // takes the place of the summary
	Value  *float64          `json:"value,omitempty"`
	// Fingerprint is that of an issue, as of the last evaluation.
	Fingerprint string `json:"-"`
	progress
}

// progress is the part of a group whose change is worth a write.
type progress struct {
	State State     `json:"state"`
	Since time.Time `json:"since"`
	Began time.Time `json:"began,omitzero"` // the latest trouble
	// Fired lasts until the group is seen to be well, also through NoData.
	Fired   bool      `json:"fired,omitempty"`
	Well    time.Time `json:"well,omitzero"`    // since when, while it keeps firing
	Missing time.Time `json:"missing,omitzero"` // since when it has had no data

	Told   control.NoticeStatus `json:"told,omitempty"` // the last notice, unless that ended the trouble
	ToldAt time.Time            `json:"told_at,omitzero"`
}

// move is a group's change of state.
type move struct {
	key      string
	from, to State
	group    group // afterwards
}

func (s standing) sameAs(other standing) bool {
	return s.Failure == other.Failure && maps.EqualFunc(s.Groups, other.Groups, func(a, b group) bool { return a.progress == b.progress })
}

// advance returns the groups after the reading of a window. Call tidy on them once their notices are made.
func (r *rule) advance(old map[string]group, seen reading, at time.Time) (map[string]group, []move) {
	t := turn{rule: r, at: at, settling: seen.settling, groups: map[string]group{}}
	maps.Copy(t.groups, old)

	// Those that are open go first, since they may make room.
	var worsening []string
	consider := func(key string) {
		s, g := seen.of(key), old[key]
		switch {
		case key == ungrouped || key == overflow:
		case g.isOpen():
			t.step(key, s)
		case s.verdict == breached || s.verdict == unknown && r.remembers():
			worsening = append(worsening, key)
		case g.State != "" || s.verdict == healthy && r.remembers() && len(t.groups) < 2*mostRemembered:
			t.step(key, s)
		}
	}
	for _, key := range sortedKeys(old) {
		consider(key)
	}
	for key := range seen.samples {
		if _, known := old[key]; !known {
			consider(key)
		}
	}
	t.admit(worsening, seen)
	t.stepUngrouped(seen)
	return t.groups, t.moves
}

// tidy drops the groups that there is no reason to remember.
func (r *rule) tidy(groups map[string]group) {
	maps.DeleteFunc(groups, func(key string, g group) bool {
		isKept := key == ungrouped && g.Value != nil || key != ungrouped && key != overflow && r.remembers()
		return g.State == Closed || g.State == OK && !isKept
	})
}

func (g group) isOpen() bool { return g.State == Pending || g.State == Firing || g.State == NoData }

// turn is one call of advance.
type turn struct {
	*rule
	at       time.Time
	settling bool
	groups   map[string]group
	moves    []move
}

// admit opens the worst groups that there is room for, and counts the rest in one.
func (t *turn) admit(keys []string, seen reading) {
	slices.SortFunc(keys, func(a, b string) int {
		return cmp.Or(cmp.Compare(t.excess(seen.of(b).value), t.excess(seen.of(a).value)), cmp.Compare(a, b))
	})
	room, left := t.maxGroups, 0
	for key, g := range t.groups {
		if g.isOpen() && key != ungrouped && key != overflow {
			room--
		}
	}
	for _, key := range keys {
		s := seen.of(key)
		if t.doubts(s) {
			continue
		}
		if room--; room >= 0 {
			t.step(key, s)
			continue
		}
		if g, known := t.groups[key]; known { // so that it is forgotten in time, and does not fire when others are
			g.noteData(s, t.at)
			t.groups[key] = g
		}
		if s.verdict == breached {
			left++
		}
	}
	if _, wasOver := t.groups[overflow]; left == 0 && (!wasOver || t.settling) {
		return
	}
	s := sample{labels: map[string]string{"groups": "past max_groups"}, verdict: healthy, value: math.NaN(), certain: true}
	s.about = fmt.Sprintf("no more than %d groups breach", t.maxGroups)
	if left > 0 {
		s.verdict, s.about = breached, fmt.Sprintf("%d more groups breach, beyond the %d that fire by themselves (max_groups)", left, t.maxGroups)
	}
	t.step(overflow, s)
}

func (t *turn) stepUngrouped(seen reading) {
	_, isSeen := seen.samples[ungrouped]
	g, isKnown := t.groups[ungrouped]
	others := len(t.groups)
	if isKnown {
		others--
	}
	isEmpty := others == 0 && len(seen.samples) == 0
	isAbsence := seen.missing.verdict == breached // which must fire even if no group has ever been seen
	switch {
	case isSeen || !t.grouped() || isAbsence && isEmpty || !isAbsence && g.Fired:
		t.step(ungrouped, seen.of(ungrouped))
	case isEmpty && (seen.missing.verdict == unknown || t.remembers()):
		t.step(ungrouped, sample{verdict: unknown, value: math.NaN()})
	case isAbsence && g.Fired:
		t.step(ungrouped, sample{verdict: healthy, value: math.NaN(), about: "there is data again"})
	case isKnown:
		about := "there is data again"
		if g.State != NoData {
			about = ""
		}
		ofGroups := t.moves
		t.moves = nil // a history that ended in this would seem to say that the rule is well
		t.step(ungrouped, sample{verdict: healthy, value: math.NaN(), about: about})
		t.moves = append(t.moves, ofGroups...)
	}
}

// doubts reports whether a sample could be what it is only because data has yet to arrive.
func (t *turn) doubts(s sample) bool { return t.settling && !s.certain }

func (t *turn) step(key string, s sample) {
	g, known := t.groups[key]
	if !known {
		g.State, g.Since = OK, t.at
	}
	if s.verdict == undecided || t.doubts(s) && (s.verdict != healthy || g.State != OK) {
		return
	}
	if g.Value, g.About, g.Fingerprint = finite(s.value), s.about, s.fingerprint; s.labels != nil {
		g.Labels = s.labels
	}
	if key != ungrouped {
		g.noteData(s, t.at)
	}
	from, hadFired := g.State, g.Fired
	to := t.next(&g, s.verdict, key)
	if to != from {
		g.State, g.Since = to, t.at
		if to == OK && hadFired {
			to = Resolved
		}
		t.moves = append(t.moves, move{key, from, to, g})
	}
	t.groups[key] = g
}

func (g *group) noteData(s sample, at time.Time) {
	if !s.absent && s.verdict != unknown {
		g.Missing = time.Time{}
	} else if g.Missing.IsZero() {
		g.Missing = at
	}
}

// next returns a group's state after a verdict, and updates the rest of its progress.
func (t *turn) next(g *group, v verdict, key string) State {
	switch {
	case v == over:
		g.Told, g.About = "", fmt.Sprintf("it is no longer news after %s", spell(t.window))
		return Closed
	case v != healthy && !g.Missing.IsZero() && t.at.Sub(g.Missing) >= t.forgetAfter:
		g.About = fmt.Sprintf("it has had no data for %s, and is no longer watched (forget_after)", spell(t.forgetAfter))
		return Closed
	case v == unknown && !g.Fired && !t.remembers() && key != ungrouped:
		return Closed
	case v == unknown:
		if g.Well = (time.Time{}); !g.Fired && g.State != NoData {
			g.Began = t.at
		}
		return NoData
	case v == breached:
		if g.Well = (time.Time{}); !g.Fired && g.State != Pending {
			g.Began = t.at
		}
		if g.Fired = g.Fired || t.at.Sub(g.Began) >= t.pendingFor; !g.Fired {
			return Pending
		}
		return Firing
	}
	if g.Well = cmp.Or(g.Well, t.at); g.Fired && t.at.Sub(g.Well) < t.keepFiring {
		return g.State
	}
	g.Fired, g.Well = false, time.Time{}
	return OK
}

func sortedKeys[Value any](all map[string]Value) []string { return slices.Sorted(maps.Keys(all)) }
