package erasure

import (
	"context"
	"fmt"
	"slices"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/nodes"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
	"github.com/plimsoll/plimsoll/internal/spool"
)

// sift returns a frame without the records that erased picks, and their number. It fails for a frame that it cannot read.
func sift(rows spool.Frame, erased func(*event.Frame, event.Record) (bool, error)) (kept []byte, removed int, err error) {
	var (
		frame event.Frame
		to    event.FrameWriter
	)
	err = frame.Parse(rows.Payload)
	to.Reset(frame.RetentionDays)
	for i := 0; err == nil && i < len(frame.Records); i++ {
		var goes bool
		if goes, err = erased(&frame, frame.Records[i]); goes {
			removed++
		} else if err == nil {
			err = to.Copy(rows.Signal, &frame, frame.Records[i])
		}
	}
	return to.Bytes(), removed, err
}

// selects reports whether a record that was set aside is one of the selection.
func (s selection) selects(src Source, frame *event.Frame, record event.Record) (matches bool, err error) {
	search := s.searchIn(src.table)
	// A call's words are in its bodies, so its row alone cannot tell that it lacks one.
	if !s.holds(record.Time) || src.table == schema.Calls && query.Tests(search, query.MessageField) && !isPositive(search) {
		return false, nil
	}
	var alone event.FrameWriter
	alone.Reset(frame.RetentionDays)
	if err := alone.Copy(src.table.Signal, frame, record); err != nil {
		return false, err
	}
	err = src.rows(alone.Bytes(), func(row query.Record) bool {
		matches = query.Match(search, row)
		return false
	})
	return matches, err
}

// countAsides returns how many of a source's records that were set aside are of the selection.
func (e *eraser) countAsides(s selection, src Source) (count int64, err error) {
	_, err = e.Spool.FilterAsides(s.Project, func(rows spool.Frame, records int) ([]byte, int, error) {
		if rows.Signal == src.table.Signal {
			_, removed, _ := sift(rows, func(f *event.Frame, r event.Record) (bool, error) { return s.selects(src, f, r) }) // the receipt tells of the unreadable
			count += int64(removed)
		}
		return nil, records, nil
	})
	if nodes.Trouble(err) != nil { // the erasure itself waits for that node
		err = nil
	}
	return count, err
}

// filterAsides rewrites a signal's files. before is called ahead of each change.
func (w *work) filterAsides(signal event.Signal, filter func(spool.Frame) (kept []byte, removed int, err error), before func() error) error {
	unreadable := 0
	damaged, err := w.Spool.FilterAsides(w.Project, func(rows spool.Frame, records int) ([]byte, int, error) {
		if rows.Signal != signal {
			return nil, records, nil
		}
		kept, removed, err := filter(rows)
		if err != nil {
			unreadable++
		}
		if err != nil || removed == 0 {
			return nil, records, nil
		}
		w.state.Others[setAsideCode] += int64(removed)
		return kept, max(0, records-removed), before()
	})
	if unreadable+damaged > 0 {
		w.remain("unreadable", "Some of what was set aside for this project cannot be read, and so was not searched. An operator can delete it from spool/aside in the data folder.")
	}
	return err
}

func nothing() error { return nil }

// eraseAsides returns the ids of the calls among what it has erased.
func (w *work) eraseAsides(ctx context.Context, src Source) (calls []string, err error) {
	places := control.Places{}
	err = w.filterAsides(src.table.Signal, func(rows spool.Frame) ([]byte, int, error) {
		return sift(rows, func(frame *event.Frame, record event.Record) (bool, error) {
			goes, err := w.selects(src, frame, record)
			if source := frame.Source(record); goes && source.Topic != 0 {
				places.Add(source.Topic, source.Place)
			}
			if goes && src.table == schema.Calls {
				id, _ := frame.CallID(record)
				calls = append(calls, fmt.Sprintf("%x", id))
			}
			return goes, err
		})
	}, func() error { return w.Store.AddErasedPlaces(ctx, w.Project, places) })
	return calls, err
}

// eraseBodyAsides takes those of the calls that are listed, and those that have the words of the search.
func (w *work) eraseBodyAsides(calls *keyList) error {
	asides, err := w.Spool.Asides(w.Project)
	if nodes.Trouble(err) != nil { // filterAsides tells of those that are damaged
		return err
	}
	if !slices.ContainsFunc(asides, func(a spool.Aside) bool { return a.Signal == event.Bodies.String() }) {
		return nil
	}
	listed := map[[16]byte]bool{}
	for _, id := range calls.ids.Values() {
		listed[id] = true
	}
	byWords := isPositive(w.search) && testsOnly(w.search, query.MessageField)
	return w.filterAsides(event.Bodies, func(rows spool.Frame) ([]byte, int, error) {
		return sift(rows, func(frame *event.Frame, record event.Record) (bool, error) {
			body, err := frame.DecodeBody(record)
			said := texts{query.MessageField: string(body.Request) + "\n" + string(body.Response)}
			return listed[body.Call] || byWords && w.holds(record.Time) && query.Match(w.search, said), err
		})
	}, nothing)
}

// eraseSampleAsides takes the series that are stored and match. It finds the others by their descriptions.
func (w *work) eraseSampleAsides(matching map[uint64]bool) error {
	return w.filterAsides(event.Metrics, func(rows spool.Frame) (kept []byte, removed int, err error) {
		var (
			frame event.MetricFrame
			to    event.FrameWriter
		)
		if err := frame.Parse(rows.Payload); err != nil {
			return nil, 0, err
		}
		for _, series := range frame.Series {
			labels := seriesLabels(nil, frame.Origins[series.Origin].Service, frame.Origins[series.Origin].Environment)
			for name, value := range series.Labels.All() {
				labels[string(name)] = string(value)
			}
			matching[series.ID.Hash] = query.Match(w.search, labels)
		}
		described := map[uint64]bool{}
		stays := func(s *event.Sample) bool {
			if matching[s.Series.Hash] && w.holds(s.Time*1e6) {
				removed++
				return false
			}
			described[s.Series.Hash] = true
			to.SetOrigin(&frame.Origins[s.Origin])
			return true
		}
		to.Reset(frame.RetentionDays)
		for _, sample := range frame.Samples {
			if stays(&sample) {
				to.AppendSample(&sample)
			}
		}
		for _, histogram := range frame.Histograms {
			if stays(&histogram.Sample) {
				to.AppendHistogram(&histogram)
			}
		}
		for _, series := range slices.DeleteFunc(frame.Series, func(s event.Series) bool { return matching[s.ID.Hash] && !described[s.ID.Hash] }) {
			to.SetOrigin(&frame.Origins[series.Origin])
			to.AppendSeries(&series)
		}
		for _, metadata := range frame.Metadata {
			to.AppendMetadata(&metadata)
		}
		return to.Bytes(), removed, nil
	}, nothing)
}
