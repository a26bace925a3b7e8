package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/plimsoll/plimsoll/internal/clock"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/intake"
	"github.com/plimsoll/plimsoll/internal/spool"
)

// chunkBytes is enough for an fsync to cost little beside the decoding.
const chunkBytes = 4 << 20

func placeOf(record *kgo.Record) uint64 {
	return uint64(record.Partition)<<event.OffsetBits | uint64(record.Offset)
}

// recordsOf returns what was fetched, and any error. A batch that is too large to decompress would
// stall its partition, so it is skipped, and a record that says so stands in for it.
func recordsOf(client *kgo.Client, fetches kgo.Fetches) (records []*kgo.Record, err error) {
	records = fetches.Records()
	for _, failure := range fetches.Errors() {
		batch, tooLarge := errors.AsType[*kgo.ErrDecompressTooLarge](failure.Err)
		if !tooLarge {
			if failure.Partition >= 0 && failure.Topic != "" {
				failure.Err = fmt.Errorf("partition %d: %w", failure.Partition, failure.Err)
			}
			err = cmp.Or(err, failure.Err)
			continue
		}
		client.SetOffsets(map[string]map[int32]kgo.EpochOffset{batch.Topic: {batch.Partition: {Epoch: batch.Epoch, Offset: batch.NextOffset}}})
		records = append(records, &kgo.Record{
			Topic: batch.Topic, Partition: batch.Partition, Offset: batch.NextOffset - 1,
			Value:   fmt.Appendf(nil, "the batch from offset %d was skipped, and is only in Kafka", batch.Offset),
			Context: context.WithValue(context.Background(), faultKey{}, errHugeBatch),
		})
	}
	return records, err
}

// faultKey finds, in a record's context, why it is known to be poison.
type faultKey struct{}

var errHugeBatch = intake.Malformed(fmt.Sprintf("the batch decompresses to more than %d MiB", decompressedBytes>>20))

// job says how records are to be stored.
type job struct {
	source event.Source
	wanted func(*kgo.Record) bool
	// marks returns what commits with a chunk. The chunk of its last call is the one that is stored.
	marks func(chunk []*kgo.Record) spool.Marks
}

// write spools some of the first records with their marks, and returns how many. A refusal is one to wait out.
func (t *topic) write(ctx context.Context, records []*kgo.Record, j job) (int, *intake.Refusal) {
	chunk := t.firstChunk(records)
	for len(chunk) > 0 {
		refusal := t.deliver(ctx, chunk, j, nil)
		if refusal != nil && !refusal.Passing() && len(chunk) == 1 {
			refusal = t.deliver(ctx, chunk, j, refusal)
		}
		if refusal == nil {
			break
		}
		if refusal.Passing() || len(chunk) == 1 {
			return 0, refusal
		}
		chunk = chunk[:len(chunk)/2]
	}
	return len(chunk), nil
}

func waitOut(ctx context.Context, refusal *intake.Refusal) {
	_ = clock.Sleep(ctx, max(refusal.RetryAfter, time.Second))
}

// firstChunk keeps within a second of the project's rate, since its other senders wait out any debt too.
func (t *topic) firstChunk(records []*kgo.Record) []*kgo.Record {
	room := int64(chunkBytes)
	if project, _ := t.Projects.Project(t.project); project.Limits.IngestBytesPerSecond > 0 {
		room = min(room, project.Limits.IngestBytesPerSecond)
	}
	for i, record := range records {
		if room -= int64(len(record.Value)); room < 0 {
			return records[:max(i, 1)]
		}
	}
	return records
}

// deliver stores chunk whole or not at all. With tooLarge, it only sets the start of each record aside.
func (t *topic) deliver(ctx context.Context, chunk []*kgo.Record, j job, tooLarge *intake.Refusal) *intake.Refusal {
	wanted := slices.DeleteFunc(slices.Clone(chunk), func(record *kgo.Record) bool { return record.Attrs.IsControl() || !j.wanted(record) })
	m := messages{decoder: t.decoder, source: j.source, tooLarge: tooLarge}
	delivery := intake.Delivery{Project: t.project, Marks: j.marks(chunk), Replayed: j.source.Replay != 0, Fill: func(batch *intake.Batch) *intake.Refusal {
		m.add(batch, wanted)
		return nil
	}}
	for _, record := range wanted {
		delivery.Bytes += len(record.Value)
	}
	if tooLarge != nil {
		delivery.Bytes = min(delivery.Bytes, keptOfTooLarge)
	}
	_, refusal := t.Gate.Deliver(ctx, &delivery)
	if refusal == nil && m.poison > 0 {
		t.Gate.Lost(t.project, m.poison, &intake.Refusal{Reason: "kafka_poison", Detail: m.example})
		t.health.countPoison(m.poison, m.example)
	}
	return refusal
}
