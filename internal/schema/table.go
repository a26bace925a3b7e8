// Package schema declares ClickHouse's tables, each column once, with their migrations and the accounts
// that may use them.
package schema

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/plimsoll/plimsoll/internal/event"
)

// Column is one column of a table.
type Column struct {
	Name    string
	Type    string
	Codec   string // small, unless given
	Index   string // the type of a skip index on it, if any
	Indexed string // the expression that the index holds, if not the column itself

	BlockBytes int // the least that is compressed together, if not the table's setting

	Computed string // the expression that it stands for, if it is not stored
	Searched string // its name in a search, if that is another
	Known    string // the condition that a row has this number, if some have none; those hold zero
}

// IsNumber reports whether a search takes the column for a number.
func (c Column) IsNumber() bool { return c.Type == "Float64" || c.IsExact() }

// IsExact reports whether the column is an integer or a decimal, whose sums have no error.
func (c Column) IsExact() bool { return strings.Contains(c.Type, "Int") || c.IsDecimal() }

// IsDecimal reports whether the column has a fixed number of digits after the point.
func (c Column) IsDecimal() bool { return strings.HasPrefix(c.Type, "Decimal") }

// IsBinary reports whether the column is an id that users see in hexadecimal.
func (c Column) IsBinary() bool { return strings.HasPrefix(c.Type, "FixedString") }

// IsTruth reports whether the column is true or false.
func (c Column) IsTruth() bool { return c.Type == "Bool" }

// Field returns the column's name in a search.
func (c Column) Field() string { return cmp.Or(c.Searched, c.Name) }

const (
	dictionary = "LowCardinality(String)"
	// Each false positive costs a look-up a granule of every column.
	idIndex = "bloom_filter(0.002)"
)

// The codecs, from the smallest on disk to the quickest to scan.
const (
	smallest     = "ZSTD(6)"
	smaller      = "ZSTD(3)"
	small        = "ZSTD(1)"
	quick        = "LZ4"
	uncompressed = "NONE"
)

// Table holds the events of one signal, or what is derived from them.
type Table struct {
	Name    string
	Signal  event.Signal
	SortKey string
	Columns []Column
	// Fields are the columns that a search names directly, apart from the message.
	Fields []Column
	// Words are the columns that take the place of the message, in a table that has none.
	Words []Column
	// Bodies, if set, holds what a search takes for the message of each CallID.
	Bodies *Table
	// Renamed is the attributes that have two names, either of which a search takes for the other.
	Renamed [][2]string
	// Traces, if set, leads from a trace id to the minutes of its rows.
	Traces *Table
	// Counted are the columns by which a projection counts rows for each minute.
	Counted []Column
}

// Has reports whether the table has a column of that name.
func (t *Table) Has(column Column) bool {
	return slices.ContainsFunc(t.Columns, func(c Column) bool { return c.Name == column.Name })
}

// HasMessage reports whether the table's rows have a message of their own.
func (t *Table) HasMessage() bool { return t.Words == nil && t.Bodies == nil }

// BucketSeconds is the stretch of time within which rows are sorted by service.
const BucketSeconds = 600

// The columns that every event table has.
var (
	Project = Column{Name: "project", Type: "UInt32", Codec: quick}
	// RetentionClass is only a hint that keeps rows which expire together in one partition.
	RetentionClass = Column{Name: "retention_class", Type: "UInt16"}
	// Minute lets a query test whole minutes without reading Time, which is a hundred times larger.
	Minute = Column{Name: "minute", Type: "DateTime('UTC')", Codec: quick}
	Time   = Column{Name: "time", Type: "DateTime64(9, 'UTC')", Codec: "Delta, T64, " + quick, Index: "minmax"}
	// Failure is 1 for an error. It keeps the few rows that people look for most next to each other.
	Failure     = Column{Name: "failure", Type: "UInt8"}
	Service     = Column{Name: "service", Type: dictionary}
	Environment = Column{Name: "environment", Type: dictionary}
	// Resource and Scope are event.Objects.
	Resource = Column{Name: "resource", Type: dictionary}
	Scope    = Column{Name: "scope", Type: dictionary}
	// Batch and Position identify a row: they make loading exactly-once, and break ties in time.
	Batch    = Column{Name: "batch", Type: "UInt64"}
	Position = Column{Name: "position", Type: "UInt32", Codec: "Delta, " + small}
)

func eventColumns(own ...Column) []Column {
	columns := []Column{Project, RetentionClass, Minute, Time, Failure, Service, Environment, Resource, Scope, Batch, Position}
	return append(append(columns, own...), AttributeColumns()...)
}

// RetentionClassFor returns the shortest class that holds the given number of days.
func RetentionClassFor(days int) uint16 {
	for _, class := range [...]uint16{1, 7, 14, 30, 90, 400} {
		if days <= int(class) {
			return class
		}
	}
	return 1<<16 - 1
}

// Names joins the names of columns with commas.
func Names(columns ...Column) string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.Name
	}
	return strings.Join(names, ", ")
}

// DurableSettings have a table fsync its inserts and merges.
const DurableSettings = "fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1"

// The reasons for these settings are in docs/storage.md.
const eventTableTemplate = `CREATE TABLE IF NOT EXISTS %s (
	%s
) ENGINE = MergeTree
PARTITION BY (toDate(minute), retention_class)
ORDER BY (%s)
SETTINGS ` + DurableSettings + `,
	min_compress_block_size = 16384, merge_selector_base = 10,
	` + leanSettings

const leanSettings = `string_serialization_version = 'single_stream', ratio_of_defaults_for_sparse_serialization = 0.7, auto_statistics_types = '',
	old_parts_lifetime = 0, cleanup_delay_period = 5, max_cleanup_delay_period = 5, cleanup_delay_period_random_add = 0`

func (c Column) definition() string {
	if c.Computed != "" {
		return fmt.Sprintf("%s %s ALIAS %s", c.Name, c.Type, c.Computed)
	}
	definition := fmt.Sprintf("%s %s CODEC(%s)", c.Name, c.Type, cmp.Or(c.Codec, small))
	if c.BlockBytes > 0 {
		definition += fmt.Sprintf(" SETTINGS (min_compress_block_size = %d)", c.BlockBytes)
	}
	return definition
}

func definitions(columns []Column) string {
	lines := make([]string, len(columns))
	for i, c := range columns {
		lines[i] = c.definition()
	}
	return strings.Join(lines, ",\n\t")
}

func (t *Table) addStatement(columns ...Column) string {
	additions := make([]string, len(columns))
	for i, c := range columns {
		additions[i] = "ADD COLUMN IF NOT EXISTS " + c.definition()
	}
	return fmt.Sprintf("ALTER TABLE %s %s", t.Name, strings.Join(additions, ", "))
}

func (t *Table) createStatement() string {
	keys := Names(append([]Column{Project, Minute}, t.Counted...)...)
	return t.createWith(fmt.Sprintf("PROJECTION counts (SELECT %[1]s, count() GROUP BY %[1]s)", keys))
}

// createWith adds indexes and projections to those of the columns.
func (t *Table) createWith(more ...string) string {
	return fmt.Sprintf(eventTableTemplate, t.Name, t.definitions(more...), t.SortKey)
}

func (t *Table) definitions(more ...string) string {
	lines := []string{definitions(t.Columns)}
	for _, c := range t.Columns {
		if c.Index != "" {
			lines = append(lines, fmt.Sprintf("INDEX %s_index %s TYPE %s", c.Name, cmp.Or(c.Indexed, c.Name), c.Index))
		}
	}
	return strings.Join(append(lines, more...), ",\n\t")
}
