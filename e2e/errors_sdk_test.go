package e2e

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/getsentry/sentry-go"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

// sdkIssue is what the tests with Sentry's own tools expect of an issue.
type sdkIssue struct {
	ID                    int
	Title, Level, Service string
	Count, Users          int
	FirstRelease          string `json:"first_release"`
	LastRelease           string `json:"last_release"`
}

type sdkFrame struct {
	Function, Filename string
	Line               int
	InApp              bool   `json:"in_app"`
	Source             string `json:"context_line"`
}

type sdkEvent struct {
	Title, Environment string
	Fingerprint        string
	TraceID            string `json:"trace_id"`
	IssueID            int    `json:"issue_id"`
	Attributes         fields
	Breadcrumbs        []struct{ Message string }
	Exceptions         []struct {
		Value  string
		Frames []sdkFrame
	}
	Problems []struct{ Reason string } `json:"source_map_problems"`
}

func (e sdkEvent) lastFrames(count int) []sdkFrame {
	frames := e.Exceptions[len(e.Exceptions)-1].Frames
	return frames[max(0, len(frames)-count):]
}

func createDSN(p *harness.Project, name string) string {
	var created struct{ DSN string }
	p.Call("POST", "/dsns", harness.JSON(fields{"name": name})).Into(&created)
	return created.DSN
}

// issuesAfter returns the issues, most events first, once they have counted so many.
func issuesAfter(t *testing.T, p *harness.Project, events int) []sdkIssue {
	t.Helper()
	var page struct{ Rows []sdkIssue }
	p.WaitReadable()
	harness.Wait(t, fmt.Sprint(events, " events in issues"), func() bool {
		p.Get("/issues", "sort=-count", "limit=1000").Into(&page)
		counted := 0
		for _, issue := range page.Rows {
			counted += issue.Count
		}
		return counted >= events
	})
	return page.Rows
}

// showsOrder expects what each SDK is made to send: two errors and a message, a log, and the two spans around them.
func showsOrder(t *testing.T, p *harness.Project, trace, kind string, raisedAt sdkFrame) {
	t.Helper()
	issues := issuesAfter(t, p, 3)
	if len(issues) != 2 {
		t.Fatalf("got the issues %+v, want two", issues)
	}
	contains(t, "the title", issues[0].Title, kind+": no invoice ")
	equal(t, "the issues", issues, []sdkIssue{
		{issues[0].ID, issues[0].Title, "error", "checkout", 2, 1, "shop@1.2.3", "shop@1.2.3"},
		{issues[1].ID, "stock is low", "warn", "checkout", 1, 1, "shop@1.2.3", "shop@1.2.3"},
	})
	var event sdkEvent
	reply := p.Get(fmt.Sprintf("/issues/%d/events/latest", issues[0].ID))
	reply.Into(&event)
	equal(t, "the trace, environment, tag and cause", []any{event.TraceID, event.Environment, event.Attributes["plan"], event.Exceptions[0].Value},
		[]any{trace, "staging", "team", "the ledger is closed"})
	equal(t, "it has the breadcrumb", slices.Contains(event.Breadcrumbs, struct{ Message string }{"opened the cart"}), true)
	last := event.lastFrames(1)[0]
	equal(t, "where it was raised", sdkFrame{Function: last.Function, Filename: filepath.Base(last.Filename), InApp: last.InApp}, raisedAt)
	equal(t, "problems with source maps", event.Problems, nil)
	contains(t, "the event", reply.Body, `"password":"[REDACTED]"`)

	waitSpans(t, p, 2)
	spans := p.Trace(trace)
	slices.SortFunc(spans, func(a, b harness.Span) int { return strings.Compare(a.Name, b.Name) })
	equal(t, "the spans", []string{spans[0].Name, spans[0].Kind, spans[0].Service, spans[1].Name, spans[1].ParentID},
		[]string{"POST /orders", "server", "checkout", "SELECT * FROM invoices", spans[0].SpanID})
	p.WaitRows(1)
	line := only(t, p.Rows("q=order:7"))
	equal(t, "the log", []string{line.Message, line.Level, line.Service, line.Environment, line.TraceID}, []string{"charged twice", "warn", "checkout", "staging", trace})
}

func findInvoice(hub *sentry.Hub, number int) {
	hub.CaptureException(fmt.Errorf("no invoice %d: %w", number, errors.New("the ledger is closed")))
}

