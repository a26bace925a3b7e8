package clickhouse

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"sync"

	"github.com/ClickHouse/ch-go"
)

// SendGrants are what Send needs of the embedded engine.
var SendGrants = []string{"READ, WRITE ON REMOTE", "CREATE TEMPORARY TABLE ON *.*"}

// Send has the embedded engine insert the rows of a SELECT into a table of another server, as that one's account.
// The engine reaches it through this process, so the address and TLS are those of every other connection, and
// nothing more arrives once this process has ended. After an error the table may have some of the rows.
func (a *Admin) Send(ctx context.Context, rows Statement, to *Admin, table string) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	var forwarding sync.WaitGroup
	defer forwarding.Wait()
	open, shut := context.WithCancel(ctx)
	defer shut()
	context.AfterFunc(open, func() { _ = listener.Close() })
	forwarding.Go(func() {
		for {
			engine, err := listener.Accept()
			if err != nil {
				return
			}
			forwarding.Go(func() { to.endpoint.forward(open, engine) })
		}
	})

	p, e := &rows.Parameters, to.endpoint
	rows.SQL = fmt.Sprintf("INSERT INTO FUNCTION remote(%s, %s, %s, %s, %s) %s",
		p.Text(listener.Addr().String()), p.Text(e.Database), p.Text(table), p.Text(e.User), p.Text(e.Password), rows.SQL)
	query := rows.query(rows.uniqueID(), nil)
	query.Settings = append(query.Settings, ch.SettingInt("log_queries", 0))
	if err := a.long.do(ctx, query); err != nil {
		// The engine has many words for a server that has gone.
		return cmp.Or(to.Exec(ctx, Statement{Name: rows.Name, SQL: "SELECT 1"}), err)
	}
	return nil
}

// forward passes bytes between a client and the server until either hangs up.
func (e Endpoint) forward(ctx context.Context, client net.Conn) {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	context.AfterFunc(ctx, func() { _ = client.Close() })
	server, err := e.connect(ctx)
	if err != nil {
		return
	}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	var answers sync.WaitGroup
	answers.Go(func() { _, _ = io.Copy(client, server); hangUp() })
	_, _ = io.Copy(server, client)
	hangUp()
	answers.Wait()
}

// connect returns a connection on which nothing has been said yet.
func (e Endpoint) connect(ctx context.Context) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	address, err := e.Address(ctx)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	server, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	if e.Secure {
		server = tls.Client(server, e.tlsFor(address))
	}
	return server, nil
}
