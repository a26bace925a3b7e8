package client

import (
	"context"
	"fmt"
	"io"
	"net/http"
)

func (c Client) orderInProject(ctx context.Context, project uint32, path string, order map[string]any) (job Job, err error) {
	err = c.post(ctx, projectPath(project, path), order, &job)
	return job, err
}

// RebuildRollups orders the job.
func (c Client) RebuildRollups(ctx context.Context, project uint32, order map[string]any) (Job, error) {
	return c.orderInProject(ctx, project, "rollups/rebuild", order)
}

// OrderExport orders the job, whose id is the export's.
func (c Client) OrderExport(ctx context.Context, project uint32, order map[string]any) (Job, error) {
	return c.orderInProject(ctx, project, "exports", order)
}

// DownloadExport copies the file of one that is done.
func (c Client) DownloadExport(ctx context.Context, project uint32, id int64, to io.Writer) error {
	response, err := c.open(ctx, request{method: http.MethodGet, path: projectPath(project, fmt.Sprintf("exports/%d/file", id))})
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	_, err = io.Copy(to, response.Body)
	return err
}

// DeleteExport frees its room on the server.
func (c Client) DeleteExport(ctx context.Context, project uint32, id int64) error {
	return c.call(ctx, request{method: http.MethodDelete, path: projectPath(project, fmt.Sprint("exports/", id))}, nil)
}
