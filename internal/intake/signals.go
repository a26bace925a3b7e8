package intake

import (
	"cmp"
	"iter"
	"slices"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
)

// signalsState is what a request's first Batch knows of those of its other signals.
type signalsState struct {
	gate   *Gate  // nil in a rehearsal
	first  *Batch // of the request
	key    control.KeyID
	others [event.Metrics + 1]*Batch
	bytes  int // of the body, that are tallied under this batch's signal
}

// For returns the batch for the request's records of signal, which may be b. All of a request's batches
// commit together, and fail together. bytes of the body are tallied under signal instead of b's own.
func (b *Batch) For(signal event.Signal, bytes int) *Batch {
	if signal == b.signal {
		return b
	}
	other := b.others[signal]
	if other == nil {
		other = b.gate.batches.Get().(*Batch)
		other.start(b.memory, signal, b.retention, 0)
		other.gate, other.first, other.key, other.maxGrowth = b.gate, b, b.key, b.maxGrowth
		other.startPipeline(b.gate.pipelineOf(b.memory.project, signal))
		b.others[signal] = other
	}
	bytes = min(bytes, b.bytes)
	b.bytes, other.bytes = b.bytes-bytes, other.bytes+bytes
	return other
}

// all yields b, and then the batches of the request's other signals.
func (b *Batch) all() iter.Seq[*Batch] {
	return func(yield func(*Batch) bool) {
		if !yield(b) {
			return
		}
		for _, other := range &b.others {
			if other != nil && !yield(other) {
				return
			}
		}
	}
}

// fill has decode's records pass through pipeline, which may be nil.
func (b *Batch) fill(pipeline Pipeline, decode func(*Batch) *Refusal) *Refusal {
	b.startPipeline(pipeline)
	refusal := decode(b)
	for part := range b.all() {
		if part.run != nil {
			part.run.Finish()
		}
		refusal = cmp.Or(refusal, part.failure)
	}
	return refusal
}

// Receipts adds up what has become of the request's records so far, in all of its signals.
func (b *Batch) Receipts() (sum Receipt) {
	for part := range b.all() {
		sum.add(part.receipt)
	}
	return sum
}

// answer is what the sender is told. It covers the activities among logs, but not what was derived from a record.
func (b *Batch) answer() Receipt {
	sum := b.receipt
	if activities := b.others[event.Activities]; activities != nil {
		sum.add(activities.receipt)
		slices.SortStableFunc(sum.Refusals, func(a, b RecordRefusal) int { return cmp.Compare(a.Position, b.Position) })
	}
	return sum
}

func (r *Receipt) add(part Receipt) {
	r.Accepted += part.Accepted
	r.Refused += part.Refused
	r.Unreadable += part.Unreadable
	r.Refusals = slices.Concat(r.Refusals, part.Refusals)
}

// Skip counts something that a protocol carries but that is not stored. reason is one of a fixed few.
func (b *Batch) Skip(reason string) {
	if b.skipped == nil {
		b.skipped = map[string]int{}
	}
	b.skipped[reason]++
}

// Hold counts memory that a decoder has of its own against the request, until that ends.
func (b *Batch) Hold(size int) *Refusal { return b.memory.grow(size) }
