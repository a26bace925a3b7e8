package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/spool"
)

const (
	// Producers set timestamps, so these are not in order. A partition is given up after
	// mostLate records in a row that are lateBy past the window.
	mostLate = 10_000
	lateBy   = time.Hour
	// Each gap in the offsets starts a span. This many make a statement and a mark of about 100 KB.
	mostSpans = 2500
	// A batch that is corrupt in this many fetches was not damaged on its way.
	mostDamaged = 3
)

// span is the places from its first number up to its second.
type span [2]uint64

func (r *replay) covers(record *kgo.Record) bool {
	return !record.Timestamp.Before(r.From) && record.Timestamp.Before(r.To) && record.Offset < r.Left[record.Partition].End &&
		!r.erased.Has(r.Topic, placeOf(record))
}

// after returns r as it is once records have been dealt with.
func (r *replay) after(records []*kgo.Record) *replay {
	next := *r
	next.Left, next.Read = maps.Clone(r.Left), slices.Clone(r.Read)
	for _, record := range records {
		if r.covers(record) {
			next.add(record)
		}
		left, reading := next.Left[record.Partition]
		if left.Next, left.Late, left.Damaged = record.Offset+1, left.Late+1, 0; record.Timestamp.Sub(r.To) < lateBy {
			left.Late = 0
		}
		if next.Left[record.Partition] = left; !reading || left.Next >= left.End || left.Late >= mostLate {
			delete(next.Left, record.Partition)
		}
	}
	return &next
}

// add keeps Read sorted, and joins a place to the span that it follows.
func (r *replay) add(record *kgo.Record) {
	if !record.Attrs.IsControl() {
		r.Records++
	}
	place := placeOf(record)
	i, follows := slices.BinarySearchFunc(r.Read, place, func(s span, place uint64) int { return cmp.Compare(s[1], place) })
	if follows {
		r.Read[i][1]++
	} else {
		r.Read = slices.Insert(r.Read, i, span{place, place + 1})
	}
}

// reread spools the window's records until all are read, or it is time to delete.
func (t *topic) reread(ctx context.Context, r *replay) error {
	client, err := kgo.NewClient(t.options...)
	if err != nil {
		return err
	}
	defer client.Close()
	if err := t.dropMissing(ctx, client, r); err != nil {
		return err
	}
	if err := t.save(r); err != nil {
		return err
	}
	starts := map[int32]kgo.Offset{}
	for partition, left := range r.Left {
		starts[partition] = kgo.NewOffset().At(left.Next)
	}
	client.AddConsumePartitions(map[string]map[int32]kgo.Offset{t.name: starts})
	for len(r.Left) > 0 && len(r.Read) < mostSpans {
		polling, cancel := context.WithTimeout(ctx, requestTimeout)
		fetches := client.PollFetches(polling)
		cancel()
		records, failure := recordsOf(client, fetches)
		// A client whose offset has gone may start over, and a partition may be finished already.
		records = slices.DeleteFunc(records, func(record *kgo.Record) bool {
			left, reading := r.Left[record.Partition]
			return !reading || record.Offset < left.Next
		})
		if r, err = t.respool(ctx, r, records); err != nil {
			return err
		}
		if failure != nil {
			fetches.EachError(r.noteDamage)
			return cmp.Or(t.save(r), fmt.Errorf("fetch: %w", failure))
		}
		for partition := range starts {
			if _, reading := r.Left[partition]; !reading {
				client.PauseFetchPartitions(map[string][]int32{t.name: {partition}})
			}
		}
	}
	return nil
}

// noteDamage gives up a partition at a batch that stays corrupt. The client's errors for one have no type,
// so they are told by being neither a broker's nor the network's.
func (r *replay) noteDamage(_ string, partition int32, err error) {
	left, reading := r.Left[partition]
	_, isBrokers := errors.AsType[*kerr.Error](err)
	_, isNetworks := errors.AsType[net.Error](err)
	if !reading || isNetworks || isBrokers && !errors.Is(err, kerr.CorruptMessage) {
		return
	}
	left.Damaged++
	if r.Left[partition] = left; left.Damaged >= mostDamaged {
		delete(r.Left, partition)
		r.Failure = strings.TrimPrefix(fmt.Sprintf("%s; partition %d cannot be read from offset %d: %v", r.Failure, partition, left.Next, err), "; ")
	}
}

// dropMissing stops waiting for offsets that Kafka no longer has.
func (t *topic) dropMissing(ctx context.Context, client *kgo.Client, r *replay) error {
	id, err := t.describe(ctx, client)
	if errors.Is(err, kerr.UnknownTopicOrPartition) || err == nil && id != r.Topic {
		r.Left, r.Partial = nil, true
		return nil
	}
	if err != nil {
		return err
	}
	starts, startsErr := t.list(ctx, kadm.NewClient(client).ListStartOffsets)
	ends, endsErr := t.list(ctx, kadm.NewClient(client).ListCommittedOffsets)
	if err := cmp.Or(startsErr, endsErr); err != nil {
		return err
	}
	for partition, left := range r.Left {
		r.Partial = r.Partial || left.Next < starts[partition]
		left.Next, left.End = max(left.Next, starts[partition]), min(left.End, ends[partition])
		if r.Left[partition] = left; left.Next >= left.End {
			delete(r.Left, partition)
		}
	}
	return nil
}

// respool stores those of records that are in the window, and returns the replay as it then is.
func (t *topic) respool(ctx context.Context, r *replay, records []*kgo.Record) (_ *replay, err error) {
	asked := control.Places{}
	for _, record := range records {
		asked.Add(r.Topic, placeOf(record))
	}
	if r.erased, err = t.Projects.ErasedPlaces(ctx, t.project, asked); err != nil {
		return nil, err
	}
	for len(records) > 0 && len(r.Read) < mostSpans {
		var next *replay
		job := job{source: event.Source{Topic: r.Topic, Replay: r.Number}, wanted: r.covers, marks: func(chunk []*kgo.Record) spool.Marks {
			next = r.after(chunk)
			return t.replayMarks(next)
		}}
		stored, refusal := t.write(ctx, r.withinSpans(records), job)
		if refusal == nil {
			r, records = next, records[stored:]
			t.holdReplay(nil)
		} else {
			t.holdReplay(refusal)
			waitOut(ctx, refusal)
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	return r, nil
}

// withinSpans returns the first of records, as many as add at most mostSpans spans.
func (r *replay) withinSpans(records []*kgo.Record) []*kgo.Record {
	spans, follows := 0, uint64(0)
	for i, record := range records {
		if !r.covers(record) {
			continue
		}
		if placeOf(record) != follows {
			spans++
		}
		if follows = placeOf(record) + 1; spans > mostSpans {
			return records[:i]
		}
	}
	return records
}
