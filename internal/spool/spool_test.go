package spool

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func config(dir string) Config {
	return Config{Dir: dir, MaxBytes: 1 << 30, Signals: []event.Signal{event.Logs}, Logger: slog.New(slog.DiscardHandler)}
}

func entry(project event.ProjectID, payload string) Entry {
	return Entry{Project: project, SharePercent: 50, Frames: []Frame{{event.Logs, []byte(payload)}}}
}

// sinkFunc is a Sink for what the spool itself does. Package logs tests the loader with ClickHouse.
type sinkFunc func(Batch) ([]Rejection, error)

func (f sinkFunc) Load(_ context.Context, batch Batch) ([]Rejection, error) { return f(batch) }
func (sinkFunc) Idle()                                                      {}

func loadOnce(s *Spool, sink sinkFunc) error { return loadSignal(s, event.Logs, sink) }

func loadSignal(s *Spool, signal event.Signal, sink sinkFunc) error {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	return s.NewLoader(signal, sink, func(Rejection) {}).loadNext(ctx)
}

func payloads(batch Batch) (texts []string) {
	for _, frame := range batch.Frames {
		texts = append(texts, string(frame.Payload))
	}
	return texts
}

func drain(s *Spool) (loaded []string) {
	for s.PendingBytes() > 0 {
		check(loadOnce(s, func(batch Batch) ([]Rejection, error) {
			loaded = append(loaded, payloads(batch)...)
			return nil, nil
		}))
	}
	return loaded
}

func segmentsIn(dir string) []string { return must(filepath.Glob(filepath.Join(dir, "*.segment"))) }

// spoolOf returns a closed spool of one segment.
func spoolOf(t *testing.T, texts ...string) (dir, segment string) {
	dir = t.TempDir()
	s := must(Open(config(dir)))
	for _, text := range texts {
		check(s.Append(entry(1, text)))
	}
	check(s.Close())
	return dir, segmentsIn(dir)[0]
}

func TestConcurrentAppendsLoadOnceAndFreeTheirSpace(t *testing.T) {
	dir := t.TempDir()
	s := must(Open(config(dir)))
	const senders, each = 8, 100
	padding := strings.Repeat(" ", 100<<10) // enough for several segments and batches
	var sending sync.WaitGroup
	for sender := range senders {
		sending.Go(func() {
			for i := range each {
				check(s.Append(entry(1, fmt.Sprint(sender, i, padding))))
			}
		})
	}
	loaded := drain(s)
	sending.Wait()
	loaded = append(loaded, drain(s)...)
	slices.Sort(loaded)
	if all, distinct := len(loaded), len(slices.Compact(loaded)); all != senders*each || distinct != all {
		t.Errorf("loaded %d entries, %d distinct", all, distinct)
	}
	if left := segmentsIn(dir); len(left) > 0 {
		t.Errorf("still on disk: %v", left)
	}
	check(s.Close())

	s = must(Open(config(dir)))
	defer func() { check(s.Close()) }()
	check(s.Append(entry(1, "after a restart")))
	if loaded := drain(s); len(loaded) != 1 {
		t.Errorf("after a restart it loaded %d entries", len(loaded))
	}
}

func TestBacklogPastThePageCacheLoadsWhole(t *testing.T) {
	for _, restart := range []bool{false, true} {
		dir := t.TempDir()
		s := must(Open(config(dir)))
		check(s.Append(entry(1, strings.Repeat("x", cachedBytes))))
		const overhead = entryHeaderBytes + projectBytes + frameHeaderBytes
		var sent []string
		for i, size := range []int{blockBytes - overhead, 1, stagingBytes - 2*overhead - 1, 9, 3*stagingBytes + 5, 2, segmentBytes, 700, 3} {
			sent = append(sent, strings.Repeat(string(rune('a'+i)), size))
			check(s.Append(entry(1, sent[i])))
		}
		if !s.active.direct {
			t.Fatal("the backlog went through the page cache")
		}
		if restart {
			check(s.Close())
			s = must(Open(config(dir)))
		}
		loaded, kept := drain(s), must(filepath.Glob(filepath.Join(dir, "aside", "*.damaged")))
		if !slices.Equal(loaded[1:], sent) || len(kept) > 0 {
			t.Errorf("with restart %v, it loaded %d entries of %d, or other bytes, and kept %v", restart, len(loaded)-1, len(sent), kept)
		}
		check(s.Close())
	}
}

func TestFailedWriteCostsOnlyItsOwnEntry(t *testing.T) {
	s := must(Open(config(t.TempDir())))
	defer func() { check(s.Close()) }()
	check(s.Append(entry(1, "before")))
	check(s.active.file.Close())
	if err := s.Append(entry(1, "refused")); err == nil {
		t.Error("an entry that was not written was acknowledged")
	}
	check(s.Append(entry(1, "after")))
	if loaded := drain(s); !slices.Equal(loaded, []string{"before", "after"}) {
		t.Errorf("loaded %q", loaded)
	}
}

func TestTailTornAtEveryByte(t *testing.T) {
	_, segment := spoolOf(t, "first", "second")
	whole, firstEnd := must(os.ReadFile(segment)), int(weight(entry(1, "first").Frames...))
	for size := firstEnd; size < len(whole); size++ {
		dir := t.TempDir()
		check(os.WriteFile(filepath.Join(dir, filepath.Base(segment)), whole[:size], 0o600))
		s := must(Open(config(dir)))
		check(s.Append(entry(1, "third")))
		if loaded := drain(s); !slices.Equal(loaded, []string{"first", "third"}) {
			t.Errorf("torn at %d, it loaded %q", size, loaded)
		}
		check(s.Close())
	}
}

