package client

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/clock"
)

const (
	firstReconnectWait = 250 * time.Millisecond
	maxReconnectWait   = 10 * time.Second
	// The server's heartbeats come far more often, so this much silence is a dead connection.
	maxSilence = 90 * time.Second
)

// Watcher is told what happens to a live tail.
type Watcher interface {
	Connected()
	Row(row json.RawMessage) error
	// Skipped counts the requests whose rows were left out because the watcher was too slow, and the server's
	// other nodes that it has lost.
	Skipped(requests, nodes int)
	Disconnected(cause error)
}

// Tail follows new rows, reconnecting as needed. It returns nil when ctx ends, and an error when
// the first connection fails, the server refuses for good, or the watcher's Row fails.
func (c Client) Tail(ctx context.Context, project uint32, signal string, query url.Values, watcher Watcher) error {
	t := tail{client: c, request: request{method: http.MethodGet, path: projectPath(project, signal+"/tail"), query: query}, watcher: watcher}
	for {
		err := t.follow(ctx)
		if ctx.Err() != nil {
			return nil
		}
		problem, refused := errors.AsType[*Problem](err)
		if !t.mayReconnect || (refused && !problem.isBusy() && problem.Status < http.StatusInternalServerError) {
			return err
		}
		if t.wait == 0 {
			watcher.Disconnected(err)
		}
		t.wait = min(max(2*t.wait, firstReconnectWait), maxReconnectWait)
		if refused {
			t.wait = max(t.wait, problem.retryAfter)
		}
		_ = clock.Sleep(ctx, t.wait) // the next turn notices that ctx has ended
	}
}

type tail struct {
	client       Client
	request      request
	watcher      Watcher
	mayReconnect bool
	wait         time.Duration // before the latest attempt; 0 once connected
}

// follow reads one connection until it fails.
func (t *tail) follow(ctx context.Context) error {
	ctx, hangUp := context.WithCancelCause(ctx)
	defer hangUp(nil)
	silence := time.AfterFunc(maxSilence, func() { hangUp(errors.New("the server went silent")) })
	defer silence.Stop()

	response, err := t.client.open(ctx, t.request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if !strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		return fmt.Errorf("the answer from %s is not a stream of events", t.client.URL.Redacted())
	}
	t.mayReconnect, t.wait = true, 0
	t.watcher.Connected()

	var name string
	var data []byte
	for lines := bufio.NewReader(response.Body); ; {
		silence.Reset(maxSilence)
		line, err := lines.ReadBytes('\n')
		silence.Stop() // a watcher that blocks, as on a paused pager, is not the server's silence
		if errors.Is(err, io.EOF) {
			return errors.New("the server closed the stream")
		} else if err != nil {
			return err
		}
		switch field, value, _ := bytes.Cut(line, []byte(":")); string(bytes.TrimRight(field, "\r\n")) {
		case "event":
			name = string(bytes.TrimSpace(value))
		case "data":
			data = append(data, value...)
		case "":
			if line[0] == ':' {
				continue
			}
			if err := t.dispatch(name, data); err != nil {
				t.mayReconnect = false
				return err
			}
			name, data = "", nil
		}
	}
}

func (t *tail) dispatch(name string, data []byte) error {
	switch name {
	case "row":
		return t.watcher.Row(data)
	case "skipped":
		var skipped struct{ Requests, Nodes int }
		if err := json.Unmarshal(data, &skipped); err != nil {
			return fmt.Errorf("read a skipped event: %w", err)
		}
		t.watcher.Skipped(skipped.Requests, skipped.Nodes)
	}
	return nil
}
