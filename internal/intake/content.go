package intake

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/genai"
	"github.com/plimsoll/plimsoll/internal/spool"
)

const (
	// contentKey marks a span or log record whose content was "moved" to the bodies of LLM calls, or "discarded".
	contentKey = "plimsoll.content"
	// contentIDKey gives a log record outside any span the ids that its content is kept under.
	contentIDKey = "plimsoll.content_id"
)

// sign says on which records an attribute may tell of a language model. The cleaner knows it of each name
// already, so that other records pay nothing to be told apart.
type sign uint8

const (
	onSpans sign = 1 << iota
	onLogs
)

// errTellsOfModel never leaves the Batch.
var errTellsOfModel = new(Refusal)

func signOf(name []byte) sign {
	switch {
	case string(name) == "event.name":
		return onLogs
	case genai.IsEventContent(name):
		return onSpans | onLogs
	case genai.IsSign(name):
		return onSpans
	}
	return 0
}

func tellsOfModel(s sign, field *Field) bool { return s != onLogs || genai.IsEvent(field.Value.Text) }

// takeContent removes the fields that isContent, in place, and returns them.
func takeContent(fields *[]Field, isContent func(name []byte) bool) (content []event.Attribute) {
	*fields = slices.DeleteFunc(*fields, func(field Field) bool {
		taken := len(field.Key) <= MaxKeyBytes && isContent(field.Key)
		if taken {
			content = append(content, event.Attribute{Key: field.Key, Value: field.Value})
		}
		return taken
	})
	return content
}

// sentBytes is at least what attributes took in OTLP.
func sentBytes(attributes []event.Attribute) (size int) {
	const framing = 24
	for i := range attributes {
		value := &attributes[i].Value
		if size += len(attributes[i].Key) + len(value.Text) + framing; value.Kind == event.JSON {
			size += len(value.Text) // each of its values is wrapped several times
		}
	}
	return size
}

func (b *Batch) contentMark() Field {
	if b.retention.DiscardsLLMBodies {
		return DerivedField(contentKey, []byte("discarded"))
	}
	return DerivedField(contentKey, []byte("moved"))
}

// takeContent keeps the content of an event until its span has been accepted, and returns the other fields.
func (l *SpanList) takeContent(name string, fields []Field) []Field {
	content := takeContent(&fields, func(key []byte) bool { return genai.IsContentOf(name, key) })
	for i := range content {
		content[i].Key, content[i].Value.Text = bytes.Clone(content[i].Key), bytes.Clone(content[i].Value.Text)
	}
	if len(content) > 0 {
		l.said = append(l.said, genai.Event{Name: name, Content: content})
	}
	return fields
}

// takeSpanContent leaves in sent what viewers may read, to which the usual limits apply.
func (b *Batch) takeSpanContent(sent *Span) (*genai.Span, *Refusal) {
	span := &genai.Span{Scope: b.origin.Scope, Said: sent.Events.said}
	if len(span.Said) > 0 || slices.ContainsFunc(sent.Fields, func(field Field) bool { return genai.IsSign(field.Key) }) {
		span.Content = takeContent(&sent.Fields, genai.IsContent)
	}
	excess := sent.Excess - sentBytes(span.Content)
	for _, said := range span.Said {
		excess -= sentBytes(said.Content)
	}
	switch {
	case excess > 0:
		return nil, ErrRecordTooLarge
	case len(sent.Fields) > MaxAttributes:
		return nil, ErrTooManyAttributes
	case len(span.Content)+len(span.Said) > 0:
		sent.Fields = append(sent.Fields, b.contentMark())
	}
	return span, nil
}

// addModelSpan stores the call that a span reports, and what was said in it, in the same spool entry as the span.
func (b *Batch) addModelSpan(stored event.Span, span *genai.Span) {
	span.Span = &stored
	room := roomToReshape(span.Content)
	for _, said := range span.Said {
		room += roomToReshape(said.Content)
	}
	if b.holdForContent(room) {
		defer b.releaseForContent(room)
	} else {
		span.Content, span.Said = nil, nil
	}
	if call, isCall := span.Call(); isCall {
		if calls := b.batchFor(event.Calls, call.Time); calls != nil {
			fields := make([]Field, 0, len(call.Attributes))
			for _, a := range call.Attributes {
				if string(a.Key) != contentKey {
					fields = append(fields, Field{Key: a.Key, Value: a.Value})
				}
			}
			if o := &calls.origin; !bytes.Equal(o.Resource, b.origin.Resource) || !bytes.Equal(o.Scope, b.origin.Scope) ||
				!bytes.Equal(o.Service, b.origin.Service) || !bytes.Equal(o.Environment, b.origin.Environment) {
				calls.origin, calls.originWritten = b.origin, false
			}
			if call.Key = int64(b.key); b.retention.DiscardsLLMBodies {
				call.ErrorMessage = "" // it may quote the request, and a call outlives its span
			}
			calls.addCall(&call, fields)
			calls.settle(0, nil)
		}
	}
	if len(span.Content)+len(span.Said) > 0 && !b.retention.DiscardsLLMBodies {
		b.addContent(span.Body())
	}
}

