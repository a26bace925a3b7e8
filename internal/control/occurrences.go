package control

import (
	"cmp"
	"encoding/binary"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/plimsoll/plimsoll/internal/event"
)

const (
	// Up to this many users are counted exactly. An estimate of more has a standard error of 4.4%.
	maxUserHashes = 512
	// Only an environment for each branch comes near. Those that have been quiet longest are forgotten.
	maxEnvironments = 100
)

// Occurrences sums up some events of an issue.
type Occurrences struct {
	Count                     int64
	FirstSeen, LastSeen       int64 // nanoseconds
	FirstRelease, LastRelease string
	// Level and Unhandled are those of the latest.
	Level     string
	Unhandled bool
	// Environments gives when each was last seen.
	Environments map[string]int64

	users []uint64 // the lowest hashes, in order
}

// Occurrence is what is counted of one event.
type Occurrence struct {
	Time                        int64
	Level, Release, Environment string
	User                        []byte
	Unhandled                   bool
}

func (o *Occurrences) addOne(e Occurrence) {
	o.addTimes(&Occurrences{Count: 1, FirstSeen: e.Time, LastSeen: e.Time, FirstRelease: e.Release, LastRelease: e.Release, Level: e.Level, Unhandled: e.Unhandled})
	if e.Environment != "" {
		o.addEnvironment(e.Environment, e.Time)
	}
	if len(e.User) > 0 {
		o.addUser(xxhash.Sum64(e.User))
	}
}

func (o *Occurrences) add(more *Occurrences) {
	o.addTimes(more)
	for name, seen := range more.Environments {
		o.addEnvironment(name, seen)
	}
	for _, hash := range more.users {
		o.addUser(hash)
	}
}

// addTimes lets an event that names no release leave the ones that are known.
func (o *Occurrences) addTimes(more *Occurrences) {
	if o.Count == 0 || more.FirstSeen < o.FirstSeen {
		o.FirstSeen, o.FirstRelease = more.FirstSeen, cmp.Or(more.FirstRelease, o.FirstRelease)
	}
	if o.Count == 0 || more.LastSeen >= o.LastSeen {
		o.LastSeen, o.LastRelease = more.LastSeen, cmp.Or(more.LastRelease, o.LastRelease)
		o.Level, o.Unhandled = more.Level, more.Unhandled
	}
	o.FirstRelease, o.LastRelease = cmp.Or(o.FirstRelease, more.FirstRelease), cmp.Or(o.LastRelease, more.LastRelease)
	o.Count += more.Count
}

func (o *Occurrences) addEnvironment(name string, seen int64) {
	if o.Environments == nil {
		o.Environments = map[string]int64{}
	}
	o.Environments[name] = max(o.Environments[name], seen)
}

func (o *Occurrences) addUser(hash uint64) {
	if at, known := slices.BinarySearch(o.users, hash); !known && at < maxUserHashes {
		o.users = slices.Insert(o.users[:min(len(o.users), maxUserHashes-1)], at, hash)
	}
}

// Users returns how many people were affected. Of many, it is estimated from how close together their lowest hashes lie.
func (o *Occurrences) Users() int64 {
	if len(o.users) < maxUserHashes {
		return int64(len(o.users))
	}
	estimate := (maxUserHashes - 1) / (float64(o.users[maxUserHashes-1]) / math.MaxUint64)
	return min(max(maxUserHashes, int64(estimate)), o.Count)
}

// EnvironmentNames lists the environments, the last seen first.
func (o *Occurrences) EnvironmentNames() []string {
	names := slices.AppendSeq([]string{}, maps.Keys(o.Environments))
	slices.SortFunc(names, func(a, b string) int {
		return cmp.Or(cmp.Compare(o.Environments[b], o.Environments[a]), strings.Compare(a, b))
	})
	return names[:min(len(names), maxEnvironments)]
}

func (o *Occurrences) encode() (environments string, users []byte) {
	var members []event.Attribute
	for _, name := range o.EnvironmentNames() {
		members = append(members, event.Attribute{Key: []byte(name), Value: event.IntValue(o.Environments[name])})
	}
	users = make([]byte, 0, 8*len(o.users))
	for _, hash := range o.users {
		users = binary.BigEndian.AppendUint64(users, hash)
	}
	return string(event.AppendObject(nil, members)), users
}

func (o *Occurrences) decode(environments string, users []byte) {
	for name, seen := range event.Object(environments).Members() {
		o.addEnvironment(string(event.Unquote(name)), storedTime(seen))
	}
	o.users = make([]uint64, len(users)/8)
	for i := range o.users {
		o.users[i] = binary.BigEndian.Uint64(users[8*i:])
	}
}

// storedTime reads a member of the environments. One that is absent is before every time.
func storedTime(digits []byte) int64 {
	if nanos, err := strconv.ParseInt(string(digits), 10, 64); err == nil {
		return nanos
	}
	return -1
}
