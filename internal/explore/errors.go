package explore

import (
	"errors"
	"net/http"
	"time"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/query"
)

// InvalidError is a request that cannot be answered as it is written.
type InvalidError string

func (e InvalidError) Error() string { return string(e) }

const narrowAdvice = "shorten the time range, narrow the query to a service, or group by a field with fewer values"

// asProblem gives the caller what it can act on. Other errors pass, to be logged.
func asProblem(err error) error {
	if fault, ok := errors.AsType[*query.SyntaxError](err); ok {
		problem := api.NewProblem(http.StatusBadRequest, "invalid_search", fault.Error())
		problem.Position = &fault.Column
		return problem
	}
	if invalid, ok := errors.AsType[InvalidError](err); ok {
		return api.NewProblem(http.StatusBadRequest, "invalid_request", invalid.Error())
	}
	if errors.Is(err, query.ErrBodiesNotField) {
		return api.NewProblem(http.StatusBadRequest, "invalid_request", err.Error())
	}
	if errors.Is(err, query.ErrBodiesHidden) {
		return api.Forbidden(err.Error())
	}
	if errors.Is(err, ErrNoSuchRow) {
		return api.NewProblem(http.StatusNotFound, "no_such_row", ErrNoSuchRow.Error())
	}
	for _, known := range []struct {
		kind         error
		status       int
		code, advice string
	}{
		{clickhouse.ErrTimeout, http.StatusGatewayTimeout, "query_timeout", narrowAdvice},
		{clickhouse.ErrOutOfMemory, http.StatusUnprocessableEntity, "query_memory", narrowAdvice},
		{clickhouse.ErrDiskFull, http.StatusUnprocessableEntity, "query_disk", narrowAdvice},
		{clickhouse.ErrTooComplex, http.StatusUnprocessableEntity, "query_too_complex", "use fewer terms"},
		{clickhouse.ErrBadRegexp, http.StatusBadRequest, "invalid_search", `use RE2's syntax, such as \pL for \p{Letter}`},
		{clickhouse.ErrBucket, http.StatusServiceUnavailable, "bucket_unavailable", "search a more recent range, or try again later; the server's health page has the cause"},
		{clickhouse.ErrOverloaded, http.StatusServiceUnavailable, "clickhouse_overloaded", "try again shortly"},
		{clickhouse.ErrUnavailable, http.StatusServiceUnavailable, "clickhouse_unavailable", "try again shortly; what is sent meanwhile is kept"},
	} {
		if errors.Is(err, known.kind) {
			problem := api.NewProblem(known.status, known.code, known.kind.Error())
			if problem.Advice = known.advice; known.status == http.StatusServiceUnavailable {
				problem.RetryAfter = time.Second
			}
			if missing, ok := errors.AsType[clickhouse.MissingShards](err); ok {
				problem.Detail, problem.MissingShards = missing.Error(), missing
			}
			return problem
		}
	}
	return err
}
