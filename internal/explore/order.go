package explore

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/query"
)

// order is a total order of rows: by a field if there is one, then by time, then by how they were loaded.
type order struct {
	field      string
	descending bool
	after      *place
}

// place is a row's position in an order.
type place struct {
	Sort     string `json:"s"`
	Time     int64  `json:"t"`
	Batch    uint64 `json:"b"`
	Position uint64 `json:"p"`

	// Numbers come before text, and rows without the field last, in either direction.
	Rank    int64   `json:"r,omitempty"`
	Float   float64 `json:"f,omitempty"`
	Integer int64   `json:"i,omitempty"` // tells apart the integers that one float stands for
	Text    []byte  `json:"x,omitempty"`
}

// Text is sorted by this much of it, which keeps a cursor short.
const sortedTextBytes = 200

func parseOrder(sort, cursor string) (o order, err error) {
	o.field, o.descending = strings.CutPrefix(cmp.Or(sort, "-time"), "-")
	if o.field == "" || strings.ContainsAny(o.field, " +,") && o.field[0] != '"' {
		return o, InvalidError("sort takes one field, such as time or -duration_ms; put an unusual name in quotes")
	}
	o.field = unquoteField(o.field)
	if cursor == "" {
		return o, nil
	}
	decoded, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil || json.Unmarshal(decoded, &o.after) != nil || o.after == nil || o.after.Time < 0 || o.after.Sort != o.String() {
		return o, InvalidError("the cursor is not the next_cursor of a page with this sort")
	}
	return o, nil
}

func (o order) String() string {
	if o.descending {
		return "-" + o.field
	}
	return o.field
}

func (o order) byTime() bool { return o.field == "time" }

func (o order) cursorAt(p place) string {
	p.Sort = o.String()
	encoded, _ := json.Marshal(p) // stored floats are finite
	return base64.RawURLEncoding.EncodeToString(encoded)
}

// narrow leaves out the times that earlier pages have covered.
func (o order) narrow(scope query.Scope) query.Scope {
	switch {
	case o.after == nil || !o.byTime():
		return scope
	case o.descending:
		return scope.Before(time.Unix(0, o.after.Time).Add(1))
	}
	return scope.Since(time.Unix(0, o.after.Time))
}

// sql returns what to select for placeOf, the ORDER BY list, and the condition for rows past the cursor.
func (o order) sql(b *query.Builder) (keys []string, orderBy, after string) {
	direction, beyond, ranks := " ASC", ">", "0, 1, 2"
	if o.descending {
		direction, beyond, ranks = " DESC", "<", "2, 1, 0"
	}
	p := cmp.Or(o.after, &place{})
	keys = []string{"time", "batch", "position"}
	values := []string{b.Time(p.Time), b.Uint(p.Batch), b.Uint(p.Position)}
	if !o.byTime() {
		field := b.Field(o.field)
		integer, float := field.Numbers()
		value, number := field.Value(field.Keys()), asFloat(integer, float)
		if field.OnlyNumbers() {
			value = "''"
		}
		leading := []string{
			fmt.Sprintf("[%s][multiIf(%s IS NOT NULL, 1, %s != '', 2, 3)]", ranks, number, value),
			fmt.Sprintf("ifNull(%s, 0)", number),
			fmt.Sprintf("ifNull(toInt64(%s), 0)", cmp.Or(integer, "0")),
			fmt.Sprintf("if(%s IS NULL, substring(%s, 1, %d), '')", number, value, sortedTextBytes),
		}
		values = append([]string{b.Int(p.Rank), b.Float(p.Float), b.Int(p.Integer), b.Text(string(p.Text))}, values...)
		keys = append(leading, keys...)
	}
	after = "1"
	if o.after != nil {
		after = fmt.Sprintf("(%s) %s (%s)", strings.Join(keys, ", "), beyond, strings.Join(values, ", "))
	}
	return keys, strings.Join(keys, direction+", ") + direction, after
}

// placeOf reads the keys that sql selected.
func (o order) placeOf(row clickhouse.Row) (p place) {
	if !o.byTime() {
		p = place{Rank: row.Int(0), Float: row.Float(1), Integer: row.Int(2), Text: bytes.Clone(row.Text(3))}
		row = row.From(4)
	}
	p.Time, p.Batch, p.Position = row.Int(0), uint64(row.Int(1)), uint64(row.Int(2))
	return p
}
