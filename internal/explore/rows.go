package explore

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// A page of very large rows ends early, with a cursor, rather than grow past this.
const maxPageBytes = 32 << 20

var errPageFull = errors.New("the page is full")

// Page is some rows, and the way to the next.
type Page[Row any] struct {
	Rows       []Row   `json:"rows" nullable:"false"`
	NextCursor *string `json:"next_cursor" doc:"Null on the last page."`
}

// PageRequest says which rows of a selection to return.
type PageRequest struct {
	Sort   string // a field, with a leading - for descending; empty is -time
	Limit  int
	Cursor string
}

// Rows returns one page of the selection.
func (e *Explorer[Row]) Rows(ctx context.Context, selection Selection, request PageRequest) (Page[Row], error) {
	order, err := parseOrder(request.Sort, request.Cursor)
	if err != nil {
		return Page[Row]{}, err
	}
	type placed struct {
		row   Row
		place place
	}
	var pageBytes int
	build := func(b *query.Builder) clickhouse.Statement {
		pageBytes = 0
		keys, orderBy, after := order.sql(b)
		return b.Statement("rows", fmt.Sprintf("SELECT %s, %s %s ORDER BY %s LIMIT %s",
			schema.Names(e.Columns...), strings.Join(keys, ", "), b.From(selection.Search, after), orderBy, b.Uint(uint64(request.Limit+1))))
	}
	found, err := read(ctx, e, order.narrow(selection.Scope), build, func(row clickhouse.Row) (placed, error) {
		if pageBytes > maxPageBytes {
			return placed{}, errPageFull
		}
		pageBytes += row.Bytes()
		return placed{e.ReadRow(row), order.placeOf(row.From(len(e.Columns)))}, nil
	})
	if err != nil && !errors.Is(err, errPageFull) {
		return Page[Row]{}, err
	}
	page := Page[Row]{Rows: make([]Row, 0, len(found))}
	if len(found) > request.Limit || err != nil {
		found = found[:len(found)-1]
		page.NextCursor = new(order.cursorAt(found[len(found)-1].place))
	}
	for _, f := range found {
		page.Rows = append(page.Rows, f.row)
	}
	return page, nil
}
