package clickhouse

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"time"

	"github.com/ClickHouse/ch-go/proto"

	"github.com/plimsoll/plimsoll/internal/event"
)

const (
	guestHelloTimeout = 5 * time.Second
	guestWriteTimeout = 10 * time.Second
	guestIdleTimeout  = time.Hour
)

// ErrorCode is one of ClickHouse's, by which its clients tell failures apart.
type ErrorCode proto.Error

// The codes with which a Guest is refused.
const (
	CodeBadQuery ErrorCode = 62   // SYNTAX_ERROR
	CodeBusy     ErrorCode = 202  // TOO_MANY_SIMULTANEOUS_QUERIES
	CodeFailed   ErrorCode = 1002 // UNKNOWN_EXCEPTION
	CodeBadLogin ErrorCode = 516  // AUTHENTICATION_FAILED
)

// Guest is a client of the native protocol, to which Plimsoll is a ClickHouse server. No byte that it sends reaches
// ClickHouse as it came: each query is written anew, with an id and settings of ours.
type Guest struct {
	User, Password string

	console  *Console
	conn     net.Conn
	in       wire
	revision int

	requests chan request // closed when the guest has left
	early    *request     // one that came while the last answer was being finished
}

// GuestQuery is what a Guest asks.
type GuestQuery struct {
	SQL  string
	sent proto.Query
}

// Accept reads a client's greeting. Answer it with Welcome or Refuse, and close conn in the end.
func (c *Console) Accept(conn net.Conn) (*Guest, error) {
	g := &Guest{console: c, conn: conn, in: wire{in: bufio.NewReader(conn)}, requests: make(chan request)}
	if err := conn.SetDeadline(time.Now().Add(guestHelloTimeout)); err != nil {
		return nil, err
	}
	hello, err := g.in.hello()
	switch {
	case errors.Is(err, errNotNative):
		_, _ = io.WriteString(conn, "HTTP/1.0 400 Bad Request\r\n\r\n"+err.Error()+", not HTTP\n")
	case err == nil && hello.ProtocolVersion < oldestRevision:
		err = errors.New("this client is too old; use one from 2022 or later")
		_ = g.Refuse(CodeFailed, err.Error())
	}
	g.User, g.Password, g.revision = hello.User, hello.Password, hello.ProtocolVersion
	return g, err
}

func (g *Guest) send(encode func(*proto.Buffer)) error {
	var packet proto.Buffer
	encode(&packet)
	if err := g.conn.SetWriteDeadline(time.Now().Add(guestWriteTimeout)); err != nil {
		return err
	}
	_, err := g.conn.Write(packet.Buf)
	return err
}

// Refuse answers the greeting or a query with an error.
func (g *Guest) Refuse(code ErrorCode, message string) error {
	return g.send(func(packet *proto.Buffer) {
		proto.ServerCodeException.Encode(packet)
		(&proto.Exception{Code: proto.Error(code), Name: "DB::Exception", Message: message}).EncodeAware(packet, g.revision)
	})
}

// Welcome answers the greeting with ClickHouse's version. The guest is read from until ctx ends and its connection is closed.
func (g *Guest) Welcome(ctx context.Context, project event.ProjectID) error {
	entry, _, err := g.console.plan(shardless(Heavy(ctx)), project)
	if err != nil {
		return err
	}
	p := g.console.pool
	if entry != nil {
		p = g.console.at(entry, true)
	}
	connection, err := p.connections.Acquire(ctx)
	if err != nil {
		return typed(ctx, err)
	}
	hello := connection.Value().ServerInfo()
	connection.Release()
	hello.Revision, hello.Timezone, hello.DisplayName = g.revision, "UTC", "plimsoll"
	if err := g.send(func(packet *proto.Buffer) { hello.EncodeAware(packet, g.revision) }); err != nil {
		return err
	}
	go g.listen(ctx)
	return nil
}

func (g *Guest) listen(ctx context.Context) {
	defer close(g.requests)
	_ = g.conn.SetReadDeadline(time.Now().Add(guestIdleTimeout)) // on a closed connection the read fails too
	if proto.FeatureAddendum.In(g.revision) {
		g.in.skip("t")
	}
	for {
		next, err := g.in.request(g.revision)
		if err != nil {
			return
		}
		_ = g.conn.SetReadDeadline(time.Now().Add(guestIdleTimeout))
		select {
		case g.requests <- next:
		case <-ctx.Done():
			return
		}
	}
}

// Next waits for a query, which is to be answered with Relay or Refuse. After an error, there is no other.
func (g *Guest) Next() (GuestQuery, error) {
	for {
		var next request
		var isThere bool
		if g.early != nil {
			next, g.early = *g.early, nil
		} else if next, isThere = <-g.requests; !isThere {
			if errors.Is(g.in.err, errPacketTooBig) || errors.Is(g.in.err, errTableSent) {
				_ = g.Refuse(CodeBadQuery, g.in.err.Error())
			}
			return GuestQuery{}, cmp.Or(g.in.err, io.EOF)
		}
		switch next.code {
		case proto.ClientCodeQuery:
			return GuestQuery{next.query.Body, next.query}, nil
		case proto.ClientCodePing:
			if err := g.send(proto.ServerCodePong.Encode); err != nil {
				return GuestQuery{}, err
			}
		}
	}
}
