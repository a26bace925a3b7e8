// Package otlp receives OpenTelemetry logs, traces and metrics over HTTP, as protobuf or JSON, and over gRPC.
package otlp

import (
	"cmp"
	"sync"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/genai"
	"github.com/plimsoll/plimsoll/internal/intake"
	"github.com/plimsoll/plimsoll/internal/intake/document"
	"github.com/plimsoll/plimsoll/internal/intake/wire"
)

// service is the export of one signal. The requests of all have the same outline: resources, scopes, records.
type service struct {
	signal                            event.Signal
	path, grpcName, rejectedName      string
	requestKind, groupKind, scopeKind kind
	group, record                     func(*decoder, []byte) *intake.Refusal
}

var (
	logsService = &service{
		event.Logs, "/v1/logs", "opentelemetry.proto.collector.logs.v1.LogsService", "rejectedLogRecords",
		logsRequestKind, resourceLogsKind, scopeLogsKind, (*decoder).group, (*decoder).log,
	}
	traceService = &service{
		event.Spans, "/v1/traces", "opentelemetry.proto.collector.trace.v1.TraceService", "rejectedSpans",
		traceRequestKind, resourceSpansKind, scopeSpansKind, (*decoder).group, (*decoder).span,
	}
	metricsService = &service{
		event.Metrics, "/v1/metrics", "opentelemetry.proto.collector.metrics.v1.MetricsService", "rejectedDataPoints",
		metricsRequestKind, resourceMetricsKind, scopeMetricsKind, (*decoder).metricGroup, nil,
	}
	services = []*service{logsService, traceService, metricsService}
)

// receiver holds what the requests of one service on one listener share.
type receiver struct {
	*service
	gate            *intake.Gate
	resource, scope originPart
	decoders        sync.Pool
}

func newReceiver(s *service, gate *intake.Gate) *receiver {
	return &receiver{
		service:  s,
		gate:     gate,
		resource: originPart{name: "resource", tag: groupResource, read: (*valueReader).readResource},
		scope:    originPart{name: "scope", tag: scopedScope, read: (*valueReader).readScope},
		decoders: sync.Pool{New: func() any { return new(decoder) }},
	}
}

// Decoders returns the decoders of a request of logs as protobuf and as JSON, for a source that has no listener.
func Decoders() (protobuf, json intake.Decoder) {
	r := newReceiver(logsService, nil)
	return r.decodeProtobuf, r.decodeJSON
}

// decoder reads one request in place.
type decoder struct {
	receiver *receiver
	batch    *intake.Batch
	position int // of the current record among all of the request's
	values   valueReader

	// These are for a span's events and links.
	item          valueReader
	events, links intake.SpanList

	object document.Object // of an activity, whose JSON is in item's text

	metricState
	pointState
}

// decodeProtobuf is an intake.Decoder.
func (r *receiver) decodeProtobuf(batch *intake.Batch, body []byte) *intake.Refusal {
	d := r.decoders.Get().(*decoder)
	d.receiver, d.batch, d.position = r, batch, 0
	c := wire.Cursor{Rest: body}
	for c.Next() && !batch.Failed() {
		if c.Tag == requestGroups {
			c.Stop(r.group(d, c.Bytes))
		} else {
			skip(&c, r.requestKind)
		}
	}
	if cap(d.values.text)+cap(d.item.text) <= intake.MaxRecordBytes && cap(d.values.fields)+cap(d.item.fields) <= intake.MaxAttributes && d.object.Release() {
		d.batch, d.events, d.links = nil, d.events.Emptied(), d.links.Emptied()
		d.metricState, d.pointState = metricState{scopeOf: d.scopeOf}, pointState{}
		d.values.release()
		d.item.release()
		r.decoders.Put(d)
	}
	return c.Refusal
}

// group reads the records of one resource.
func (d *decoder) group(message []byte) *intake.Refusal {
	resource, badResource := d.prepare(&d.receiver.resource, message)
	c := wire.Cursor{Rest: message}
	for c.Next() && !d.batch.Failed() {
		switch {
		case c.Tag == groupScopes:
			scope, badScope := d.prepare(&d.receiver.scope, c.Bytes)
			d.batch.SetOrigin(resource, scope)
			c.Stop(d.scoped(c.Bytes, cmp.Or(badResource, badScope)))
		case c.Tag.Number() == groupScopes.Number():
			skip(&c, d.receiver.groupKind)
		}
	}
	return c.Refusal
}

// scoped reads the records of one scope. It refuses each with badOrigin, unless that is nil.
func (d *decoder) scoped(message []byte, badOrigin *intake.Refusal) *intake.Refusal {
	c := wire.Cursor{Rest: message}
	for c.Next() && !d.batch.Failed() {
		if c.Tag.Number() != scopedRecords.Number() {
			continue
		}
		d.position++
		refusal := badOrigin
		switch {
		case refusal != nil:
		case c.Tag != scopedRecords:
			refusal = mistyped(d.receiver.scopeKind, c.Tag)
		case len(c.Bytes) > intake.MaxRecordBytes && !genai.MayHoldContent(c.Bytes):
			refusal = intake.ErrRecordTooLarge
		default:
			refusal = d.receiver.record(d, c.Bytes)
		}
		if refusal != nil {
			d.batch.Refuse(d.position, refusal)
		}
	}
	return c.Refusal
}

// copyID ignores an id of the wrong length, which OTLP takes to mean none.
func copyID(dst, id []byte) {
	if len(id) == len(dst) {
		copy(dst, id)
	}
}
