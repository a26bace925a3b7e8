package explore

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/plimsoll/plimsoll/internal/attributes"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// List is the most frequent of something.
type List[Item any] struct {
	Rows      []Item `json:"rows" nullable:"false"`
	Truncated bool   `json:"truncated" doc:"There are more; narrow them with contains."`
}

// FieldCount is a field's name, and how many values the selection has under it.
type FieldCount struct {
	Name    string `json:"name"`
	Count   int64  `json:"count"`
	Runaway bool   `json:"runaway,omitempty" doc:"It seems to be one of many ids that are used as names. Those come last."`
}

// ValueCount is a field's value, and how many rows of the selection have it.
type ValueCount struct {
	Value Value `json:"value"`
	Count Value `json:"count" type:"integer"`
}

// Fields lists the names in the selection that contain some text, in any letter case.
func (e *Explorer[Row]) Fields(ctx context.Context, selection Selection, contains string, limit int) (List[FieldCount], error) {
	objects := append([]schema.Column{schema.Resource, schema.Scope, schema.Layout}, e.Table.MemberColumns()...)
	// The own fields that a row has are grouped as one bit each.
	var own []string
	if e.Table.HasMessage() {
		own = append(own, query.MessageField)
	}
	for _, column := range e.Table.Fields {
		own = append(own, column.Field())
	}
	// Each column is counted by itself, and is empty in the others' groups.
	build := func(b *query.Builder, places *attributes.Places) clickhouse.Statement {
		bits := make([]string, len(own))
		for i, name := range own {
			bits[i] = fmt.Sprintf("%d * (%s)", 1<<i, b.HasOwn(name))
		}
		runaway := "0"
		if pattern := places.RunawayPattern(); pattern != "" {
			runaway = fmt.Sprintf("match(name, %s)", b.Text(pattern))
		}
		return b.Statement("fields", fmt.Sprintf(`SELECT name, sum(n) AS total, toInt64(%[10]s) AS runaway FROM (
	SELECT concat(%[1]s) AS object, %[2]s AS own, count() AS n %[3]s GROUP BY GROUPING SETS (%[1]s, own)
) ARRAY JOIN arrayConcat(
	arrayFilter((field, i) -> bitTest(own, i - 1), %[4]s, arrayEnumerate(%[4]s)),
	arrayFilter(key -> NOT has(%[9]s, key), arrayMap(line -> JSONExtractString(%[5]s), %[6]s))
) AS name
WHERE positionCaseInsensitiveUTF8(name, %[7]s) > 0 GROUP BY name ORDER BY runaway, total DESC, name LIMIT %[8]s`,
			schema.Names(objects...), strings.Join(bits, " + "), b.From(selection.Search), b.Texts(own),
			schema.KeySQL("line"), schema.MembersSQL("CAST(object AS String)"), b.Text(contains), b.Uint(uint64(limit+1)),
			b.Texts(slices.DeleteFunc(slices.Clone(own), query.Yields)), runaway)) // the others hide attributes of their name
	}
	found, err := Read(ctx, e, selection.Scope, build, func(row clickhouse.Row) (FieldCount, error) {
		return FieldCount{string(row.Text(0)), row.Int(1), row.Int(2) != 0}, nil
	})
	return List[FieldCount]{found[:min(len(found), limit)], len(found) > limit}, err
}

// Values lists the most frequent values of a field that contain some text, in any letter case.
func (e *Explorer[Row]) Values(ctx context.Context, selection Selection, field, contains string, limit int) (List[ValueCount], error) {
	count := Count("count", nil)
	selection.Search = query.And{selection.Search, &query.Term{Field: field, Operator: query.Exists}}
	stats, err := e.Stats(ctx, selection, StatsRequest{By: []string{field}, Aggregates: []Aggregate{count}, Limit: limit, Contains: contains})
	values := List[ValueCount]{[]ValueCount{}, stats.Truncated}
	for _, row := range stats.Rows {
		values.Rows = append(values.Rows, ValueCount{row.Group[field], row.Values[count.Name]})
	}
	return values, err
}
