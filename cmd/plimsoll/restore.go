package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/plimsoll/plimsoll/internal/app"
	"github.com/plimsoll/plimsoll/internal/backup"
	"github.com/plimsoll/plimsoll/internal/bucket"
)

type restoreCommand struct {
	Source string `arg:"" help:"The folder or s3://BUCKET/PREFIX that has the backups."`
	Backup string `help:"The id of the backup; by default the newest." env:"-" placeholder:"ID"`
	List   bool   `help:"Restore nothing, and list the backups." env:"-" xor:"action"`
	Verify bool   `help:"Restore nothing, and check every file of the backup." env:"-" xor:"action"`
	JSON   bool   `help:"Print the list as JSON lines."`

	Target app.RestoreTarget `embed:""`
	Access bucket.Access     `embed:"" prefix:"backup-"`
	Config configFile        `help:"The server's file of settings." placeholder:"FILE"`
}

func (r *restoreCommand) Run(ctx context.Context, c *console) error {
	address, err := absolute(r.Source)
	if err != nil {
		return err
	}
	source, err := backup.OpenSource(ctx, address, r.Access)
	if err != nil {
		return err
	}
	if r.List {
		var rows []backup.Receipt
		for _, b := range source.Destination().Backups {
			rows = append(rows, backup.Receipt{Summary: b, Destination: address})
		}
		return printBackups(c, rows, r.JSON)
	}
	chosen, err := source.Choose(ctx, r.Backup)
	if err == nil {
		err = r.use(ctx, c, chosen)
	}
	switch {
	case ctx.Err() != nil && err != nil:
		return errors.New("stopped; run it again to start over")
	case errors.Is(err, backup.ErrDamaged):
		return fmt.Errorf("%w; --list shows the others, and --backup chooses one", err)
	}
	return err
}

func (r *restoreCommand) use(ctx context.Context, c *console, chosen *backup.Backup) error {
	progress := func(stage string, done, total int64) {
		if total > 0 {
			stage += fmt.Sprintf(": %s of %s", byteSize(done), byteSize(total))
		}
		c.progress("%s", stage)
	}
	if r.Verify {
		if err := chosen.Verify(ctx, progress); err != nil {
			return err
		}
		if chosen.Events == backup.AsServerCopy {
			c.note("of the files that ClickHouse wrote, only the number and size were checked")
		}
		return c.print(fmt.Sprintf("Backup %s is whole: %s.", chosen.ID, byteSize(chosen.Bytes)))
	}
	data, err := app.Restore(ctx, chosen, r.Target, progress, c.notes)
	if err != nil {
		return err
	}
	moment := chosen.Time.UTC().Format(time.DateTime + " MST")
	if err := c.print(printable(fmt.Sprintf("Restored backup %s into %s, as of %s.", chosen.ID, data, moment))); err != nil {
		return err
	}
	if chosen.Events == backup.WithoutEvents {
		c.note("It has no events: serve it with the --clickhouse that has them. Keys revoked since then work again.")
	} else {
		c.note("What was erased or revoked since then is back: repeat that.")
	}
	if !chosen.HasSecretKey {
		c.note("The server was given its secret key, which is not in the backup: serve with the same --secret-key.")
	}
	return nil
}
