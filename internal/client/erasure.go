package client

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
)

// ErasureRequest is a search, a customer or a whole project.
type ErasureRequest struct {
	Q        string `json:"q,omitempty"`
	Signal   string `json:"signal,omitempty"`
	From     string `json:"from,omitempty"`
	To       string `json:"to,omitempty"`
	Customer string `json:"customer,omitempty"`
	Project  bool   `json:"project,omitempty"`
}

// PreviewErasure returns the server's JSON of what would be erased.
func (c Client) PreviewErasure(ctx context.Context, project uint32, r ErasureRequest) (preview json.RawMessage, err error) {
	err = c.post(ctx, projectPath(project, "erasures/preview"), r, &preview)
	return preview, err
}

// Erase orders an erasure, and returns its job and where that can be followed.
func (c Client) Erase(ctx context.Context, project uint32, r ErasureRequest) (job int64, place JobPlace, err error) {
	var ordered struct{ Job int64 }
	if r.Project {
		err = c.call(ctx, request{method: http.MethodDelete, path: fmt.Sprint("/api/v1/projects/", project)}, &ordered)
		return ordered.Job, OrganisationJobs, err
	}
	err = c.post(ctx, projectPath(project, "erasures"), r, &ordered)
	return ordered.Job, ProjectJobs(project), err
}