func TestSentrysGoSDK(t *testing.T) {
	t.Parallel()
	p := suite.NewProject(t)
	client, err := sentry.NewClient(sentry.ClientOptions{
		Dsn: createDSN(p, "checkout"), Release: "shop@1.2.3", Environment: "staging", EnableTracing: true, TracesSampleRate: 1,
	})
	harness.Check(t, err)
	defer client.Close()
	hub := sentry.NewHub(client, sentry.NewScope())
	hub.Scope().SetUser(sentry.User{ID: "u42"})
	hub.Scope().SetTag("plan", "team")
	hub.Scope().SetContext("login", sentry.Context{"password": "hunter2hunter2"})

	order := sentry.StartTransaction(sentry.SetHubOnContext(context.Background(), hub), "POST /orders", sentry.WithOpName("http.server"))
	order.StartChild("db", sentry.WithDescription("SELECT * FROM invoices")).Finish()
	hub.AddBreadcrumb(&sentry.Breadcrumb{Category: "cart", Message: "opened the cart"}, nil)
	findInvoice(hub, 17)
	findInvoice(hub, 942)
	hub.Scope().SetLevel(sentry.LevelWarning)
	hub.CaptureMessage("stock is low")
	sentry.NewLogger(order.Context()).Warn().Int("order", 7).Emit("charged twice")
	order.Finish()
	equal(t, "flushed", hub.Flush(harness.Patience), true)
	showsOrder(t, p, order.TraceID.String(), "*fmt.wrapError", sdkFrame{Function: "findInvoice", Filename: "errors_sdk_test.go", InApp: true})
}

func TestSentrysNodeSDK(t *testing.T) {
	t.Parallel()
	for _, spans := range []string{"static", "stream"} { // the first sends a transaction
		t.Run(spans, func(t *testing.T) {
			t.Parallel()
			p := suite.NewProject(t)
			trace := strings.TrimSpace(runNode(t, nil, "testdata/node/sentry.js", createDSN(p, "checkout"), spans))
			showsOrder(t, p, trace, "RangeError", sdkFrame{Function: "findInvoice", Filename: "sentry.js", InApp: true})
		})
	}
}

func TestMinifiedNodeBuildsShareAnIssue(t *testing.T) {
	t.Parallel()
	p := suite.NewProject(t)
	dsn, byID, byURL := createDSN(p, "checkout"), buildShop(t, 1), buildShop(t, 2)
	run := func(built, release string, events int) (event sdkEvent) {
		scripts, err := filepath.Glob(built + "/*.mjs")
		harness.Check(t, err)
		id := strings.TrimSpace(runNode(t, []string{"DSN=" + dsn, "RELEASE=" + release}, only(t, scripts)))
		issuesAfter(t, p, events)
		reply := p.Get("/errors/" + id)
		reply.Into(&event)
		lacks(t, "the event", reply.Body, "hunter2")
		return event
	}
	sentryCLI(t, p, "sourcemaps", "inject", byID)
	early := run(byID, "shop@1", 1)
	contains(t, "the problem before the upload", only(t, early.Problems).Reason, "no source map with the debug id")

	sentryCLI(t, p, "sourcemaps", "upload", byID)
	sentryCLI(t, p, "sourcemaps", "upload", "--release=shop@2", "--url-prefix=~"+byURL, byURL)
	first, second := run(byID, "shop@1", 2), run(byURL, "shop@2", 3)
	for moved, event := range map[int]sdkEvent{0: first, 10: second} {
		frames := event.lastFrames(3)
		for i := range frames {
			frames[i].Filename = filepath.Base(frames[i].Filename)
		}
		equal(t, "the frames", frames, []sdkFrame{
			{"handleOrder", "server.js", 7, true, `  checkout({ owner: "a", expired: true });`},
			{"checkout", "till.ts", 11 + moved, true, "  new Till().charge(card);"},
			{"Till.charge", "till.ts", 6 + moved, true, "    if (card.expired) throw new RangeError(`${gateway.name} declined a card`);"},
		})
	}
	equal(t, "the issue of both builds", issuesAfter(t, p, 3)[0], sdkIssue{first.IssueID, "RangeError: Café 🛒 declined a card", "error", "checkout", 2, 0, "shop@1", "shop@2"})
}
