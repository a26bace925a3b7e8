// Package activity stores what products did for their customers, and reads it for operators and for those customers.
package activity

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/attributes"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/load"
	"github.com/plimsoll/plimsoll/internal/schema"
	"github.com/plimsoll/plimsoll/internal/spool"
)

// Listener hears of each batch once reads can see it.
type Listener interface {
	// Number returns the first stream id of a batch of count events, from least on, and the ids of other batches that are
	// unfinished. It is asked before any is stored. mayWait says that later batches are loaded first if this one's shard is down.
	Number(ctx context.Context, batch, least uint64, count int, mayWait bool) (first uint64, unfinished []event.Stretch, err error)
	// Stored is given the events that the batch has in the table, by StreamID, and must not retain them.
	// After an error or a crash it is called again with the same batch and events.
	Stored(ctx context.Context, batch uint64, events []event.StoredActivity) error
}

// Sink loads the spool's activity frames. It is a spool.Sink, for use by one goroutine.
type Sink struct {
	writer   load.Writer
	catalog  *attributes.Catalog
	listener Listener

	nextStreamID uint64 // 0 until the table has been asked
	work         *work  // kept for its buffers
}

// work is what loading one batch needs.
type work struct {
	batch   load.Batch
	events  []event.StoredActivity // by position
	columns *eventColumns
	feed    *feedColumns
	rollups *rollups
	ids     *ids

	unfinished []event.Stretch // other batches, whose hashes may not have been stored
}

// NewSink returns a sink that lists the keys of contexts in catalog. listener may be nil.
func NewSink(writer load.Writer, catalog *attributes.Catalog, listener Listener) *Sink {
	return &Sink{writer: writer, catalog: catalog, listener: listener}
}

// Idle lets go of the buffers.
func (s *Sink) Idle() { s.work = nil }

// Load stores the events of spooled that are new, then the notable ones again, then their rollups,
// and then their ids. Each step can be repeated.
func (s *Sink) Load(ctx context.Context, spooled spool.Batch) ([]spool.Rejection, error) {
	if s.work == nil {
		s.work = &work{columns: newEventColumns(s.catalog), feed: newFeedColumns(), rollups: newRollups(), ids: newIDs()}
	}
	w := s.work
	unreadable := w.batch.Parse(spooled, load.Order{Bucket: day, Sort: byCustomer})
	if len(w.batch.Rows) == 0 {
		return unreadable, nil
	}
	if err := s.decode(ctx, spooled.Shard != 0); err != nil {
		return nil, err
	}
	summed, err := summedAlready(ctx, s.writer, &w.batch)
	if err != nil {
		return nil, err
	}
	stored, rejections, err := s.insert(ctx, len(summed) > 0)
	if err == nil {
		err = w.rollups.insert(ctx, s.writer, &w.batch, w.events, stored, summed)
	}
	if err == nil {
		err = w.ids.insert(ctx, s.writer, &w.batch, stored)
	}
	if err == nil {
		err = s.tell(ctx, stored)
	}
	return append(unreadable, rejections...), err
}

// decode fills the events, each with a new stream id.
func (s *Sink) decode(ctx context.Context, onShard bool) error {
	batch := &s.work.batch
	streamID, err := s.takeStreamIDs(ctx, batch)
	s.work.unfinished = nil
	if err == nil && s.isHeard() {
		streamID, s.work.unfinished, err = s.listener.Number(ctx, batch.ID, streamID, len(batch.Rows), onShard)
	} else { // a probe also tries the grant that looking in those needs
		s.work.unfinished = []event.Stretch{{}}
	}
	if err != nil {
		return err
	}
	events := slices.Grow(s.work.events[:0], len(batch.Rows))[:len(batch.Rows)]
	s.work.events, s.work.columns.events, s.work.feed.events = events, events, events
	names, positions := interned{}, batch.Positions()
	for i, position := range positions {
		batch.Prefetch(positions, i)
		f, record := batch.At(position)
		e, origin := &events[i], &f.Origins[record.Origin]
		if err := f.DecodeActivity(record, &e.Activity); err != nil {
			return err
		}
		e.Project, e.Service, e.Environment, e.StreamID = f.Project, names.of(origin.Service), names.of(origin.Environment), streamID+uint64(i)
	}
	return nil
}

// interned makes one string of the texts that are equal.
type interned map[string]string

