package intake

import (
	"bytes"
	"context"
	"time"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
)

// Pipeline changes a project's records between their decoder and redaction.
type Pipeline interface {
	Start(batch *Batch) PipelineRun
}

// PipelineRun is a Pipeline at work on one request. By the end of Finish it has given each record to
// one of the Batch's Keep, Drop and Join.
type PipelineRun interface {
	// Add retains nothing of record or origin. They are copies, so that a decoder's own can stay on its stack.
	Add(position int, record Record, origin event.Origin)
	Finish()
}

// DropReason says why a pipeline left a record out.
type DropReason uint8

// The reasons.
const (
	Dropped DropReason = iota
	SampledOut
	dropReasons
)

func (r DropReason) String() string {
	return [...]string{Dropped: "dropped", SampledOut: "sampled_out"}[r]
}

// pipelineState is what a Batch knows of the pipeline of its request.
type pipelineState struct {
	run       PipelineRun // nil without a pipeline
	kept      event.Origin
	dropped   [dropReasons]int
	unstored  int   // records that are accepted, and are not in the frame
	positions []int // of the frame's records; nil except in a rehearsal
}

func (b *Batch) startPipeline(pipeline Pipeline) {
	if pipeline != nil {
		b.run = pipeline.Start(b)
	}
}

// Keep stores a record that has been through the pipeline. A service or environment that the pipeline
// has changed must come from CleanName, and a resource or scope from NewResource.
func (b *Batch) Keep(position int, record *Record, origin *event.Origin) {
	if k := &b.kept; !bytes.Equal(k.Service, origin.Service) || !bytes.Equal(k.Environment, origin.Environment) ||
		!bytes.Equal(k.Resource, origin.Resource) || !bytes.Equal(k.Scope, origin.Scope) {
		k.Service, k.Environment = append(k.Service[:0], origin.Service...), append(k.Environment[:0], origin.Environment...)
		k.Resource, k.Scope = append(k.Resource[:0], origin.Resource...), append(k.Scope[:0], origin.Scope...)
		b.originWritten = false
	}
	sent := b.origin
	b.origin = b.kept
	b.store(position, record)
	b.origin = sent
}

// Drop accepts a record without storing it, and counts it for the project's owner.
func (b *Batch) Drop(reason DropReason) {
	b.dropped[reason]++
	b.Join()
}

// Join accepts a record that has become part of another.
func (b *Batch) Join() {
	b.receipt.Accepted++
	b.unstored++
	b.limitRecords()
}

// CleanName returns a service or an environment as it is stored.
func (b *Batch) CleanName(name []byte) []byte { return b.names.clean(&b.cleaner, name) }

// Attributes returns what r holds.
func (r Resource) Attributes() event.Object { return r.attributes }

// Named returns r with another service and environment, which come from CleanName.
func (r Resource) Named(service, environment []byte) Resource {
	return Resource{service, environment, r.attributes}
}

// Level returns the level that record would be stored with.
func (b *Batch) Level(record *Record) []byte {
	var log event.Log
	b.setLevel(&log, record)
	return log.Level
}

// SetParsedTime gives record a time that was found in its text. One that could not be stored becomes
// an attribute instead, since a line must not be lost for having been parsed.
func (b *Batch) SetParsedTime(record *Record, at time.Time) {
	if b.CanStore(at) {
		record.Time = at
	} else {
		record.Fields = append(record.Fields, OriginalTime(at))
	}
}

// Rehearsal is what a request would have stored.
type Rehearsal struct {
	Receipt
	Frame     []byte
	Positions []int // of each record of Frame
}

// Rehearse decodes records as for a request of project that came at arrival, but stores and counts nothing.
// pipeline may be nil.
func (g *Gate) Rehearse(ctx context.Context, project control.Project, pipeline Pipeline, arrival time.Time, decode func(*Batch) *Refusal) (Rehearsal, *Refusal) {
	memory := &lease{budget: g.budget, ctx: ctx, project: project.ID}
	defer memory.end()
	batch := g.batches.Get().(*Batch)
	defer g.recycle(batch)
	batch.start(memory, event.Logs, project.Retention, 0)
	batch.arrival, batch.positions = arrival, []int{}
	refusal := batch.fill(pipeline, decode)
	return Rehearsal{batch.receipt, bytes.Clone(batch.frame.Bytes()), batch.positions}, refusal
}
