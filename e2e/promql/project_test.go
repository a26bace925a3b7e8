package promql

import (
	"context"
	"math"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/prometheus/model/histogram"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/storage"
	"github.com/stretchr/testify/require"

	"github.com/plimsoll/plimsoll/internal/clickhouse/clickhousetest"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/metrics"
	"github.com/plimsoll/plimsoll/internal/metrics/metricstest"
	"github.com/plimsoll/plimsoll/internal/query"
)

var lastProject atomic.Uint32

// project is the storage of the suite from one "clear" to the next. What it does not implement, the suite does not call.
type project struct {
	storage.Storage
	t     testing.TB
	id    event.ProjectID
	sink  *metrics.Sink
	frame *metricstest.Frame // what has not been loaded yet

	remembered, stored storage.Queryable
}

func newProject(t testing.TB, server *clickhousetest.Server) *project {
	// The suite's samples start at the Unix epoch.
	recent := metrics.NewRecent(1<<30, func() time.Time { return time.Unix(0, 0) })
	p := &project{t: t, id: event.ProjectID(lastProject.Add(1)), sink: metrics.NewSink(server.Writer, recent)}
	scope := query.NewScope(p.id, nil, math.MaxInt64, time.Now())
	p.remembered, p.stored = metrics.NewStore(server.Reader, recent).Queryable(scope), metrics.NewStore(server.Reader, nil).Queryable(scope)
	return p
}

// Querier first loads what was appended, and checks that ClickHouse and the memory give the same of it.
func (p *project) Querier(first, last int64) (storage.Querier, error) {
	if p.frame != nil {
		metricstest.Load(p.t, p.sink, p.frame)
		p.frame = nil
		require.Equal(p.t, metricstest.Select(p.t, p.stored, nil), metricstest.Select(p.t, p.remembered, nil))
	}
	if *withoutMemory {
		return p.stored.Querier(first, last)
	}
	return p.remembered.Querier(first, last)
}

func (p *project) Close() error { return nil }

func (p *project) AppenderV2(context.Context) storage.AppenderV2 {
	if p.frame == nil {
		p.frame = metricstest.NewFrame(p.id)
	}
	return appender{frame: p.frame}
}

type appender struct {
	storage.AppenderV2
	frame *metricstest.Frame
}

func (a appender) Append(_ storage.SeriesRef, series labels.Labels, _, time int64, value float64,
	_ *histogram.Histogram, native *histogram.FloatHistogram, _ storage.AppendV2Options,
) (storage.SeriesRef, error) {
	a.frame.Add(metricstest.Sample{Labels: series, Time: time, Value: value, Histogram: native})
	return 0, nil
}

func (appender) Commit() error { return nil }
