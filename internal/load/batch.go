package load

import (
	"slices"

	"github.com/plimsoll/plimsoll/internal/attributes"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/schema"
	"github.com/plimsoll/plimsoll/internal/spool"
)

// Frame is a parsed frame, and what the block being filled has looked up for it.
type Frame struct {
	event.Frame
	Project event.ProjectID
	Class   uint16

	block   int // the number of the block that keys and origins are for
	keys    []*attributes.Key
	origins []origin
}

// Row locates a record in a Batch.
type Row struct {
	Time          int64
	Frame, Record int32
	Failure       bool
}

// Batch is the records of a spool.Batch in their table's order. It keeps its memory from one to the next.
type Batch struct {
	ID      uint64
	Resumed bool
	Frames  []Frame
	// Rows has each record at its position.
	Rows []Row

	records []event.Record
	origins []event.Origin
	runs    runs
	touched byte // keeps the compiler from leaving Prefetch out
}

// Parse returns the frames that it cannot read. They are kept, since another build may read them.
func (b *Batch) Parse(spooled spool.Batch, order Order) (unreadable []spool.Rejection) {
	// The frames share one array of records, and one of origins. With their own, each would stay as large as it ever was.
	b.records = slices.Grow(b.records[:0], len(b.Rows))
	origins := 0
	for i := range b.Frames {
		origins += len(b.Frames[i].Origins)
	}
	clear(b.origins[:cap(b.origins)]) // or they would keep the last batch's memory
	b.origins = slices.Grow(b.origins, origins)
	free := event.Frame{Records: b.records, Origins: b.origins}
	b.ID, b.Resumed, b.Frames = spooled.ID, spooled.Resumed, make([]Frame, 0, len(spooled.Frames))
	for _, encoded := range spooled.Frames {
		f := Frame{Frame: free}
		if err := f.Parse(encoded.Payload); err != nil {
			unreadable = append(unreadable, spool.Rejection{ProjectFrame: encoded, Records: 1, Cause: err.Error()})
			continue
		}
		f.Project, f.Class = encoded.Project, schema.RetentionClassFor(f.RetentionDays)
		b.Frames = append(b.Frames, f)
		free.Records, free.Origins = f.Records[len(f.Records):], f.Origins[len(f.Origins):]
	}
	b.arrange(order)
	return unreadable
}

// At returns the record at a position.
func (b *Batch) At(position int32) (*Frame, event.Record) {
	r := &b.Rows[position]
	f := &b.Frames[r.Frame]
	return f, f.Records[r.Record]
}

// Prefetch brings the records from the index i of positions into the processor's cache, when it is time to.
// They lie all over the batch, and waiting for a few dozen at once takes little longer than waiting for one.
func (b *Batch) Prefetch(positions []int32, i int) {
	const atOnce = 32
	if i%atOnce != 0 {
		return
	}
	positions = positions[i:min(i+atOnce, len(positions))]
	var sum byte
	for _, position := range positions {
		f, record := b.At(position)
		sum += f.Touch(record)
	}
	b.touched = sum
}

// Positions returns every position.
func (b *Batch) Positions() []int32 {
	positions := make([]int32, len(b.Rows))
	for i := range positions {
		positions[i] = int32(i)
	}
	return positions
}

// SamePartition reports whether the rows at two positions may be in one block.
func (b *Batch) SamePartition(i, j int32) bool {
	x, y := b.Rows[i], b.Rows[j]
	return b.Frames[x.Frame].partition(x.Time) == b.Frames[y.Frame].partition(y.Time)
}

// reject encodes the refused rows again, in one frame for each project.
func (b *Batch) reject(refusals []refusal, table Table) ([]spool.Rejection, error) {
	var (
		rejections []spool.Rejection
		writers    []*event.FrameWriter
	)
	for _, refusal := range refusals {
		for _, position := range refusal.positions {
			f, record := b.At(position)
			i := slices.IndexFunc(rejections, func(r spool.Rejection) bool { return r.Project == f.Project })
			if i < 0 {
				i, writers = len(writers), append(writers, &event.FrameWriter{})
				writers[i].Reset(f.RetentionDays)
				rejections = append(rejections, spool.Rejection{ProjectFrame: spool.ProjectFrame{Project: f.Project}, Cause: refusal.cause})
			}
			if err := writers[i].Copy(table.Schema().Signal, &f.Frame, record); err != nil {
				return nil, err
			}
			rejections[i].Payload = writers[i].Bytes()
			rejections[i].Records++
		}
	}
	return rejections, nil
}
