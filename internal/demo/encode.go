package demo

import (
	"bytes"
	"context"
	"encoding/hex"
	"log/slog"
	"math"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/plimsoll/plimsoll/internal/event"
)

// encodeJSON returns the lines of the services that write JSON, as their logger would.
func encodeJSON(lines []line) []byte {
	var body bytes.Buffer
	handler := slog.NewJSONHandler(&body, nil)
	for _, l := range lines {
		if !l.pod.writesJSON {
			continue
		}
		record := l.Clone()
		if record.AddAttrs(l.pod.resource...); l.spanID != [8]byte{} {
			record.Add("trace_id", hex.EncodeToString(l.traceID[:]), "span_id", hex.EncodeToString(l.spanID[:]))
		}
		_ = handler.Handle(context.Background(), record) // a buffer takes any write
	}
	return body.Bytes()
}

// encodeLogs returns the lines of the other services as an ExportLogsServiceRequest. The numbers
// here are those of the fields in OTLP's logs.proto, trace.proto and common.proto.
func encodeLogs(lines []line) message {
	var request export
	for _, l := range lines {
		if !l.pod.writesJSON {
			request.add(l.pod, l.encode)
		}
	}
	return request.encode()
}

// encodeSpans returns an ExportTraceServiceRequest.
func encodeSpans(spans []*span) message {
	var request export
	for _, s := range spans {
		request.add(s.pod, s.encode)
	}
	return request.encode()
}

// export gathers records by pod. Requests of all signals have the same layout around them.
type export struct {
	pods    []*pod
	records map[*pod]message
}

func (e *export) add(from *pod, record func(message) message) {
	if e.records == nil {
		e.records = map[*pod]message{}
	}
	if e.records[from] == nil {
		e.pods = append(e.pods, from)
	}
	e.records[from] = e.records[from].nested(2, record)
}

func (e *export) encode() (request message) {
	for _, p := range e.pods {
		request = request.nested(1, func(m message) message {
			return m.bytes(1, message{}.attributes(1, p.resource...)).bytes(2, e.records[p])
		})
	}
	return request
}

func (l line) encode(m message) message {
	const infoSeverity = 9 // slog's levels are spaced as OTLP's are, with info at 0
	m = m.fixed(1, uint64(l.Time.UnixNano())).varint(2, uint64(infoSeverity+l.Level)).value(5, slog.StringValue(l.Message))
	for attribute := range l.Attrs {
		m = m.attributes(6, attribute)
	}
	if l.spanID != [8]byte{} {
		m = m.bytes(9, l.traceID[:]).bytes(10, l.spanID[:])
	}
	return m
}

func (s *span) encode(m message) message {
	if m = m.bytes(1, s.traceID[:]).bytes(2, s.spanID[:]); s.parent != nil {
		m = m.bytes(4, s.parent.spanID[:])
	}
	m = m.text(5, s.name).varint(6, uint64(s.kind)).fixed(7, uint64(s.start+s.began)).fixed(8, uint64(s.start+s.ended)).attributes(9, s.attributes...)
	for _, e := range s.events {
		m = m.bytes(11, message{}.fixed(1, uint64(s.start+e.at)).text(2, e.name).attributes(3, e.attributes...))
	}
	if s.link != nil {
		m = m.bytes(13, message{}.bytes(1, s.link.traceID[:]).bytes(2, s.link.spanID[:]))
	}
	if s.failure != "" {
		m = m.bytes(15, message{}.text(2, s.failure).varint(3, uint64(event.StatusError)))
	}
	return m
}

// message is an encoded protocol buffer. Its methods append a field.
type message []byte

func (m message) bytes(field protowire.Number, value []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), value)
}

func (m message) varint(field protowire.Number, value uint64) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), value)
}

func (m message) fixed(field protowire.Number, value uint64) message {
	return protowire.AppendFixed64(protowire.AppendTag(m, field, protowire.Fixed64Type), value)
}

func (m message) double(field protowire.Number, value float64) message {
	return m.fixed(field, math.Float64bits(value))
}

func (m message) zigzag(field protowire.Number, value int64) message {
	return m.varint(field, protowire.EncodeZigZag(value))
}

func (m message) text(field protowire.Number, value string) message {
	return protowire.AppendString(protowire.AppendTag(m, field, protowire.BytesType), value)
}

// nested appends a message in place, and then its length, for which one byte is mostly enough.
func (m message) nested(field protowire.Number, write func(message) message) message {
	m = append(protowire.AppendTag(m, field, protowire.BytesType), 0)
	start := len(m)
	m = write(m)
	var length [10]byte
	return slices.Replace(m, start-1, start, protowire.AppendVarint(length[:0], uint64(len(m)-start))...)
}

func (m message) attributes(field protowire.Number, attributes ...slog.Attr) message {
	for _, a := range attributes {
		m = m.nested(field, func(m message) message { return m.text(1, a.Key).value(2, a.Value) })
	}
	return m
}

func (m message) value(field protowire.Number, value slog.Value) message {
	return m.nested(field, func(m message) message {
		switch value.Kind() {
		case slog.KindBool:
			return m.varint(2, protowire.EncodeBool(value.Bool()))
		case slog.KindInt64:
			return m.varint(3, uint64(value.Int64()))
		case slog.KindFloat64:
			return m.double(4, value.Float64())
		default:
			return m.text(1, value.String())
		}
	})
}
