package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/client"
	"github.com/plimsoll/plimsoll/internal/dates"
)

const (
	// importPatience is for each request, and outlasts a restart of ClickHouse behind a full spool.
	importPatience = 10 * time.Minute
	revokeTimeout  = 10 * time.Second
)

type importCommand struct {
	Files []string `arg:"" name:"file" help:"Plain text, JSON or CSV, perhaps in gzip or zstd. A pattern such as 'logs/*.gz' is expanded, and - is standard input."`
	serverFlags
	Key         string     `help:"An ingest key. Without one, an admin's service --token makes a key for the length of the import." env:"PLIMSOLL_INGEST_KEY"`
	Service     string     `help:"The service of records that name none; for plain text and CSV, the file's base name unless given."`
	Environment string     `help:"The environment of records that name none."`
	Format      string     `help:"One of ${enum}; auto decides from the beginning of each file, and lines reads no times and joins no lines." enum:"auto,text,lines,jsonl,json,csv" default:"auto"`
	TimeZone    dates.Zone `help:"The zone of times that name none, such as Europe/Berlin, +05:30 or local; UTC unless given." aliases:"timezone,tz" placeholder:"ZONE"`
	DateOrder   string     `help:"How to read 01/02/03: one of ${enum}; auto settles it from the whole file." enum:"auto,dmy,mdy,ymd" default:"auto"`
	TimeField   string     `help:"The field or column that has the time. In CSV, also DATE,CLOCK for two columns, or none." placeholder:"NAME"`
	ShiftToNow  bool       `help:"Move all times by one amount, so that the newest record of all the files is at the present."`
}

func (i *importCommand) Run(ctx context.Context, c *console) error {
	// All that can be found wrong is found before anything is stored, since a second run would store it twice.
	inputs, err := findInputs(i.Files)
	if err != nil {
		return err
	}
	server, release, err := i.connect(ctx, c)
	if err != nil {
		return err
	}
	defer release()
	for _, in := range inputs {
		defer in.close()
		if err := i.survey(ctx, c, in); err != nil {
			return fmt.Errorf("%s: %w", in.name(), err)
		}
	}
	return i.importAll(ctx, c, server, inputs)
}

func (i *importCommand) importAll(ctx context.Context, c *console, server client.Client, inputs []*input) error {
	shift := i.shift(c, inputs)
	var stored, refused, faulty int
	for _, in := range inputs {
		summary, err := i.importFile(ctx, c, server, in, shift)
		if err == nil || summary.Stored+summary.Refused > 0 {
			err = cmp.Or(err, i.report(c, in, summary))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", in.name(), err)
		}
		stored, refused, faulty = stored+summary.Stored, refused+summary.Refused, faulty+summary.Faulty()
	}
	if len(inputs) > 1 && !i.JSON && c.outIsTerminal {
		c.note("%d files: %d stored, %d refused", len(inputs), stored, refused)
	}
	switch {
	case stored+refused == 0:
		return errors.New("nothing was stored, since the input holds no records")
	case stored == 0:
		return errors.New("nothing was stored")
	case faulty > 0:
		return fmt.Errorf("%s could not be read; %d stored", counted(faulty, "record"), stored)
	}
	return nil
}

// shift is one amount for all files, so that they stay in step.
func (i *importCommand) shift(c *console, inputs []*input) time.Duration {
	if !i.ShiftToNow {
		return 0
	}
	newest := slices.MaxFunc(inputs, func(a, b *input) int { return a.findings.Newest.Compare(b.findings.Newest) }).findings.Newest
	if newest.IsZero() {
		c.note("no record has a time to shift")
		return 0
	}
	now := time.Now().UTC().Truncate(time.Second)
	c.note("shifting all times, so that %s becomes %s", newest.Format(time.RFC3339Nano), now.Format(time.RFC3339))
	return now.Sub(newest)
}

// connect returns a client whose key writes to the right project, and what to call when done with it.
func (i *importCommand) connect(ctx context.Context, c *console) (server client.Client, release func(), err error) {
	problem := errors.New("set PLIMSOLL_INGEST_KEY to an ingest key, or PLIMSOLL_TOKEN to an admin's service token")
	for place, secret := range []string{i.Key, i.Token} {
		if secret == "" {
			continue
		}
		if server, err = i.client(c, secret, importPatience); err != nil {
			return server, nil, err
		}
		// With nothing to check, a proxy that exposes only intake will do.
		if place == 0 && i.Project == nil {
			return server, func() {}, nil
		}
		switch project, err := server.KeyProject(ctx); {
		case err != nil:
			return server, nil, err
		case project == 0:
			return i.withTemporaryKey(ctx, c, server)
		case i.Project == nil || *i.Project == project:
			return server, func() {}, nil
		default:
			problem = fmt.Errorf("the ingest key writes to project %d, not %d; give a key of that project, or an admin's service token", project, *i.Project)
		}
	}
	return server, nil, problem
}