func (in interned) of(text []byte) string {
	if _, known := in[string(text)]; !known {
		in[string(text)] = string(text)
	}
	return in[string(text)]
}

// takeStreamIDs returns the first of one for each row. They follow the clock, unless that has been set back.
func (s *Sink) takeStreamIDs(ctx context.Context, batch *load.Batch) (first uint64, err error) {
	first = max(s.nextStreamID, uint64(time.Now().UnixMicro()))
	if s.nextStreamID == 0 {
		var ahead clickhouse.Statement
		ahead.SQL = fmt.Sprintf("SELECT max(stream_id) FROM %s WHERE stream_id >= %s", schema.Activity.Name, ahead.Parameters.Uint(first))
		if err := s.writer.Run(ctx, schema.Activity, batch.ID, ahead, func(row clickhouse.Row) error {
			first = max(first, uint64(row.Int(0))+1)
			return nil
		}); err != nil {
			return 0, err
		}
	}
	s.nextStreamID = first + uint64(len(batch.Rows))
	return first, nil
}

// insert returns the positions that the batch has in the table afterwards. Once it has rollups it gains no more
// rows, since those would be missing there.
func (s *Sink) insert(ctx context.Context, hasRollups bool) (stored []int32, rejections []spool.Rejection, err error) {
	w := s.work
	if stored, err = w.ids.fresh(ctx, s.writer, &w.batch, w.events, w.unfinished); err != nil {
		return nil, nil, err
	}
	store := load.Once
	if hasRollups {
		store = load.SetAsideRest
	}
	if rejections, err = store(ctx, s.writer, w.columns, &w.batch, slices.Clone(stored)); err == nil && (w.batch.Resumed || len(rejections) > 0) {
		stored, err = s.readBack(ctx)
	}
	if err != nil {
		return nil, nil, err
	}
	notable := slices.DeleteFunc(slices.Clone(stored), func(position int32) bool { return !w.events[position].Notable() })
	unshown, err := load.Once(ctx, s.writer, w.feed, &w.batch, notable)
	return stored, append(rejections, unshown...), err
}

// readBack returns the positions that the batch has in the table, and gives their events the stream ids that they have there.
func (s *Sink) readBack(ctx context.Context) (stored []int32, err error) {
	w := s.work
	var statement clickhouse.Statement
	statement.SQL = fmt.Sprintf("SELECT position, stream_id FROM %s PREWHERE batch = %s WHERE %s",
		schema.Activity.Name, statement.Parameters.Uint(w.batch.ID), during(&statement.Parameters, &w.batch))
	err = s.writer.Run(ctx, schema.Activity, w.batch.ID, statement, func(row clickhouse.Row) error {
		if position := int32(row.Int(0)); int(position) < len(w.events) {
			stored, w.events[position].StreamID = append(stored, position), uint64(row.Int(1))
		}
		return nil
	})
	slices.Sort(stored)
	return stored, err
}

// during is true of the minutes of the hours in which a batch has rows, and of those between.
func during(parameters *clickhouse.Parameters, batch *load.Batch) string {
	earliest, latest := slices.MinFunc(batch.Rows, load.CompareTimes), slices.MaxFunc(batch.Rows, load.CompareTimes)
	return fmt.Sprintf("minute BETWEEN %s AND %s",
		parameters.Second(startOf(earliest.Time, schema.Hourly)), parameters.Second(startOf(latest.Time, time.Minute)))
}

// startOf returns the seconds at which the unit of a time starts.
func startOf(nanos int64, unit time.Duration) int64 {
	return nanos / int64(unit) * int64(unit/time.Second)
}

// isHeard is false of a start-up probe.
func (s *Sink) isHeard() bool {
	return s.listener != nil && slices.ContainsFunc(s.work.batch.Frames, func(f load.Frame) bool { return f.Project != 0 })
}

// tell leaves the events in another order than their positions.
func (s *Sink) tell(ctx context.Context, stored []int32) error {
	events, told := s.work.events, 0
	if !s.isHeard() {
		return nil
	}
	for _, position := range stored {
		events[told], events[position] = events[position], events[told] // a copy would share its Stages
		told++
	}
	slices.SortFunc(events[:told], func(a, b event.StoredActivity) int { return cmp.Compare(a.StreamID, b.StreamID) })
	return s.listener.Stored(ctx, s.work.batch.ID, events[:told])
}
