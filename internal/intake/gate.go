// Package intake admits what the protocols decode: it checks the key and the limits, redacts, and
// acknowledges a request only once the spool has it.
package intake

import (
	"cmp"
	"context"
	"io"
	"sync"
	"time"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/limits"
	"github.com/plimsoll/plimsoll/internal/spool"
)

// Config is what a Gate depends on.
type Config struct {
	Keys interface {
		IngestKey(secret string) (control.KeyID, control.Project, bool)
		DSN(publicKey string) (control.DSN, control.Project, bool)
		Project(event.ProjectID) (control.Project, bool)
		ActivitySettings(event.ProjectID) *control.ActivitySettings
	}
	Spool interface{ Append(spool.Entry) error }
	Tally interface {
		Accepted(p event.ProjectID, k control.KeyID, s event.Signal, records, bytes int)
		Refused(p event.ProjectID, k control.KeyID, s event.Signal, reason string, records int, example string)
		Dropped(p event.ProjectID, k control.KeyID, s event.Signal, reason string, records int)
		DroppedContextKey(p event.ProjectID, name string, events int)
	}
	// PipelineOf, if set, returns a project's pipeline, or nil.
	PipelineOf func(event.ProjectID) Pipeline
	// Publish, if set, is given each frame once it is spooled. It must not block or retain the payload.
	Publish func(event.ProjectID, spool.Frame)
	// IgnoreExceptions keeps the exceptions in spans and logs from becoming errors.
	IgnoreExceptions bool
	// SecretKey keys the hash that keeps apart the series of metrics that differ only in a secret.
	SecretKey string
	// ReadTimeout is how long a body may take to arrive. Zero means a minute.
	ReadTimeout time.Duration
}

// Gate is the one way into the spool for every protocol.
type Gate struct {
	config  Config
	rates   *limits.Meter
	budget  *budget
	bodies  bodyReader
	batches sync.Pool

	series      seriesTables
	occurrences occurrences
	salvaged    Cache[struct{}] // by a hash of the frame
}

// NewGate returns a Gate. It starts nothing.
func NewGate(config Config) *Gate {
	config.ReadTimeout = cmp.Or(config.ReadTimeout, defaultReadTimeout)
	return &Gate{
		config:  config,
		rates:   limits.NewMeter(),
		budget:  newBudget(),
		series:  seriesTables{byProject: map[event.ProjectID]*seriesTable{}},
		batches: sync.Pool{New: func() any { return newBatch() }},
	}
}

// ReadTimeout is the deadline that a transport must put on reading a Request's body.
func (g *Gate) ReadTimeout() time.Duration { return g.config.ReadTimeout }

// Request is a request on any transport, with its body unread.
type Request struct {
	Signal   event.Signal
	Key      string
	Encoding string // as in Content-Encoding
	Length   int64  // of Body, or -1 when unknown
	Body     io.Reader
	Compression
}

// Decoder hands the records in body to batch, and retains neither. If it returns a refusal, nothing is stored.
type Decoder func(batch *Batch, body []byte) *Refusal

// Receipt says what became of the records of a request.
type Receipt struct {
	Accepted, Refused int
	// Unreadable counts those of Refused that were at fault themselves, and not merely too old.
	Unreadable int
	Refusals   []RecordRefusal // the first hundred that are too old, and the first hundred others
}

// RecordRefusal is the refusal of the record at Position, which counts from one in the protocol's own way.
type RecordRefusal struct {
	Position int
	*Refusal
}

// Admit returns once those of a request's records that it accepted are on disk.
func (g *Gate) Admit(ctx context.Context, request *Request, decode Decoder) (Receipt, *Refusal) {
	key, project, known := g.config.Keys.IngestKey(request.Key)
	if !known {
		g.config.Tally.Refused(0, 0, request.Signal, errUnknownKey.Reason, 1, errUnknownKey.Detail)
		return Receipt{}, errUnknownKey
	}
	return g.admitAndTally(ctx, key, &project, request, decode)
}

func (g *Gate) admitAndTally(ctx context.Context, key control.KeyID, project *control.Project, request *Request, decode Decoder) (Receipt, *Refusal) {
	receipt, refusal := g.admit(ctx, key, project, request, decode)
	if refusal != nil {
		// A request that was refused before its records were read counts as one.
		records := max(1, receipt.Accepted+receipt.Refused)
		g.config.Tally.Refused(project.ID, key, request.Signal, refusal.Reason, records, refusal.Detail)
		return Receipt{}, refusal
	}
	return receipt, nil
}

