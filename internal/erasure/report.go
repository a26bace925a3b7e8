package erasure

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// The codes of what is counted, apart from signals.
const (
	setAsideCode      = "set_aside"
	issuesCode        = "issues"
	notificationsCode = "notifications"
	budgetsCode       = "budgets"
	alertEntriesCode  = "alert_entries"
	exportsCode       = "exports"
)

var labels = map[string]string{
	event.Logs.String(): "logs", event.Spans.String(): "spans", event.Errors.String(): "errors", event.Calls.String(): "LLM calls",
	event.Activities.String(): "activity events", event.Metrics.String(): "samples of metrics",
	setAsideCode: "records that were set aside", issuesCode: "issues", notificationsCode: "customers' notifications", budgetsCode: "LLM budgets",
	alertEntriesCode: "entries in alerts' history and deliveries", exportsCode: "exported files",
}

func countOf(code string, count int64) erasureCount { return erasureCount{code, labels[code], count} }

var aggregates = Remnant{"aggregates", "The hourly and daily figures of services still count the spans that had already expired. " +
	"They hold no attribute or id: only service, environment, version, category, operation and peer. A search by those alone erases them too."}

// oldAggregates reports whether the range has rollups that outlive their spans, and that the search cannot test.
func (s selection) oldAggregates(ctx context.Context, read reader) (bool, error) {
	if !s.covers(event.Spans) || s.reachesSpanRollups() {
		return false, nil
	}
	days, err := read.number(ctx, s.inProject("aggregates", func(p *clickhouse.Parameters, inProject string) string {
		from := fmt.Sprintf("FROM %s WHERE %s AND %s AND resolution = ", schema.SpanRollups.Name, inProject, onDaysOf(p, s.scope))
		return fmt.Sprintf("SELECT count() %s86400 AND minute NOT IN (SELECT DISTINCT %s %[1]s60)", from, daySQL)
	}))
	return days > 0, err
}

// outOfReach returns what remains whatever is found.
func (e *eraser) outOfReach(s selection) []Remnant {
	remains := e.Beyond(s.Project)
	add := func(applies bool, code, text string) {
		if applies {
			remains = append(remains, Remnant{code, text})
		}
	}
	isProject := s.Kind == control.ProjectErasure
	add(s.Signal != allSignals || !s.From.IsZero() || !s.To.IsZero(), "range", "Events of other signals and other times stay, whether or not they match.")
	add(!isProject && (s.covers(event.Activities) || s.covers(event.Spans)), "hashes",
		"Hashes of trace ids and of activity's ids stay until they expire. The latter keep an erased event from being stored when it is sent again.")
	add(s.Kind == control.CustomerErasure, "spend", "A budget for each customer keeps this period's spend under a hash of the name, so that its limit still holds.")
	add(isProject, "audit", "The organisation's audit log keeps who did what to the project, with the names of its keys, alerts and the like, but not of its customers.")
	add(true, "sent", "What has left the server stays where it went: notices of alerts, downloads, and calls to providers of LLMs.")
	return remains
}

func (e *eraser) preview(ctx context.Context, s selection) (p erasurePreview, err error) {
	read := reader(func(ctx context.Context, statement clickhouse.Statement, visit func(clickhouse.Row) error) error {
		return e.Reads.Reader.Read(ctx, s.scope.Lock(), statement, visit)
	})
	if _, err := e.Cluster.Shards(ctx); err != nil { // or the counts would be too low
		return p, err
	}
	var setAside int64
	for _, src := range e.Sources {
		if !s.covers(src.table.Signal) {
			continue
		}
		statement, err := src.build(ctx, s.scope, "preview", func(b *query.Builder) string { return "SELECT count() " + b.From(s.searchIn(src.table)) })
		if err != nil {
			return p, err
		}
		stored, err := read.number(ctx, statement)
		if err != nil {
			return p, err
		}
		aside, err := e.countAsides(s, src)
		if err != nil {
			return p, err
		}
		p.Erases, setAside = append(p.Erases, countOf(src.table.Signal.String(), stored)), setAside+aside
	}
	if s.covers(event.Metrics) {
		samples, err := s.previewSamples(ctx, read)
		if err != nil {
			return p, err
		}
		p.Erases = append(p.Erases, countOf(event.Metrics.String(), samples))
	}
	if setAside > 0 {
		p.Erases = append(p.Erases, countOf(setAsideCode, setAside))
	}
	for _, count := range p.Erases {
		p.Total += count.Count
	}
	old, err := s.oldAggregates(ctx, read)
	if p.Remains = e.outOfReach(s); old {
		p.Remains = slices.Insert(p.Remains, 0, aggregates)
	}
	return p, err
}

func (s selection) previewSamples(ctx context.Context, read reader) (int64, error) {
	if s.Kind == control.ProjectErasure {
		return s.countOfProject(ctx, read, schema.MetricSamples)
	}
	_, series, err := s.matchingSeries(ctx, read)
	if err != nil {
		return 0, err
	}
	return s.countSamples(ctx, read, series)
}

func (w *work) receipt() erasureReceipt {
	r := erasureReceipt{Finished: time.Now().UTC().Truncate(time.Second), Total: w.state.Others[setAsideCode], Remains: append(w.state.Remains, w.outOfReach(w.selection)...)}
	rows := map[string]int64{}
	for _, found := range w.state.Found {
		rows[found.Signal] += found.Rows
	}
	for _, table := range eventTables {
		if name := table.Signal.String(); w.covers(table.Signal) {
			r.Erased, r.Total = append(r.Erased, countOf(name, rows[name])), r.Total+rows[name]
		}
	}
	for _, code := range []string{setAsideCode, issuesCode, notificationsCode, budgetsCode, alertEntriesCode, exportsCode} {
		if count := w.state.Others[code]; count > 0 {
			r.Erased = append(r.Erased, countOf(code, count))
		}
	}
	return r
}
