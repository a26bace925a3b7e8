package client

import (
	"context"
	"errors"
	"fmt"
	"net/http"
)

// Key is a new ingest key.
type Key struct {
	ID     int64
	Secret string `json:"key"`
}

// KeyProject returns the project that the client's secret writes to, or 0 if the secret is a token.
func (c Client) KeyProject(ctx context.Context) (uint32, error) {
	err := c.call(ctx, request{method: http.MethodGet, path: "/api/v1/projects"}, nil)
	if problem, refused := errors.AsType[*Problem](err); refused && problem.Code == "ingest_key" {
		return problem.Project, nil
	}
	return 0, err
}

// CreateKey adds an ingest key to a project, if the client will also be allowed to revoke it.
func (c Client) CreateKey(ctx context.Context, project uint32, name string) (key Key, err error) {
	// A member may create keys too, but only an admin may revoke them, or list tokens.
	if err := c.call(ctx, request{method: http.MethodGet, path: projectPath(project, "tokens")}, nil); err != nil {
		return Key{}, err
	}
	err = c.post(ctx, projectPath(project, "keys"), map[string]string{"name": name}, &key)
	return key, err
}

// RevokeKey ends one of a project's ingest keys.
func (c Client) RevokeKey(ctx context.Context, project uint32, id int64) error {
	return c.call(ctx, request{method: http.MethodDelete, path: projectPath(project, fmt.Sprint("keys/", id))}, nil)
}
