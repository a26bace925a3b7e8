package nodes

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
)

const (
	callPath     = "/calls/"
	errorTrailer = "Plimsoll-Error"
)

var (
	// ErrUnreachable says that a peer did not answer, or was lost in the midst of a call. The call may have had its effect.
	ErrUnreachable = errors.New("another node cannot be reached")
	// ErrUnknownCall says that a peer's build lacks a call, as it may during an upgrade.
	ErrUnknownCall = errors.New("another node runs a version that does not know a call")
)

// Trouble returns whichever of ErrDown, ErrUnreachable and ErrUnknownCall err is, or nil. Each passes once all nodes are well.
func Trouble(err error) error {
	for _, sort := range []error{ErrDown, ErrUnreachable, ErrUnknownCall} {
		if errors.Is(err, sort) {
			return sort
		}
	}
	return nil
}

// None is the question or the answer of a call that has none.
type None struct{}

// HandleStream answers peers' calls of a name. Both ends may write while they read, and each write is sent at once.
// ctx ends when the caller leaves. An error reaches the caller as text. Call it before the server runs.
func (n *Nodes) HandleStream(name string, answer func(ctx context.Context, in io.Reader, out io.Writer) error) {
	if !n.Shared() {
		return
	}
	n.handlers.HandleFunc("POST "+callPath+name, func(w http.ResponseWriter, r *http.Request) {
		out := flushing{w}
		_, _ = out.Write(nil) // the caller waits for the header
		if err := answer(r.Context(), r.Body, out); err != nil {
			w.Header().Set(http.TrailerPrefix+errorTrailer, url.QueryEscape(err.Error()))
		}
	})
}

type flushing struct{ w http.ResponseWriter }

func (f flushing) Write(p []byte) (int, error) {
	written, err := f.w.Write(p)
	if err != nil {
		return written, err
	}
	return written, http.NewResponseController(f.w).Flush()
}

// Stream calls a peer, which reads in; that may be nil. The result gives what the peer writes, and then io.EOF or its error.
// The caller must close it.
func (n *Nodes) Stream(ctx context.Context, peer Peer, name string, in io.Reader) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+peer.ID+callPath+name, in)
	if err != nil {
		return nil, err
	}
	response, err := n.peers.RoundTrip(request)
	if err != nil {
		return nil, lost(ctx, peer, err)
	}
	if response.StatusCode != http.StatusOK {
		return nil, errors.Join(fmt.Errorf("%w: %s lacks %s", ErrUnknownCall, peer, name), response.Body.Close())
	}
	return answer{response.Body, response, peer, ctx}, nil
}

func lost(ctx context.Context, peer Peer, cause error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return fmt.Errorf("%w: %s: %w", ErrUnreachable, peer, cause)
}

type answer struct {
	io.ReadCloser
	response *http.Response
	peer     Peer
	ctx      context.Context
}

func (a answer) Read(p []byte) (int, error) {
	read, err := a.ReadCloser.Read(p)
	switch {
	case err == nil:
	case !errors.Is(err, io.EOF):
		err = lost(a.ctx, a.peer, err)
	case a.response.Trailer.Get(errorTrailer) != "":
		text, _ := url.QueryUnescape(a.response.Trailer.Get(errorTrailer))
		err = fmt.Errorf("%s: %s", a.peer, text)
	}
	return read, err
}

// Handle is HandleStream for one question and one answer in JSON. Builds differ during an upgrade, so only add fields to either.
func Handle[Question, Answer any](n *Nodes, name string, answer func(context.Context, Question) (Answer, error)) {
	n.HandleStream(name, func(ctx context.Context, in io.Reader, out io.Writer) error {
		var question Question
		if err := json.NewDecoder(in).Decode(&question); err != nil {
			return err
		}
		result, err := answer(ctx, question)
		if err != nil {
			return err
		}
		return json.NewEncoder(out).Encode(result)
	})
}

// Call asks a peer what it has given to Handle. Only ctx, or the loss of the peer, ends the wait.
func Call[Answer any](ctx context.Context, n *Nodes, peer Peer, name string, question any) (result Answer, _ error) {
	asked, err := json.Marshal(question)
	if err != nil {
		return result, err
	}
	stream, err := n.Stream(ctx, peer, name, bytes.NewReader(asked))
	if err != nil {
		return result, err
	}
	defer func() { _ = stream.Close() }()
	text, err := io.ReadAll(stream)
	if err != nil {
		return result, err
	}
	err = json.Unmarshal(text, &result)
	return result, err
}

// Tell is Call for an answer that does not matter.
func (n *Nodes) Tell(ctx context.Context, peer Peer, name string, question any) error {
	_, err := Call[json.RawMessage](ctx, n, peer, name, question)
	return err
}
