package sentry

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"hash/maphash"
	"net/url"
	"strconv"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/intake"
)

const (
	// maxListBytes applies to a transaction, and to an item that lists spans or logs. Sentry's own limits are lower.
	maxListBytes = 16 << 20
	// maxHeaderBytes is far more than an SDK's name and a trace's sampling context take.
	maxHeaderBytes = 64 << 10
	// maxPooledBytes is the largest item whose memory is kept for another request.
	maxPooledBytes = 512 << 10

	// A sender's clock is corrected from these errors on. An envelope that seems old may only have been delayed.
	leastLead = time.Minute
	leastLag  = 55 * time.Minute
)

var (
	errCutOff       = intake.Malformed("the envelope is cut off")
	errBadLength    = intake.Malformed("its length is not that of its payload")
	errNotEvent     = intake.Malformed("the body is neither a JSON object nor one in zlib and base64")
	errHeaderSize   = intake.Malformed(fmt.Sprintf("a header line is longer than %d KiB", maxHeaderBytes>>10))
	errListTooLarge = &intake.Refusal{Reason: intake.ErrRecordTooLarge.Reason, Detail: fmt.Sprintf("larger than %d MiB", maxListBytes>>20)}
)

// decoder reads one request at a time.
type decoder struct {
	request  decoding
	tree     tree
	redactor redactor

	// These are only room, for one record at a time.
	fields  []intake.Field
	frames  []event.StackFrame
	details details
}

func newDecoder() *decoder {
	d := new(decoder)
	d.redactor.memo.seed = maphash.MakeSeed()
	return d
}

// decoding is what a decoder knows of its request.
type decoding struct {
	batch   *intake.Batch
	dsnName string
	address func() string

	id       [16]byte // the envelope's, or else that of its event
	idTaken  bool
	drift    time.Duration // to add to the sender's times
	position int           // of the item, from 1
	held     int           // bytes that the request has been charged for the decoder's memory

	// The origin that the envelope's header gives to spans that are sent alone.
	release, environment []byte
}

// release reports whether d is small enough to keep.
func (d *decoder) release() bool {
	d.request = decoding{}
	return cap(d.tree.buffer) <= 2*maxPooledBytes && cap(d.tree.nodes)+cap(d.frames)+cap(d.fields) <= maxPooledBytes/8
}

// parse charges the request for the most that reading source could take, and then indexes it.
func (d *decoder) parse(source []byte) (value, *intake.Refusal) {
	const copies, nodeBytes, objectBytes = 6, 128, 512 // with what is made of them, and room to grow
	values := bytes.Count(source, []byte(",")) + bytes.Count(source, []byte("["))
	size := len(source)*copies + values*nodeBytes + bytes.Count(source, []byte("{"))*objectBytes
	if size > d.request.held {
		if refusal := d.request.batch.Hold(size - d.request.held); refusal != nil {
			return value{}, refusal
		}
		d.request.held = size
	}
	return d.tree.parse(source)
}

// keyInEnvelope finds the key of an envelope that has come through an application's tunnel.
func keyInEnvelope(head []byte) string {
	line, _, _ := bytes.Cut(head[:min(len(head), maxHeaderBytes)], []byte("\n"))
	header, refusal := new(tree).parse(line)
	if refusal != nil {
		return ""
	}
	dsn, err := url.Parse(header.get("dsn").string())
	if err != nil {
		return ""
	}
	return dsn.User.Username()
}

// header reads the line that rest begins with.
func (d *decoder) header(rest []byte) (header value, after []byte, refusal *intake.Refusal) {
	line, after, ended := bytes.Cut(rest, []byte("\n"))
	if len(line) > maxHeaderBytes {
		return header, nil, errHeaderSize
	}
	if header, refusal = d.parse(line); refusal == intake.ErrJSONCutOff && !ended {
		refusal = errCutOff
	}
	return header, after, refusal
}

