package spool

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
)

func TestAPauseWaitsForAHalfStoredBatchWithoutHoldingOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		s := openBoth(dir, 1<<30)
		check(s.Append(spanEntry("stuck")))
		if loadSignal(s, event.Spans, func(Batch) ([]Rejection, error) { return nil, errors.New("down") }) == nil {
			t.Fatal("the batch was loaded")
		}
		check(s.Close())
		s = openBoth(dir, 1<<30)
		defer func() { check(s.Close()) }()

		paused := make(chan func(), 1)
		go func() { paused <- must(s.Pause(t.Context())) }()
		synctest.Wait()
		check(s.Append(entry(1, "meanwhile")))
		if got := nextOf(s, event.Logs); !slices.Equal(got, []string{"meanwhile"}) || len(paused) > 0 {
			t.Fatalf("loaded %q while a pause waited, which has begun: %t", got, len(paused) > 0)
		}
		nextOf(s, event.Spans)
		resume := <-paused

		check(s.Append(entry(1, "later")))
		if err := loadOnce(s, func(Batch) ([]Rejection, error) { return nil, nil }); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a paused loader returned %v", err)
		}
		brief, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		if _, err := s.Pause(brief, event.Logs); err == nil {
			t.Error("two pauses overlap")
		}
		resume()
		resume()
		if got := drain(s); !slices.Equal(got, []string{"later"}) {
			t.Errorf("loaded %q after the pause", got)
		}
	})
}

func TestACutIsTheSpoolOfItsMoment(t *testing.T) {
	s := must(Open(config(t.TempDir())))
	defer func() { check(s.Close()) }()
	marked := func(text string) Entry {
		e := entry(1, text)
		e.Marks = Marks{"source": must(json.Marshal(text))}
		return e
	}
	check(s.Append(marked("loaded")))
	check(loadOnce(s, func(b Batch) ([]Rejection, error) { return []Rejection{{b.Frames[0], 1, "refused"}}, nil }))
	check(s.Append(marked("waiting")))
	cuts := map[bool]*Cut{true: must(s.Cut(true)), false: must(s.Cut(false))}
	check(s.Append(marked("later" + string(make([]byte, keepActiveBytes)))))
	if drain(s); len(segmentsIn(s.config.Dir)) > 0 {
		t.Fatal("the cut's segment was not deleted")
	}

	for rewind, want := range map[bool][]string{true: {"waiting"}, false: nil} {
		dir := t.TempDir()
		check(os.Mkdir(filepath.Join(dir, "aside"), 0o700))
		for _, f := range cuts[rewind].Files {
			check(os.WriteFile(filepath.Join(dir, f.Name), must(io.ReadAll(f)), 0o600))
		}
		check(cuts[rewind].Close())
		restored := must(Open(config(dir)))
		var mark string
		check(restored.Mark("source", &mark))
		if got := drain(restored); !slices.Equal(got, want) || mark != "waiting" || len(must(restored.Asides(1))) != 1 {
			t.Errorf("rewind %t: loaded %q, with the mark %q and %v aside", rewind, got, mark, must(restored.Asides(1)))
		}
		if restored.Restored("source") != rewind || restored.Restored("other") {
			t.Errorf("rewind %t: the mark is restored: %t", rewind, restored.Restored("source"))
		}
		if check(restored.Append(marked("new"))); restored.Restored("source") {
			t.Error("a new mark counts as restored")
		}
		check(restored.Close())
	}
}
