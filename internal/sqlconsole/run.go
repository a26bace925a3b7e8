package sqlconsole

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
)

const (
	maxRows       = 10_000
	maxExportRows = 1_000_000
	// A result is held whole, so that an error in mid-stream can be the answer.
	maxResultBytes = 32 << 20
)

// SQLRequest is a query and what it is about.
type SQLRequest struct {
	SQL         string                    `json:"sql" doc:"One SELECT in ClickHouse's dialect."`
	From        string                    `json:"from,omitempty" doc:"The views have nothing earlier. RFC 3339, now or now-15m."`
	To          string                    `json:"to,omitempty" doc:"The views have nothing from this time on."`
	Environment string                    `json:"environment,omitempty" doc:"The views have no other."`
	Parameters  map[string]parameterValue `json:"parameters,omitempty" doc:"The values of what the query writes as {name:Type}. from, to and step need none."`
}

// SQLColumn is a column of a result or a view.
type SQLColumn struct {
	Name string `json:"name"`
	Type string `json:"type" doc:"As ClickHouse names it."`
}

// SQLResult is the answer to a query.
type SQLResult struct {
	Columns   []SQLColumn `json:"columns" nullable:"false"`
	Rows      []resultRow `json:"rows" nullable:"false"`
	Truncated bool        `json:"truncated" doc:"There are more rows than 10,000, or than fit in 32 MiB."`
	ElapsedMS int64       `json:"elapsed_ms"`
}

// resultRow is a JSON array, as ClickHouse wrote it.
type resultRow []byte

// MarshalJSON implements json.Marshaler.
func (r resultRow) MarshalJSON() ([]byte, error) { return r, nil }

// Schema implements huma.SchemaProvider.
func (resultRow) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeArray, Items: &huma.Schema{}, Description: "A value for each column."}
}

var errFull = errors.New("the result is full")

// guard is explore.Routes.Guard or its like.
type guard func(context.Context, func(context.Context) error) error

// run answers the caller of an operation with at most so many rows.
func (c *Console) run(ctx context.Context, request SQLRequest, most int, guard guard) (result SQLResult, err error) {
	access := api.AccessFrom(ctx)
	api.Unaudited(ctx)
	err = guard(ctx, func(ctx context.Context) error {
		began := time.Now()
		period, err := parsePeriod(request.From, request.To)
		if err != nil {
			return err
		}
		query, err := c.read(ctx, request.SQL, nil)
		if err != nil {
			return err
		}
		if end := len(query.tokens) - 2; end > 0 && query.tokens[end].text == "FORMAT" {
			return (&fault{near: "FORMAT", cause: "leave out FORMAT; the route decides that"}).in(request.SQL)
		}
		statement := clickhouse.Statement{Name: "sql", SQL: "DESCRIBE (" + query.formatted + ")"}
		if err := query.bind(&statement, request.Parameters, period); err != nil {
			return err
		}
		lock := lockOf(access.Project, access.Services, period.from, period.to, period.now)
		lock.OnlyEnvironment = request.Environment
		lock.Bodies, lock.BodyServices = true, access.BodyServices // a viewer has none

		result.Rows = []resultRow{}
		err = c.Account.Read(ctx, lock, statement, func(row clickhouse.Row) error {
			result.Columns = append(result.Columns, SQLColumn{string(row.Text(0)), string(row.Text(1))})
			return nil
		})
		if err == nil {
			// ClickHouse writes the JSON, since the driver cannot decode every type that a query can give.
			statement.SQL = fmt.Sprintf("SELECT formatRowNoNewline('JSONCompactEachRow', *) FROM (%s) LIMIT %d", query.formatted, most+1)
			err = c.Account.Read(ctx, lock, statement, result.collector(most))
		}
		result.ElapsedMS = time.Since(began).Milliseconds()
		if errors.Is(err, errFull) {
			return nil
		}
		return explain(err, request.SQL)
	})
	return result, err
}

// collector adds rows to the result. It reads on past the last row, which keeps the connection, but not past the last byte.
func (r *SQLResult) collector(most int) func(clickhouse.Row) error {
	size := 0
	return func(row clickhouse.Row) error {
		size += len(row.Text(0))
		r.Truncated = len(r.Rows) == most || size > maxResultBytes
		if size > maxResultBytes {
			return errFull
		}
		if !r.Truncated {
			r.Rows = append(r.Rows, bytes.ToValidUTF8(row.Text(0), []byte("\uFFFD")))
		}
		return nil
	}
}
