package rollups

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// layer is a day's rows of one resolution and retention class, in the rollup and in the draft.
type layer struct {
	day, class, resolution int64
	stored, drafted        int64  // their counts of events
	wrong                  period // from the first stretch in which the two differ to the last; empty if they agree
}

func (l layer) isLongLived() bool { return l.class == schema.LongLived }

// compare returns the layers of a period, by day.
func (d draft) compare(ctx context.Context, during period) (days map[int64][]layer, err error) {
	values, differences := []string{fmt.Sprintf("sipHash128(%s) AS key", schema.Names(d.Keys...))}, []string{"countIf(drafted) = 0"}
	for i, f := range d.Figures {
		value, combine := f.Name, f.Combine
		if strings.Contains(f.Type, "Map(") { // a number that adds up as the map does
			value, combine = fmt.Sprintf("arraySum((k, n) -> sipHash64(k) * toUInt64(n), mapKeys(%[1]s), mapValues(%[1]s))", f.Name), "sum"
		}
		difference := "%[1]sIf(f%[2]d, drafted) != %[1]sIf(f%[2]d, NOT drafted)"
		if f == schema.Microseconds { // which each batch has rounded
			difference = "abs(%[1]sIf(f%[2]d, drafted) - %[1]sIf(f%[2]d, NOT drafted)) > drafted_events"
		}
		values, differences = append(values, fmt.Sprintf("%s AS f%d", value, i)), append(differences, fmt.Sprintf(difference, combine, i))
	}
	s, columns := clickhouse.Statement{Name: "rebuild-compare"}, strings.Join(values, ", ")
	s.SQL = fmt.Sprintf(`SELECT toStartOfDay(start) AS day, class, seconds, toInt64(sum(stored_events)), toInt64(sum(drafted_events)),
	minIf(start, differs), maxIf(start + seconds, differs)
FROM (
	SELECT class, seconds, start, sumIf(f0, NOT drafted) AS stored_events, sumIf(f0, drafted) AS drafted_events, %s AS differs
	FROM (%s UNION ALL SELECT retention_class, resolution, minute, 0, %s FROM %s WHERE %s) GROUP BY class, seconds, start, key
) WHERE start < %s GROUP BY day, class, seconds %s`,
		strings.Join(differences, " OR "), d.rowsSQL("1 AS drafted, "+columns), columns, d.Name, d.within(&s.Parameters, during),
		s.Parameters.Second(during.to), modestSettings)
	days = map[int64][]layer{}
	return days, d.shard.Query(ctx, s, func(row clickhouse.Row) error {
		l := layer{row.Int(0), row.Int(1), row.Int(2), row.Int(3), row.Int(4), period{row.Int(5), row.Int(6)}}
		days[l.day] = append(days[l.day], l)
		return nil
	})
}

// wrongOnes returns those of layers that differ from the draft.
func wrongOnes(layers []layer) []layer {
	return slices.DeleteFunc(slices.Clone(layers), func(l layer) bool { return l.wrong.isEmpty() })
}

// replace puts the draft's rows in the place of the wrong ones. No batch may be loaded meanwhile.
func (d draft) replace(ctx context.Context, wrong []layer) error {
	// The long-lived rows go first. If they were left without their minutes, they would pass for those of an expired day.
	for _, longLived := range []bool{true, false} {
		if err := d.delete(ctx, slices.DeleteFunc(slices.Clone(wrong), func(l layer) bool { return l.isLongLived() != longLived })); err != nil {
			return err
		}
	}
	columns := schema.Names(d.Keys...)
	for _, f := range d.Figures {
		columns += ", " + f.Name
	}
	// The rows name no batch, since none of those that they sum up will be tried again.
	s := clickhouse.Statement{Name: "insert"}
	s.SQL = fmt.Sprintf("INSERT INTO %s (project, retention_class, resolution, minute, %s) %s SELECT %s, * FROM (%s) WHERE %s",
		d.Name, columns, modestSettings, s.Parameters.Uint(uint64(d.project)), d.rowsSQL(columns), wrongSQL(&s.Parameters, wrong, "class", "seconds", "start"))
	return d.run.Exec(ctx, d.alone(), "", s)
}

func wrongSQL(p *clickhouse.Parameters, wrong []layer, class, resolution, start string) string {
	var each []string
	for _, l := range wrong {
		each = append(each, fmt.Sprintf("%s = %s AND %s = %s AND %[5]s >= %[6]s AND %[5]s < %[7]s",
			class, p.Int(l.class), resolution, p.Int(l.resolution), start, p.Second(l.wrong.from), p.Second(l.wrong.to)))
	}
	return "(" + strings.Join(each, " OR ") + ")"
}

// delete spares ClickHouse a mutation where the rows are only missing.
func (d draft) delete(ctx context.Context, wrong []layer) error {
	if len(wrong) == 0 {
		return nil
	}
	s := clickhouse.Statement{Name: "rebuild-find"}
	condition := fmt.Sprintf("project = %s AND %s",
		s.Parameters.Uint(uint64(d.project)), wrongSQL(&s.Parameters, wrong, schema.RetentionClass.Name, schema.Resolution.Name, schema.Minute.Name))
	s.SQL = fmt.Sprintf("SELECT DISTINCT _partition_id FROM %s WHERE %s", d.Name, condition)
	var partitions []string
	err := d.shard.Query(ctx, s, func(row clickhouse.Row) error {
		partitions = append(partitions, string(row.Text(0)))
		return nil
	})
	if err != nil || len(partitions) == 0 {
		return err
	}
	where := ""
	if len(partitions) == 1 {
		where = "IN PARTITION ID " + s.Parameters.Text(partitions[0])
	}
	s.Name, s.SQL = "delete", fmt.Sprintf("ALTER TABLE %s DELETE %s WHERE %s", d.Name, where, condition)
	return d.run.MutateOn(ctx, d.alone(), "", s)
}
