package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rivo/uniseg"
)

type statsCommand struct {
	queryFlags
	signalFlag
	rangeFlags
	// The server splits these lists, since only it knows which commas are inside ratio(…).
	By    []string `help:"Fields to group by, separated by commas." sep:"none" placeholder:"FIELDS"`
	Agg   []string `help:"Aggregates, separated by commas: count, sum(x), avg(x), min(x), max(x), p95(x), distinct(x), ratio(SEARCH)." sep:"none" default:"count"`
	Step  string   `help:"Group by time too, in buckets this long, such as 1m." placeholder:"DURATION"`
	Limit *uint32  `help:"The most groups to print, up to 10000." placeholder:"N"`
}

func (s *statsCommand) Run(ctx context.Context, c *console) error {
	server, err := s.client(c, s.Token, readPatience)
	if err != nil {
		return err
	}
	by, agg := strings.Join(s.By, ","), strings.Join(s.Agg, ",")
	parameters := s.parameters(map[string]string{"from": s.From, "to": s.To, "by": by, "agg": agg, "step": s.Step})
	if s.Limit != nil {
		parameters.Set("limit", fmt.Sprint(*s.Limit))
	}
	stats, err := server.Stats(ctx, s.project(), s.Signal, parameters)
	if err != nil {
		return s.locate(err)
	}
	if err := s.printRows(c, stats.Rows, by, agg); err != nil {
		return err
	}
	if stats.Truncated {
		c.note("truncated: there are more groups than these; raise --limit or narrow the search")
	}
	if len(stats.Approximate) > 0 {
		c.note("approximate: %s", strings.Join(stats.Approximate, ", "))
	}
	return nil
}

type statsRow struct {
	Time          string
	Group, Values map[string]json.RawMessage
}

func (s *statsCommand) printRows(c *console, encoded []json.RawMessage, by, agg string) error {
	if s.JSON {
		for _, row := range encoded {
			if err := c.printJSON(row); err != nil {
				return err
			}
		}
		return nil
	}
	if len(encoded) == 0 {
		c.note("no rows match")
		return nil
	}
	rows := make([]statsRow, len(encoded))
	for i := range rows {
		if err := json.Unmarshal(encoded[i], &rows[i]); err != nil {
			return fmt.Errorf("the server sent an unreadable row: %w", err)
		}
	}
	return printTable(c, statsColumns(rows, by, agg))
}

// column is a heading and the cells below it, all printable.
type column struct {
	cells      []string
	alignRight bool
}

func statsColumns(rows []statsRow, by, agg string) []column {
	var columns []column
	add := func(heading string, alignRight bool, cell func(statsRow) string) {
		cells := []string{printable(heading)}
		for _, row := range rows {
			cells = append(cells, cell(row))
		}
		columns = append(columns, column{cells, alignRight})
	}
	if rows[0].Time != "" {
		add("time", false, func(row statsRow) string { return printable(row.Time) })
	}
	for _, name := range inOrderOf(by, rows[0].Group) {
		add(name, false, func(row statsRow) string { return showValue(row.Group[name]) })
	}
	for _, name := range inOrderOf(agg, rows[0].Values) {
		add(name, true, func(row statsRow) string { return showValue(row.Values[name]) })
	}
	return columns
}

// inOrderOf returns the members' names in the order in which a comma-separated list asked for them.
func inOrderOf(list string, members map[string]json.RawMessage) []string {
	delimit := func(text string) string { return "," + strings.ReplaceAll(text, " ", "") + "," }
	place := func(name string) int { return strings.Index(delimit(list), delimit(name)) }
	return slices.SortedFunc(maps.Keys(members), func(a, b string) int {
		return cmp.Or(cmp.Compare(place(a), place(b)), cmp.Compare(a, b))
	})
}

func printTable(c *console, columns []column) error {
	if len(columns) == 0 {
		return nil
	}
	lines := make([]string, len(columns[0].cells))
	for _, column := range columns {
		width := 0
		for _, cell := range column.cells {
			width = max(width, uniseg.StringWidth(cell))
		}
		for i, cell := range column.cells {
			padding := strings.Repeat(" ", width-uniseg.StringWidth(cell))
			if column.alignRight {
				cell, padding = padding+cell, ""
			}
			lines[i] += cell + padding + "  "
		}
	}
	for i, line := range lines {
		line = strings.TrimRight(line, " ")
		if i == 0 {
			line = c.paint(dim, line)
		}
		if err := c.print(line); err != nil {
			return err
		}
	}
	return nil
}
