package app

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
	"github.com/plimsoll/plimsoll/internal/spool"
)

var errUnconfined = errors.New("the accounts do not have the row policies that Plimsoll needs")

const probeService, probeCustomer = "plimsoll", "probe"

// probe is one row of each signal, under project 0.
type probe struct {
	*server
	id    uint64
	now   time.Time
	scope query.Scope
}

func (s *server) newProbe() probe {
	now := time.Now()
	return probe{s, rand.Uint64(), now, query.NewScope(0, []string{probeService}, time.Minute, now)}
}

// probeRoute reads the rows that probe has just left on each shard. One table tells whether they apply the reader's policies.
func (s *server) probeRoute(ctx context.Context) error {
	p, found := s.newProbe(), false
	p.now = p.now.Add(-time.Hour) // a day may have begun since
	err := s.storage.reader.Read(ctx, p.scope.Lock(), p.anyRow(schema.Logs), func(clickhouse.Row) error { found = true; return nil })
	if err := readBack(err, found); err != nil {
		return err
	}
	return s.storage.reader.Read(ctx, schema.Lock{Project: 1}, p.anyRow(schema.Logs), func(clickhouse.Row) error {
		return fmt.Errorf("%w: through another shard, the reader sees rows outside its scope; give the cluster a <secret>", errUnconfined)
	})
}

