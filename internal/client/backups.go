package client

import (
	"context"
	"net/http"
	"net/url"
)

const backupsPath = "/api/v1/server/backups"

// OrderBackup returns the job that makes one, which is among ServerJobs.
func (c Client) OrderBackup(ctx context.Context, order any) (job Job, err error) {
	err = c.post(ctx, backupsPath, order, &job)
	return job, err
}

// Backups decodes into rows those at a destination, or all that the server remembers if that is empty.
func (c Client) Backups(ctx context.Context, destination string, rows any) error {
	return c.call(ctx, request{method: http.MethodGet, path: backupsPath, query: url.Values{"destination": {destination}}}, &struct{ Rows any }{rows})
}
