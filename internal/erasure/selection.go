package erasure

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/genai"
	"github.com/plimsoll/plimsoll/internal/intake"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
)

const (
	allSignals = "all"
	day        = 24 * time.Hour
)

// customerFields name a row's customer in a signal that has no field of its own for that.
var customerFields = append([]string{"customer", "customer_id"}, genai.CustomerAttributes...)

// selection is the events that an erasure is of.
type selection struct {
	control.Erasure
	search   query.Node
	customer string
	// scope reaches past retention, since what has expired may still be on disk.
	scope, whole query.Scope
}

func newSelection(e control.Erasure) (s selection, err error) {
	now, epoch := time.Now(), time.Unix(0, 0)
	s = selection{Erasure: e, search: query.And{}, whole: query.NewScope(e.Project, nil, now.Sub(epoch), now).WithBodies(nil, epoch)}
	// Nothing that was acknowledged before the order is later than this, however long the job has waited since.
	if s.scope = s.whole.Since(e.From).Before(e.Ordered.Add(time.Second + intake.MaxClockLead)); !e.To.IsZero() {
		s.scope = s.scope.Before(e.To)
	}
	switch e.Kind {
	case control.SearchErasure:
		s.search, err = query.Parse(*e.Subject)
	case control.CustomerErasure:
		var named query.Or
		for _, field := range customerFields {
			named = append(named, query.Equal(field, *e.Subject))
		}
		s.search, s.customer = named, *e.Subject
	}
	return s, err
}

func (s selection) covers(signal event.Signal) bool {
	return s.Signal == allSignals || s.Signal == signal.String()
}

func (s selection) holds(nanos int64) bool {
	return nanos >= s.scope.From().UnixNano() && nanos < s.scope.To().UnixNano()
}

// searchIn leaves an event that has a customer of its own to that customer, whichever other its attributes name.
func (s selection) searchIn(table *schema.Table) query.Node {
	if s.customer != "" && table.Has(schema.Customer) {
		return query.Equal(schema.Customer.Name, s.customer)
	}
	return s.search
}

// build returns the statement that write makes of a source's table.
func (src Source) build(ctx context.Context, scope query.Scope, purpose string, write func(*query.Builder) string) (clickhouse.Statement, error) {
	places, err := src.catalog.Project(ctx, scope.Lock().Project)
	if err == nil {
		err = src.catalog.Refresh(ctx, places)
	}
	if err != nil {
		return clickhouse.Statement{}, err
	}
	table := src.table
	if table.Traces != nil { // a mutation would run the look-up of a trace's minutes for every part
		table = new(*table)
		table.Traces = nil
	}
	b := query.NewBuilder(table, scope, places)
	sql := write(b)
	return b.Statement("erasure-"+purpose, sql), b.Err()
}

// deletion turns the clauses of a Builder into a mutation.
func deletion(from string) string {
	table, condition, _ := strings.Cut(strings.TrimPrefix(from, "FROM "), " WHERE ")
	return fmt.Sprintf("ALTER TABLE %s DELETE WHERE %s", table, condition)
}

// inProject starts a statement that needs no search.
func (s selection) inProject(purpose string, write func(p *clickhouse.Parameters, inProject string) string) clickhouse.Statement {
	statement := clickhouse.Statement{Name: "erasure-" + purpose}
	statement.SQL = write(&statement.Parameters, "project = "+statement.Parameters.Uint(uint64(s.Project)))
	return statement
}

// wanted returns the terms of a search that are under no negation.
func wanted(search query.Node) (terms []*query.Term) {
	var nodes []query.Node
	switch node := search.(type) {
	case query.And:
		nodes = node
	case query.Or:
		nodes = node
	case *query.Term:
		return []*query.Term{node}
	}
	for _, node := range nodes {
		terms = append(terms, wanted(node)...)
	}
	return terms
}

// isPositive reports whether a search matches only by what a row has, and never by what it lacks.
func isPositive(search query.Node) bool { return len(wanted(search)) == len(query.Terms(search)) }

// testsOnly reports whether all of a search's terms are on some fields.
func testsOnly(search query.Node, fields ...string) bool {
	return !slices.ContainsFunc(query.Terms(search), func(t *query.Term) bool { return !slices.Contains(fields, t.Field) })
}

// texts is a query.Record of labels, or of other things that are no events.
type texts map[string]string

// Own also finds a label by the name that its attribute had.
func (t texts) Own(field string) (text string, isOwn bool) {
	if text, isOwn = t[field]; !isOwn {
		text, isOwn = t[strings.ReplaceAll(field, ".", "_")]
	}
	return text, isOwn
}

func (texts) Objects() (none [3]event.Object) { return none }
