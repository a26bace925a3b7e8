package control

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/plimsoll/plimsoll/internal/control/internal/rows"
)

// sharedPrefix begins the names of the counters that nodes watch.
const sharedPrefix = "shared "

// Topic is a kind of thing that nodes keep in memory. Its changes are counted in the transactions that make them.
type Topic string

// The topics. The store follows the first two by itself.
const (
	aboutAccess      Topic = "access" // the snapshot
	aboutDefinitions Topic = "definitions"
	AboutPipelines   Topic = "pipelines"
	AboutPrices      Topic = "prices"
	AboutProviders   Topic = "providers"
	AboutSourceMaps  Topic = "source maps"
	AboutBudgets     Topic = "budgets"
	AboutDebugModes  Topic = "debug modes"
	AboutMinters     Topic = "minters"
	AboutSharedFiles Topic = "files"
	AboutJobs        Topic = "jobs"
)

// ErrCannotFollow stops the node when a follower returns it: it would be unsafe to go on without the change.
var ErrCannotFollow = errors.New("this build cannot use what is saved")

// following is how far memory has followed the other nodes' changes.
type following struct {
	catching  sync.Mutex // held while followers run
	followers []follower
	announce  func(context.Context)

	mu   sync.Mutex
	seen map[Topic]int64
}

type follower struct {
	topic  Topic
	reload func(context.Context) error
}

// Follow has reload called after another node has changed something of a topic, and again until it succeeds.
// Call it before the server runs. With SQLite, reload is never called.
func (s *Store) Follow(topic Topic, reload func(context.Context) error) {
	s.following.followers = append(s.following.followers, follower{topic, reload})
}

// AnnounceWith has announce called after each change of a topic, so that the other nodes need not wait for their next look.
func (s *Store) AnnounceWith(announce func(context.Context)) { s.following.announce = announce }

// CatchUp returns once memory has all the changes that were committed before the call.
func (s *Store) CatchUp(ctx context.Context) error {
	f := &s.following
	f.catching.Lock()
	defer f.catching.Unlock()
	counts, err := readShared(ctx, s.read)
	if err != nil {
		return err
	}
	behind := map[Topic]error{}
	for _, follower := range f.followers {
		if topic := follower.topic; f.isBehind(topic, counts[topic]) {
			behind[topic] = errors.Join(behind[topic], follower.reload(ctx))
		}
	}
	for topic, count := range counts {
		if failure := behind[topic]; failure != nil {
			err = errors.Join(err, fmt.Errorf("read the changes of %s: %w", topic, failure))
		} else {
			f.note(topic, 0, count)
		}
	}
	return err
}

func readShared(ctx context.Context, q *rows.Queries) (map[Topic]int64, error) {
	stored, err := q.SharedCounters(ctx)
	counts := make(map[Topic]int64, len(stored))
	for _, row := range stored {
		counts[Topic(strings.TrimPrefix(row.Name, sharedPrefix))] = row.LastID
	}
	return counts, err
}

func (f *following) isBehind(topic Topic, count int64) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.seen[topic] < count
}

// note says that memory has a topic's changes up to through, if it had those up to from.
func (f *following) note(topic Topic, from, through int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.seen[topic] >= from {
		f.seen[topic] = max(f.seen[topic], through)
	}
}

// writeAbout is write for what nodes keep in memory. The caller brings its own node's up to date.
func (s *Store) writeAbout(ctx context.Context, topic Topic, work func(*rows.Queries) error) error {
	return s.announcing(ctx, []Topic{topic}, s.write, work)
}

// writeValueAbout is writeAbout for work that has a result.
func writeValueAbout[Value any](ctx context.Context, s *Store, topic Topic, work func(*rows.Queries) (Value, error)) (Value, error) {
	return valueOf(work, func(work func(*rows.Queries) error) error { return s.writeAbout(ctx, topic, work) })
}

type writer func(context.Context, func(*rows.Queries) error) error

func (s *Store) announcing(ctx context.Context, topics []Topic, write writer, work func(*rows.Queries) error) error {
	if !s.IsShared() {
		return write(ctx, work)
	}
	counts := make([]int64, len(topics))
	err := write(ctx, func(q *rows.Queries) error {
		err := work(q)
		for i := 0; err == nil && i < len(topics); i++ {
			counts[i], err = nextID(ctx, q, sharedPrefix+string(topics[i]))
		}
		return err
	})
	if err != nil {
		return err
	}
	for i, topic := range topics {
		s.following.note(topic, counts[i]-1, counts[i])
	}
	if announce := s.following.announce; announce != nil {
		announce(ctx)
	}
	return nil
}

// enterLocked begins a transaction in a shared row store: it fences a former leader, and brings the snapshot up to date.
func (s *Store) enterLocked(ctx context.Context, q *rows.Queries) error {
	counts, err := readShared(ctx, q)
	if err != nil {
		return err
	}
	if term, fenced := ctx.Value(termKey{}).(int64); fenced && term != counts[Topic(strings.TrimPrefix(termCounter, sharedPrefix))] {
		return ErrDeposed
	}
	if s.following.isBehind(aboutAccess, counts[aboutAccess]) {
		return s.reloadLocked(ctx, q)
	}
	return nil
}
