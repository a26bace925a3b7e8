package clickhouse

import (
	"context"
	"maps"
	"sync"

	"github.com/ClickHouse/ch-go/proto"

	"github.com/plimsoll/plimsoll/internal/schema"
)

const consoleConnections = 32

// Console runs users' own SQL, as the account that may select only from schema.Views.
type Console struct {
	*routes

	preparing sync.Mutex
	prepared  map[*server]viewHost
}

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
	r := newRoutes(endpoint, consoleConnections, limits.Timeout, settings)
	r.ownDatabase = true
	return &Console{routes: r, prepared: map[*server]viewHost{}}
}

// Read calls visit for each row that statement finds among those that lock opens.
// If it fails, the rows so far are not the whole result.
func (c *Console) Read(ctx context.Context, lock schema.ViewLock, statement Statement, visit func(Row) error) error {
	return c.read(Heavy(ctx), lock.Project, lock.QueryIDPrefix(), statement, visit)
}

// Ask is Read for a statement that reads no view, and so needs no shard.
func (c *Console) Ask(ctx context.Context, statement Statement, visit func(Row) error) error {
	return c.Read(shardless(ctx), schema.ViewLock{}, statement, visit)
}

func shardless(ctx context.Context) context.Context {
	return Partial(ctx, func([]string) bool { return true })
}

// Sharded reports whether a query may be run in parts, by several servers.
func (c *Console) Sharded() bool { return c.endpoint.via != nil && c.endpoint.via.Sharded() }

// Pieces returns the database that has the parts of which a cluster's views are made.
func (c *Console) Pieces() string { return schema.Across(c.endpoint.Database) }

// BindText gives a value to the parameter that the SQL writes as {name:Type}. The server reads it as that type.
func (s *Statement) BindText(name, value string) {
	s.named = append(s.named, proto.Parameter{Key: name, Value: quote(escape(value))})
}

// BindTexts is BindText for an array of strings, or of a type whose values are quoted like them.
func (s *Statement) BindTexts(name string, values []string) {
	s.named = append(s.named, proto.Parameter{Key: name, Value: quote(textList(values))})
}
