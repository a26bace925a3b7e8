package kafka

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/plimsoll/plimsoll/internal/clock"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/intake"
	"github.com/plimsoll/plimsoll/internal/spool"
)

const (
	// Offsets are committed, and the lag is measured, this often.
	watchInterval  = time.Second
	reconnectPause = 2 * time.Second
	// A fetch error is over once the client has gone this long without another.
	quietPoll = 15 * time.Second
)

var errRecreated = errors.New("the topic was deleted and made anew")

// session is one membership of the group, for one incarnation of the topic.
type session struct {
	*topic
	id     uint64
	client *kgo.Client
	made   chan struct{} // closed once client is set, which its callbacks may precede
	rested time.Time     // when a partition last failed, which the others' records do not mend

	// mu is held while records are spooled and while offsets are committed, so that a partition is
	// never given up between the two.
	mu    sync.Mutex
	owned map[int32]*claim
}

// claim is one ownership of a partition.
type claim struct {
	position
	committed int64
}

func (t *topic) consume(ctx context.Context) {
	for ctx.Err() == nil {
		if err := t.runSession(ctx); ctx.Err() == nil {
			t.health.report(brokerTrouble, err)
			_ = clock.Sleep(ctx, reconnectPause)
		}
	}
}

func (t *topic) runSession(ctx context.Context) error {
	scout, err := kgo.NewClient(t.options...)
	if err != nil {
		return err
	}
	s := &session{topic: t, made: make(chan struct{}), owned: map[int32]*claim{}}
	s.id, err = t.describe(ctx, scout)
	if scout.Close(); err != nil {
		return err
	}
	// A static member takes its own place again after a crash, without waiting for the group to miss it.
	member := fmt.Sprintf("plimsoll-%.16x", sha256.Sum256([]byte(t.Node+t.name)))
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	defer end()
	s.client, err = kgo.NewClient(append(t.options,
		kgo.WithContext(life), kgo.ConsumeTopics(t.name), kgo.ConsumerGroup(t.source.Group), kgo.InstanceID(member),
		kgo.DisableAutoCommit(), kgo.BlockRebalanceOnPoll(), kgo.AdjustFetchOffsetsFn(s.claim),
		kgo.OnPartitionsRevoked(s.revoke), kgo.OnPartitionsLost(s.forget))...)
	if close(s.made); err != nil {
		return err
	}

	ctx, stop := context.WithCancelCause(ctx)
	var watching sync.WaitGroup
	watching.Go(func() { stop(s.watch(ctx)) })
	for ctx.Err() == nil {
		s.poll(ctx)
	}
	watching.Wait()
	defer time.AfterFunc(requestTimeout, end).Stop()
	s.leave(life, member)
	return context.Cause(ctx)
}

// leave commits, and frees the partitions at once, which a static member does not by itself.
func (s *session) leave(ctx context.Context, member string) {
	s.revoke(ctx, nil, nil)
	_ = s.client.LeaveGroupContext(ctx) // if these fail, the group finds out by itself
	_, _ = kadm.NewClient(s.client).LeaveGroup(ctx, kadm.LeaveGroup(s.source.Group).InstanceIDs(member))
	s.client.Close()
}

func (s *session) poll(ctx context.Context) {
	polling, cancel := context.WithTimeout(ctx, quietPoll)
	defer cancel()
	fetches := s.client.PollFetches(polling)
	records, err := recordsOf(s.client, fetches)
	if err != nil {
		fetches.EachError(s.rest)
	}
	// Rebalances must go on while the topic is paused, so note whose records these are.
	s.mu.Lock()
	claims := maps.Clone(s.owned)
	s.mu.Unlock()
	s.client.AllowRebalance()
	if polling.Err() != nil {
		s.health.report(fetchTrouble, nil)
	} else if err != nil || len(records) > 0 && time.Since(s.rested) > quietPoll {
		s.health.report(fetchTrouble, err)
	}
	for len(records) > 0 && ctx.Err() == nil {
		var refusal *intake.Refusal
		if records, refusal = s.spool(ctx, records, claims); refusal == nil {
			s.health.report(pause, nil)
		} else {
			s.health.report(pause, refusal)
			waitOut(ctx, refusal)
		}
	}
}

// rest pauses a partition that has failed, since the client would fetch a damaged batch again at once, without end.
func (s *session) rest(topic string, partition int32, _ error) {
	if topic != s.name || partition < 0 {
		return
	}
	failed := map[string][]int32{topic: {partition}}
	s.client.PauseFetchPartitions(failed)
	s.rested = time.Now()
	time.AfterFunc(reconnectPause, func() { s.client.ResumeFetchPartitions(failed) })
}

// spool stores the first of records, and returns the rest.
func (s *session) spool(ctx context.Context, records []*kgo.Record, claims map[int32]*claim) ([]*kgo.Record, *intake.Refusal) {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(claims, func(partition int32, c *claim) bool { return s.owned[partition] != c })
	kept := slices.DeleteFunc(records, func(record *kgo.Record) bool { return claims[record.Partition] == nil })
	all := job{source: event.Source{Topic: s.id}, wanted: func(*kgo.Record) bool { return true }}
	all.marks = func(chunk []*kgo.Record) spool.Marks {
		marks := spool.Marks{}
		for partition, next := range nextOffsets(chunk) {
			marks[s.markName(partition)] = encode(position{s.id, claims[partition].Lineage, next})
		}
		return marks
	}
	stored, refusal := s.write(ctx, kept, all)
	for partition, next := range nextOffsets(kept[:stored]) {
		claims[partition].Next = next
	}
	return kept[stored:], refusal
}

func nextOffsets(records []*kgo.Record) offsets {
	next := offsets{}
	for i, record := range records {
		if i+1 == len(records) || records[i+1].Partition != record.Partition {
			next[record.Partition] = record.Offset + 1
		}
	}
	return next
}

// watch commits and measures the lag, until the session must end.
func (s *session) watch(ctx context.Context) error {
	for ; ctx.Err() == nil; _ = clock.Sleep(ctx, watchInterval) {
		id, err := s.describe(ctx, s.client)
		if err == nil && id != s.id {
			s.mu.Lock()
			defer s.mu.Unlock()
			clear(s.owned) // their offsets must not be committed to the new topic
			return errRecreated
		}
		var ends offsets
		if err == nil {
			ends, err = s.list(ctx, kadm.NewClient(s.client).ListCommittedOffsets)
		}
		s.mu.Lock()
		if err == nil {
			err = s.commitLocked(ctx)
			s.health.measure(s.owned, ends)
		}
		s.mu.Unlock()
		if ctx.Err() == nil {
			s.health.report(brokerTrouble, err)
		}
	}
	return nil
}
