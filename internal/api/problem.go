package api

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
)

const problemType = "application/problem+json"

// A body with a thousand faults is not helped by hearing of them all.
const maxFaultsShown = 5

// Problem is an RFC 9457 problem document, the shape of every error.
type Problem struct {
	Type     string `json:"type"`
	Title    string `json:"title"`
	Status   int    `json:"status"`
	Detail   string `json:"detail"`
	Code     string `json:"code" doc:"A stable name for the cause."`
	Position *int   `json:"position,omitempty" doc:"The column of the search at fault, from 1."`
	Field    string `json:"field,omitempty" doc:"The field of the body at fault, such as panels[2].query."`
	Advice   string `json:"advice,omitempty" doc:"What to try instead."`
	Project  uint32 `json:"project,omitempty" doc:"With the code ingest_key, the project that the key writes to."`

	MissingShards []string `json:"missing_shards,omitempty" doc:"The shards that could not be read. What was not found may be there."`

	// RetryAfter becomes the header of that name.
	RetryAfter time.Duration `json:"-"`
}

// NewProblem returns a problem whose detail is shown to the caller.
func NewProblem(status int, code, detail string) *Problem {
	return &Problem{Type: "about:blank", Title: http.StatusText(status), Status: status, Detail: detail, Code: code}
}

// TryLater returns a problem that may have passed after wait.
func TryLater(status int, code, detail string, wait time.Duration) *Problem {
	problem := NewProblem(status, code, detail)
	problem.RetryAfter = wait
	return problem
}

func (p *Problem) Error() string { return p.Detail }

// GetStatus implements huma.StatusError.
func (p *Problem) GetStatus() int { return p.Status }

// ContentType implements huma.ContentTypeFilter.
func (*Problem) ContentType(string) string { return problemType }

// GetHeaders implements huma.HeadersError.
func (p *Problem) GetHeaders() http.Header {
	header := http.Header{}
	if p.RetryAfter > 0 {
		header.Set("Retry-After", strconv.Itoa(int(math.Ceil(p.RetryAfter.Seconds()))))
	}
	if p.Status == http.StatusUnauthorized {
		header.Set("WWW-Authenticate", "Bearer")
	}
	return header
}

// WriteProblem answers with p, for handlers outside huma.
func WriteProblem(w http.ResponseWriter, p *Problem) {
	for name, values := range p.GetHeaders() {
		w.Header()[name] = values
	}
	w.Header().Set("Content-Type", problemType)
	w.WriteHeader(p.Status)
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(p) // fails only when the caller has left
}

// asProblem rewrites the errors that huma makes itself: refused input, and a handler's plain error.
func asProblem(ctx huma.Context, _ string, body any) (any, error) {
	model, isError := body.(*huma.ErrorModel)
	if !isError {
		return body, nil
	}
	detail := describe(model)
	switch model.Status {
	case http.StatusInternalServerError:
		return failed(ctx, detail), nil
	case http.StatusBadRequest, http.StatusUnprocessableEntity:
		problem := NewProblem(model.Status, "invalid_request", detail)
		if len(model.Errors) > 0 && model.Errors[0] != nil {
			if field, inBody := strings.CutPrefix(model.Errors[0].Location, "body."); inBody {
				problem.Field = field
			}
		}
		return problem, nil
	default:
		return NewProblem(model.Status, codeFor(model.Status), detail), nil
	}
}

// failed logs a cause that the caller is not shown.
func failed(ctx huma.Context, cause string) *Problem {
	if !errors.Is(ctx.Context().Err(), context.Canceled) {
		slog.ErrorContext(ctx.Context(), "request failed", "method", ctx.Method(), "path", ctx.URL().Path, "error", cause)
	}
	return NewProblem(http.StatusInternalServerError, "internal", "the server failed to answer; its log has the cause")
}

func describe(model *huma.ErrorModel) string {
	var faults []string
	for _, fault := range model.Errors[:min(len(model.Errors), maxFaultsShown)] {
		if fault != nil {
			faults = append(faults, strings.TrimPrefix(fault.Location+": "+fault.Message, ": "))
		}
	}
	if len(faults) == 0 {
		return model.Detail
	}
	return strings.Join(faults, "; ")
}

func codeFor(status int) string {
	return strings.ReplaceAll(strings.ToLower(http.StatusText(status)), " ", "_")
}
