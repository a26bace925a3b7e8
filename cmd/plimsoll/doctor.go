package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/app"
	"github.com/plimsoll/plimsoll/internal/client"
	"github.com/plimsoll/plimsoll/internal/doctor"
)

// A server that takes longer to say that it is alive is hung.
const alivePatience = 10 * time.Second

// errUnwell ends a verb that has worked, and has found something wrong.
var errUnwell = errors.New("the server needs attention")

type doctorCommand struct {
	Fix              bool       `help:"Move orphaned parts of the embedded ClickHouse aside, each once its live copy has been verified." env:"-" xor:"step"`
	DeleteQuarantine bool       `help:"Delete the parts that --fix has moved aside." env:"-" xor:"step"`
	Data             string     `help:"The data folder to look at if the server does not answer, if it is not the default." placeholder:"DIR"`
	Config           configFile `help:"The server's file of settings." placeholder:"FILE"`
	serverFlags
}

func (d *doctorCommand) Run(ctx context.Context, c *console) error {
	// A server that is down needs no token to be found so.
	server, err := d.client(c, cmp.Or(strings.TrimSpace(d.Token), "none"), readPatience)
	if err != nil {
		return err
	}
	asking, cancel := context.WithTimeout(ctx, alivePatience)
	defer cancel()
	if silence := server.Alive(asking); silence != nil {
		if d.Fix || d.DeleteQuarantine || ctx.Err() != nil {
			return fmt.Errorf("nothing was changed, since only a running server can verify its parts: %w", silence)
		}
		report, _ := json.Marshal(app.Diagnose(ctx, d.Data, server.IsLocal(), silence)) // it holds only strings and times
		return d.printReport(c, report)
	}
	if server, err = d.client(c, d.Token, readPatience); err != nil {
		return err
	}
	switch {
	case d.Fix:
		job, err := server.Quarantine(ctx)
		if err == nil {
			job, err = followJob(ctx, c, server, client.ServerJobs, job.ID)
		}
		if err != nil {
			return err
		}
		return d.printReceipt(c, job.Result, "Moved %s aside, to clickhouse/quarantine in the data folder. plimsoll doctor --delete-quarantine frees the space.")
	case d.DeleteQuarantine:
		receipt, err := server.DeleteQuarantine(ctx)
		if err != nil {
			return err
		}
		return d.printReceipt(c, receipt, "Deleted %s.")
	}
	report, err := server.Health(ctx)
	if err != nil {
		return err
	}
	return d.printReport(c, report)
}

var stateColours = map[doctor.State]string{doctor.OK: green, doctor.Warning: yellow, doctor.Critical: red, doctor.Unknown: yellow, doctor.Skipped: dim}

func (d *doctorCommand) printReport(c *console, body json.RawMessage) error {
	var report doctor.HealthReport
	if err := json.Unmarshal(body, &report); err != nil || len(report.Checks) == 0 {
		return errors.New("the answer is not a report of Plimsoll's health")
	}
	var verdict error
	if report.State != doctor.OK {
		verdict = fmt.Errorf("%w: %s", errUnwell, counted(len(report.Findings), "finding"))
	}
	if d.JSON {
		return cmp.Or(c.printJSON(body), verdict)
	}
	var lines []string
	for _, check := range report.Checks {
		state := c.paint(stateColours[check.State], fmt.Sprintf("%-8s", printable(string(check.State))))
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s  %-18s  %s", state, printable(check.Name), c.paint(dim, printable(check.Note)))))
	}
	for _, f := range report.Findings {
		lines = append(lines, "", c.paint(stateColours[f.Severity], printable(fmt.Sprintf("%s %s: %s", strings.ToUpper(string(f.Severity)), f.Check, f.Summary))))
		for _, detail := range f.Details {
			lines = append(lines, "  - "+printable(detail))
		}
		if lasted := report.Checked.Sub(f.Since); lasted >= time.Minute {
			lines = append(lines, "  Seen:   for "+doctor.Span(lasted))
		}
		lines = append(lines, "  Cause:  "+printable(f.Cause), "  Remedy: "+printable(f.Remedy))
	}
	if verdict == nil {
		lines = append(lines, "", "All is well.")
	}
	return cmp.Or(c.print(strings.Join(lines, "\n")), verdict)
}

// printReceipt says done of the parts that were dealt with, and why any were not.
func (d *doctorCommand) printReceipt(c *console, body json.RawMessage, done string) error {
	var receipt doctor.QuarantineReceipt
	if err := json.Unmarshal(body, &receipt); err != nil {
		return fmt.Errorf("the server sent an invalid receipt: %w", err)
	}
	var verdict error
	if receipt.PartsLeft > 0 {
		verdict = fmt.Errorf("%w: it was not safe to touch %s", errUnwell, counted(receipt.PartsLeft, "part"))
	}
	if d.JSON {
		return cmp.Or(c.printJSON(body), verdict)
	}
	var lines []string
	for _, left := range receipt.Left {
		lines = append(lines, printable(fmt.Sprintf("Left %s of %s: %s.", left.Part, left.Table, left.Reason)))
	}
	if receipt.Parts > 0 {
		lines = append(lines, fmt.Sprintf(done, fmt.Sprintf("%s (%s)", counted(receipt.Parts, "part"), byteSize(receipt.Bytes))))
	} else if verdict == nil {
		lines = append(lines, "There is nothing to do.")
	}
	return cmp.Or(c.print(strings.Join(lines, "\n")), verdict)
}
