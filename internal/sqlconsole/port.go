package sqlconsole

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"golang.org/x/net/netutil"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
)

const (
	maxConnections = 1024
	// Grafana keeps up to 50 for a data source.
	maxProjectConnections = 128

	acceptRetryDelay = 100 * time.Millisecond
	badLogin         = "the user or the password is wrong, or the analyst was revoked"
)

func (c *Console) portNumber() int {
	if c.Port == nil {
		return 0
	}
	return c.Port.Addr().(*net.TCPAddr).Port
}

// Serve answers analysts on the port, if there is one, until ctx ends.
func (c *Console) Serve(ctx context.Context) {
	if c.Port == nil {
		return
	}
	listener := netutil.LimitListener(c.Port, maxConnections)
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	var guests sync.WaitGroup
	defer guests.Wait()
	for ctx.Err() == nil {
		if conn, err := listener.Accept(); err == nil {
			guests.Go(func() { c.host(ctx, conn) })
		} else if ctx.Err() == nil {
			slog.Warn("could not accept an analyst's connection", "cause", err)
			time.Sleep(acceptRetryDelay)
		}
	}
}

func (c *Console) host(ctx context.Context, conn net.Conn) {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	guest, err := c.Account.Accept(conn)
	if err != nil {
		return
	}
	analyst, project, found := c.Store.AnalystByPassword(guest.Password)
	if !found || guest.User != userOf(analyst.ID) {
		_ = guest.Refuse(clickhouse.CodeBadLogin, badLogin)
		return
	}
	open := &connection{project.ID, analyst.ID, hangUp}
	defer c.connections.remove(open)
	if c.connections.add(open) > maxProjectConnections {
		_ = guest.Refuse(clickhouse.CodeBusy, fmt.Sprintf("a project's analysts may have %d connections", maxProjectConnections))
		return
	}
	err = c.Reads.GuardFor(ctx, project, func(ctx context.Context) error {
		_, err := c.prepare(ctx)
		return err
	})
	if err == nil {
		err = guest.Welcome(ctx, project.ID)
	}
	if err != nil {
		_ = refuse(ctx, guest, err)
	}
	for err == nil {
		var query clickhouse.GuestQuery
		if query, err = guest.Next(); err == nil {
			err = c.relay(ctx, guest, query)
		}
	}
}

// relay answers one query. An error ends the connection.
func (c *Console) relay(ctx context.Context, guest *clickhouse.Guest, query clickhouse.GuestQuery) error {
	// Each time, so that a change of retention or the project's deletion holds for connections that are open.
	analyst, project, found := c.Store.AnalystByPassword(guest.Password)
	if !found {
		return errors.Join(errors.New(badLogin), guest.Refuse(clickhouse.CodeBadLogin, badLogin))
	}
	err := c.Reads.GuardFor(ctx, project, func(limited context.Context) error {
		allowed, err := c.read(limited, query.SQL, asksCatalogue)
		if err != nil {
			return err
		}
		query.SQL = allowed.formatted
		return guest.Relay(ctx, lockOf(project, analyst.Services, time.Time{}, time.Time{}, time.Now()), query)
	})
	if err == nil || errors.Is(err, clickhouse.ErrCutOff) {
		return err
	}
	return refuse(ctx, guest, err)
}

// refuse shows a guest what the API would show.
func refuse(ctx context.Context, guest *clickhouse.Guest, cause error) error {
	problem, isFitToShow := errors.AsType[*api.Problem](cause)
	switch {
	case !isFitToShow:
		if ctx.Err() == nil {
			slog.Error("could not answer an analyst", "user", guest.User, "cause", cause)
		}
		return guest.Refuse(clickhouse.CodeFailed, "the server failed to answer; its log has the cause")
	case problem.Status == http.StatusBadRequest:
		return guest.Refuse(clickhouse.CodeBadQuery, problem.Detail)
	case problem.RetryAfter > 0:
		return guest.Refuse(clickhouse.CodeBusy, problem.Detail)
	}
	return guest.Refuse(clickhouse.CodeFailed, problem.Detail)
}
