package traces

import (
	"fmt"
	"strings"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/load"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// rollUp sums up the rows that a batch has in the table, so the two agree whatever was left out or refused.
// Each row that it writes names the batch, also once it is merged, so that another attempt can pass over it.
func rollUp(batch *load.Batch) (s clickhouse.Statement) {
	var names, ofSpans, merged, resolutions []string
	for i, f := range schema.Figures {
		names = append(names, f.Name)
		ofSpans = append(ofSpans, fmt.Sprintf("%s AS f%d", f.Partial, i))
		merged = append(merged, f.Finish(fmt.Sprintf("%s(f%d)", f.Combine, i)))
	}
	for _, resolution := range schema.Resolutions {
		resolutions = append(resolutions, fmt.Sprint(resolution.Seconds()))
	}
	p, keys := &s.Parameters, schema.Names(schema.RollupKeys...)
	epoch, sequence := "toUInt32("+p.Uint(batch.ID>>32)+")", "toUInt32("+p.Uint(batch.ID&(1<<32-1))+")"

	missing := "project != 0 OR seconds = 60" // start-up probes are not worth keeping
	if batch.Resumed {
		// Without materialize, the members of loaded would each need a grant of their own.
		missing = fmt.Sprintf(`(%s) AND (project, class, seconds, start, %s) NOT IN (
	SELECT project, retention_class, resolution, minute, %[2]s FROM %s WHERE %s AND materialize(loaded)[%s] >= %s)`,
			missing, keys, schema.SpanRollups.Name, batch.Near(p, schema.Minute.Name, 0, schema.Resolutions[1:]...), epoch, sequence)
	}
	// A site is hashed once in its dictionary, whereas its text would be copied for each row.
	s.SQL = fmt.Sprintf(`INSERT INTO %[1]s (project, retention_class, resolution, minute, %[2]s, loaded, %[3]s)
SELECT project, if(seconds = 60, retention_class, %[4]d) AS class, seconds, toDateTime(intDiv(toUInt32(minute), seconds) * seconds, 'UTC') AS start, %[2]s,
	map(%[5]s, %[6]s), %[7]s
FROM (
	SELECT project, retention_class, minute, service, environment, version, any(category) AS category, any(operation) AS operation, any(peer) AS peer, %[8]s
	FROM %[9]s PREWHERE batch = %[10]s WHERE %[11]s GROUP BY project, retention_class, minute, service, environment, version, sipHash128(site)
) ARRAY JOIN CAST([%[12]s] AS Array(UInt32)) AS seconds WHERE %[13]s GROUP BY project, class, seconds, start, %[2]s`,
		schema.SpanRollups.Name, keys, strings.Join(names, ", "), schema.LongLived, epoch, sequence, strings.Join(merged, ", "),
		strings.Join(ofSpans, ", "), schema.Spans.Name, p.Uint(batch.ID), batch.Near(p, schema.Minute.Name, 0), strings.Join(resolutions, ", "), missing)
	return s
}
