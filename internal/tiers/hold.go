package tiers

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/load"
	"github.com/plimsoll/plimsoll/internal/spool"
)

// heldCause marks the rows that are set aside only until the bucket is back.
const heldCause = "its day is in the S3 bucket, which cannot be reached; it is loaded once that is back"

// holdingSink keeps late rows from stalling a signal. Their loader looks for earlier copies in their own day,
// and would wait for the bucket with all that came after them.
type holdingSink struct {
	spool.Sink
	tiers *Tiers
	movable
	path  string
	last  *hold // nil until it is read
	frame event.Frame
}

// hold is stored before its batch is loaded, since every attempt must give the sink the same rows.
type hold struct {
	Batch  uint64 `json:"batch"`
	Before int64  `json:"before"`
}

// Holding returns a sink that sets late rows aside while the bucket is away. Release brings them back.
func (t *Tiers) Holding(signal event.Signal, sink spool.Sink) spool.Sink {
	tables := movables()
	i := slices.IndexFunc(tables, func(m movable) bool { return m.table.Signal == signal && m.looksUp })
	if i < 0 {
		return sink
	}
	path := filepath.Join(t.config.VolumeDir, "held-"+tables[i].table.Name+".json")
	if _, err := os.Stat(path); t.config.Volume == nil && err != nil { // with the file, a server may have to finish such a batch
		return sink
	}
	t.holding = true
	return &holdingSink{Sink: sink, tiers: t, movable: tables[i], path: path}
}

func (h *holdingSink) Load(ctx context.Context, batch spool.Batch) ([]spool.Rejection, error) {
	if err := h.decide(ctx, batch); err != nil {
		return nil, err
	}
	if h.last.Batch != batch.ID {
		return h.Sink.Load(ctx, batch)
	}
	defer poke(h.tiers.held)
	var held []spool.Rejection
	batch.Frames = slices.Clone(batch.Frames)
	for i, frame := range batch.Frames {
		if h.frame.Parse(frame.Payload) != nil { // which the sink reports
			continue
		}
		late, records := h.frame.Keep(func(r event.Record) bool { return r.Time < h.last.Before })
		if records > 0 {
			held = append(held, spool.Rejection{ProjectFrame: spool.ProjectFrame{Project: frame.Project, Payload: late}, Records: records, Cause: heldCause})
			batch.Frames[i].Payload, _ = h.frame.Keep(func(r event.Record) bool { return r.Time >= h.last.Before })
		}
	}
	rejections, err := h.Sink.Load(ctx, batch)
	return append(held, rejections...), err
}

func (h *holdingSink) Idle() {
	h.frame = event.Frame{}
	h.Sink.Idle()
}

// decide sets last to the batch if rows of it are to be held. Once the sink has seen a batch, that cannot change.
func (h *holdingSink) decide(ctx context.Context, batch spool.Batch) error {
	if h.last == nil {
		var last hold
		text, err := os.ReadFile(h.path)
		if err == nil {
			err = json.Unmarshal(text, &last)
		}
		if err := ignoreMissing(err); err != nil {
			return err
		}
		h.last = &last
	}
	if batch.Resumed || h.tiers.config.Volume == nil {
		return nil
	}
	earliest, link := h.earliest(batch), h.tiers.config.Volume.link
	if time.Since(time.Unix(0, earliest)) < day-time.Hour || !isAway(link.state()) && !isAway(link.check(ctx, checkLife)) {
		return nil
	}
	parts, err := h.tiers.parts(ctx, h.tiers.config.Cluster.Entry())
	next := hold{Batch: batch.ID}
	for _, p := range parts {
		if p.inBucket && p.table == h.table.Name {
			next.Before = max(next.Before, p.end.Add(max(h.lookBack, load.ResendWindow)).UnixNano())
		}
	}
	if err != nil || earliest >= next.Before {
		return err
	}
	text, _ := json.Marshal(next) // it has only numbers
	h.last = nil                  // after a failure, only the file can tell
	if err := spool.WriteFile(h.path, text); err != nil {
		return err
	}
	h.last = &next
	return nil
}

func (h *holdingSink) earliest(batch spool.Batch) int64 {
	earliest := int64(math.MaxInt64)
	for _, frame := range batch.Frames {
		if h.frame.Parse(frame.Payload) == nil {
			for _, record := range h.frame.Records {
				earliest = min(earliest, record.Time)
			}
		}
	}
	return earliest
}

// Projects lists them all.
type Projects interface {
	Projects(ctx context.Context) ([]control.Project, error)
}

// Release puts held rows back into the spool whenever the bucket answers, until ctx ends.
func (t *Tiers) Release(ctx context.Context, spooled *spool.Spool, projects Projects) {
	try := func() {
		if err := release(ctx, spooled, projects); err != nil && ctx.Err() == nil {
			slog.Warn("could not load the rows that waited for the bucket", "cause", err)
		}
	}
	v := t.config.Volume
	if !t.holding { // a backup from during an outage may have brought some
		try()
		return
	}
	// Rows can be put back only once their batch has ended, so it looks again and again, less and less often.
	for pause := recheckInterval; ; pause = min(2*pause, idleInterval) {
		select {
		case <-time.After(pause):
		case <-t.held:
			pause = recheckInterval / 2
		case <-ctx.Done():
			return
		}
		if v != nil && isAway(v.link.state()) {
			pause = recheckInterval / 2
		} else {
			try()
		}
	}
}

func release(ctx context.Context, spooled *spool.Spool, projects Projects) error {
	all, err := projects.Projects(ctx)
	for _, project := range all {
		asides, failure := spooled.Asides(project.ID)
		if slices.ContainsFunc(asides, func(a spool.Aside) bool { return a.Cause == heldCause }) {
			_, failure = spooled.Replay(project.ID)
		}
		err = errors.Join(err, failure)
	}
	return err
}
