package llmproxy

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
)

const (
	// A compressed reply is read this far for its usage, so that a small one cannot cost minutes.
	maxDecodedBytes = 1 << 30
	// A few dozen events, and little beside what an open stream's connections hold.
	maxUnreadBytes = 8 << 10
)

var errCallerGone = errors.New("the caller takes no more")

// relay passes on the reply, each piece as it comes, and only then reads that piece for the record.
func (x *exchange) relay(reply *http.Response, hideUsage bool) error {
	if x.spends {
		x.hideStoredKey(reply)
	}
	x.keepOnTheProxy(reply)
	encoding, isStream := encodingOf(reply.Header), strings.HasPrefix(strings.ToLower(reply.Header.Get("Content-Type")), "text/event-stream")
	keys := keyFilter{next: x.write}
	filter := usageFilter{next: keys.write}
	pipe := &pipe{x: x, from: reply.Body, to: keys.write, left: reply.ContentLength}
	copyReplyHeader(x.w.Header(), reply)
	if hideUsage && isReadable(encoding) {
		plain, err := decode(encoding, reply.Body) // some compress although they were asked not to
		if err != nil {
			return err
		}
		pipe.from, pipe.to, pipe.left, encoding = plain, filter.write, -1, ""
		x.w.Header().Del("Content-Length")
		x.w.Header().Del("Content-Encoding")
	}
	if x.spends && encoding == "" {
		keys.key = []byte(x.provider.apiKey)
	}
	x.w.WriteHeader(reply.StatusCode)
	if isStream || reply.ContentLength < 0 { // the body may be long in coming
		_ = x.controller.Flush() // if this fails, so does the next write
	}

	buffers := &x.proxy.replyBuffers
	if isStream {
		buffers = &x.proxy.streamBuffers
	}
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	if x.call != nil {
		guarded(func() { x.observe(reply, encoding, pipe, *buffer) })
	}
	for pipe.err == nil { // whatever could not be understood
		_, _ = pipe.Read(*buffer)
	}
	if err := cmp.Or(filter.flush(), keys.flush()); err != nil || errors.Is(pipe.err, io.EOF) {
		return err
	}
	_ = x.controller.Flush() // what the filters held, before the connection is broken
	return pipe.err
}

func (x *exchange) observe(reply *http.Response, encoding string, source io.Reader, buffer []byte) {
	x.call.HTTPStatus = reply.StatusCode
	if id := cmp.Or(reply.Header.Get("X-Request-Id"), reply.Header.Get("Request-Id")); id != "" {
		addField(x.call, "provider.request_id", id)
	}
	x.reader = x.endpoint.NewReader(reply.Header.Get("Content-Type"), reply.StatusCode, x.keepBody)
	plain, err := decode(encoding, source)
	if encoding != "" {
		plain = io.LimitReader(plain, maxDecodedBytes)
	}
	for err == nil {
		var n int
		n, err = plain.Read(buffer)
		x.understand(buffer[:n])
	}
	if !errors.Is(err, io.EOF) { // if the pipe is why, its own mishap takes the place of this one
		x.mishap = &mishap{outcome: event.CallFailed, refusal: refusal{code: "undecodable_reply", message: "the reply was passed on, but could not be decoded: " + err.Error()}}
	}
}

// understand reads each piece until the first token has been timed. After that it reads many at once, which is
// quicker, and leaves the last of them until the caller has gone.
func (x *exchange) understand(piece []byte) {
	if x.call.FirstToken != 0 && len(x.unread)+len(piece) <= maxUnreadBytes {
		x.unread = append(x.unread, piece...)
		return
	}
	x.catchUp()
	_, _ = x.reader.Write(piece) // never fails
	if x.call.FirstToken == 0 && x.reader.SawContent() {
		x.call.FirstToken = int64(time.Since(x.started))
	}
}

func (x *exchange) catchUp() {
	_, _ = x.reader.Write(x.unread) // never fails
	x.unread = x.unread[:0]
}

func (x *exchange) write(piece []byte) error {
	if _, err := x.w.Write(piece); err != nil {
		return errCallerGone
	}
	return nil
}

// pipe is a reply's body, and passes on whatever is read from it. So a decoder, which pulls, holds nothing back.
type pipe struct {
	x    *exchange
	from io.Reader
	to   func([]byte) error
	left int64 // negative when the length is unknown
	err  error // io.EOF after a whole reply
}

func (p *pipe) Read(buffer []byte) (n int, _ error) {
	if p.err != nil {
		return 0, p.err
	}
	p.x.silence.Reset(p.x.proxy.config.Timeout)
	n, p.err = p.from.Read(buffer)
	// A caller may rightly leave on the last byte, before the upstream says that it was the last.
	if p.left -= int64(n); p.left == 0 && n > 0 {
		p.err = io.EOF
	}
	p.err = cmp.Or(p.pass(buffer[:n]), p.err)
	return n, p.err
}

// pass gives the caller a piece at once, in one write however many parts the filters make of it.
func (p *pipe) pass(piece []byte) error {
	x := p.x
	_ = x.controller.SetWriteDeadline(time.Now().Add(x.proxy.config.Timeout)) // fails only without a connection
	if err := p.to(piece); err != nil {
		return err
	}
	if x.controller.Flush() != nil {
		return errCallerGone
	}
	return nil
}