// roomToReshape is about the memory that it takes to make a body of content, each of whose values may become a message.
func roomToReshape(content []event.Attribute) (size int) {
	const copies, perValue = 4, 128
	for i := range content {
		text := content[i].Value.Text
		size += copies*len(text) + perValue*(1+bytes.Count(text, []byte{','}))
	}
	return size
}

// smallContentBytes of memory are not worth asking the budget for.
const smallContentBytes = 1 << 20

// holdForContent takes memory until releaseForContent. Content that can never have it is left out, and tallied.
func (b *Batch) holdForContent(size int) bool {
	if size < smallContentBytes {
		return true
	}
	refusal := b.memory.grow(size)
	if refusal != nil && refusal.Passing() {
		b.failure = refusal
	} else if refusal != nil && b.first != nil {
		b.first.For(event.Bodies, 0).Skip("too_large")
	}
	return refusal == nil
}

func (b *Batch) releaseForContent(size int) {
	if size >= smallContentBytes {
		b.memory.shrink(size)
	}
}

// batchFor returns the request's batch for a record of this time that is made of one of b's, or nil if it cannot be stored.
func (b *Batch) batchFor(signal event.Signal, at int64) *Batch {
	if b.first == nil { // a rehearsal
		return nil
	}
	other := b.first.For(signal, 0)
	if other.failure != nil {
		return nil
	}
	if time.Unix(0, at).Before(other.oldest) {
		other.Skip("too_old")
		return nil
	}
	return other
}

func (b *Batch) addContent(body event.Body) {
	if len(body.Request)+len(body.Response) == 0 {
		return
	}
	if bodies := b.batchFor(event.Bodies, body.Time); bodies != nil {
		bodies.addBody(body, &b.origin)
		bodies.settle(0, nil)
	}
}

// moveLogContent stores the content of a GenAI event as a part of its span's body, and cleans the rest of it.
func (b *Batch) moveLogContent(record *Record, at time.Time) *Refusal {
	var name event.Value
	if i := slices.IndexFunc(record.Fields, func(f Field) bool { return signOf(f.Key) == onLogs && tellsOfModel(onLogs, &f) }); i >= 0 {
		name = record.Fields[i].Value
	}
	said := genai.Event{Name: string(name.Text)}
	said.Content = takeContent(&record.Fields, func(key []byte) bool { return genai.IsContentOf(said.Name, key) })
	if genai.IsMessage(said.Name) {
		said.Message, record.Message = record.Message, name
	}
	if record.Excess > sentBytes(said.Content)+sentBytes([]event.Attribute{{Value: said.Message}}) {
		return ErrRecordTooLarge
	}
	var body event.Body
	if room := roomToReshape(append(said.Content, event.Attribute{Value: said.Message})); b.holdForContent(room) {
		defer b.releaseForContent(room)
		body = said.Body()
	}
	if len(body.Request)+len(body.Response) == 0 {
		return b.cleaner.clean(record.Fields)
	}
	// The messages of a call often share one reading of the clock, and must stay in order.
	body.Time = at.UnixNano() + int64(b.receipt.Accepted)
	record.Fields = append(record.Fields, b.contentMark())
	traceID, spanID := record.TraceID, record.SpanID
	if traceID == [16]byte{} || spanID == [8]byte{} {
		sum := sha256.Sum256(binary.LittleEndian.AppendUint64(slices.Concat(body.Request, body.Response), uint64(body.Time)))
		traceID, spanID = [16]byte(sum[:]), [8]byte(sum[16:])
		record.Fields = append(record.Fields, DerivedField(contentIDKey, fmt.Appendf(nil, "%x/%x", traceID, spanID)))
	}
	refusal := b.cleaner.clean(record.Fields)
	if body.Call = event.SpanCallID(traceID, spanID); refusal == nil && !b.retention.DiscardsLLMBodies {
		b.addContent(body)
	}
	return refusal
}

// salvage stores the usage of a request that the spool has no room for, since its sender may give up before there is.
// A call counts once however often it arrives, but retries would fill the reserve.
func (g *Gate) salvage(project *control.Project, calls *Batch) {
	sum := sha256.Sum256(calls.frame.Bytes())
	key := binary.LittleEndian.AppendUint32(sum[:], uint32(project.ID))
	if _, done := g.salvaged.Get(key); done || calls.receipt.Accepted == 0 {
		return
	}
	entry := spool.Entry{Project: project.ID, SharePercent: project.Limits.SpoolSharePercent}
	if entry.Frames = []spool.Frame{{Signal: event.Calls, Payload: calls.frame.Bytes()}}; g.config.Spool.Append(entry) == nil {
		g.salvaged.Put(key, struct{}{}, 0)
	}
}