func (g *Gate) admit(ctx context.Context, key control.KeyID, project *control.Project, request *Request, decode Decoder) (Receipt, *Refusal) {
	if refusal := g.spend(project, 0); refusal != nil {
		return Receipt{}, refusal
	}
	memory := &lease{budget: g.budget, ctx: ctx, project: project.ID}
	defer memory.end()
	body, refusal := g.bodies.read(memory, request)
	if refusal != nil {
		return Receipt{}, refusal
	}
	return g.accept(memory, key, project, request.Signal, &Delivery{
		Project: project.ID, Bytes: len(body), Fill: func(batch *Batch) *Refusal { return decode(batch, body) },
	})
}

// accept is the part of admission that does not depend on how the records came.
func (g *Gate) accept(memory *lease, key control.KeyID, project *control.Project, signal event.Signal, delivery *Delivery) (Receipt, *Refusal) {
	if refusal := g.spend(project, delivery.Bytes); refusal != nil {
		return Receipt{}, refusal
	}
	batch := g.batches.Get().(*Batch)
	defer g.recycle(batch)
	batch.start(memory, signal, project.Retention, delivery.Bytes)
	batch.gate, batch.first, batch.key, batch.bytes = g, batch, key, delivery.Bytes
	batch.findsExceptions = !delivery.Replayed && !g.config.IgnoreExceptions
	if signal == event.Metrics {
		batch.startMetrics(g.series.of(project.ID, periodOf(batch.arrival)), project.Limits.ActiveSeries)
	}
	if refusal := batch.fill(g.pipelineOf(project.ID, signal), delivery.Fill); refusal != nil {
		return batch.answer(), refusal
	}
	if err := g.store(project, batch, delivery); err != nil {
		if calls := batch.others[event.Calls]; calls != nil && lacksRoom(err) {
			g.salvage(project, calls)
		}
		return batch.answer(), spoolRefusal(err)
	}
	batch.series.noteSpooled(batch.described)
	for part := range batch.all() {
		g.count(project.ID, key, part)
	}
	return batch.answer(), nil
}

func (g *Gate) pipelineOf(project event.ProjectID, signal event.Signal) Pipeline {
	if g.config.PipelineOf == nil || signal != event.Logs {
		return nil
	}
	return g.config.PipelineOf(project)
}

func (g *Gate) count(project event.ProjectID, key control.KeyID, batch *Batch) {
	if batch.receipt.Accepted > 0 {
		g.config.Tally.Accepted(project, key, batch.signal, batch.receipt.Accepted, batch.bytes)
	}
	for _, count := range batch.refusedByReason {
		g.config.Tally.Refused(project, key, batch.signal, count.example.Reason, count.records, count.example.Detail)
	}
	for reason, records := range batch.dropped {
		if records > 0 {
			g.config.Tally.Dropped(project, key, batch.signal, DropReason(reason).String(), records)
		}
	}
	for reason, records := range batch.skipped {
		g.config.Tally.Dropped(project, key, batch.signal, reason, records)
	}
	for name, events := range batch.droppedKeys {
		g.config.Tally.DroppedContextKey(project, name, events)
	}
}

func (g *Gate) store(project *control.Project, batch *Batch, delivery *Delivery) error {
	entry := spool.Entry{Project: project.ID, SharePercent: project.Limits.SpoolSharePercent, Marks: delivery.Marks}
	for part := range batch.all() {
		if part.receipt.Accepted > part.unstored || len(part.described) > 0 {
			entry.Frames = append(entry.Frames, spool.Frame{Signal: part.signal, Payload: part.frame.Bytes()})
		}
	}
	if len(entry.Frames) == 0 && len(entry.Marks) == 0 {
		return nil
	}
	if _, exists := g.config.Keys.Project(project.ID); !exists && len(entry.Marks) == 0 {
		return errProjectDeleted // while the body was read
	}
	if err := g.config.Spool.Append(entry); err != nil {
		return err
	}
	if g.config.Publish != nil && !delivery.Replayed {
		for _, frame := range entry.Frames {
			g.config.Publish(project.ID, frame)
		}
	}
	return nil
}

func (g *Gate) recycle(batch *Batch) {
	for _, other := range &batch.others {
		if other != nil {
			g.recycle(other)
		}
	}
	if batch.finish() {
		g.batches.Put(batch)
	}
}
