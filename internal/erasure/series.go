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

// matchingSeries returns their hashes, also as a block of a table.
func (s selection) matchingSeries(ctx context.Context, read reader, table string) (map[uint64]bool, *clickhouse.Block, error) {
	hashes, block := map[uint64]bool{}, clickhouse.NewBlock(&schema.Table{Name: table})
	column := clickhouse.NewNumbers[uint64](block, schema.SeriesHash)
	return hashes, block, s.eachSeries(ctx, read, s.scope, func(hash uint64, labels texts) {
		if query.Match(s.search, labels) {
			column.Set(block.Rows, hash)
			block.Rows, hashes[hash] = block.Rows+1, true
		}
	})
}

// fromSamples returns the clauses for the samples in range of the series in a table.
func (s selection) fromSamples(p *clickhouse.Parameters, inProject, table string) string {
	millis := func(t time.Time) string { return p.Int(t.Add(time.Millisecond - 1).UnixMilli()) }
	return fmt.Sprintf("FROM %s WHERE %s AND %s AND %s >= %s AND %[4]s < %[6]s AND series IN (SELECT series FROM %s)",
		schema.MetricSamples.Name, inProject, onDaysOf(p, s.scope), schema.SampleMillis, millis(s.scope.From()), millis(s.scope.To()), table)
}

func (s selection) countSamples(ctx context.Context, read reader, series *clickhouse.Block) (int64, error) {
	if series.Rows == 0 {
		return 0, nil
	}
	statement := s.inProject("samples", func(p *clickhouse.Parameters, inProject string) string {
		return "SELECT count() " + s.fromSamples(p, inProject, series.Table().Name)
	})
	statement.With = series
	return read.number(ctx, statement)
}

// eraseSeries deletes the samples of the series whose labels match, and the labels of each day that then has none.
func (w *work) eraseSeries(ctx context.Context) error {
	found, err := w.find(ctx, "metrics", event.Metrics, func(found *finding) error {
		hashes, series, err := w.matchingSeries(ctx, w.readForJob, w.keys())
		if err != nil {
			return err
		}
		if err := w.eraseSampleAsides(hashes); err != nil || series.Rows == 0 {
			return err
		}
		if found.Rows, err = w.countSamples(ctx, w.readForJob, series); err != nil || found.Rows == 0 && w.pass > 1 {
			return err
		}
		if err := w.emptyKeys(ctx); err != nil {
			return err
		}
		found.Keys = int64(series.Rows)
		return w.Admin.Insert(ctx, series)
	})
	if err != nil || found.Keys == 0 {
		return err
	}
	defer w.ForgetSeries(w.Project)
	if err := w.mutate(ctx, schema.MetricSamples.Name, w.inProject("delete", func(p *clickhouse.Parameters, inProject string) string {
		return deletion(w.fromSamples(p, inProject, w.keys()))
	})); err != nil {
		return err
	}
	return w.mutate(ctx, schema.MetricSeries.Name, w.inProject("delete", func(p *clickhouse.Parameters, inProject string) string {
		listed := fmt.Sprintf("%s AND %s AND series IN (SELECT series FROM %s)", inProject, onDaysOf(p, w.scope), w.keys())
		return fmt.Sprintf("ALTER TABLE %s DELETE WHERE %s AND (series, toDate(minute)) NOT IN (SELECT series, toDate(minute) FROM %s WHERE %[2]s)",
			schema.MetricSeries.Name, listed, schema.MetricSamples.Name)
	}))
}
