package main

import (
	"context"
	"errors"

	"github.com/plimsoll/plimsoll/internal/app"
)

type recoverCommand struct {
	Email        string     `arg:"" help:"The account's e-mail address."`
	Admin        bool       `help:"Also make the account an admin, and create it if there is none."`
	Organisation int64      `help:"The organisation that --admin is for." default:"1" placeholder:"ID"`
	Data         string     `help:"The server's data folder, if it is not the default." placeholder:"DIR"`
	Database     string     `help:"The server's PostgreSQL database, if it has one." placeholder:"DSN"`
	Config       configFile `help:"The server's file of settings." placeholder:"FILE"`
}

func (r *recoverCommand) Run(ctx context.Context, c *console) error {
	var adminOf int64
	if r.Admin {
		adminOf = r.Organisation
	} else if r.Organisation != 1 {
		return errors.New("--organisation needs --admin")
	}
	link, err := app.Recover(ctx, r.Data, r.Database, r.Email, adminOf)
	if err != nil {
		return err
	}
	c.note("Open this link within an hour to choose a password for %s. It works once.", r.Email)
	return c.print(link)
}
