package intake

import (
	"cmp"
	"time"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
)

// Record is a log record as its sender gave it. Its bytes are only borrowed.
type Record struct {
	Time           time.Time   // zero when unknown
	SeverityNumber int         // OpenTelemetry's; anything but 1 to 24 is unknown
	SeverityText   []byte      // names the level when the number is unknown
	Message        event.Value // stored as its JSON text, if it is not a string
	Fields         []Field
	TraceID        [16]byte
	SpanID         [8]byte
	Source         event.Source // set by the Batch, and kept by a pipeline that holds the record back
	// Poison says that Message is the raw text of something unreadable, which no pipeline may leave out.
	Poison bool
	// Excess is by how many bytes the record is past MaxRecordBytes. Only the content of an LLM call may make it so large.
	Excess int
}

// UnixNano returns the time of an unsigned count of nanoseconds since the epoch. Zero is unknown.
func UnixNano(nanoseconds uint64) time.Time {
	if nanoseconds == 0 {
		return time.Time{}
	}
	return time.Unix(int64(nanoseconds/1e9), int64(nanoseconds%1e9))
}

// Field is an attribute as its sender gave it.
type Field struct {
	Key   []byte
	Value event.Value
	// Source tells apart different inputs that a decoder gave the same Key, which are all kept.
	// Of fields with the same Key and Source, the last wins.
	Source uint64
}

// Derived is the Source of a field that is made from something other than an attribute.
const Derived = ^uint64(0)

// originalTimeKey keeps a time that could not be the record's own.
const originalTimeKey = "plimsoll.original_time"

// mapEntryBytes is about what a name or an origin costs in the maps that number them.
const mapEntryBytes = 160

// Batch is the sink for one request's records of one signal. It cleans them and builds their frame.
type Batch struct {
	frame    event.FrameWriter
	cleaner  cleaner
	levels   map[string]*severity
	keyIDs   []event.KeyID
	names    originNames
	frames   uint64 // counts the frames that this Batch has started
	oldError *Refusal
	bodies   bodyWriter
	labeller labeller

	batchState
}

// batchState is what a Batch forgets between requests.
type batchState struct {
	memory                  *lease
	signal                  event.Signal
	arrival, oldest, latest time.Time
	retention               control.Retention

	origin        event.Origin
	originWritten bool
	source        event.Source // the frame's latest

	overhead  int // bytes that the frame's writer holds besides the frame
	reserved  int // bytes of the lease that are for the frame and its overhead
	repeated  int // bytes of names and origins, each time they were used
	maxGrowth int

	message         message
	receipt         Receipt
	listsAll        bool
	refusedByReason []reasonCount
	skipped         map[string]int // by reason
	failure         *Refusal       // of the whole request

	pipelineState
	signalsState
	exceptionsState
	activityState
	metricsState
}

type reasonCount struct {
	example *Refusal
	records int
}

func newBatch() *Batch {
	return &Batch{cleaner: cleaner{names: map[string]*name{}}, levels: map[string]*severity{}}
}

func (b *Batch) start(memory *lease, signal event.Signal, retention control.Retention, bodyBytes int) {
	now, retentionDays := time.Now().Round(0), retention.Days(signal)
	b.batchState = batchState{
		memory: memory, signal: signal, retention: retention, maxGrowth: bodyBytes*maxGrowth + growthAllowance,
		arrival: now, oldest: now.Add(-time.Duration(retentionDays) * 24 * time.Hour), latest: now.Add(MaxClockLead),
	}
	b.frames++
	b.frame.Reset(retentionDays)
}

// finish lets go of the request's memory, and reports whether b is small enough to keep.
func (b *Batch) finish() bool {
	const maxPooledOverhead = 2 << 20 // the writer's maps never shrink, and every request would pay to clear them
	small := cap(b.frame.Bytes())+b.cleaner.size()+b.bodies.size() <= maxPooledBytes && b.overhead <= maxPooledOverhead
	b.batchState, b.oldError = batchState{}, nil
	b.cleaner.release()
	b.labeller.release()
	return small
}

// Failed reports that the whole request will be refused, so that decoding can stop.
func (b *Batch) Failed() bool { return b.failure != nil }

// Buffer returns an empty buffer with room for size bytes, which lasts as long as the request.
func (b *Batch) Buffer(size int) ([]byte, *Refusal) {
	buffer, refusal := b.memory.buffer(size)
	if refusal != nil {
		return nil, refusal
	}
	return *buffer, nil
}

// ListEveryRefusal makes the receipt list all refused records, for a protocol that answers for each.
func (b *Batch) ListEveryRefusal() { b.listsAll = true }

// Refuse counts the record at position as refused.
func (b *Batch) Refuse(position int, refusal *Refusal) {
	if b.message.open && refusal != b.oldError {
		b.message.fault = cmp.Or(b.message.fault, refusal)
		return
	}
	b.receipt.Refused++
	b.limitRecords()
	if refusal != b.oldError {
		b.receipt.Unreadable++
	}
	// A run of old records must not push the faulty ones off the list.
	listed := b.receipt.Unreadable
	if refusal == b.oldError {
		listed = b.receipt.Refused - b.receipt.Unreadable
	}
	if listed <= maxListedRefusals || b.listsAll {
		b.receipt.Refusals = append(b.receipt.Refusals, RecordRefusal{position, refusal})
	}
	if b.listsAll && b.failure == nil {
		b.failure = b.memory.grow(listedRefusalBytes)
	}
	for i := range b.refusedByReason {
		if count := &b.refusedByReason[i]; count.example.Reason == refusal.Reason {
			count.records++
			return
		}
	}
	b.refusedByReason = append(b.refusedByReason, reasonCount{refusal, 1})
}

