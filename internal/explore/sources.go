package explore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/query"
)

// Source is an Explorer for callers that choose the signal as they run.
type Source interface {
	Finder
	// Holds returns the signal, whose String is its name in the API.
	Holds() event.Signal
	// Records is Rows. Each record marshals to the JSON that the API shows.
	Records(context.Context, Selection, PageRequest) (Page[query.Record], error)
	Stats(context.Context, Selection, StatsRequest) (Stats, error)
	Fields(ctx context.Context, selection Selection, contains string, limit int) (List[FieldCount], error)
	Values(ctx context.Context, selection Selection, field, contains string, limit int) (List[ValueCount], error)
}

// Sources is every signal that can be searched.
type Sources []Source

// Named returns the source of a name such as logs. Its error is an InvalidError.
func (s Sources) Named(name string) (Source, error) {
	names := make([]string, len(s))
	for i, source := range s {
		names[i] = source.Holds().String()
	}
	if i := slices.Index(names, name); i >= 0 {
		return s[i], nil
	}
	return nil, InvalidError(fmt.Sprintf("%q is not a signal; use one of %s", name, strings.Join(names, ", ")))
}

// ScopeOf returns all that a project keeps of a source, for a read that no request is behind. It opens no bodies of calls.
func ScopeOf(source Source, project control.Project, services []string) query.Scope {
	return query.NewScope(project.ID, services, source.KeptFor(project.Retention), time.Now())
}

// ParseStats reads the parameters of a signal's stats route. Its error is an InvalidError.
func ParseStats(in Ranged, scope query.Scope, by, agg, step string, limit int) (StatsRequest, error) {
	return statsInput{in, by, agg, step, limit}.request(scope)
}

// Holds implements Source.
func (e *Explorer[Row]) Holds() event.Signal { return e.Table.Signal }

// Records implements Source.
func (e *Explorer[Row]) Records(ctx context.Context, selection Selection, request PageRequest) (Page[query.Record], error) {
	page, err := e.Rows(ctx, selection, request)
	records := make([]query.Record, len(page.Rows))
	for i, row := range page.Rows {
		records[i] = row
	}
	return Page[query.Record]{records, page.RowIDs, page.NextCursor}, err
}

// Cause returns what a caller may be told of a failed read, with any advice. It is empty for an error that is only for the log.
func Cause(err error) string {
	problem, known := errors.AsType[*api.Problem](asProblem(err))
	if !known {
		return ""
	}
	if problem.Advice == "" || problem.RetryAfter > 0 {
		return problem.Detail
	}
	return problem.Detail + "; " + problem.Advice
}
