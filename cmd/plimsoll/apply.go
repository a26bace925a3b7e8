package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"strconv"

	"github.com/plimsoll/plimsoll/internal/apply"
)

type applyCommand struct {
	File   []string `short:"f" required:"" help:"A file of YAML or JSON, a folder of them, or - for standard input. It can be repeated." sep:"none" placeholder:"PATH"`
	DryRun bool     `help:"Check everything and list the changes, but make none."`
	Prune  bool     `help:"Delete the channels, alerts and dashboards that are missing from the files' lists."`
	organisationFlag
	serverFlags
}

type organisationFlag struct {
	Organisation int64 `help:"The organisation's id; by default the token's, or its user's first." placeholder:"ID"`
}

func (f organisationFlag) parameters() url.Values {
	if f.Organisation == 0 {
		return url.Values{}
	}
	return url.Values{"organisation": {strconv.FormatInt(f.Organisation, 10)}}
}

func (a *applyCommand) Run(ctx context.Context, c *console) error {
	files, err := readDeclarations(a.File, c.in, a.project())
	if err != nil {
		return err
	}
	server, err := a.client(c, a.Token, readPatience)
	if err != nil {
		return err
	}
	body, err := json.Marshal(files.Configuration)
	if err != nil {
		return err
	}
	parameters := a.parameters()
	parameters.Set("dry_run", strconv.FormatBool(a.DryRun))
	parameters.Set("prune", strconv.FormatBool(a.Prune))
	changes, err := server.Apply(ctx, body, parameters)
	if err != nil {
		return files.locate(err)
	}
	return a.report(c, changes)
}

func (a *applyCommand) report(c *console, changes []json.RawMessage) error {
	project := ""
	for _, text := range changes {
		var change apply.ConfigurationChange
		err := json.Unmarshal(text, &change)
		if a.JSON {
			err = c.printJSON(text)
		} else if err == nil {
			err = printChange(c, change, change.Project != project)
		}
		if project = change.Project; err != nil {
			return err
		}
	}
	switch {
	case len(changes) == 0:
		c.note("Nothing to change.")
	case a.DryRun:
		c.note("Would make %s; run it without --dry-run to do so.", counted(len(changes), "change"))
	default:
		c.note("Made %s.", counted(len(changes), "change"))
	}
	return nil
}

func printChange(c *console, change apply.ConfigurationChange, beginsProject bool) error {
	colour := map[string]string{"create": green, "update": yellow, "delete": red}[change.Action]
	text := "  " + c.paint(colour, change.Action) + printable(" "+change.Kind+" "+change.Name)
	if beginsProject {
		text = printable(change.Project) + "\n" + text
	}
	for _, d := range change.Differences {
		text += "\n      " + printable(fmt.Sprintf("%s: %s → %s", d.Field, showSetting(d.From), showSetting(d.To)))
	}
	if change.Action == "update" && len(change.Differences) == 0 {
		text += "\n      a secret"
	}
	return c.print(text)
}

func showSetting(value json.RawMessage) string {
	if value == nil {
		return "none"
	}
	return showValue(value)
}
