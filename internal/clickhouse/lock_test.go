package clickhouse_test

import (
	"context"
	"io"
	"net"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/clickhouse/clickhousetest"
	"github.com/plimsoll/plimsoll/internal/event"
)

// freezing is a reader that takes nothing more once frozen is closed, as a stopped process does.
type freezing struct {
	io.Reader
	frozen, ended <-chan struct{}
}

func (f freezing) Read(into []byte) (int, error) {
	select {
	case <-f.frozen:
		<-f.ended
		return 0, io.EOF
	default:
		return f.Reader.Read(into)
	}
}

func TestAFrozenNodeLosesItsTurn(t *testing.T) {
	t.Parallel()
	server, frozen := clickhousetest.Start(t), make(chan struct{})
	relay, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = relay.Close() }()
	go func() {
		address, _ := server.Engine.Address(t.Context())
		node, _ := relay.Accept()
		engine, _ := net.Dial("tcp", address)
		go func() { _, _ = io.Copy(engine, node) }()
		_, _ = io.Copy(node, freezing{engine, frozen, t.Context().Done()})
		_, _ = engine.Close(), node.Close()
	}()
	endpoint := server.Endpoint("writer")
	endpoint.Address = func(context.Context) (string, error) { return relay.Addr().String(), nil }
	holder, attempt := clickhouse.NewWriter(endpoint), clickhouse.Attempt{Signal: event.Spans, Shared: true}
	t.Cleanup(holder.Close)
	go func() {
		_ = holder.Try(t.Context(), attempt, func(ctx context.Context) error {
			close(frozen)
			<-ctx.Done()
			return nil
		})
	}()
	<-frozen

	try := func(patience time.Duration) error {
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		defer cancel()
		return server.Writer.Try(ctx, attempt, func(context.Context) error { return nil })
	}
	if try(time.Second) == nil {
		t.Fatal("two nodes had the turn at once")
	}
	began := time.Now()
	if err := try(time.Minute); err != nil {
		t.Fatal(err)
	}
	t.Log("the turn came after", time.Since(began))
}
