package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/plimsoll/plimsoll/internal/client"
)

type replayCommand struct {
	Topic string `arg:"" help:"The Kafka topic."`
	From  string `required:"" help:"The earliest Kafka timestamp, as RFC 3339 or now-15m." placeholder:"TIME"`
	To    string `default:"now" help:"The Kafka timestamp before which to stop." placeholder:"TIME"`
	serverFlags
}

func (r *replayCommand) Run(ctx context.Context, c *console) error {
	server, err := r.client(c, r.Token, readPatience)
	if err != nil {
		return err
	}
	if err := server.StartReplay(ctx, r.project(), r.Topic, r.From, r.To); err != nil {
		return err
	}
	var shown client.Replay
	for tick := time.Tick(time.Second); ; {
		select {
		case <-tick:
		case <-ctx.Done():
			return errors.New("stopped waiting; the server goes on with the replay")
		}
		progress, err := server.Replay(ctx, r.project(), r.Topic)
		switch {
		case err != nil:
			return err
		case progress.Done && progress.Cause != "":
			return fmt.Errorf("replaced the rows of %s, and left the rest as they were: %s", counted(progress.Records, "record"), progress.Cause)
		case progress.Done:
			return r.report(c, progress)
		case progress == shown:
		case progress.Cause != "":
			c.note("%s read; waiting, because %s", counted(progress.Records, "record"), progress.Cause)
		default:
			c.note("%s read", counted(progress.Records, "record"))
		}
		shown = progress
	}
}

func (r *replayCommand) report(c *console, done client.Replay) error {
	if r.JSON {
		return json.NewEncoder(c.out).Encode(done)
	}
	if done.Partial {
		c.note("Kafka may no longer have the start of the window; the rows of what it lacks are unchanged")
	}
	_, err := fmt.Fprintf(c.out, "Replaced the rows of %s.\n", counted(done.Records, "record"))
	return err
}
