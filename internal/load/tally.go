package load

import (
	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
)

// Tally counts a row of the columns in schema.Tallied. That of a start-up probe makes no issue.
func Tally(counts *control.BatchCounts, row clickhouse.Row) {
	project := event.ProjectID(row.Int(0))
	if project == 0 {
		return
	}
	text := func(column int) string { return string(row.Text(column)) }
	occurrence := control.Occurrence{Time: row.Int(2), Level: text(8), Unhandled: row.Int(9) != 0, Release: text(10), Environment: text(11), User: row.Text(12)}
	counts.Add(project, [16]byte(row.Text(1)), occurrence, func() control.Heading {
		return control.Heading{Service: text(3), Title: text(4), Culprit: text(5), Type: text(6), Value: text(7)}
	})
}
