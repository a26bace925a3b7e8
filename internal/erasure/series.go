package erasure

import (
	"context"
	"fmt"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// seriesLabels is what a search tests of a series.
func seriesLabels(name, service, environment []byte) texts {
	return texts{event.NameLabel: string(name), schema.Service.Name: string(service), schema.Environment.Name: string(environment)}
}

// eachSeries visits those that have a day in a scope.
func (s selection) eachSeries(ctx context.Context, read reader, scope query.Scope, visit func(hash uint64, labels texts)) error {
	return read(ctx, s.inProject("series", func(p *clickhouse.Parameters, inProject string) string {
		return fmt.Sprintf("SELECT series, name, service, environment, label_names, label_values FROM %s WHERE %s AND %s LIMIT 1 BY series",
			schema.MetricSeries.Name, inProject, onDaysOf(p, scope))
	}), func(row clickhouse.Row) error {
		labels, values := seriesLabels(row.Text(1), row.Text(2), row.Text(3)), row.Texts(5)
		for i, name := range row.Texts(4) {
			labels[string(name)] = string(values[i])
		}
		visit(uint64(row.Int(0)), labels)
		return nil
	})
}

func onDaysOf(p *clickhouse.Parameters, scope query.Scope) string {
	return fmt.Sprintf("minute >= %s AND minute < %s", p.Second(scope.From().Truncate(day).Unix()), p.Second(scope.To().Add(day-1).Truncate(day).Unix()))
}

// matchingSeries returns their hashes, also as a list.
func (s selection) matchingSeries(ctx context.Context, read reader) (map[uint64]bool, *keyList, error) {
	hashes, list := map[uint64]bool{}, s.newKeyList()
	return hashes, list, s.eachSeries(ctx, read, s.scope, func(hash uint64, labels texts) {
		if query.Match(s.search, labels) {
			list.series.Set(list.Rows, hash)
			list.Rows, hashes[hash] = list.Rows+1, true
		}
	})
}

// fromSamples returns the clauses for the samples in range of the series that are listed.
func (s selection) fromSamples(p *clickhouse.Parameters, inProject string) string {
	millis := func(t time.Time) string { return p.Int(t.Add(time.Millisecond - 1).UnixMilli()) }
	return fmt.Sprintf("FROM %s WHERE %s AND %s AND %s >= %s AND %[4]s < %[6]s AND series IN (SELECT series FROM %s)",
		schema.MetricSamples.Name, inProject, onDaysOf(p, s.scope), schema.SampleMillis, millis(s.scope.From()), millis(s.scope.To()), s.keys())
}

func (s selection) countSamples(ctx context.Context, read reader, series *keyList) (int64, error) {
	if series.Rows == 0 {
		return 0, nil
	}
	statement := s.inProject("samples", func(p *clickhouse.Parameters, inProject string) string {
		return "SELECT count() " + s.fromSamples(p, inProject)
	})
	statement.With = series.Block
	return read.number(ctx, statement)
}

// eraseSeries deletes the samples of the series whose labels match, and the labels of each day that then has none.
func (w *work) eraseSeries(ctx context.Context) error {
	found, err := w.find(ctx, "metrics", event.Metrics, func(found *finding) error {
		hashes, series, err := w.matchingSeries(ctx, w.readForJob)
		if err != nil {
			return err
		}
		if err := w.eraseSampleAsides(hashes); err != nil || series.Rows == 0 {
			return err
		}
		if found.Rows, err = w.countSamples(ctx, w.readForJob, series); err != nil || found.Rows == 0 && w.pass > 1 {
			return err
		}
		found.Keys = int64(series.Rows)
		return w.storeKeys(ctx, series)
	})
	if err != nil || found.Keys == 0 {
		return err
	}
	defer w.ForgetSeries(w.Project)
	if err := w.mutateListed(ctx, schema.MetricSamples.Name, w.inProject("delete", func(p *clickhouse.Parameters, inProject string) string {
		return deletion(w.fromSamples(p, inProject))
	})); err != nil {
		return err
	}
	if err := w.step(ctx, "metrics-left", func() error { return w.listDaysLeft(ctx) }); err != nil {
		return err
	}
	return w.mutateListed(ctx, schema.MetricSeries.Name, w.inProject("delete", func(p *clickhouse.Parameters, inProject string) string {
		// A shard's own samples are looked at again, since some may have come meanwhile.
		return fmt.Sprintf("ALTER TABLE %s DELETE WHERE %s AND %s NOT IN (SELECT id FROM %s UNION ALL SELECT DISTINCT %[3]s FROM %[5]s WHERE %[2]s)",
			schema.MetricSeries.Name, w.ofListedSeries(p, inProject), seriesDaySQL, w.keys(), schema.MetricSamples.Name)
	}))
}

// seriesDaySQL is an id for a series on a day.
const seriesDaySQL = "sipHash128(series, toDate(minute))"

func (w *work) ofListedSeries(p *clickhouse.Parameters, inProject string) string {
	return fmt.Sprintf("%s AND %s AND series IN (SELECT series FROM %s)", inProject, onDaysOf(p, w.scope), w.keys())
}

// listDaysLeft adds the days on which a listed series still has samples, since their labels may be on another shard.
func (w *work) listDaysLeft(ctx context.Context) error {
	if err := w.shareKeys(ctx); err != nil {
		return err
	}
	left, statement := w.newKeyList(), w.inProject("left", func(p *clickhouse.Parameters, inProject string) string {
		return fmt.Sprintf("SELECT DISTINCT %s, series FROM %s WHERE %s", seriesDaySQL, schema.MetricSamples.Name, w.ofListedSeries(p, inProject))
	})
	err := w.database.OnEachServer(ctx, func(server *clickhouse.Admin) error { return server.Query(ctx, quietly(statement), left.add) })
	if err != nil || left.Rows == 0 {
		return err
	}
	return w.database.Insert(ctx, left.Block)
}