func (i *importCommand) withTemporaryKey(ctx context.Context, c *console, admin client.Client) (client.Client, func(), error) {
	key, err := admin.CreateKey(ctx, i.project(), "plimsoll import")
	if problem, refused := errors.AsType[*client.Problem](err); refused && problem.Code == "forbidden" {
		return admin, nil, fmt.Errorf("set PLIMSOLL_INGEST_KEY to an ingest key of project %d; only an admin's service token can import without one", i.project())
	}
	if err != nil {
		return admin, nil, fmt.Errorf("make an ingest key for project %d: %w", i.project(), err)
	}
	sender := admin
	sender.Secret = key.Secret
	return sender, func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), revokeTimeout)
		defer cancel()
		if err := admin.RevokeKey(ctx, i.project(), key.ID); err != nil {
			c.note("the temporary key %d of project %d is still active: %v", key.ID, i.project(), err)
		}
	}, nil
}

func (i *importCommand) importFile(ctx context.Context, c *console, server client.Client, in *input, shift time.Duration) (client.Summary, error) {
	source, err := in.open(ctx)
	if err != nil {
		return client.Summary{}, err
	}
	defer in.close()
	options := client.ImportOptions{Layout: in.layout, Timing: in.findings.Timing, Service: cmp.Or(i.Service, in.service()), Environment: i.Environment}
	options.Timing.Shift = shift
	options.OnProgress = func(sofar client.Summary) {
		c.progress("%s: %s%d stored, %d refused", filepath.Base(in.name()), in.meter.share(), sofar.Stored, sofar.Refused)
	}
	return server.Import(ctx, source, options)
}

func (i *importCommand) report(c *console, in *input, summary client.Summary) error {
	defer i.advise(c, in, summary)
	if i.JSON {
		encoded, err := json.Marshal(struct {
			File string `json:"file"`
			client.Summary
		}{in.path, summary})
		if err != nil {
			return err
		}
		return cmp.Or(c.printJSON(encoded), c.out.Flush())
	}
	toldOld := false
	for _, refusal := range summary.Refusals {
		if refusal.Reason == client.TooOld && toldOld {
			continue
		}
		toldOld = toldOld || refusal.Reason == client.TooOld
		c.note("%s: line %d: %s: %s", in.name(), refusal.Line, refusal.Reason, refusal.Detail)
	}
	for _, mark := range summary.Marks {
		c.note("%s: line %d: kept raw: %s", in.name(), mark.Line, mark.Detail)
	}
	line := fmt.Sprintf("%s: %d stored, %d refused", in.name(), summary.Stored, summary.Refused)
	var reasons []string
	for _, reason := range slices.Sorted(maps.Keys(summary.Reasons)) {
		reasons = append(reasons, fmt.Sprint(summary.Reasons[reason], " ", reason))
	}
	if len(reasons) > 0 {
		line += " (" + strings.Join(reasons, ", ") + ")"
	}
	if summary.Undated > 0 {
		line += fmt.Sprintf("; %d without a time", summary.Undated)
	}
	if summary.Unparsed > 0 {
		line += fmt.Sprintf("; %d kept raw, which plimsoll.parse_error:* finds", summary.Unparsed)
	}
	return cmp.Or(c.print(printable(line)), c.out.Flush())
}

// advise names the way out for times that the server did not keep.
func (i *importCommand) advise(c *console, in *input, summary client.Summary) {
	if old := summary.Reasons[client.TooOld]; old > 0 && !summary.Oldest.IsZero() {
		way := fmt.Sprintf("raise logs_days to %d or more (PUT /api/v1/projects/ID/retention)", int(time.Since(summary.Oldest).Hours()/24)+2)
		if !i.ShiftToNow {
			way += ", or give --shift-to-now to move them to the present"
		}
		c.note("%s: its times, from %s to %s, put %s past the project's retention; %s",
			in.name(), summary.Oldest.Format(time.DateOnly), summary.Newest.Format(time.DateOnly), counted(old, "record"), way)
	}
	if summary.Ahead > 0 {
		c.note("%s: %s from the future got the time of arrival; is --time-zone right?", in.name(), counted(summary.Ahead, "record"))
	}
}
