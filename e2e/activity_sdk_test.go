package e2e

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/e2e/harness"
	"github.com/plimsoll/plimsoll/sdk/activity"
)

// forgetful loses the reply to its first request, which the server has stored.
type forgetful struct{ requests int }

func (f *forgetful) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := http.DefaultTransport.RoundTrip(r)
	if f.requests++; f.requests == 1 && err == nil {
		return nil, errors.Join(io.ErrUnexpectedEOF, response.Body.Close())
	}
	return response, err
}

func feedOf(p *harness.Project, token string) []fields {
	var feed struct{ Rows []fields }
	p.Do(harness.Request{Method: http.MethodGet, Path: "/customer/v1/activity", Secret: token}).Into(&feed)
	return feed.Rows
}

func TestGoPackageForActivity(t *testing.T) {
	t.Parallel()
	p := suite.NewProject(t)
	p.Set("/activity/settings", fields{"context_keys": []string{"table"}})
	var log harness.Output
	events, err := activity.NewEmitter(activity.Config{
		URL: p.URL(), Key: p.Key, Service: "delivery", Environment: "eu",
		Client: &http.Client{Transport: &forgetful{}}, Logger: slog.New(slog.NewTextHandler(&log, nil)),
	})
	harness.Check(t, err)
	const customer = "../Åcme & Co."
	ctx := activity.WithCorrelationID(t.Context(), "request-1")
	events.Emit(ctx, activity.Event{
		Customer: customer, Outcome: activity.Failed, FailureCategory: "table_missing", Context: fields{"table": "orders", "host": "db1"},
		Latency: 340 * time.Millisecond, Stages: []activity.Stage{{Name: "queue", Duration: 20 * time.Millisecond}, {Name: "database", Duration: 300 * time.Millisecond}},
	})
	events.Emit(ctx, activity.Event{Customer: customer, Outcome: activity.Failed, FailureCategory: "oops"})
	for range 100 {
		events.Emit(t.Context(), activity.Event{Customer: "globex", Outcome: activity.Warning})
	}
	harness.Check(t, events.Close(t.Context()))
	equal(t, "the counts", events.Stats(), activity.Stats{Sent: 101, Refused: 1})
	contains(t, "the log", log.String(), "sent again", "failure_category must be one of authentication_failed")

	p.WaitRows(0) // of logs
	contains(t, "the count", p.Get("/activity/stats").OK().Body, `"count":101}`)
	contains(t, "the dropped keys", p.Get("/activity/dropped-keys").OK().Body, `"name":"host"`)

	minter, err := activity.NewMinter(activity.MinterConfig{
		URL: p.URL(), Project: p.ID, Credential: p.Create("/minters", fields{"name": "web"}).Key, Environment: "eu", TTL: time.Hour,
	})
	harness.Check(t, err)
	token, err := minter.Mint(t.Context(), customer)
	harness.Check(t, err)
	equal(t, "the token's life", time.Until(token.ExpiresAt).Round(time.Hour/4), time.Hour)
	contains(t, "the hosted page", token.URL, token.Token)
	row := only(t, feedOf(p, token.Token))
	equal(t, "the event", []any{row["correlation_id"], row["context"], row["stage_summary"]},
		[]any{"request-1", fields{"table": "orders"}, "340 ms: 20 in the queue, 300 in your database"})
}

func TestDeliveryExample(t *testing.T) {
	t.Parallel()
	p := suite.NewProject(t)
	service := suite.RunExample(t, root+"/examples/delivery", []string{
		"PLIMSOLL_URL=" + p.URL(), fmt.Sprint("PLIMSOLL_PROJECT=", p.ID), "PLIMSOLL_INGEST_KEY=" + p.Key,
		"PLIMSOLL_MINTER=" + p.Create("/minters", fields{"name": "delivery"}).Key,
	}, "-listen", "127.0.0.1:0")
	harness.Wait(t, "the example to listen", func() bool { return strings.HasSuffix(service.Stdout.String(), "\n") })
	call := func(method, path string) (http.Header, string) {
		request, err := http.NewRequestWithContext(t.Context(), method, strings.Fields(service.Stdout.String())[1]+path, nil)
		harness.Check(t, err)
		response, err := http.DefaultClient.Do(request)
		harness.Check(t, err)
		body, err := io.ReadAll(response.Body)
		harness.Check(t, errors.Join(err, response.Body.Close()))
		return response.Header, string(body)
	}
	_, page := call(http.MethodGet, "/")
	contains(t, "the page", page, fmt.Sprintf(`<script src="%s/customer/embed.js" data-project="%d"`, p.URL(), p.ID))
	_, minted := call(http.MethodGet, "/activity-token")
	call(http.MethodDelete, "/table")
	header, _ := call(http.MethodPost, "/orders")
	service.Signal(syscall.SIGTERM) // the order is still on its way
	service.Succeed(t)

	p.Send(lines(service.Stderr.String())...)
	p.WaitLoaded()
	id := header.Get(activity.Header)
	row := only(t, feedOf(p, fmt.Sprint(object(t, minted)["token"])))
	equal(t, "the failure", []any{row["failure_category"], row["correlation_id"]}, []any{"table_missing", id})
	equal(t, "its logs", len(p.Messages("q=correlation_id:"+id)), 2)
}
