package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/plimsoll/plimsoll/internal/tiers"
)

type storageCommand struct {
	serverFlags
	XML bool `name:"xml" help:"Print the configuration that a ClickHouse server needs for the bucket."`
}

func (s *storageCommand) Run(ctx context.Context, c *console) error {
	server, err := s.client(c, s.Token, readPatience)
	if err != nil {
		return err
	}
	text, err := server.Storage(ctx)
	var status tiers.Status
	switch err = cmp.Or(err, json.Unmarshal(text, &status)); {
	case err != nil:
	case s.XML && status.Configuration == "":
		err = errors.New("only a server with both --clickhouse and --s3-bucket has a configuration to print")
	case s.XML:
		_, err = fmt.Fprint(c.out, status.Configuration)
	case s.JSON:
		err = c.printJSON(text)
	default:
		err = printStorage(c, status)
	}
	return err
}

func printStorage(c *console, status tiers.Status) error {
	size := func(amount tiers.StoredAmount) string { return byteSize(amount.Bytes) }
	lines := []string{"TABLE\tLOCAL\tIN THE BUCKET\tUNTIL"}
	for _, table := range status.Tables {
		inBucket, until := size(table.InBucket), "-"
		if table.InBucketUntil != nil {
			until = table.InBucketUntil.Format(time.DateOnly)
		} else if table.InBucket.Parts == 0 {
			inBucket = "-"
		}
		lines = append(lines, fmt.Sprintf("%s\t%s\t%s\t%s", table.Name, size(table.Local), inBucket, until))
	}
	lines = append(lines, fmt.Sprintf("all\t%s\t%s\t-", size(status.Local), size(status.InBucket)), "")
	switch {
	case status.Bucket == "":
		lines = append(lines, "All data stays local. Start the server with --s3-bucket to move older days to S3.")
	case status.AfterDays == nil:
		lines = append(lines, fmt.Sprintf("All data comes back from %s; %s is still to move.", status.Bucket, size(status.Waiting)))
	default:
		lines = append(lines, fmt.Sprintf("Days move to %s after %dd; %s is still to move.", status.Bucket, *status.AfterDays, size(status.Waiting)))
	}
	for _, problem := range status.Problems {
		lines = append(lines, "", printable(problem.Cause), "  "+printable(problem.Remedy))
	}
	return printTabbed(c, lines)
}
