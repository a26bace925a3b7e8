package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/plimsoll/plimsoll/internal/client"
)

type usageCommand struct {
	By string `arg:"" optional:"" help:"What to list: ${enum}. The last two are of the whole server." enum:"signals,services,keys,days,columns,patterns,projects,tables" default:"signals"`
	rangeFlags
	Signal string `help:"Whose columns: ${enum}." enum:"logs,spans,errors,llm,llm_bodies,activity" default:"logs"`
	Limit  int    `help:"The most columns or patterns to list, up to 1000." default:"30"`
	serverFlags
}

func (u *usageCommand) Help() string {
	return "A range is widened to whole days in UTC. Projects share their files, so all bytes but those of tables are estimates."
}

// usageColumns names the members that each list shows.
var usageColumns = map[string]string{
	"signals":  "signal rows bytes s3_bytes plain_bytes ratio",
	"services": "service signal rows bytes s3_bytes plain_bytes ratio",
	"keys":     "key_id key_name signal rows received_bytes bytes",
	"days":     "day signal rows bytes",
	"columns":  "name kind bytes plain_bytes ratio",
	"patterns": "bytes rows service pattern",
	"projects": "project name rows bytes s3_bytes",
	"tables":   "table parts rows bytes s3_bytes uncompressed_bytes ratio",
}

func (u *usageCommand) ask(ctx context.Context, server client.Client) (usage client.Usage, list string, err error) {
	parameters := url.Values{"from": {u.From}, "to": {u.To}}
	switch u.By {
	case "projects", "tables":
		if u.From+u.To != "" {
			return nil, "", errors.New("--from and --to are for one project's usage; the server's covers all that is stored")
		}
		usage, err = server.ServerUsage(ctx)
	case "columns", "patterns":
		parameters.Set("signal", u.Signal)
		parameters.Set("limit", strconv.Itoa(u.Limit))
		usage, err = server.ProjectUsage(ctx, u.project(), u.By, parameters)
		return usage, "rows", err
	default:
		usage, err = server.ProjectUsage(ctx, u.project(), "", parameters)
	}
	return usage, u.By, err
}

func (u *usageCommand) Run(ctx context.Context, c *console) error {
	if u.By == "patterns" && u.Signal != "logs" {
		return errors.New("only logs have patterns")
	}
	server, err := u.client(c, u.Token, readPatience)
	if err != nil {
		return err
	}
	usage, list, err := u.ask(ctx, server)
	if err != nil {
		return err
	}
	var (
		encoded []json.RawMessage
		rows    []map[string]json.RawMessage
	)
	if err := cmp.Or(json.Unmarshal(usage[list], &encoded), json.Unmarshal(usage[list], &rows)); err != nil {
		return fmt.Errorf("the server sent an unreadable list: %w", err)
	}
	switch {
	case u.JSON:
		for _, row := range encoded {
			err = cmp.Or(err, c.printJSON(row))
		}
	case len(rows) == 0:
		c.note("nothing is stored")
	default:
		err = printTable(c, usageTable(rows, strings.Fields(usageColumns[u.By])))
	}
	if string(usage["truncated"]) == "true" && (list == "rows" || list == "services") {
		c.note("truncated: there are more %s than these", u.By)
	}
	if len(rows) > 0 && u.By != "tables" {
		c.note("approximate: %s", strings.Join(estimates(usage, u.By), ", "))
	}
	return err
}

func estimates(usage client.Usage, by string) []string {
	figures := []string{"all figures, which are of a sample"}
	if by != "columns" && by != "patterns" {
		_ = json.Unmarshal(usage["approximate"], &figures) // only a note depends on it
	}
	return figures
}

func usageTable(rows []map[string]json.RawMessage, names []string) (columns []column) {
	for _, name := range names {
		shown := column{cells: []string{name}}
		for _, row := range rows {
			number, err := strconv.ParseFloat(string(row[name]), 64)
			cell := showValue(row[name])
			switch shown.alignRight = shown.alignRight || err == nil; {
			case err != nil:
			case strings.HasSuffix(name, "bytes"):
				cell = byteSize(int64(number))
			case name == "ratio":
				cell = fmt.Sprintf("%.1f", number)
			case name == "rows":
				cell = humanize.Comma(int64(number))
			}
			shown.cells = append(shown.cells, cell)
		}
		columns = append(columns, shown)
	}
	return columns
}
