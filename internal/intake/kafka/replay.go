package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/spool"
)

// replay is a window that is being read again. It is stored as a mark with the rows that it has made,
// so that it goes on after a crash exactly where they end.
type replay struct {
	Number uint64    `json:"number"` // higher than every earlier one's; its rows carry it
	Topic  uint64    `json:"topic"`
	From   time.Time `json:"from"`
	To     time.Time `json:"to"`
	// Left is what remains to be read of each partition.
	Left map[int32]stretch `json:"left"`
	// Read is the places that were read again, and whose earlier rows are still to be deleted.
	Read    []span `json:"read"`
	Records int    `json:"records"`
	Partial bool   `json:"partial"`
	// Failure says why a partition, or a deletion, was given up.
	Failure string `json:"failure,omitempty"`
	// Job is the one that deletes the earlier rows of Read, once it is ordered.
	Job int64 `json:"job,omitempty"`

	// erased has those of the records in hand that are left as they are, since logs of theirs were erased.
	erased control.Places
}

type stretch struct {
	Next int64 `json:"next"`
	End  int64 `json:"end"`
	// Late counts the latest records in a row that are well past the window.
	Late int `json:"late"`
	// Damaged counts the fetches that found the batch at Next corrupt.
	Damaged int `json:"damaged,omitempty"`
}

type replayStatus struct {
	From      time.Time `json:"from"`
	To        time.Time `json:"to"`
	State     string    `json:"state" enum:"reading,replacing,done,failed"`
	Records   int       `json:"records" doc:"Kafka records of the window that have been read again."`
	Remaining int64     `json:"remaining" doc:"At most this many offsets are still to be looked at."`
	Partial   bool      `json:"partial" doc:"Kafka may no longer have had all of the window. The rows of what it lacked are unchanged."`
	Cause     string    `json:"cause,omitempty" doc:"What holds it up and is tried again, or why it has failed."`
}

func (r *replay) done() bool { return len(r.Left) == 0 && len(r.Read) == 0 }

func (r *replay) status(trouble *string) *replayStatus {
	s := &replayStatus{From: r.From, To: r.To, State: "replacing", Records: r.Records, Partial: r.Partial}
	for _, left := range r.Left {
		s.State, s.Remaining = "reading", s.Remaining+left.End-left.Next
	}
	switch {
	case r.done() && r.Failure != "":
		s.State, s.Cause = "failed", r.Failure
	case r.done():
		s.State = "done"
	case trouble != nil:
		s.Cause = *trouble
	}
	return s
}

func (t *topic) replayMarks(r *replay) spool.Marks {
	return spool.Marks{t.replayName(): encode(r)}
}

func (t *topic) replayName() string { return t.markName(fmt.Sprint("replay/", t.project)) }

func (t *topic) save(r *replay) error { return t.Spool.Append(spool.Entry{Marks: t.replayMarks(r)}) }

// latestReplay is zero, and so done, if none is known.
func (t *topic) latestReplay() (r *replay, err error) {
	if r = new(replay); t.cluster.Load() != nil {
		err = t.Spool.Mark(t.replayName(), r)
	}
	return r, err
}

// planReplay answers with problems that can be shown.
func (t *topic) planReplay(ctx context.Context, from, to time.Time) (*replay, error) {
	r := &replay{From: from, To: to, Left: map[int32]stretch{}}
	if err := t.findStretches(ctx, r); err != nil {
		return nil, api.NewProblem(http.StatusServiceUnavailable, "kafka_unavailable", err.Error())
	}
	last, err := t.latestReplay()
	switch {
	case err != nil:
		return nil, err
	case !last.done():
		return nil, api.NewProblem(http.StatusConflict, "replay_running", "a replay of this topic is still running")
	case r.Topic == 0:
		return nil, api.NewProblem(http.StatusConflict, "no_topic_id", "a replay needs brokers that give topics an id, as Kafka does from 2.8")
	}
	r.Number = max(last.Number+1, uint64(time.Now().UnixMilli()))
	return r, nil
}

// findStretches ends each where the group is, since the rest will be read anyway.
func (t *topic) findStretches(ctx context.Context, r *replay) error {
	client, err := kgo.NewClient(t.options...)
	if err != nil {
		return err
	}
	defer client.Close()
	if r.Topic, err = t.describe(ctx, client); err != nil {
		return err
	}
	admin := kadm.NewClient(client)
	starts, startsErr := t.list(ctx, admin.ListStartOffsets)
	firsts, firstsErr := t.list(ctx, func(ctx context.Context, topics ...string) (kadm.ListedOffsets, error) {
		return admin.ListOffsetsAfterMilli(ctx, max(0, r.From.UnixMilli()), topics...)
	})
	positions, err := t.positions(ctx, client, r.Topic)
	for partition, first := range firsts {
		r.Partial = r.Partial || first > 0 && first == starts[partition]
		if end := positions[partition].Next; first >= 0 && first < end {
			r.Left[partition] = stretch{Next: first, End: end}
		}
	}
	return cmp.Or(startsErr, firstsErr, err)
}

func (t *topic) wakeReplays() {
	select {
	case t.requested <- struct{}{}:
	default:
	}
}

func (t *topic) runReplays(ctx context.Context) {
	for {
		select {
		case <-t.requested:
			t.finishReplay(ctx)
		case <-ctx.Done():
			return
		}
	}
}

// finishReplay starts each step from what the spool has, so a retry is no different from a restart.
func (t *topic) finishReplay(ctx context.Context) {
	for retry := (spool.Retry{}); ctx.Err() == nil; {
		r, err := t.latestReplay()
		switch {
		case err != nil:
		case r.done():
			return
		case len(r.Left) == 0 || len(r.Read) >= mostSpans:
			err = t.deleteEarlier(ctx, r)
		default:
			err = t.reread(ctx, r)
		}
		if t.holdReplay(err); err != nil && !errors.Is(err, context.Canceled) {
			retry.Wait(ctx, t.log, "a replay is held up, and is tried again", err)
		}
	}
}

func (t *topic) holdReplay(cause error) {
	if cause == nil {
		t.replayTrouble.Store(nil)
	} else {
		t.replayTrouble.Store(new(cause.Error()))
	}
}
