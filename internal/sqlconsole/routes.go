package sqlconsole

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// Register adds the routes.
func (c *Console) Register() {
	const path = api.ProjectPath + "/sql"
	a := c.Reads.Server.API
	reading := func(id, path, summary string) huma.Operation {
		return huma.Operation{OperationID: id, Method: http.MethodPost, Path: path, Summary: summary, Metadata: api.Needs(api.AnyToken)}
	}
	huma.Register(a, api.MayBePartial(reading("run-sql", path, "Run a SELECT")), c.answer)
	huma.Register(a, reading("export-sql", path+"/export", "Run a SELECT, and give its result as CSV"), c.export)
	huma.Register(a, api.Operation("list-sql-views", http.MethodGet, path+"/views", api.AnyToken), listViews)
	c.registerAnalysts(a)
}

type requestInProject struct {
	api.InProject
	Body SQLRequest
}

func (c *Console) answer(ctx context.Context, in *requestInProject) (*api.Reply[SQLResult], error) {
	return api.Answer(c.run(ctx, in.Body, maxRows, c.Reads.GuardPartial))
}

type csvFile struct {
	Type        string `header:"Content-Type"`
	Disposition string `header:"Content-Disposition"`
	Body        []byte
}

func (c *Console) export(ctx context.Context, in *requestInProject) (*csvFile, error) {
	result, err := c.run(ctx, in.Body, maxExportRows, c.Reads.Guard)
	if err != nil {
		return nil, err
	}
	if result.Truncated { // which a file could not say
		detail := fmt.Sprintf("a file may have at most %d rows and %d MiB", maxExportRows, maxResultBytes>>20)
		problem := api.NewProblem(http.StatusUnprocessableEntity, "result_too_large", detail)
		problem.Advice = "add a LIMIT, select fewer columns or shorten the time range"
		return nil, problem
	}
	names := make([]string, len(result.Columns))
	for i, column := range result.Columns {
		names[i] = column.Name
	}
	file := explore.CSVHead(names)
	var values []explore.Value
	for _, row := range result.Rows {
		if err := json.Unmarshal(row, &values); err != nil {
			return nil, err
		}
		for i, value := range values {
			if string(value) == "null" {
				values[i] = nil
			}
		}
		file = explore.AppendCSVLine(file, values)
	}
	return &csvFile{"text/csv; charset=utf-8", `attachment; filename="result.csv"`, file}, nil
}

// SQLView is what a query can select from.
type SQLView struct {
	Name    string      `json:"name"`
	About   string      `json:"about"`
	Columns []SQLColumn `json:"columns" nullable:"false"`
}

func listViews(context.Context, *api.InProject) (*api.Reply[api.ListOf[SQLView]], error) {
	return api.Answer(api.ShowAll(schema.Views(), func(view schema.View) SQLView {
		columns := api.ShowAll(view.Columns, func(c schema.ViewColumn) SQLColumn { return SQLColumn{c.Name, c.Type} })
		return SQLView{view.Name, view.About, columns.Rows}
	}), nil)
}
