package clickhouse

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/ClickHouse/ch-go/proto"

	"github.com/plimsoll/plimsoll/internal/schema"
)

const consoleConnections = 32

// Console runs users' own SQL, as the account that may select only from schema.Views.
type Console struct{ *routes }

// NewConsole connects when first used. Its queries together may take limits.MemoryBytes.
func NewConsole(endpoint Endpoint, limits ReadLimits) *Console {
	settings := readSettings(limits)
	maps.Copy(settings, map[string]any{
		"readonly":         1,
		"session_timezone": "UTC",
		"priority":         3,
		// Only where rows are read from a table are they dropped by its policy before a user's expression sees them.
		"optimize_use_projections":     0,
		"apply_row_policy_after_final": 0,
		// Projects share the account, and so would share these.
		"use_query_cache":           0,
		"use_query_condition_cache": 0,
		// A row with its attributes takes kilobytes while it is put together.
		"max_block_size":                           1 << 14,
		"max_bytes_before_external_group_by":       0,
		"max_bytes_before_external_sort":           0,
		"max_temporary_data_on_disk_size_for_user": limits.MemoryBytes,
		"calculate_text_stack_trace":               0,
		"date_time_output_format":                  "iso",

		"output_format_json_quote_64bit_integers":   0,
		"output_format_json_escape_forward_slashes": 0,
	})
	return &Console{newRoutes(endpoint, consoleConnections, limits.Timeout, settings)}
}

// Read calls visit for each row that statement finds among those that lock opens.
// If it fails, the rows so far are not the whole result.
func (c *Console) Read(ctx context.Context, lock schema.ViewLock, statement Statement, visit func(Row) error) error {
	return c.read(Heavy(ctx), lock.Project, lock.QueryIDPrefix(), statement, visit)
}

// ErrUnconfined is an account for users' own SQL that has a right to a table.
var ErrUnconfined = errors.New("the console's account may read tables, and should only read views")

// CheckConfined returns ErrUnconfined if the account can see any table of the database but schema.Views.
func (c *Console) CheckConfined(ctx context.Context) error {
	statement := Statement{Name: "probe", SQL: "SELECT name FROM system.tables WHERE database = currentDatabase()"}
	return c.Read(ctx, schema.ViewLock{}, statement, func(row Row) error {
		if !slices.ContainsFunc(schema.Views(), func(view schema.View) bool { return view.Name == string(row.Text(0)) }) {
			return ErrUnconfined
		}
		return nil
	})
}

// BindText gives a value to the parameter that the SQL writes as {name:Type}. The server reads it as that type.
func (s *Statement) BindText(name, value string) {
	s.named = append(s.named, proto.Parameter{Key: name, Value: quote(escape(value))})
}

// BindTexts is BindText for an array of strings, or of a type whose values are quoted like them.
func (s *Statement) BindTexts(name string, values []string) {
	s.named = append(s.named, proto.Parameter{Key: name, Value: quote(textList(values))})
}

// EnsureViews makes those of schema.Views that are missing or out of date. They read as the account reader.
func (a *Admin) EnsureViews(ctx context.Context, reader string) error {
	comments := map[string]string{}
	existing := Statement{Name: "views", SQL: "SELECT name, comment FROM system.tables WHERE database = currentDatabase()"}
	err := a.Query(ctx, existing, func(row Row) error {
		comments[string(row.Text(0))] = string(row.Text(1))
		return nil
	})
	for _, view := range schema.Views() {
		if create, comment := view.Create(reader); err == nil && comments[view.Name] != comment {
			err = a.Exec(ctx, Statement{Name: "views", SQL: create})
		}
	}
	return err
}
