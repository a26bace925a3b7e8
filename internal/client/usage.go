package client

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"path"
)

// Usage is the members of a reply about usage.
type Usage map[string]json.RawMessage

// ProjectUsage returns a project's. detail is empty, columns or patterns.
func (c Client) ProjectUsage(ctx context.Context, project uint32, detail string, parameters url.Values) (usage Usage, err error) {
	err = c.call(ctx, request{method: http.MethodGet, path: projectPath(project, path.Join("usage", detail)), query: parameters}, &usage)
	return usage, err
}

// ServerUsage returns that of all projects and tables.
func (c Client) ServerUsage(ctx context.Context) (usage Usage, err error) {
	err = c.call(ctx, request{method: http.MethodGet, path: "/api/v1/server/usage"}, &usage)
	return usage, err
}
