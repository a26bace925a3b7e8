package llm

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// A file is made whole before it is sent, so that a failure cannot leave customers out. This is about what a spreadsheet opens.
const maxMonthlyLines = 1_000_000

// MonthlyCosts returns a CSV file of each customer's Totals in each month, oldest first and then dearest first.
func (s Store) MonthlyCosts(ctx context.Context, selection explore.Selection, zone *time.Location, now time.Time) ([]byte, error) {
	request := explore.StatsRequest{By: []string{schema.Customer.Name}, Aggregates: totalled(), SortBy: schema.Cost.Name, Limit: explore.MaxPoints}
	columns := []string{"month", schema.Customer.Name}
	for _, aggregate := range request.Aggregates {
		columns = append(columns, aggregate.Name)
	}
	file, lines, scope := explore.CSVHead(append(columns, "whole_month")), 0, selection.Scope
	for start := monthStart(scope.From().In(zone), 0); start.Before(scope.To()); start = monthStart(start, 1) {
		end := monthStart(start, 1)
		selection.Scope = scope.Since(start).Before(end)
		stats, err := s.Stats(ctx, selection, request)
		if err != nil {
			return nil, err
		}
		if lines += len(stats.Rows); stats.Truncated || lines > maxMonthlyLines {
			return nil, explore.InvalidError(fmt.Sprintf("the file may have %d customers in a month and %d lines; narrow it with q, from or to", request.Limit, maxMonthlyLines))
		}
		month := event.AppendJSONString(nil, start.Format("2006-01"))
		isWhole := strconv.AppendBool(nil, !start.Before(scope.From()) && !end.After(scope.Before(now).To()))
		for _, row := range stats.Rows {
			cells := []explore.Value{month, row.Group[schema.Customer.Name]}
			for _, aggregate := range request.Aggregates {
				cells = append(cells, row.Values[aggregate.Name])
			}
			file = explore.AppendCSVLine(file, append(cells, isWhole))
		}
	}
	return file, nil
}

// monthStart returns the first instant of the month that is some months after that of t, in t's zone.
func monthStart(t time.Time, later time.Month) time.Time {
	start := time.Date(t.Year(), t.Month()+later, 1, 0, 0, 0, 0, t.Location())
	if start.Day() != 1 { // the clocks skipped that midnight
		_, start = start.ZoneBounds()
	}
	return start
}
