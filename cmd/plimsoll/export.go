package main

import (
	"context"
	"fmt"

	"github.com/plimsoll/plimsoll/internal/yamlfile"
)

type exportCommand struct {
	organisationFlag
	serverFlags
}

func (e *exportCommand) Help() string {
	return "Without --project it covers every project of which the token is an admin. Channels' secrets are left out."
}

func (e *exportCommand) Run(ctx context.Context, c *console) error {
	server, err := e.client(c, e.Token, readPatience)
	if err != nil {
		return err
	}
	parameters := e.parameters()
	if e.Project != nil {
		parameters.Set("project", fmt.Sprint(*e.Project))
	}
	configuration, err := server.Configuration(ctx, parameters)
	switch {
	case err != nil:
		return err
	case e.JSON:
		return c.printJSON(configuration)
	default:
		return yamlfile.Write(c.out, configuration)
	}
}
