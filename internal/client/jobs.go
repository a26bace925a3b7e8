package client

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"time"
)

// JobPlace is the path under which a job is found.
type JobPlace string

// The places beside a project's. An organisation's still has the job that deleted a project.
const (
	OrganisationJobs JobPlace = "/api/v1/jobs"
	ServerJobs       JobPlace = "/api/v1/server/jobs"
)

// ProjectJobs is the place of a project's jobs.
func ProjectJobs(project uint32) JobPlace { return JobPlace(projectPath(project, "jobs")) }

// Job is long work that the server does.
type Job struct {
	ID                         int64
	Kind, Title, Subject       string
	Project                    uint32
	State, Step, Error, Author string
	Detail                     string `json:"error_detail"`
	Cancelling                 bool
	Progress                   float64
	Statement                  struct {
		Progress  float64
		PartsLeft int `json:"parts_left"`
	}
	Result            json.RawMessage
	Created, Finished time.Time

	JSON json.RawMessage `json:"-"` // as the server sent it
}

// UnmarshalJSON keeps the text as well.
func (j *Job) UnmarshalJSON(text []byte) error {
	type fields Job
	j.JSON = append(json.RawMessage(nil), text...)
	return json.Unmarshal(text, (*fields)(j))
}

// Jobs returns the latest, newest first.
func (c Client) Jobs(ctx context.Context, place JobPlace, filter url.Values) ([]Job, error) {
	var page struct{ Rows []Job }
	err := c.call(ctx, request{method: http.MethodGet, path: string(place), query: filter}, &page)
	return page.Rows, err
}

// Job returns one as it stands.
func (c Client) Job(ctx context.Context, place JobPlace, id int64) (job Job, err error) {
	err = c.call(ctx, request{method: http.MethodGet, path: fmt.Sprintf("%s/%d", place, id)}, &job)
	return job, err
}

// ChangeJob asks to cancel or to retry one, as verb says.
func (c Client) ChangeJob(ctx context.Context, place JobPlace, id int64, verb string) error {
	return c.call(ctx, request{method: http.MethodPost, path: fmt.Sprintf("%s/%d/%s", place, id, verb)}, nil)
}
