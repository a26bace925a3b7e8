package explore

import (
	"bufio"
	"context"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
)

// Exporter is an Explorer for exports that outlast a request.
type Exporter interface {
	Holds() event.Signal
	KeptFor(control.Retention) time.Duration
	// File takes the parameters of the export route. Its error is an InvalidError.
	File(routes Routes, format, columns, sort string) (File, error)
}

// File is an export that is read a page at a time, from any cursor on.
type File struct {
	// Head comes before the first row.
	Head []byte
	// Count returns how many rows a selection has.
	Count func(context.Context, Selection) (int64, error)
	// Page waits for a turn among the project's reads, however long that takes.
	Page func(ctx context.Context, project control.Project, selection Selection, cursor string) (FilePage, error)
}

// FilePage is some rows of a File.
type FilePage struct {
	Rows  int
	Last  time.Time // of the last of them
	Next  string    // the cursor of the next page; empty on the last
	Write func(*bufio.Writer) error
}

// File implements Exporter.
func (e *Explorer[Row]) File(routes Routes, formatName, columns, sort string) (_ File, err error) {
	format := jsonLines[Row]()
	if formatName == "csv" {
		format, err = csvFile[Row](columns, e.Exported)
	}
	return File{format.head, e.count, func(ctx context.Context, project control.Project, selection Selection, cursor string) (FilePage, error) {
		order, err := parseOrder(sort, cursor)
		if err != nil {
			return FilePage{}, err
		}
		done, err := routes.Quotas.resume(ctx, project)
		if err != nil {
			return FilePage{}, err
		}
		defer done()
		rows, more, err := e.firstRows(clickhouse.Heavy(ctx), selection, order, exportPageRows)
		page := FilePage{Rows: len(rows), Write: func(w *bufio.Writer) error { return format.writeRows(w, rows) }}
		if more {
			last := rows[len(rows)-1].place
			page.Last, page.Next = time.Unix(0, last.Time), order.cursorAt(last)
		}
		return page, err
	}}, err
}

func (f fileFormat[Row]) writeRows(w *bufio.Writer, rows []found[Row]) error {
	for _, row := range rows {
		if err := f.writeRow(w, row); err != nil {
			return err
		}
	}
	return nil
}
