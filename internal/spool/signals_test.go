package spool

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
)

func openBoth(dir string, maxBytes int64) *Spool {
	both := config(dir)
	both.Signals, both.MaxBytes = []event.Signal{event.Logs, event.Spans}, maxBytes
	return must(Open(both))
}

func spanEntry(payload string) Entry {
	return Entry{Project: 1, SharePercent: 50, Frames: []Frame{{event.Spans, []byte(payload)}}}
}

// nextOf loads one batch of a signal.
func nextOf(s *Spool, signal event.Signal) (loaded []string) {
	check(loadSignal(s, signal, func(batch Batch) ([]Rejection, error) {
		loaded = payloads(batch)
		return nil, nil
	}))
	return loaded
}

// runLoader runs a signal's loader until the returned function is called.
func runLoader(s *Spool, signal event.Signal, sink sinkFunc) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { check(s.NewLoader(signal, sink, func(Rejection) {}).Run(ctx)) })
	return func() {
		cancel()
		running.Wait()
	}
}

func awaitLoaded(t *testing.T, s *Spool, signal event.Signal) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	check(s.AwaitLoaded(ctx, signal))
}

func TestInterleavedSignalsLoadOnceInOrderThroughARestart(t *testing.T) {
	dir := t.TempDir()
	s := openBoth(dir, 1<<30)
	sent, loaded := map[event.Signal][]string{}, map[event.Signal][]string{}
	for i := range 300 {
		e := Entry{Project: 1, SharePercent: 50}
		for _, signal := range [][]event.Signal{{event.Logs}, {event.Spans}, {event.Spans, event.Logs}}[i*i%7%3] {
			text := fmt.Sprint(i, signal, strings.Repeat(" ", i%5*leastGapBytes/3))
			e.Frames, sent[signal] = append(e.Frames, Frame{signal, []byte(text)}), append(sent[signal], text)
		}
		check(s.Append(e))
		if signal := s.config.Signals[i%2]; i%45 == 44 {
			loaded[signal] = append(loaded[signal], nextOf(s, signal)...)
		}
		if pending := s.PendingBytes(); i%70 == 69 {
			check(s.Close())
			if s = openBoth(dir, 1<<30); s.PendingBytes() != pending {
				t.Errorf("%d bytes were pending before a restart, and %d after", pending, s.PendingBytes())
			}
		}
	}
	for signal, want := range sent {
		if got := slices.Concat(loaded[signal], nextOf(s, signal)); !slices.Equal(got, want) {
			t.Errorf("%s: loaded %d frames of %d, or in another order", signal, len(got), len(want))
		}
	}
	if left := segmentsIn(dir); s.PendingBytes() != 0 || len(left) > 1 {
		t.Errorf("%d bytes are pending, in %v", s.PendingBytes(), left)
	}
	check(s.Close())
}

func TestLoaderDoesNotReadAnotherSignal(t *testing.T) {
	dir := t.TempDir()
	s := openBoth(dir, 1<<30)
	defer func() { check(s.Close()) }()
	check(s.Append(spanEntry("first")))
	for range 2 * batchBytes / segmentBytes {
		check(s.Append(entry(1, strings.Repeat("x", segmentBytes))))
	}
	check(s.Append(spanEntry("last")))
	file := must(os.OpenFile(segmentsIn(dir)[0], os.O_WRONLY, 0))
	must(file.WriteAt([]byte("damage that a reader would report"), leastGapBytes))
	check(file.Close())

	loaded, reported := nextOf(s, event.Spans), must(filepath.Glob(filepath.Join(dir, "aside", "*.damaged")))
	if !slices.Equal(loaded, []string{"first", "last"}) || len(reported) > 0 {
		t.Errorf("one batch had %q, and it reported %v", loaded, reported)
	}
}

