package llmproxy

import (
	"bytes"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptrace"
	"slices"
	"strconv"
)

const (
	// An error's body is read this far before it is passed on. Real ones are under a few kilobytes.
	maxErrorBytes = 256 << 10
	// The transport writes a bytes.Reader together with the headers, if both fit in its buffer.
	maxJoinedBytes = 4 << 10
)

// send returns the upstream's reply, and whether that has a chunk of usage which only we asked for.
func (x *exchange) send() (reply *http.Response, hideUsage bool, err error) {
	var asking [][]byte
	if x.asked.LacksUsage {
		guarded(func() { asking = x.asked.AskForUsage() })
	}
	if asking != nil {
		header := maps.Clone(x.header)
		header.Del("Content-Encoding")
		header.Set("Accept-Encoding", "identity") // since a chunk is to be taken out
		if reply, err = x.roundTrip(header, asking...); err != nil || !x.mayRefuseUsage(reply) {
			return reply, err == nil && reply.StatusCode < http.StatusMultipleChoices, err
		}
		_ = reply.Body.Close()
	}
	reply, err = x.roundTrip(x.header, x.sent)
	return reply, false, err
}

// mayRefuseUsage reports whether stream_options may be why a request failed. Some servers do not say what they dislike,
// so any complaint counts until the provider is seen to take the option. A refused request costs nothing.
func (x *exchange) mayRefuseUsage(reply *http.Response) bool {
	if reply.StatusCode < http.StatusBadRequest {
		x.provider.takesStreamOptions.Store(true)
		return false
	}
	text := peek(reply)
	return bytes.Contains(text, []byte("stream_options")) || bytes.Contains(text, []byte("include_usage")) ||
		(reply.StatusCode == http.StatusBadRequest || reply.StatusCode == http.StatusUnprocessableEntity) && !x.provider.takesStreamOptions.Load()
}

func (x *exchange) roundTrip(header http.Header, body ...[]byte) (*http.Response, error) {
	request := (&http.Request{Method: x.r.Method, URL: x.target, Header: header}).WithContext(httptrace.WithClientTrace(x.ctx, &httptrace.ClientTrace{
		GotConn:      func(httptrace.GotConnInfo) { x.begun.Add(1) },
		WroteRequest: func(httptrace.WroteRequestInfo) { x.written.Add(1) },
	}))
	for _, piece := range body {
		request.ContentLength += int64(len(piece))
	}
	switch {
	case x.upload != nil:
		request.ContentLength, request.Body = x.r.ContentLength, io.NopCloser(x.upload)
	case request.ContentLength > 0:
		// With GetBody the transport sends again on another connection, if it is sure that the first took nothing.
		request.GetBody = func() (io.ReadCloser, error) { return readerOf(body, request.ContentLength), nil }
		request.Body = readerOf(body, request.ContentLength)
	}
	return x.proxy.config.Transport.RoundTrip(request)
}

func readerOf(pieces [][]byte, length int64) io.ReadCloser {
	if length <= maxJoinedBytes {
		return io.NopCloser(bytes.NewReader(slices.Concat(pieces...)))
	}
	return io.NopCloser(new(net.Buffers(slices.Clone(pieces))))
}

// peek returns the start of an error's text, and leaves the reply to be read from its beginning.
func peek(reply *http.Response) []byte {
	start, _ := io.ReadAll(io.LimitReader(reply.Body, maxErrorBytes)) // the next read fails again
	replaceBody(reply, io.MultiReader(bytes.NewReader(start), reply.Body))
	return decodeStart(encodingOf(reply.Header), start, maxErrorBytes)
}

// edit changes a short reply, which loses its encoding if that makes a difference.
func edit(reply *http.Response, change func([]byte) []byte) {
	text := peek(reply)
	if changed := change(text); !bytes.Equal(changed, text) {
		replaceBody(reply, bytes.NewReader(changed))
		reply.ContentLength = int64(len(changed))
		reply.Header.Set("Content-Length", strconv.Itoa(len(changed)))
		reply.Header.Del("Content-Encoding")
	}
}

func replaceBody(reply *http.Response, body io.Reader) {
	reply.Body = struct {
		io.Reader
		io.Closer
	}{body, reply.Body}
}
