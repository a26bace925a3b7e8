package clickhouse

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ClickHouse/ch-go"
	"github.com/jackc/puddle/v2"
	"go.opentelemetry.io/otel/trace"
)

const (
	dialTimeout = 3 * time.Second
	// The server's own deadline comes this much after ours, so it matters only if we have vanished.
	serverGrace = 3 * time.Second
)

// pool holds the connections of one account.
type pool struct {
	connections *puddle.Pool[*ch.Client]
	timeout     time.Duration
	settings    []ch.Setting
	// bindsValues says that its SQL holds nothing that a user wrote, so that a trace may show it.
	bindsValues bool
}

func newPool(endpoint Endpoint, size int, timeout time.Duration, settings map[string]any) pool {
	connections, _ := puddle.NewPool(&puddle.Config[*ch.Client]{ // fails only for a size below one
		MaxSize:     int32(max(size, 1)),
		Constructor: endpoint.dial,
		Destructor:  func(client *ch.Client) { _ = client.Close() },
	})
	p := pool{connections: connections, timeout: timeout}
	for name, value := range settings {
		p.settings = append(p.settings, ch.Setting{Key: name, Value: fmt.Sprint(value)})
	}
	return p
}

func (e Endpoint) dial(ctx context.Context) (*ch.Client, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	address, err := e.Address(ctx)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	client, err := ch.Dial(ctx, ch.Options{
		Address: address, TLS: e.tlsFor(address), User: e.User, Password: e.Password, Database: e.Database,
		ClientName: "plimsoll", DialTimeout: dialTimeout, HandshakeTimeout: dialTimeout,
	})
	if err != nil && !ch.IsException(err) {
		return nil, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return client, err
}

// do runs one query to its end, under a deadline that the server knows too.
func (p pool) do(ctx context.Context, query ch.Query) (err error) {
	if trace.SpanFromContext(ctx).IsRecording() {
		var end func(error)
		ctx, end = p.startSpan(ctx, &query)
		defer func() { end(err) }()
	}
	ctx, cancel := context.WithTimeout(ctx, p.timeout)
	defer cancel()
	connection, err := p.connections.Acquire(ctx)
	if err != nil {
		return typed(ctx, err)
	}
	deadline, _ := ctx.Deadline()
	query.Settings = slices.Concat(p.settings, query.Settings) // the later of two wins
	query.Settings = append(query.Settings, ch.SettingInt("max_execution_time", int((time.Until(deadline)+serverGrace).Seconds())))

	// Hanging up cancels the query on the server, and ends a read that the driver would sit in.
	client := connection.Value()
	keep := context.AfterFunc(ctx, func() { _ = client.Close() })
	err = typed(ctx, client.Do(ctx, query))
	if keep() && err == nil {
		connection.Release()
		return nil
	}
	connection.Destroy()
	if errors.Is(err, ErrUnavailable) {
		p.connections.Reset() // the others are as dead
	}
	return err
}

// Queries returns how many have been sent.
func (p pool) Queries() int64 { return p.connections.Stat().AcquireCount() }

// Close hangs up once the queries under way have ended.
func (p pool) Close() { p.connections.Close() }
