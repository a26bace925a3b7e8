package app

import (
	"context"
	"fmt"
	"time"

	"github.com/prometheus/prometheus/model/labels"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/metrics"
	"github.com/plimsoll/plimsoll/internal/schema"
	"github.com/plimsoll/plimsoll/internal/spool"
)

func (s *server) wireMetrics(config Config, spooled *spool.Spool) {
	var recent *metrics.Recent
	if s.storage.engine != nil { // a server may have other writers
		recent = metrics.NewRecent(int(config.MetricsMemory), time.Now)
	}
	sink := metrics.NewSink(s.storage.writer, recent)
	s.addLoader(spooled, event.Metrics, sink)
	s.refiller = metrics.NewRefiller(sink, s.storage.reader)
	s.series = metrics.NewStore(s.storage.reader, recent)
}

// metric goes round the memory of recent samples, since it is ClickHouse that is in question.
func (p probe) metric(ctx context.Context) error {
	name := fmt.Appendf(nil, "probe_%d", p.id)
	series := event.Series{Hour: event.HourOf(p.now.UnixMilli()), Labels: event.Labels(nil).Append([]byte(event.NameLabel), name)}
	series.ID = event.NewSeriesID(series.Labels, []byte(probeService), nil)
	if err := p.load(ctx, metrics.NewSink(p.storage.writer, nil), func(frame *event.FrameWriter) {
		frame.AppendSeries(&series)
		frame.AppendSample(&event.Sample{Series: series.ID, Time: p.now.UnixMilli()})
		frame.AppendMetadata(&event.Metadata{Name: name})
	}); err != nil {
		return err
	}
	querier, err := metrics.NewStore(p.storage.reader, nil).Queryable(p.scope).Querier(p.now.UnixMilli(), p.now.UnixMilli())
	if err != nil {
		return err
	}
	set := querier.Select(ctx, false, nil, labels.MustNewMatcher(labels.MatchEqual, event.NameLabel, string(name)))
	if err := readBack(set.Err(), set.Next()); err != nil {
		return err
	}
	described := false
	err = p.storage.reader.Read(ctx, p.scope.Lock(), p.anyRow(schema.MetricMetadata), func(clickhouse.Row) error { described = true; return nil })
	return readBack(err, described)
}