// probe writes rows and reads them back, and checks that each account sees what it should.
func (s *server) probe(ctx context.Context) error {
	p := s.newProbe()
	for _, step := range []func(context.Context) error{p.log, p.span, p.error, p.call, p.activity, p.metric, p.locks} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (p probe) log(ctx context.Context) error {
	message := fmt.Sprintf("start-up probe %d", p.id)
	err := p.write(ctx, schema.Logs, func(frame *event.FrameWriter) {
		frame.AppendLog(&event.Log{Time: p.now.UnixNano(), Message: []byte(message)}, nil)
	})
	if err != nil {
		return err
	}
	search, err := query.Parse(fmt.Sprintf("%q", message))
	if err != nil {
		return err
	}
	page, err := p.logs.Rows(ctx, explore.Selection{Scope: p.scope, Search: search}, explore.PageRequest{Limit: 2})
	return readBack(err, len(page.Rows) == 1 && page.Rows[0].Message == message && page.Rows[0].Time.Equal(p.now))
}

func (p probe) span(ctx context.Context) error {
	span := event.Span{Time: p.now.UnixNano(), TraceID: [16]byte{1}, SpanID: [8]byte{1}}
	binary.BigEndian.PutUint64(span.TraceID[8:], p.id)
	if err := p.write(ctx, schema.Spans, func(frame *event.FrameWriter) { frame.AppendSpan(&span, nil) }); err != nil {
		return err
	}
	trace, err := p.spans.Outline(ctx, p.scope, event.HexID(span.TraceID[:]))
	if err := readBack(err, len(trace.Spans) == 1 && trace.Spans[0].Time.Equal(p.now)); err != nil {
		return err
	}
	written, read := false, false
	err = errors.Join(
		p.storage.writer.Run(ctx, schema.SpanRollups, p.id, p.anyRow(schema.SpanRollups), func(clickhouse.Row) error { written = true; return nil }),
		p.storage.reader.Read(ctx, p.scope.Lock(), p.anyRow(schema.SpanRollups), func(clickhouse.Row) error { read = true; return nil }))
	return readBack(err, written && read)
}

func (p probe) error(ctx context.Context) error {
	e := event.Error{Time: p.now.UnixNano(), ID: [16]byte{1}, Fault: event.Fault{Message: "start-up probe"}}
	binary.BigEndian.PutUint64(e.ID[8:], p.id)
	if err := p.write(ctx, schema.Errors, func(frame *event.FrameWriter) { frame.AppendError(&e, nil) }); err != nil {
		return err
	}
	search := query.Equal(schema.EventID.Name, event.HexID(e.ID[:]))
	page, err := p.issues.Rows(ctx, explore.Selection{Scope: p.scope, Search: search}, explore.PageRequest{Limit: 2})
	return readBack(err, len(page.Rows) == 1 && page.Rows[0].Title == e.Message && page.Rows[0].Time.Equal(p.now))
}

func (p probe) call(ctx context.Context) error {
	call := event.Call{Time: p.now.UnixNano(), ID: [16]byte{1}, Witness: event.BySpan, TraceID: [16]byte{1}}
	binary.BigEndian.PutUint64(call.ID[8:], p.id)
	binary.BigEndian.PutUint64(call.TraceID[8:], p.id)
	body := event.Body{Time: call.Time, Call: call.ID, Request: []byte("start-up probe")}
	if err := p.write(ctx, schema.Calls, func(frame *event.FrameWriter) { frame.AppendCall(&call, nil) }); err != nil {
		return err
	}
	if err := p.write(ctx, schema.Bodies, func(frame *event.FrameWriter) { frame.AppendBody(&body) }); err != nil {
		return err
	}
	lock, found := p.scope.Lock(), 0
	lock.Bodies = true
	count := func(clickhouse.Row) error { found++; return nil }
	err := errors.Join(p.storage.reader.Read(ctx, lock, p.anyRow(schema.Calls), count), p.storage.reader.Read(ctx, lock, p.anyRow(schema.Bodies), count))
	return readBack(err, found == 2)
}

func (p probe) activity(ctx context.Context) error {
	a := event.Activity{Time: p.now.UnixNano(), ID: fmt.Append(nil, p.id), Customer: []byte(probeCustomer), Milestone: true}
	if err := p.write(ctx, schema.Activity, func(frame *event.FrameWriter) { frame.AppendActivity(&a) }); err != nil {
		return err
	}
	found := 0
	count := func(clickhouse.Row) error { found++; return nil }
	anyID := clickhouse.Statement{SQL: fmt.Sprintf("SELECT %s FROM %s LIMIT 1", schema.HashHigh.Name, schema.ActivityIDs.Name)}
	err := errors.Join(
		p.storage.urgent.Read(ctx, schema.Lock{Customer: probeCustomer}, p.anyRow(schema.Activity), count),
		p.storage.writer.Run(ctx, schema.ActivityIDs, p.id, anyID, count),
		p.storage.writer.Run(ctx, schema.ActivityFeed, p.id, p.anyRow(schema.ActivityFeed), count),
		p.storage.writer.Run(ctx, schema.ActivityRollups, p.id, p.anyRow(schema.ActivityRollups), count))
	return readBack(err, found == 4)
}

func readBack(err error, asWritten bool) error {
	switch {
	case err != nil:
		return fmt.Errorf("read a row back: %w", err)
	case !asWritten:
		return fmt.Errorf("%w: a row is not found as it was written", errUnconfined)
	}
	return nil
}

func (p probe) load(ctx context.Context, sink spool.Sink, appendRecord func(*event.FrameWriter)) error {
	var frame event.FrameWriter
	frame.Reset(1)
	frame.SetOrigin(&event.Origin{Service: []byte(probeService)})
	appendRecord(&frame)
	defer sink.Idle()
	rejections, err := sink.Load(ctx, spool.Batch{ID: p.id, Frames: []spool.ProjectFrame{{Payload: frame.Bytes()}}})
	if err != nil {
		return fmt.Errorf("write a row: %w", err)
	}
	if len(rejections) > 0 {
		return fmt.Errorf("write a row: %s", rejections[0].Cause)
	}
	return nil
}

func (p probe) write(ctx context.Context, table *schema.Table, appendRecord func(*event.FrameWriter)) error {
	if err := p.load(ctx, p.sinks[table.Signal], appendRecord); err != nil {
		return err
	}
	// A writer that could not see its own rows would store them again after a crash.
	stored := 0
	if err := p.storage.writer.Stored(ctx, table, p.id, p.now.UnixNano(), p.now.UnixNano(), func(int) { stored++ }); err != nil {
		return fmt.Errorf("look for a batch: %w", err)
	}
	if stored != 1 {
		return fmt.Errorf("%w: the writer does not find its own row", errUnconfined)
	}
	return nil
}

// locks checks that a read in another scope finds none of the probe's rows.
func (p probe) locks(ctx context.Context) error {
	leak := func(clickhouse.Row) error {
		return fmt.Errorf("%w: the reader sees rows outside its scope", errUnconfined)
	}
	for _, table := range []*schema.Table{
		schema.Logs, schema.Spans, schema.Errors, schema.SpanRollups, schema.TraceMinutes, schema.Calls, schema.Bodies,
		schema.Activity, schema.ActivityFeed, schema.ActivityRollups, schema.MetricSamples, schema.MetricSeries, schema.MetricMetadata,
	} {
		foreign := []schema.Lock{{Project: 1, Bodies: true}, {Customer: "someone", Bodies: true}}
		if table != schema.TraceMinutes && table != schema.MetricMetadata { // which say nothing of services
			foreign = append(foreign, schema.Lock{Services: []string{"other"}, Bodies: true})
		}
		if table == schema.Bodies { // a viewer, and a member for another service
			foreign = append(foreign, schema.Lock{}, schema.Lock{Bodies: true, BodyServices: []string{"other"}})
		}
		if table.Signal == event.Activities {
			foreign = append(foreign, schema.Lock{Customer: probeCustomer, Environment: "other"})
		}
		for _, lock := range foreign {
			if err := p.storage.reader.Read(ctx, lock, p.anyRow(table), leak); err != nil {
				return err
			}
		}
	}
	return nil
}

// anyRow looks only at the parts of today, so that a start neither reads a year of indexes nor needs S3.
func (p probe) anyRow(table *schema.Table) clickhouse.Statement {
	s := clickhouse.Statement{Name: "probe"}
	s.SQL = fmt.Sprintf("SELECT 1 FROM %s WHERE project = 0 AND minute >= %s LIMIT 1", table.Name, s.Parameters.Second(p.now.Truncate(24*time.Hour).Unix()))
	return s
}
