package explore

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/query"
)

const (
	// An export is read a page at a time, so that no query waits for a slow download.
	exportPageRows = 20_000

	truncatedHeader = "X-Plimsoll-Truncated"
	// Behind a proxy that speaks HTTP/1.0, a broken connection looks like the end of the file.
	brokenOffLine = "THE EXPORT FAILED HERE AND ROWS ARE MISSING\n"
)

var (
	errExportGrew    = errors.New("rows that arrived during the export took it past its limit")
	errExportRevoked = errors.New("the caller's access ended during the export")
)

type exportInput struct {
	Ranged
	Format  string `query:"format" default:"csv" enum:"csv,jsonl"`
	Columns string `query:"columns" maxLength:"16000" doc:"The fields of a CSV file, separated by commas."`
	Sort    string `query:"sort" maxLength:"1000" doc:"A field, with a leading - for descending. By default -time."`
	Limit   int    `query:"limit" default:"100000" minimum:"1" maximum:"1000000"`
}

// export is a selection on its way out.
type export[Row query.Record] struct {
	*Explorer[Row]
	routes    Routes
	selection Selection
	order     order
	format    fileFormat[Row]

	page      []found[Row]
	more      bool // rows follow the page
	room      int  // for those, within the limit
	truncated bool
}

func (e *Explorer[Row]) registerExport(routes Routes) {
	operation := e.operation("/export", "Download %s as a file")
	text := &huma.MediaType{Schema: &huma.Schema{Type: huma.TypeString}}
	operation.Responses = map[string]*huma.Response{"200": {
		Description: "The file. If the export fails midway, the connection is broken off.",
		Content:     map[string]*huma.MediaType{csvType: text, jsonLinesType: text},
		Headers:     map[string]*huma.Param{truncatedHeader: {Description: "More rows match than the limit.", Schema: &huma.Schema{Type: huma.TypeBoolean}}},
	}}
	huma.Register(routes.Server.API, operation, func(ctx context.Context, in *exportInput) (*huma.StreamResponse, error) {
		ctx = clickhouse.Heavy(ctx)
		x, err := e.newExport(ctx, routes, *in)
		if err != nil {
			return nil, asProblem(err)
		}
		done, err := routes.Quotas.admitExport(ctx, api.AccessFrom(ctx).Project)
		if err != nil {
			return nil, asProblem(err)
		}
		context.AfterFunc(ctx, done)
		if err := x.begin(ctx); err != nil {
			return nil, asProblem(err)
		}
		return &huma.StreamResponse{Body: func(response huma.Context) {
			_, w := humago.Unwrap(response)
			x.describe(w.Header(), in.Format, in.Limit)
			if err := x.write(ctx, api.Impatient{ResponseWriter: w}); err != nil {
				if ctx.Err() == nil {
					slog.WarnContext(ctx, "an export was broken off", "project", in.Project, "cause", err)
					_, _ = io.WriteString(w, brokenOffLine) // the caller may be what failed
					_ = http.NewResponseController(w).Flush()
				}
				panic(http.ErrAbortHandler) // a clean end would pass for the whole file
			}
		}}, nil
	})
}

func (e *Explorer[Row]) newExport(ctx context.Context, routes Routes, in exportInput) (x *export[Row], err error) {
	x = &export[Row]{Explorer: e, routes: routes, room: in.Limit, format: jsonLines[Row]()}
	if x.selection, err = e.selection(ctx, in.Ranged); err != nil {
		return nil, err
	}
	if x.order, err = parseOrder(in.Sort, ""); err == nil && in.Format == "csv" {
		x.format, err = csvFile[Row](in.Columns, e.Exported)
	}
	return x, err
}

// begin does all that can fail before the first byte, and learns whether the limit will cut the file off.
func (x *export[Row]) begin(ctx context.Context) error {
	done, err := x.routes.Quotas.admit(ctx, api.AccessFrom(ctx).Project)
	if err != nil {
		return err
	}
	defer done()
	limit := x.room
	if err := x.turnPage(ctx); err != nil || !x.more || x.room == 0 {
		x.truncated = x.more
		return err
	}
	ctx, cancel := x.Reader.WithDeadline(ctx)
	defer cancel()
	total, err := x.count(ctx, x.selection)
	x.truncated = total > int64(limit)
	return err
}

// resume takes a turn among the project's reads for one page only, so that a slow download keeps no search waiting.
func (x *export[Row]) resume(ctx context.Context) error {
	queued, cancel := x.Reader.WithDeadline(ctx)
	defer cancel()
	done, err := x.routes.Quotas.resume(queued, api.AccessFrom(ctx).Project)
	if err != nil {
		return err
	}
	defer done()
	return x.turnPage(ctx)
}

func (x *export[Row]) turnPage(ctx context.Context) (err error) {
	ctx, cancel := x.Reader.WithDeadline(ctx)
	defer cancel()
	if len(x.page) > 0 {
		x.order.after = new(x.page[len(x.page)-1].place)
	}
	x.page = nil // so that only one is held at a time
	x.page, x.more, err = x.firstRows(ctx, x.selection, x.order, min(x.room, exportPageRows))
	x.room -= len(x.page)
	return err
}

// describe puts the cut in the file's name too, since a browser shows no header.
func (x *export[Row]) describe(header http.Header, extension string, limit int) {
	name := x.Table.Signal.String() + time.Now().UTC().Format("-20060102T150405Z")
	if x.truncated {
		name += "-first-" + strconv.Itoa(limit)
	}
	header.Set("Content-Type", x.format.mediaType+"; charset=utf-8")
	header.Set("Content-Disposition", fmt.Sprintf(`attachment; filename="%s.%s"`, name, extension))
	header.Set(truncatedHeader, strconv.FormatBool(x.truncated))
	header.Set("X-Accel-Buffering", "no")
}

func (x *export[Row]) write(ctx context.Context, w io.Writer) error {
	file := bufio.NewWriterSize(w, 64<<10)
	_, _ = file.Write(x.format.head) // the writer keeps its error for the next call
	for {
		if err := x.format.writeRows(file, x.page); err != nil {
			return err
		}
		switch err := file.Flush(); {
		case err != nil || !x.more || x.room == 0 && x.truncated:
			return err
		case x.room == 0:
			return errExportGrew
		case !x.routes.Server.StillAllowed(ctx, x.Table.Bodies != nil):
			return errExportRevoked
		}
		if err := x.resume(ctx); err != nil {
			return err
		}
	}
}
