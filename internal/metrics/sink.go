package metrics

import (
	"context"
	"errors"
	"fmt"
	"sort"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/load"
	"github.com/plimsoll/plimsoll/internal/schema"
	"github.com/plimsoll/plimsoll/internal/spool"
)

// Bounds the memory of an insert, here and in ClickHouse. Only a backlog has batches that are larger.
const blockRows = 750_000

// Sink loads the spool's frames of metrics. It is a spool.Sink, for use by one goroutine.
//
// A row that is stored twice is read once, and merged away. So a batch that may be partly stored is simply stored again.
type Sink struct {
	writer load.Writer
	recent *Recent

	// Both are kept for their buffers.
	batch   *batch
	samples *sampleColumns
}

// NewSink returns a sink that keeps recent up to date. That must be nil if any other sink writes to the same tables.
func NewSink(writer load.Writer, recent *Recent) *Sink { return &Sink{writer: writer, recent: recent} }

// Patience makes it a spool.PatientSink. It is as long as Prometheus itself holds samples back from remote write.
func (*Sink) Patience() time.Duration { return 5 * time.Second }

// Idle lets go of the buffers.
func (s *Sink) Idle() { s.batch, s.samples = nil, nil }

// Load stores the series of spooled before their samples. What it sets aside is whole frames.
func (s *Sink) Load(ctx context.Context, spooled spool.Batch) ([]spool.Rejection, error) {
	if s.batch == nil {
		s.batch, s.samples = new(batch), newSampleColumns()
	}
	if s.recent != nil {
		s.recent.changing.Lock()
		defer s.recent.changing.Unlock()
	}
	failures := 0
	return s.load(ctx, spooled.ID, spooled.Frames, &failures)
}

// load halves frames until those that ClickHouse refuses are alone.
func (s *Sink) load(ctx context.Context, id uint64, frames []spool.ProjectFrame, failures *int) ([]spool.Rejection, error) {
	frames, rejections := s.batch.parse(frames)
	if err := s.admitProjects(ctx, id); err != nil {
		return nil, err
	}
	cause := s.insert(ctx, id)
	if cause == nil && s.recent != nil {
		s.recent.add(s.batch)
	}
	refused := errors.Is(cause, clickhouse.ErrBadRows)
	if !refused && !errors.Is(cause, clickhouse.ErrOutOfMemory) {
		return rejections, cause
	}
	if *failures++; len(frames) > 1 && *failures < load.MaxFailedInserts {
		for _, half := range [...][]spool.ProjectFrame{frames[:len(frames)/2], frames[len(frames)/2:]} {
			more, err := s.load(ctx, id, half, failures)
			if err != nil {
				return nil, err
			}
			rejections = append(rejections, more...)
		}
		return rejections, nil
	}
	if !refused {
		return nil, cause
	}
	if s.recent != nil {
		s.recent.disown(s.batch)
	}
	for _, frame := range frames {
		f := &s.batch.frame
		_ = f.Parse(frame.Payload) // as it did before
		rejections = append(rejections, spool.Rejection{ProjectFrame: frame, Records: max(1, len(f.Samples)+len(f.Histograms)), Cause: load.Refusal(cause)})
	}
	return rejections, nil
}

func (s *Sink) insert(ctx context.Context, id uint64) error {
	b := s.batch
	if len(b.descriptions) > 0 {
		if err := s.writer.Insert(ctx, id, seriesBlock(b.descriptions)); err != nil {
			return err
		}
	}
	if len(b.metadata) > 0 {
		if err := s.writer.Insert(ctx, id, metadataBlock(b.metadata, time.Now())); err != nil {
			return err
		}
	}
	for runs := range groups(b.runs, func(r *run) uint64 { return r.partition() }) {
		for len(runs) > 0 {
			end := sort.Search(len(runs), func(i int) bool { return runs[i].start-runs[0].start >= blockRows })
			if err := s.writer.Insert(ctx, id, s.samples.fill(b, runs[:end])); err != nil {
				return err
			}
			runs = runs[end:]
		}
	}
	return nil
}

func (s *Sink) admitProjects(ctx context.Context, id uint64) error {
	if s.recent == nil {
		return nil
	}
	for project := range s.batch.projects() {
		if err := s.admit(ctx, id, project); err != nil {
			return err
		}
	}
	return nil
}

// admit tells recent how far the samples go that it has not seen, of a project that is new to it.
func (s *Sink) admit(ctx context.Context, id uint64, project event.ProjectID) error {
	if s.recent.projects[project] != nil {
		return nil
	}
	latest, err := s.latestStored(ctx, id, project)
	if err == nil {
		s.recent.admit(project, latest)
	}
	return err
}

// latestStored returns a time that no stored sample of a project is later than. It reads a whole day only if the last hours are empty.
func (s *Sink) latestStored(ctx context.Context, id uint64, project event.ProjectID) (latest int64, err error) {
	for _, back := range [...]time.Duration{time.Hour, recentWindow} {
		since := max(0, s.recent.now().Add(-back).Truncate(time.Hour).Unix())
		var statement clickhouse.Statement
		statement.SQL = fmt.Sprintf("SELECT max(%s), count() FROM %s WHERE project = %s AND minute >= %s",
			schema.SampleMillis, schema.MetricSamples.Name, statement.Parameters.Uint(uint64(project)), statement.Parameters.Second(since))
		latest = since*1000 - 1
		err = s.writer.Run(ctx, schema.MetricSamples, id, statement, func(row clickhouse.Row) error {
			if row.Int(1) > 0 {
				latest = row.Int(0)
			}
			return nil
		})
		if err != nil || latest >= since*1000 {
			break
		}
	}
	return latest, err
}
