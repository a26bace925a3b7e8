package activity_test

import (
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/schema"
)

func (p *project) pages(viewer event.Viewer, all bool, limit int) string {
	var pages []string
	for cursor, more := "", true; more; more = cursor != "" {
		page := must(p.Feed(p.t.Context(), viewer, all, cursor, limit))
		pages, cursor = append(pages, idsOf(page.Rows)), page.NextCursor
	}
	return strings.Join(pages, " | ")
}

func testFeed(p *project) {
	now := time.Now()
	milestone := did("m", now.Add(-29*day), event.ActivitySucceeded)
	milestone.Milestone = true
	p.load(
		p.frame(did("f1", now, event.ActivityFailed), did("s", now, event.ActivitySucceeded), did("f2", now, event.ActivityFailed), did("f3", now, event.ActivityFailed),
			did("w", now.Add(-1), event.ActivityWarning), did("i", now.Add(-2), event.ActivityInfo), milestone, did("old", now.Add(-30*day), event.ActivityFailed),
			of("acme2", did("theirs", now, event.ActivityFailed))),
		p.frameFrom("mail", "staging", did("staged", now, event.ActivityFailed)))
	p.same("the feed", p.pages(p.acme(), false, 2), "f3 f2 | f1 w | m")
	p.same("in debug mode", p.pages(p.acme(), true, 2), "f3 f2 | s f1 | w i | m")
	p.same("in one page", p.pages(p.acme(), false, 5), "f3 f2 f1 w m")
	staging := event.Viewer{Project: p.id, Customer: "acme", Environment: "staging"}
	p.same("another environment", p.pages(staging, true, 0), "staged")
	staging.Services = []string{"shop"}
	p.same("for a restricted member", asJSON(must(p.Feed(p.t.Context(), staging, true, "", 0))), `{"rows":[]}`)
}

func testShown(p *project) {
	a := did("a", time.Now().Truncate(time.Second), event.ActivityFailed)
	a.Message, a.CorrelationID, a.TraceID, a.Latency, a.HasLatency = []byte("no table"), []byte("c-1"), [16]byte{1}, 340250*time.Microsecond, true
	a.Stages = []event.Stage{{Name: []byte("queue"), Duration: 20 * time.Millisecond}, {Name: []byte("database"), Duration: 300 * time.Millisecond}, {Name: []byte("dns_lookup"), Duration: 440 * time.Microsecond}}
	a.Context = event.AppendObject(nil, []event.Attribute{{Key: []byte("host"), Value: event.StringValue([]byte("db1"))}, {Key: []byte("rows"), Value: event.IntValue(1<<53 + 1)}})
	p.load(p.frame(a))
	p.settings.ContextKeys = []string{"rows"}
	want := fmt.Sprintf(`{"id":"a","time":%s,"type":"delivery","outcome":"failed","failure_category":"table_missing","message":"no table","milestone":false,`+
		`"latency_ms":340.25,"stages":{"queue":20,"database":300,"dns_lookup":0.44},"stage_summary":"340 ms: 20 in the queue, 300 in your database, 0.4 in dns lookup",`+
		`"correlation_id":"c-1","context":{"rows":9007199254740993},"explanation":%s}`, asJSON(time.Unix(0, a.Time).UTC()), asJSON(p.Explain(p.id, "table_missing")))
	p.same("from the table", asJSON(must(p.Feed(p.t.Context(), p.acme(), false, "", 0)).Rows[0]), want)
	p.same("from the pipeline", asJSON(p.Show(&event.StoredActivity{Activity: a, Project: p.id})), want)
}

func testSince(p *project) {
	now := time.Now()
	p.load(p.frame(did("first", now, event.ActivityFailed)))
	p.load(p.frame(did("late", now.Add(-day), event.ActivityFailed), did("fine", now, event.ActivitySucceeded)))
	after := func(id uint64) []event.Stretch { return []event.Stretch{{After: id, Last: math.MaxInt64}} }
	events, _, err := p.Since(p.t.Context(), p.acme(), false, after(0))
	p.same("from the start", idsOf(must(events, err)), "first late")
	first, late := events[0].StreamID, events[1].StreamID
	moved := []event.Stretch{{After: first, Last: late}, {After: first - 1, Last: first, Shift: late + 1 - first}}
	overtaken, _, err := p.Since(p.t.Context(), p.acme(), false, moved)
	p.same("with a batch that was overtaken", fmt.Sprint(idsOf(must(overtaken, err)), " ", overtaken[1].StreamID-late), "late first 1")
	events, more, err := p.Since(p.t.Context(), p.acme(), true, after(first))
	p.same("in debug mode", fmt.Sprint(idsOf(must(events, err)), more), "late finefalse")

	var many []event.Activity
	for i := range 501 {
		many = append(many, did(fmt.Sprint(i), now, event.ActivityWarning))
	}
	p.load(p.frame(many...))
	events, more, err = p.Since(p.t.Context(), p.acme(), false, after(events[1].StreamID))
	p.same("after a long absence", fmt.Sprint(len(must(events, err)), more), "500 true")
	p.same("the largest page", len(must(p.Feed(p.t.Context(), p.acme(), false, "", 1000)).Rows), 200)
}