func TestDamageCostsOnlyItsEntryAndIsKept(t *testing.T) {
	_, segment := spoolOf(t, "first", "second", "third")
	whole, start := must(os.ReadFile(segment)), int(weight(entry(1, "first").Frames...))
	for at := start; at < start+int(weight(entry(1, "second").Frames...)); at++ {
		dir, damaged := t.TempDir(), slices.Clone(whole)
		damaged[at] ^= 0x10
		check(os.WriteFile(filepath.Join(dir, filepath.Base(segment)), damaged, 0o600))
		s := must(Open(config(dir)))
		loaded, kept := drain(s), must(filepath.Glob(filepath.Join(dir, "aside", "*.damaged")))
		if !slices.Equal(loaded, []string{"first", "third"}) || len(kept) != 1 {
			t.Errorf("damaged at %d, it loaded %q and kept %v", at, loaded, kept)
		}
		check(s.Close())
	}
}

func TestBatchKeepsItsIDAndExtentThroughARestart(t *testing.T) {
	dir, _ := spoolOf(t, "a", "b")
	var attempts []string
	for attempt, outcome := range []error{errors.New("lost"), errors.New("lost"), nil} {
		s := must(Open(config(dir)))
		err := loadOnce(s, func(batch Batch) ([]Rejection, error) {
			if attempts = append(attempts, fmt.Sprint(batch.ID, payloads(batch))); batch.Resumed != (attempt > 0) {
				t.Errorf("attempt %d has Resumed %v", attempt, batch.Resumed)
			}
			return nil, outcome
		})
		if !errors.Is(err, outcome) {
			t.Fatal(err)
		}
		check(s.Append(entry(1, "later")))
		check(s.Close())
	}
	if len(slices.Compact(slices.Clone(attempts))) != 1 {
		t.Errorf("the attempts differ: %v", attempts)
	}
}

func TestLimitsRefuseAndRecover(t *testing.T) {
	small := config(t.TempDir())
	small.MaxBytes = 1000
	s := must(Open(small))
	payload := strings.Repeat("x", 400)
	expect := func(project event.ProjectID, payload string, want error) {
		t.Helper()
		if err := s.Append(entry(project, payload)); !errors.Is(err, want) {
			t.Errorf("project %d got %v, want %v", project, err, want)
		}
	}
	expect(1, payload+payload, ErrEntryTooLarge)
	expect(1, payload, nil)
	expect(1, payload, ErrShareFull)
	check(s.Close())
	expect(2, payload, ErrClosed)

	s = must(Open(small))
	defer func() { check(s.Close()) }()
	expect(1, payload, ErrShareFull)
	expect(2, payload, nil)
	expect(3, payload, ErrFull)
	drain(s)
	expect(1, payload, nil)
}

func TestSetAsideIsReplayedOnceAndOnlyForItsProject(t *testing.T) {
	dir, _ := spoolOf(t, "good and bad")
	s := must(Open(config(dir)))
	defer func() { check(s.Close()) }()
	check(loadOnce(s, func(Batch) ([]Rejection, error) {
		return []Rejection{{ProjectFrame{1, []byte("bad")}, 3, "why"}}, nil
	}))
	if mine, theirs := must(s.Asides(1)), must(s.Asides(2)); len(mine) != 1 || mine[0].Cause != "why" || len(theirs) > 0 {
		t.Errorf("listed %v and %v", mine, theirs)
	}
	check(s.Append(entry(1, "before")))
	pending := s.PendingBytes()
	replayed := []int{must(s.Replay(2)), must(s.Replay(1)), must(s.Replay(1))}
	if s.PendingBytes() <= pending {
		t.Error("the replayed rows do not count as pending")
	}
	check(s.Append(entry(1, "after")))
	if loaded := drain(s); !slices.Equal(replayed, []int{0, 3, 0}) || !slices.Equal(loaded, []string{"before", "bad", "after"}) {
		t.Errorf("replayed %v and loaded %q", replayed, loaded)
	}
}

func TestUnknownFormatsAreRefused(t *testing.T) {
	dir, segment := spoolOf(t, "a")
	check(os.Rename(segment, strings.Replace(segment, ".v1.", ".v2.", 1)))
	if _, err := Open(config(dir)); err == nil || !strings.Contains(err.Error(), "is not in spool format 1") {
		t.Errorf("a newer segment gave %v", err)
	}
	dir, _ = spoolOf(t, "a")
	check(os.WriteFile(filepath.Join(dir, "logs.cursor"), make([]byte, 2*slotBytes), 0o600))
	if _, err := Open(config(dir)); err == nil || !strings.Contains(err.Error(), "logs.cursor is damaged") {
		t.Errorf("a blank cursor gave %v", err)
	}
}

func TestMarksCommitWithTheirEntryAndOutlastIt(t *testing.T) {
	dir := t.TempDir()
	s := must(Open(config(dir)))
	mark := func(value string) {
		marked := entry(1, value)
		marked.Marks = Marks{"offset": []byte(value)}
		check(s.Append(marked))
	}
	reopen := func(want int) {
		t.Helper()
		check(s.Close())
		s = must(Open(config(dir)))
		var got int
		if check(s.Mark("offset", &got)); got != want {
			t.Errorf("the mark is %d, want %d", got, want)
		}
	}
	mark("7")
	mark("8")
	segment := segmentsIn(dir)[0]
	check(os.Truncate(segment, must(os.Stat(segment)).Size()-1))
	reopen(7)
	if loaded := drain(s); !slices.Equal(loaded, []string{"7"}) || len(segmentsIn(dir)) > 0 {
		t.Errorf("loaded %q, and left %q", loaded, segmentsIn(dir))
	}
	reopen(7)
	mark("3")
	drain(s) // its segment is small, and stays
	reopen(3)
	check(s.Close())
}
