package explore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/plimsoll/plimsoll/internal/attributes"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// A page of very large rows ends early, with a cursor, rather than grow past this.
const maxPageBytes = 32 << 20

// Page is some rows, and the way to the next.
type Page[Row any] struct {
	Rows       []Row    `json:"rows" nullable:"false"`
	RowIDs     []string `json:"row_ids" nullable:"false" doc:"The id of each row, for as long as it is kept."`
	NextCursor *string  `json:"next_cursor" doc:"Null on the last page."`
}

// PageRequest says which rows of a selection to return.
type PageRequest struct {
	Sort   string // a field, with a leading - for descending; empty is -time
	Limit  int
	Cursor string
}

// found is a row, and what it takes to continue after it.
type found[Row any] struct {
	row       Row
	place     place
	pageBytes int // with this row
}

// Rows returns one page of the selection.
func (e *Explorer[Row]) Rows(ctx context.Context, selection Selection, request PageRequest) (Page[Row], error) {
	order, err := parseOrder(request.Sort, request.Cursor)
	if err != nil {
		return Page[Row]{}, err
	}
	rows, more, err := e.firstRows(ctx, selection, order, request.Limit)
	if err != nil {
		return Page[Row]{}, err
	}
	var page Page[Row]
	if page.Rows, page.RowIDs = withIDs(rows); more {
		page.NextCursor = new(order.cursorAt(rows[len(rows)-1].place))
	}
	return page, nil
}

func withIDs[Row any](all []found[Row]) (rows []Row, ids []string) {
	rows, ids = make([]Row, len(all)), make([]string, len(all))
	for i, f := range all {
		rows[i], ids[i] = f.row, f.place.rowID()
	}
	return rows, ids
}

// firstRows returns up to limit rows, or as many as fit a page, and whether more follow them.
func (e *Explorer[Row]) firstRows(ctx context.Context, selection Selection, order order, limit int) (rows []found[Row], more bool, err error) {
	wanted := limit + 1 // the extra one shows that there are more
	windows := newWindows(order.narrow(selection.Scope), order, selection.Search)
	if query.IsLookUp(e.Table, selection.Search) {
		windows.takeAll()
	}
	for err == nil && len(rows) < wanted && !windows.done() {
		scope, maxRowsRead := windows.current()
		rows, err = e.appendRows(ctx, rows, Selection{scope, selection.Search}, order, wanted-len(rows), maxRowsRead)
		if maxRowsRead > 0 && errors.Is(err, clickhouse.ErrTooManyRows) {
			err = nil
			windows.startSmall()
		} else {
			windows.advance(len(rows), wanted)
		}
	}
	if err != nil && !errors.Is(err, ErrEnough) {
		return nil, false, err
	}
	if len(rows) == wanted || err != nil {
		return rows[:len(rows)-1], true, nil
	}
	return rows, false, nil
}

// appendRows adds the first rows of a selection. With ErrEnough, the last that it added does not fit.
func (e *Explorer[Row]) appendRows(
	ctx context.Context, rows []found[Row], selection Selection, order order, limit, maxRowsRead int,
) ([]found[Row], error) {
	var (
		slots     attributes.Reader
		columns   []schema.Column
		pageBytes int
	)
	build := func(b *query.Builder, places *attributes.Places) clickhouse.Statement {
		if pageBytes = 0; len(rows) > 0 {
			pageBytes = rows[len(rows)-1].pageBytes
		}
		slots = places.Reader()
		columns = slices.Concat(e.Columns, slots.Columns())
		keys, orderBy, after := order.sql(b)
		statement := b.Statement("rows", fmt.Sprintf("SELECT %s, %s %s ORDER BY %s LIMIT %s",
			schema.Names(columns...), strings.Join(keys, ", "), b.From(selection.Search, after), orderBy, b.Uint(uint64(limit))))
		statement.MaxRowsRead = maxRowsRead
		return statement
	}
	more, err := Read(ctx, e, selection.Scope, build, func(row clickhouse.Row) (found[Row], error) {
		if pageBytes > maxPageBytes {
			return found[Row]{}, ErrEnough
		}
		pageBytes += row.Bytes()
		return found[Row]{e.ReadRow(row, slots.Read(row.From(len(e.Columns)))), order.placeOf(row.From(len(columns))), pageBytes}, nil
	})
	if e.Complete != nil && len(more) > 0 {
		incomplete, _ := withIDs(more)
		if err := e.Complete(ctx, selection.Scope, incomplete); err != nil {
			return rows, err
		}
	}
	return append(rows, more...), err
}