func (d *decoder) envelope(body []byte) *intake.Refusal {
	header, rest, refusal := d.header(body)
	if refusal != nil {
		explained := *refusal
		explained.Detail = "in the envelope's header: " + refusal.Detail
		return &explained
	}
	r := &d.request
	header.get("event_id").id(r.id[:])
	trace := header.get("trace")
	r.release, r.environment = bytes.Clone(trace.get("release").bytes()), bytes.Clone(trace.get("environment").bytes())
	if sent := header.get("sent_at").time(); !sent.IsZero() {
		if drift := r.batch.Arrival().Sub(sent); drift < -leastLead || drift > leastLag {
			r.drift = drift
		}
	}
	for rest = skipBlank(rest); len(rest) > 0 && !r.batch.Failed(); rest = skipBlank(rest) {
		r.position++
		if rest, refusal = d.item(rest); refusal == errCutOff || refusal != nil && refusal.Passing() {
			return refusal
		} else if refusal != nil { // the next item cannot be found, but those before are whole
			r.batch.Refuse(r.position, refusal)
			break
		}
	}
	return nil
}

func skipBlank(rest []byte) []byte { return bytes.TrimLeft(rest, " \r\n") }

// item reads the item that rest begins with. It returns a refusal only if it is of more than the item.
func (d *decoder) item(rest []byte) (after []byte, refusal *intake.Refusal) {
	header, rest, refusal := d.header(rest)
	if refusal != nil {
		return nil, refusal
	}
	var payload []byte
	if length := header.get("length"); length.exists() {
		size, err := strconv.Atoi(length.string())
		switch {
		case err != nil || size < 0:
			return nil, errBadLength
		case size > len(rest):
			return nil, errCutOff
		case size < len(rest) && rest[size] != '\n' && rest[size] != '\r':
			return nil, errBadLength
		}
		payload, after = rest[:size], rest[size:]
	} else {
		payload, after, _ = bytes.Cut(rest, []byte("\n"))
	}
	return after, d.payload(header.get("type").string(), payload)
}

// payload stores, refuses or skips an item. It returns a refusal only if the request should be sent again.
func (d *decoder) payload(itemType string, payload []byte) *intake.Refusal {
	signal, read := event.Errors, (*decoder).event
	switch itemType {
	case "event":
	case "transaction":
		signal, read = event.Spans, (*decoder).transaction
	case "span":
		signal, read = event.Spans, (*decoder).spans
	case "log":
		signal, read = event.Logs, (*decoder).logs
	default:
		d.request.batch.Skip(skipReason(itemType))
		return nil
	}
	batch := d.request.batch.For(signal, len(payload))
	root, refusal := value{}, errListTooLarge
	if len(payload) <= maxListBytes {
		root, refusal = d.parse(payload)
	}
	switch {
	case refusal != nil && refusal.Passing():
		return refusal
	case refusal != nil:
		batch.Refuse(d.request.position, refusal)
	case itemType == "event" && root.get("type").is("transaction"):
		d.transaction(d.request.batch.For(event.Spans, len(payload)), root)
	case itemType == "event" && len(payload) > intake.MaxRecordBytes:
		batch.Refuse(d.request.position, intake.ErrRecordTooLarge)
	default:
		read(d, batch, root)
	}
	return nil
}

// skipReason names only the types that are known, since each reason is a series of a metric.
func skipReason(itemType string) string {
	switch itemType {
	case "attachment", "check_in", "client_report", "feedback", "profile", "profile_chunk", "replay_event",
		"replay_recording", "replay_video", "session", "sessions", "statsd", "trace_metric", "user_report":
		return "sentry_" + itemType
	}
	return "sentry_other"
}

// store reads the body of the older route: one event, which the oldest SDKs compress without saying so.
func (d *decoder) store(body []byte) (refusal *intake.Refusal) {
	const zlibMethod, zlibInBase64 = "\x78", "e"
	if bytes.HasPrefix(body, []byte(zlibInBase64)) {
		size, err := base64.StdEncoding.Decode(body, body)
		if body = body[:size]; err != nil {
			return errNotEvent
		}
	}
	if bytes.HasPrefix(body, []byte(zlibMethod)) {
		if body, refusal = d.request.batch.Unzlib(body); refusal != nil {
			return refusal
		}
	}
	d.request.position = 1
	return d.payload("event", body)
}

// corrected returns a time of the sender's by the server's clock. Zero stays unknown.
func (r *decoding) corrected(at time.Time) time.Time {
	if at.IsZero() {
		return at
	}
	return at.Add(r.drift)
}
