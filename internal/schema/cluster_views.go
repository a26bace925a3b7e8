package schema

import (
	"fmt"
	"slices"
	"strings"

	"github.com/plimsoll/plimsoll/internal/event"
)

// A definer view cannot read a Distributed table, since other shards would see the console's account. So on a cluster
// each shard has definer views of its own rows, the pieces, and Distributed tables span those. Users' names stay in the
// database itself, so that their SQL is the same as on one server. The pieces are in Across.

// split is a View as a cluster has it.
type split struct {
	View
	pieces []View
	// combined selects the view from the tables that span its pieces. It is empty if the only piece is all of a shard's rows.
	combined string
}

func (v View) split(database string) split {
	spanning := func(piece View) string { return Across(database) + "." + spanningName(piece) }
	switch v.Signal {
	case event.Calls: // a retraction may be on another shard than its call
		calls := v
		calls.source = eventSource(Calls, fmt.Sprintf("%s AND standing = %d", operatorPolicy, Counts))
		retracted := View{Name: "llm_retractions", Columns: []ViewColumn{shown(CallID)}, source: strings.TrimPrefix(RetractionsSQL(operatorPolicy), "FROM ")}
		return split{v, []View{calls, retracted}, fmt.Sprintf("SELECT * FROM %s WHERE id NOT IN (SELECT id FROM %s)", spanning(calls), spanning(retracted))}
	case event.Metrics: // a series' labels may be on another shard than its samples, and a resent sample on two
		samples := View{Name: "metric_samples", source: samplesSource(), Columns: shownAll(MetricID, SeriesHash, Minute, SampleTime, DeltaID, ValueBits)}
		series := View{Name: "metric_series", source: seriesSource(), Columns: append(shownAll(MetricID, SeriesHash, MetricName, Service, Environment), namedColumn)}
		// A filter reaches the shards only through a subquery that does not aggregate.
		v.source = joinedMetrics(
			fmt.Sprintf("(SELECT metric, series, minute, time, delta, reinterpretAsFloat64(max(bits)) AS value FROM (SELECT * FROM %s) GROUP BY metric, series, minute, time, delta HAVING max(bits) != %d)",
				spanning(samples), uint64(event.StaleBits)),
			fmt.Sprintf("(SELECT DISTINCT * FROM %s)", spanning(series)))
		return split{v, []View{samples, series}, v.selectSQL()}
	}
	return split{View: v, pieces: []View{v}}
}

func shownAll(columns ...Column) (all []ViewColumn) {
	for _, c := range columns {
		all = append(all, shown(c))
	}
	return all
}

func pieceName(piece View) string    { return "shard_view_" + piece.Name }
func spanningName(piece View) string { return "cluster_view_" + piece.Name }

// ShardViews are what users' SQL needs on each server that has a shard's rows. They read as definer.
func ShardViews(database, definer string) (all []Definition) {
	for _, view := range Views() {
		for _, piece := range view.split(database).pieces {
			all = append(all, piece.definedAs(Across(database), pieceName(piece), definer))
		}
	}
	return all
}

// ClusterViews are Views over the ShardViews of a cluster, for a server at which reads begin.
func ClusterViews(database, cluster string) (all []Definition) {
	span := func(in, name string, piece View) {
		var columns []string
		for _, c := range piece.Columns {
			columns = append(columns, c.Name+" "+c.Type)
		}
		all = append(all, define("TABLE", in, name, fmt.Sprintf("(%s) ENGINE = Distributed(%s, %s, %s)",
			strings.Join(columns, ", "), quoteName(cluster), Across(database), pieceName(piece))))
	}
	for _, view := range Views() {
		s := view.split(database)
		if s.combined == "" {
			span(database, view.Name, view)
			continue
		}
		for _, piece := range s.pieces {
			span(Across(database), spanningName(piece), piece)
		}
		all = append(all, define("VIEW", database, view.Name, "SQL SECURITY INVOKER AS ("+s.combined+")"))
	}
	return all
}

// consoleOnCluster adds to the console's grants those on what its views are made of.
func consoleOnCluster(grants []string, database string) []string {
	for _, d := range slices.Concat(ShardViews(database, ""), ClusterViews(database, "")) {
		if d.Database != database {
			grants = append(grants, "SELECT ON "+d.Table())
		}
	}
	return grants
}
