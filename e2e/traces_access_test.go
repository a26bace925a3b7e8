package e2e

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

// spanReader calls every route of the OpenAPI document that reads spans or what is made from them.
type spanReader struct {
	from, to time.Time
}

type answer struct {
	Status int
	Body   string
}

// replies has each route's answers about traces 1 and 2.
func (r spanReader) replies(p *harness.Project) map[string][2]answer {
	ofSpans, replies := regexp.MustCompile(`\{project\}(/(spans|traces|services|find)\b.*)`), map[string][2]answer{}
	for _, o := range operations(p) {
		found := ofSpans.FindStringSubmatch(o.path)
		if found == nil || !o.isRead() || found[1] == "/spans/around" { // which needs a hidden span's id, and is called apart
			continue
		}
		var answers [2]answer
		for i, trace := range []string{traceID(1), traceID(2)} {
			route := strings.Replace(found[1], "{trace_id}", trace, 1)
			reply := p.Get(route, r.parameters(found[1], trace)...)
			answers[i] = answer{reply.Status, reply.Body}
		}
		replies[found[1]] = answers
	}
	return replies
}

func (r spanReader) parameters(route, trace string) []string {
	if strings.HasPrefix(route, "/traces/") {
		return nil
	}
	within := []string{"from=" + stamp(r.from), "to=" + stamp(r.to)}
	return append(within, map[string][]string{
		"/find":              {"id=" + trace},
		"/spans/values":      {"field=note"},
		"/spans/differences": {"focus=status:error"},
	}[route]...)
}

// Trace 1 has spans on both sides, and trace 2 only hidden ones. No reply to an outsider may change when those arrive.
func TestHiddenSpansChangeNoReply(t *testing.T) {
	t.Parallel()
	p, at := suite.NewProject(t), time.Now().Add(-time.Hour).Truncate(time.Minute)
	other := p.NewProject("other")
	for _, project := range []*harness.Project{p, other} {
		project.SendSpans(spansFrom(fields{"service.name": "cart", "service.version": "1"},
			serverSpan(1, 1, at, time.Second, fields{"attributes": keyValues(fields{"note": "mine"})}), serverSpan(1, 2, at.Add(1), time.Second, childOf(1), failing(), fields{"kind": clientKind})))
		waitSpans(t, project, 2)
	}
	outsiders := map[string]*harness.Project{
		"a token for one service":    p.As(p.Create("/tokens", fields{"name": "cart team", "services": []string{"cart"}}).Token),
		"a member for one service":   p.Join(fields{"email": fmt.Sprintf("spans%d@example.com", p.ID), "role": "member", "services": []string{"cart"}}),
		"another project's own view": other,
	}
	reader, before, tails := spanReader{from: at.Add(-time.Hour), to: at.Add(time.Hour)}, map[string]map[string][2]answer{}, map[string]*harness.Tail{}
	adminBefore := reader.replies(p)
	for who, outsider := range outsiders {
		before[who], tails[who] = reader.replies(outsider), outsider.OfSpans().Tail()
		equal(t, "the trace for "+who, spanIDs(outsider.Trace(traceID(1))), []string{spanID(1), spanID(2)})
	}

	secret := fields{"name": hidden, "attributes": keyValues(fields{"note": hidden, hidden + "_key": 1, "service": "cart"})}
	for i, service := range []string{hidden, hidden, "Cart", "cart,x", ""} {
		start := at.Add(time.Duration(i+1) * 2 * time.Minute)
		p.SendSpans(spansFrom(fields{"service.name": service, "service.version": fmt.Sprint(hidden, i)},
			serverSpan(1, 10+i, start, time.Minute, childOf(2), secret), serverSpan(2, 20+i, start, time.Minute, failing(), secret)))
	}
	waitSpans(t, p, 12)
	var page struct {
		IDs []string `json:"row_ids"`
	}
	p.Get("/spans", "q=service:"+hidden).Into(&page)
	for route, reply := range reader.replies(p) {
		if reply == adminBefore[route] {
			t.Errorf("P%s shows the admin nothing new, so it is not put to the test: %v", route, reply)
		}
	}
	for who, outsider := range outsiders {
		for route, reply := range reader.replies(outsider) {
			equal(t, "P"+route+" for "+who, reply, before[who][route])
		}
		outsider.Get("/spans/around", "row="+page.IDs[0]).Problem(http.StatusNotFound, "no_such_row")
	}
	contains(t, "the spans around a hidden one, for the admin", p.Get("/spans/around", "row="+page.IDs[0]).Body, hidden)

	for _, project := range []*harness.Project{p, other} {
		project.SendSpans(spansOf("cart", serverSpan(3, 3, time.Now(), time.Second)))
	}
	for who, tail := range tails {
		row, _ := tail.Next()
		equal(t, "the first span in the tail of "+who, row.SpanID, spanID(3))
	}
}
