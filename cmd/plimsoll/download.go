package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/plimsoll/plimsoll/internal/client"
)

type downloadCommand struct {
	queryFlags
	signalFlag
	rangeFlags
	Output  string `required:"" help:"The gzip file to write, which must not exist." placeholder:"FILE"`
	Format  string `help:"What the file holds: ${enum}." enum:"jsonl,csv" default:"jsonl"`
	Columns string `help:"The fields of a CSV file, separated by commas." placeholder:"FIELDS"`
	Sort    string `help:"time for the oldest first; by default the newest are." enum:"time,-time" default:"-time"`
}

func (d *downloadCommand) Run(ctx context.Context, c *console) error {
	server, err := d.client(c, d.Token, readPatience)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(d.Output, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	job, err := d.fetch(ctx, c, server, file)
	if err := errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(d.Output))
	}
	if err := server.DeleteExport(ctx, d.project(), job.ID); err != nil {
		c.note("the server keeps its copy until that expires: %v", err)
	}
	if d.JSON {
		return c.printJSON(job.Result)
	}
	var written struct{ Rows, Bytes int }
	if err := json.Unmarshal(job.Result, &written); err != nil {
		return fmt.Errorf("the server sent an unreadable result: %w", err)
	}
	return c.print(fmt.Sprintf("Wrote %s to %s (%s).", counted(written.Rows, "row"), printable(d.Output), byteSize(int64(written.Bytes))))
}

func (d *downloadCommand) fetch(ctx context.Context, c *console, server client.Client, file *os.File) (client.Job, error) {
	job, err := server.OrderExport(ctx, d.project(), map[string]any{
		"signal": d.Signal, "q": d.search(), "from": d.From, "to": d.To, "format": d.Format, "columns": d.Columns, "sort": d.Sort,
	})
	if err != nil {
		return job, d.locate(err)
	}
	if job, err = followJob(ctx, c, server, client.ProjectJobs(d.project()), job.ID); err != nil {
		return job, err
	}
	c.progress("job %d: downloading", job.ID)
	if err := server.DownloadExport(ctx, d.project(), job.ID, file); err != nil {
		return job, fmt.Errorf("export %d is done and stays on the server, but its download failed: %w", job.ID, err)
	}
	return job, file.Sync() // before the other copy is deleted
}
