package main

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/plimsoll/plimsoll/internal/client"
)

type rebuildCommand struct {
	Signal string `arg:"" help:"Whose rollups: ${enum}." enum:"spans,activity"`
	rangeFlags
	Force bool `help:"Also lower a day's hours that count more spans than its rows and its minutes." env:"-"`
	serverFlags
}

func (r *rebuildCommand) Help() string {
	return "It takes whole days in UTC, changes only what differs from the rows, and leaves the days whose rows have expired."
}

func (r *rebuildCommand) Run(ctx context.Context, c *console) error {
	server, err := r.client(c, r.Token, readPatience)
	if err != nil {
		return err
	}
	job, err := server.RebuildRollups(ctx, r.project(), map[string]any{"signal": r.Signal, "from": r.From, "to": r.To, "force": r.Force})
	if err == nil {
		job, err = followJob(ctx, c, server, client.ProjectJobs(r.project()), job.ID)
	}
	if err != nil {
		return err
	}
	if r.JSON {
		return c.printJSON(job.Result)
	}
	var outcome struct {
		Days           int
		Repaired, Kept []string
	}
	if err := json.Unmarshal(job.Result, &outcome); err != nil {
		return fmt.Errorf("the server sent an unreadable result: %w", err)
	}
	if len(outcome.Kept) > 0 {
		c.note("left as they were, since their rows are gone or may be: %s", someDays(outcome.Kept))
	}
	if len(outcome.Repaired) == 0 {
		return c.print(fmt.Sprintf("Compared %s, and found nothing to repair.", counted(outcome.Days, "day")))
	}
	return c.print(printable(fmt.Sprintf("Compared %s, and repaired %s.", counted(outcome.Days, "day"), someDays(outcome.Repaired))))
}

func someDays(dates []string) string {
	const maxListed = 5
	if len(dates) <= maxListed {
		return strings.Join(dates, ", ")
	}
	return fmt.Sprintf("%s from %s to %s", counted(len(dates), "day"), dates[0], dates[len(dates)-1])
}
