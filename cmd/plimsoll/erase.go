package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/plimsoll/plimsoll/internal/client"
)

// None of its own flags is read from the environment, where a forgotten one would erase something else.
type eraseCommand struct {
	queryFlags
	Signal       string `help:"Where the search applies: ${enum}." enum:"all,logs,spans,errors,llm,activity,metrics" default:"all" env:"-"`
	From         string `help:"The earliest time, as RFC 3339 or now-15m; no start unless given." placeholder:"TIME" env:"-"`
	To           string `help:"The time before which to stop." placeholder:"TIME" env:"-"`
	Customer     string `help:"In place of a search, erase all that is this customer's." placeholder:"NAME" env:"-"`
	WholeProject bool   `help:"Delete the project, with its keys, settings and all its data. It needs --project." env:"-"`
	Yes          bool   `help:"Erase. Without it, only count what would be erased." env:"-"`
}

// erasureReport is a preview or a receipt.
type erasureReport struct {
	Erases, Erased []struct {
		Label string
		Count int64
	}
	Remains []struct{ Text string }
}

func (e *eraseCommand) Run(ctx context.Context, c *console, typed *kong.Context) error {
	server, err := e.client(c, e.Token, readPatience)
	if err != nil {
		return err
	}
	request := client.ErasureRequest{Q: e.search(), Signal: e.Signal, From: e.From, To: e.To, Customer: e.Customer, Project: e.WholeProject}
	switch {
	case e.WholeProject && request != client.ErasureRequest{Signal: "all", Project: true}:
		return errors.New("--whole-project takes no search, signal, range or customer")
	case e.WholeProject && !slices.ContainsFunc(typed.Path, func(p *kong.Path) bool { return p.Flag != nil && p.Flag.Name == "project" }):
		return errors.New("name the project to delete with --project; PLIMSOLL_PROJECT is not enough")
	case !e.WholeProject && strings.TrimSpace(request.Q+request.Customer) == "": // as from a variable that was not set
		return errors.New("give a search, --customer or --whole-project; to erase all of a range, search for '*'")
	case !e.Yes:
		preview, err := server.PreviewErasure(ctx, e.project(), request)
		if err != nil {
			return e.locate(err)
		}
		defer c.note("Nothing was erased. Add --yes to erase it, which cannot be undone.")
		return cmp.Or(e.print(c, "Would erase", preview), c.out.Flush())
	}
	id, place, err := server.Erase(ctx, e.project(), request)
	if err != nil {
		return e.locate(err)
	}
	job, err := followJob(ctx, c, server, place, id)
	if err != nil {
		return err
	}
	return e.print(c, fmt.Sprintf("Erasure %d has erased", id), job.Result)
}

func (e *eraseCommand) print(c *console, heading string, document json.RawMessage) error {
	if e.JSON {
		return c.printJSON(document)
	}
	var report erasureReport
	if err := json.Unmarshal(document, &report); err != nil {
		return err
	}
	lines := []string{fmt.Sprintf("%s, in project %d:", heading, e.project())}
	for _, count := range append(report.Erases, report.Erased...) {
		lines = append(lines, fmt.Sprintf("%12d  %s", count.Count, printable(count.Label)))
	}
	lines = append(lines, "What remains:")
	for _, remnant := range report.Remains {
		lines = append(lines, "  - "+printable(remnant.Text))
	}
	_, err := fmt.Fprintln(c.out, strings.Join(lines, "\n"))
	return err
}
