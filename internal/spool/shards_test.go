package spool

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
)

// shards are two for most projects, and a third for those that are pinned.
type shards struct {
	down   map[uint32]bool
	pinned event.ProjectID
	stored map[string]uint32 // each payload's shard
	// finished is the watermark of each epoch, by which a sink would pass over a batch.
	finished map[uint64]uint64
	fails    func() bool
	t        *testing.T
}

func newShards(t *testing.T) *shards {
	return &shards{down: map[uint32]bool{}, stored: map[string]uint32{}, finished: map[uint64]uint64{}, fails: func() bool { return false }, t: t}
}

func (*shards) Destinations() int { return 2 }

func (c *shards) DestinationOf(project event.ProjectID) int {
	if project == c.pinned {
		return 1
	}
	return 0
}

func (c *shards) Takers(destination int, _ event.Signal) ([]uint32, error) {
	up := slices.DeleteFunc([][]uint32{{1, 2}, {3}}[destination], func(shard uint32) bool { return c.down[shard] })
	if len(up) == 0 {
		return nil, os.ErrNotExist
	}
	return up, nil
}

func (*shards) Idle() {}

// Load can see only what its own shard holds, and that only if it is told to look.
func (c *shards) Load(_ context.Context, batch Batch) ([]Rejection, error) {
	if batch.ID < c.finished[batch.ID>>32] {
		c.t.Errorf("batch %x comes after a later one of its epoch", batch.ID)
	}
	for i, text := range payloads(batch) {
		if !batch.Resumed && (batch.Shard == 3) != (batch.Frames[i].Project == c.pinned) {
			c.t.Errorf("a new batch takes project %d to shard %d, with project %d pinned", batch.Frames[i].Project, batch.Shard, c.pinned)
		}
		if c.down[batch.Shard] = c.down[batch.Shard] || c.fails(); c.down[batch.Shard] {
			return nil, ErrShardAway
		}
		if shard, is := c.stored[text]; is && (shard != batch.Shard || !batch.Resumed) {
			c.t.Errorf("%s is stored on shard %d, and again on %d", text, shard, batch.Shard)
		}
		c.stored[text] = batch.Shard
	}
	c.finished[batch.ID>>32] = batch.ID
	return nil, nil
}

type routed struct {
	*Spool
	loader *Loader
}

func openRouted(dir string, c *shards) routed {
	settings := config(dir)
	settings.Router = c
	s := must(Open(settings))
	return routed{s, s.NewLoader(event.Logs, c, func(Rejection) {})}
}

// step is one round of Run, without its waits.
func (r routed) step() {
	r.loader.lastLoad, r.loader.parking.due = time.Time{}, time.Time{}
	r.loader.loadParked(context.Background(), r.config.Logger)
	if _, size := r.extents(event.Logs, r.loader.cursor.state.Loaded, endOfLog); size > 0 {
		_ = r.loader.loadNext(context.Background())
	}
}

func TestShardsComeAndGoAndEachEntryIsStoredOnce(t *testing.T) {
	for seed := range uint64(8) {
		random, dir, c, sent := rand.New(rand.NewPCG(seed, 0)), t.TempDir(), newShards(t), 0
		c.pinned, c.fails = 2, func() bool { return random.IntN(8) == 0 }
		s := openRouted(dir, c)
		for range 150 {
			switch n := random.IntN(20); {
			case n < 9:
				sent++
				check(s.Append(entry(event.ProjectID(1+random.IntN(4)), fmt.Sprint(sent))))
			case n < 16:
				s.step()
			case n < 19:
				c.down[uint32(1+random.IntN(3))] = false
			default:
				waiting := s.PendingBytes()
				check(s.Close())
				c.pinned = event.ProjectID(1 + random.IntN(4))
				if s = openRouted(dir, c); s.PendingBytes() != waiting {
					t.Fatalf("seed %d: %d bytes were waiting, and %d after a restart", seed, waiting, s.PendingBytes())
				}
			}
		}
		c.down, c.fails = map[uint32]bool{}, func() bool { return false }
		for round := 0; s.PendingBytes() > 0 && round < 100; round++ {
			s.step()
		}
		if left := must(filepath.Glob(filepath.Join(dir, "parked", "*"))); len(c.stored) != sent || s.PendingBytes() > 0 || len(left) > 0 {
			t.Errorf("seed %d: %d of %d entries are stored, with %d bytes and %v left", seed, len(c.stored), sent, s.PendingBytes(), left)
		}
		check(s.Close())
	}
}

func TestParkedBatchIsPassedButNotTakenForLoaded(t *testing.T) {
	c := newShards(t)
	c.pinned = 2
	s := openRouted(t.TempDir(), c)
	defer func() { check(s.Close()) }()
	check(s.Append(entry(1, "parked")))
	loaded := s.Watch(event.Logs)
	c.fails = func() bool { return true }
	s.step()
	c.fails = func() bool { return false }
	away := slices.Collect(maps.Keys(c.down))[0]

	check(s.Append(entry(3, "later")))
	check(s.Append(entry(2, "pinned")))
	check(s.Append(entry(1, "first")))
	for range 3 {
		s.step()
	}
	if want := map[string]uint32{"first": 3 - away, "pinned": 3, "later": 3 - away}; !maps.Equal(c.stored, want) {
		t.Fatalf("with shard %d away, stored %v", away, c.stored)
	}
	brief, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := s.Pause(brief); err == nil || loaded() {
		t.Errorf("with a batch half stored, a pause gives %v and loaded is %v", err, loaded())
	}

	c.down[away] = false
	s.step()
	must(s.Pause(t.Context()))()
	if c.stored["parked"] != away || !loaded() {
		t.Errorf("the batch went to shard %d and not %d, or loaded is %v", c.stored["parked"], away, loaded())
	}
}

func TestCrashWhileParkingLeavesOneCopy(t *testing.T) {
	dir, c := t.TempDir(), newShards(t)
	c.pinned, c.down[3] = 1, true
	s := openRouted(dir, c)
	check(s.Append(entry(1, "once")))
	batch := must(s.loader.nextBatch())
	cursor := must(os.ReadFile(filepath.Join(dir, "logs.cursor")))
	check(s.loader.park(batch.Frames, nil))
	check(s.Close())
	check(os.WriteFile(filepath.Join(dir, "logs.cursor"), cursor, 0o600))

	c.down[3] = false
	s = openRouted(dir, c)
	defer func() { check(s.Close()) }()
	s.step()
	s.step()
	if len(c.finished) != 1 || c.stored["once"] != 3 || s.PendingBytes() != 0 {
		t.Errorf("%d epochs stored %v, and %d bytes wait", len(c.finished), c.stored, s.PendingBytes())
	}
}
