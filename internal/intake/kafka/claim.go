package kafka

import (
	"cmp"
	"context"
	"fmt"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/plimsoll/plimsoll/internal/spool"
)

// claim takes over newly assigned partitions, and says where to fetch each from.
func (s *session) claim(ctx context.Context, assigned map[string]map[int32]kgo.Offset) (map[string]map[int32]kgo.Offset, error) {
	<-s.made
	positions, err := s.positions(ctx, s.client, s.id)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for partition := range assigned[s.name] {
		at, found := positions[partition]
		if !found {
			return nil, fmt.Errorf("the brokers do not list partition %d yet", partition)
		}
		s.owned[partition] = &claim{at, -1}
		assigned[s.name][partition] = kgo.NewOffset().At(at.Next)
	}
	if err = s.commitLocked(ctx); err == nil {
		s.health.report(fetchTrouble, nil)
		s.markClaimsLocked(assigned[s.name])
	}
	return assigned, err
}

// markClaimsLocked notes where reading begins, so that a backup knows it even of a partition that has had no record.
func (s *session) markClaimsLocked(partitions map[int32]kgo.Offset) {
	marks := spool.Marks{}
	for partition := range partitions {
		marks[s.markName(partition)] = encode(s.owned[partition].position)
	}
	if err := s.Spool.Append(spool.Entry{Marks: marks}); err != nil { // the first record brings a mark too
		s.log.Warn("could not note where reading begins", "cause", err)
	}
}

// positions returns where each partition would be resumed now.
func (t *topic) positions(ctx context.Context, client *kgo.Client, id uint64) (map[int32]position, error) {
	admin := kadm.NewClient(client)
	starts, startsErr := t.list(ctx, admin.ListStartOffsets)
	ends, endsErr := t.list(ctx, admin.ListCommittedOffsets)
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	commits, err := admin.FetchOffsets(ctx, t.source.Group)
	if err := cmp.Or(startsErr, endsErr, err); err != nil {
		return nil, err
	}
	start := int64(atStart)
	if t.source.Start == "latest" && !t.hasRead(commits[t.name]) {
		start = atEnd
	}
	positions := map[int32]position{}
	for partition, end := range ends {
		var mark position
		commit, found := commits.Lookup(t.name, partition)
		if err := cmp.Or(commit.Err, t.Spool.Mark(t.markName(partition), &mark)); err != nil {
			return nil, err
		}
		at := resume(id, mark, commit.Offset, found && commit.At >= 0, start)
		if t.Spool.Restored(t.markName(partition)) {
			at = rewind(at, mark, commit.Offset)
		}
		if at.Next == atEnd {
			at.Next = end
		}
		if at.Next >= 0 && at.Next < starts[partition] {
			t.log.Warn("Kafka deleted records before they were read", "partition", partition, "from", at.Next, "to", starts[partition])
		}
		at.Next = max(at.Next, starts[partition])
		positions[partition] = at
	}
	return positions, nil
}

// hasRead reports whether this node has stored records under the group's present offsets. A partition
// without an offset was then added since, and all of it is unread.
func (t *topic) hasRead(commits map[int32]kadm.OffsetResponse) bool {
	for partition, commit := range commits {
		var mark position
		if t.Spool.Mark(t.markName(partition), &mark) == nil && mark.Lineage != "" && mark.Lineage == commit.Metadata {
			return true
		}
	}
	return false
}

// revoke commits before another member takes partitions over.
func (s *session) revoke(ctx context.Context, _ *kgo.Client, partitions map[string][]int32) {
	<-s.made
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.commitLocked(ctx); err != nil {
		s.log.Warn("could not commit to Kafka; another node would read the last records again", "cause", err)
	}
	s.forgetLocked(partitions)
}

// forget gives up partitions that may already be another member's.
func (s *session) forget(_ context.Context, _ *kgo.Client, partitions map[string][]int32) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.forgetLocked(partitions)
}

func (s *session) forgetLocked(partitions map[string][]int32) {
	for _, partition := range partitions[s.name] {
		delete(s.owned, partition)
	}
}

// commitLocked tells the group what the spool has fsynced.
func (s *session) commitLocked(ctx context.Context) (err error) {
	due := map[int32]kgo.EpochOffset{}
	for partition, c := range s.owned {
		if c.Next != c.committed {
			due[partition] = kgo.EpochOffset{Epoch: -1, Offset: c.Next}
		}
	}
	if len(due) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	s.client.CommitOffsetsSync(kgo.PreCommitFnContext(ctx, s.addLineages), map[string]map[int32]kgo.EpochOffset{s.name: due},
		func(_ *kgo.Client, _ *kmsg.OffsetCommitRequest, reply *kmsg.OffsetCommitResponse, failure error) {
			if err = failure; err != nil {
				return
			}
			for _, topic := range reply.Topics {
				for _, partition := range topic.Partitions {
					err = cmp.Or(err, kerr.ErrorForCode(partition.ErrorCode))
				}
			}
		})
	if err != nil {
		return fmt.Errorf("commit the offsets: %w", err)
	}
	for _, c := range s.owned {
		c.committed = c.Next
	}
	return nil
}

func (s *session) addLineages(request *kmsg.OffsetCommitRequest) error {
	for _, topic := range request.Topics {
		for i, partition := range topic.Partitions {
			topic.Partitions[i].Metadata = &s.owned[partition.Partition].Lineage
		}
	}
	return nil
}
