package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/backup"
	"github.com/plimsoll/plimsoll/internal/client"
)

type backupCommand struct {
	Destination   string `arg:"" optional:"" help:"A folder on the server's machine, or s3://BUCKET/PREFIX; by default the server's --backup-to."`
	Keep          int    `help:"Afterwards, delete all but so many backups there." env:"-" placeholder:"N"`
	WithoutEvents bool   `help:"Leave out the events of a ClickHouse server, which is backed up in another way." env:"-"`
	List          bool   `help:"Make none, and list those that exist." env:"-"`
	serverFlags
}

func (b *backupCommand) Run(ctx context.Context, c *console) error {
	server, err := b.client(c, b.Token, readPatience)
	if err != nil {
		return err
	}
	// Elsewhere this process's folder would mean nothing, and the server refuses a relative path.
	if b.Destination != "" && server.IsLocal() {
		if b.Destination, err = absolute(b.Destination); err != nil {
			return err
		}
	}
	if b.List {
		if b.Keep != 0 {
			return errors.New("--list deletes nothing, so it takes no --keep")
		}
		var rows []backup.Receipt
		if err := server.Backups(ctx, b.Destination, &rows); err != nil {
			return err
		}
		return printBackups(c, rows, b.JSON)
	}
	job, err := server.OrderBackup(ctx, backup.Order{Destination: b.Destination, Keep: b.Keep, WithoutEvents: b.WithoutEvents})
	if err == nil {
		job, err = followJob(ctx, c, server, client.ServerJobs, job.ID)
	}
	if err != nil {
		return err
	}
	var made backup.Receipt
	if err := json.Unmarshal(job.Result, &made); err != nil {
		return err
	}
	if made.Warning != "" {
		c.note("%s", made.Warning)
	}
	if b.JSON {
		return c.printJSON(job.Result)
	}
	return c.print(printable(fmt.Sprintf("Backup %s is in %s: %s, of which %s is new.", made.ID, made.Destination, byteSize(made.Bytes), byteSize(made.NewBytes))))
}

// absolute leaves a bucket's address as it is.
func absolute(address string) (string, error) {
	if strings.Contains(address, "://") {
		return address, nil
	}
	return filepath.Abs(address)
}

func printBackups(c *console, all []backup.Receipt, asJSON bool) error {
	if len(all) == 0 {
		c.note("there are no backups")
		return nil
	}
	lines := []string{"ID\tTIME\tSIZE\tNEW\tEVENTS\tDESTINATION"}
	for _, b := range all {
		switch {
		case asJSON:
			text, err := json.Marshal(b)
			if err := cmp.Or(err, c.printJSON(text)); err != nil {
				return err
			}
		case b.Damage != "":
			lines = append(lines, fmt.Sprintf("%s\tdamaged\t\t\t\t%s", printable(b.ID), printable(b.Destination)))
		default:
			lines = append(lines, fmt.Sprintf("%s\t%s\t%s\t%s\t%s\t%s", printable(b.ID), b.Time.UTC().Format(time.DateTime),
				byteSize(b.Bytes), byteSize(b.NewBytes), printable(b.Events), printable(b.Destination)))
		}
	}
	if asJSON {
		return nil
	}
	return printTabbed(c, lines)
}