func testBadInput(p *project) {
	ctx, now := p.t.Context(), time.Now()
	refused := func(status int, word string) func(any, error) {
		return func(_ any, err error) {
			p.t.Helper()
			if problem, _ := errors.AsType[*api.Problem](err); problem == nil || problem.Status != status || !strings.Contains(problem.Detail, word) {
				p.t.Errorf("got %v, want %d about %s", err, status, word)
			}
		}
	}
	refused(http.StatusBadRequest, "cursor")(p.Feed(ctx, p.acme(), false, "' OR 1", 0))
	refused(http.StatusBadRequest, "day, week or month")(p.Metrics(ctx, p.acme(), "year", "", now))
	for _, zone := range []string{"Mars/Olympus", "Local", "+05:30"} {
		refused(http.StatusBadRequest, "time_zone")(p.Metrics(ctx, p.acme(), "", zone, now))
	}
	refused(http.StatusNotFound, "customer")(p.Insights(ctx, event.Viewer{Project: p.id}, now))
	p.same("the latest cursor", p.pages(p.acme(), true, -1)+idsOf(must(p.Feed(ctx, p.acme(), true, "f_____________________", 0)).Rows), "")
}

func testPolicy(p *project) {
	now, other := time.Now(), p.newProject(p.t)
	p.load(p.frame(did("1", now, event.ActivityFailed), of("acme'.*:", did("2", now, event.ActivityFailed)), of("*", did("3", now, event.ActivityFailed))),
		p.frameFrom("mail", "staging", did("4", now, event.ActivityFailed)), other.frameFrom("theirs", "", did("5", now, event.ActivityFailed)))
	own := []*schema.Table{schema.Activity, schema.ActivityFeed, schema.ActivityRollups}
	visible := func(lock schema.Lock, selected, table string) string {
		var found []string
		statement := clickhouse.Statement{Name: "test", SQL: fmt.Sprintf("SELECT DISTINCT %s AS found FROM %s ORDER BY found", selected, table)}
		if err := p.urgent.Read(p.t.Context(), lock, statement, func(row clickhouse.Row) error {
			found = append(found, string(row.Text(0)))
			return nil
		}); err != nil {
			p.t.Fatal(err)
		}
		return strings.Join(found, " ")
	}
	for _, c := range []struct {
		lock schema.Lock
		want string
	}{
		{schema.Lock{Customer: "acme"}, "acme//shop"},
		{schema.Lock{Customer: "acme", Environment: "staging"}, "acme/staging/mail"},
		{schema.Lock{Customer: "acme", Environment: "*"}, ""},
		{schema.Lock{Customer: "*"}, "*//shop"},
		{schema.Lock{Customer: "acme'.*:"}, "acme'.*://shop"},
		{schema.Lock{Customer: "acme", Services: []string{"mail"}}, ""},
		{schema.Lock{Services: []string{"mail"}}, "acme/staging/mail"},
		{schema.Lock{}, "*//shop acme'.*://shop acme//shop acme/staging/mail"},
	} {
		c.lock.Project = p.id
		for _, table := range own {
			p.same(fmt.Sprint(table.Name, c.lock), visible(c.lock, "concat(customer, '/', environment, '/', service)", table.Name), c.want)
		}
	}
	// Every other table that the reader may select from, so that a new one is covered.
	for table := range schema.ReaderRole(clickhouse.DefaultDatabase).RowFilters {
		if slices.ContainsFunc(own, func(t *schema.Table) bool { return strings.HasSuffix(table, t.Name) }) {
			continue
		}
		columns, values := "project", fmt.Sprint(p.id)
		if strings.HasSuffix(table, schema.Calls.Name) { // which has customers too
			columns, values = columns+", customer", values+", 'acme'"
		}
		p.Exec(p.t, fmt.Sprintf("INSERT INTO %s (%s) VALUES (%s)", table, columns, values))
		p.same(table+" for an operator", visible(schema.Lock{Project: p.id, Bodies: true}, "toString(project)", table), p.id)
		p.same(table+" for a customer", visible(schema.Lock{Project: p.id, Bodies: true, Customer: "acme"}, "toString(project)", table), "")
	}
}
