package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/plimsoll/plimsoll/internal/client"
	"github.com/plimsoll/plimsoll/internal/client/logfile"
	"github.com/plimsoll/plimsoll/internal/dates"
)

// survey learns an input's layout and how to read its times.
func (i *importCommand) survey(ctx context.Context, c *console, in *input) (err error) {
	c.progress("%s: reading", filepath.Base(in.name()))
	var source *client.Source
	if in.path == standardInput {
		source, err = in.begin(ctx, c.in, unknownSize)
	} else {
		source, err = in.open(ctx)
	}
	if err != nil {
		return err
	}
	format := logfile.Format(strings.TrimPrefix(i.Format, "auto"))
	if in.layout, err = logfile.Detect(source.Head(), in.plainName(), format, i.TimeField); err != nil {
		return err
	}
	orders := map[string]dates.Order{"dmy": dates.DayFirst, "mdy": dates.MonthFirst, "ymd": dates.YearFirst}
	reader := dates.Reader{Zone: i.TimeZone.Location, Reference: in.lastWritten(), Order: orders[i.DateOrder]}
	if in.isRegular() {
		in.findings, err = logfile.Survey(source.Text(), in.layout, reader, i.ShiftToNow)
		in.close()
	} else {
		err = i.surveyPipe(ctx, c, in, reader)
	}
	if err != nil || ctx.Err() != nil {
		return errors.Join(ctx.Err(), err)
	}
	if lines := in.layout.TitleLines(); lines > 0 {
		c.note("%s: the header is on line %d, and what is above it is left out", in.name(), lines+1)
	}
	for _, assumption := range in.findings.Assumptions {
		c.note("%s: %s", in.name(), assumption)
	}
	return nil
}

// surveyPipe goes by the beginning where that will do, since a pipe may never end.
func (i *importCommand) surveyPipe(ctx context.Context, c *console, in *input, reader dates.Reader) (err error) {
	if head := in.pipe.Head(); !i.ShiftToNow {
		lines := head
		if end := bytes.LastIndexByte(head, '\n'); end >= 0 {
			lines = head[:end+1]
		}
		in.findings, err = logfile.Survey(logfile.WithLineFeeds(bytes.NewReader(lines), head), in.layout, reader, true)
		if !errors.Is(err, logfile.ErrUndecided) {
			return err
		}
		c.note("%s: reading to the end to learn the order of day and month; --date-order saves that", in.name())
	}
	if err := in.copyPipe(); err != nil {
		return fmt.Errorf("keep a copy to read twice: %w", err)
	}
	source, err := in.open(ctx)
	if err != nil {
		return err
	}
	in.findings, err = logfile.Survey(source.Text(), in.layout, reader, true)
	return err
}