func TestDamageAtTheEndOfAStretchIsReported(t *testing.T) {
	dir := t.TempDir()
	s := openBoth(dir, 1<<30)
	defer func() { check(s.Close()) }()
	for _, e := range []Entry{spanEntry("damaged"), entry(1, strings.Repeat("x", leastGapBytes)), spanEntry("intact")} {
		check(s.Append(e))
	}
	file := must(os.OpenFile(segmentsIn(dir)[0], os.O_WRONLY, 0))
	must(file.WriteAt([]byte("no marker"), 0))
	check(file.Close())
	loaded, reported := nextOf(s, event.Spans), must(filepath.Glob(filepath.Join(dir, "aside", "*.damaged")))
	if !slices.Equal(loaded, []string{"intact"}) || len(reported) != 1 {
		t.Errorf("loaded %q, and reported %v", loaded, reported)
	}
}

func TestNewSignalStaysIdleAndHoldsNothing(t *testing.T) {
	dir, _ := spoolOf(t, "from before there were spans")
	s := openBoth(dir, 1<<30)
	defer func() { check(s.Close()) }()
	cursor := filepath.Join(dir, event.Spans.String()+".cursor")
	untouched := must(os.ReadFile(cursor))
	stop := runLoader(s, event.Spans, func(batch Batch) ([]Rejection, error) {
		t.Errorf("the idle signal got a batch of %d frames", len(batch.Frames))
		return nil, nil
	})
	check(s.Append(entry(1, strings.Repeat("x", keepActiveBytes))))
	loaded := drain(s)
	awaitLoaded(t, s, event.Spans)
	stop()
	if left := segmentsIn(dir); len(loaded) != 2 || len(left) > 0 || !slices.Equal(untouched, must(os.ReadFile(cursor))) {
		t.Errorf("loaded %d entries and left %v, or the idle cursor was written", len(loaded), left)
	}
	check(s.Append(spanEntry("first")))
	if loaded := nextOf(s, event.Spans); !slices.Equal(loaded, []string{"first"}) {
		t.Errorf("the new signal loaded %q", loaded)
	}
}

func TestStalledSignalPinsBoundedDiskAndStopsOnlyItself(t *testing.T) {
	const maxBytes = 3 * segmentBytes
	dir := t.TempDir()
	s := openBoth(dir, maxBytes)
	defer func() { check(s.Close()) }()
	const mostSegments = (maxBytes+flowingBytes)/segmentBytes + 1
	logs, accepted := entry(1, strings.Repeat("x", segmentBytes)), 0
	for range mostSegments + 2 {
		if err := s.Append(spanEntry("stalled")); err == nil {
			accepted++
		} else if !errors.Is(err, ErrFull) {
			t.Fatal(err)
		}
		check(s.Append(logs))
		nextOf(s, event.Logs)
	}
	if held := len(segmentsIn(dir)); held != accepted || held > mostSegments || held < maxBytes/segmentBytes {
		t.Errorf("%d entries were accepted, and hold %d segments", accepted, held)
	}
	if loaded := nextOf(s, event.Spans); len(loaded) != accepted || len(segmentsIn(dir)) > 0 {
		t.Errorf("loaded %d of %d, and left %v", len(loaded), accepted, segmentsIn(dir))
	}
	check(s.Append(spanEntry("flowing again")))
}

func TestSegmentOfMarksAloneIsReleased(t *testing.T) {
	dir := t.TempDir()
	s := openBoth(dir, 1<<30)
	defer func() { check(s.Close()) }()
	defer runLoader(s, event.Logs, func(Batch) ([]Rejection, error) { return nil, nil })()
	check(s.Append(Entry{Project: 1, Marks: Marks{"offset": fmt.Appendf(nil, `"%s"`, strings.Repeat("7", segmentBytes))}}))
	for tick, deadline := time.Tick(time.Millisecond), time.Now().Add(20*time.Second); len(segmentsIn(dir)) > 0; <-tick {
		if time.Now().After(deadline) {
			t.Fatal("the segment is still there")
		}
	}
}