// Add stores the record at position under the current origin, or refuses it. It may change record.Fields.
func (b *Batch) Add(position int, record *Record) {
	if b.message.open {
		b.message.claim(record)
	}
	switch {
	case b.failure != nil:
	case len(record.Fields) > MaxAttributes:
		b.Refuse(position, ErrTooManyAttributes)
	case b.run != nil:
		b.run.Add(position, *record, b.origin)
	default:
		b.store(position, record)
	}
}

func (b *Batch) store(position int, record *Record) { b.settle(position, b.add(record)) }

// settle counts the record at position, which is in the frame unless it has a refusal.
func (b *Batch) settle(position int, refusal *Refusal) {
	if refusal != nil {
		b.Refuse(position, refusal)
		return
	}
	if b.positions != nil {
		b.positions = append(b.positions, position)
	}
	b.receipt.Accepted++
	b.account()
	b.limitRecords()
}

func (b *Batch) limitRecords() {
	if b.receipt.Accepted+b.receipt.Refused > MaxRecords {
		b.failure = errTooManyRecords
	}
}

func (b *Batch) add(record *Record) *Refusal {
	at, refusal := b.timeOf(record.Time, &record.Fields)
	if refusal != nil {
		return refusal
	}
	if refusal = b.cleaner.cleanUnless(onLogs, record.Fields); refusal == errTellsOfModel {
		refusal = b.moveLogContent(record, at)
	} else if record.Excess > 0 {
		refusal = ErrRecordTooLarge
	}
	if refusal != nil {
		return refusal
	}
	log := event.Log{
		Time: at.UnixNano(), Message: b.cleaner.message(record.Message), Attributes: b.cleaner.attributes,
		TraceID: record.TraceID, SpanID: record.SpanID,
	}
	b.setLevel(&log, record)
	if !b.originWritten {
		b.writeOrigin()
	}
	if record.Source != b.source {
		b.source = record.Source
		b.frame.SetSource(b.source)
	}
	b.frame.AppendLog(&log, b.numberNames())
	if b.findsExceptions && !isMild(log.Level) && tellsOfException(log.Attributes) {
		b.addLogException(&log)
	}
	return nil
}

// timeOf returns the time to store for the one that was sent, which it adds to fields if that is another.
func (b *Batch) timeOf(sent time.Time, fields *[]Field) (time.Time, *Refusal) {
	switch {
	case sent.IsZero():
		return b.arrivalOfNext(), nil
	case sent.Before(b.oldest):
		return time.Time{}, b.tooOld()
	case sent.Unix() < 0:
		return time.Time{}, errBeforeEpoch
	case sent.After(b.latest):
		*fields = append(*fields, OriginalTime(sent))
		return b.arrivalOfNext(), nil
	}
	return sent, nil
}

func (b *Batch) tooOld() *Refusal {
	if b.oldError == nil {
		b.oldError = tooOld(b.signal, b.retention.Days(b.signal))
	}
	return b.oldError
}

func timeField(key string, at time.Time) Field {
	return Field{[]byte(key), event.StringValue(at.UTC().AppendFormat(nil, time.RFC3339Nano)), Derived}
}

// arrivalOfNext gives each record a nanosecond of its own, so that the lines of a request stay in order.
func (b *Batch) arrivalOfNext() time.Time { return b.arrival.Add(time.Duration(b.receipt.Accepted)) }

// numberNames returns the frame's numbers for the names of the attributes that were just cleaned.
func (b *Batch) numberNames() []event.KeyID {
	b.keyIDs = b.keyIDs[:0]
	for i := range b.cleaner.kept {
		name := b.cleaner.kept[i].stored
		if name.frame != b.frames {
			before := len(b.frame.Bytes())
			name.frame, name.id = b.frames, b.frame.Key(name.text)
			b.noteEntry(before)
		}
		b.repeated += len(name.text)
		b.keyIDs = append(b.keyIDs, name.id)
	}
	return b.keyIDs
}

// noteEntry reports whether the frame has gained a name or an origin since its length was before.
// The writer may keep a copy of each.
func (b *Batch) noteEntry(before int) bool {
	added := len(b.frame.Bytes()) - before
	if added > 0 {
		b.overhead += added + mapEntryBytes
	}
	return added > 0
}

// account keeps the frame within its limit on growth and within the lease.
func (b *Batch) account() {
	const leastStep = 16 << 10
	size := len(b.frame.Bytes()) + b.overhead
	switch {
	case size+b.repeated > b.maxGrowth:
		b.failure = errExpands
	case size > b.reserved:
		step := size - b.reserved + max(leastStep, size/8)
		b.failure = b.memory.grow(step)
		b.reserved += step
	}
}
