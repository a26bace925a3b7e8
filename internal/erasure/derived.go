package erasure

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/clock"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
)

const (
	// A shorter text is within too many others to say that they quote it.
	leastQuoted = 3
	// The notices that close an erased group of an alert get this long to be delivered, and so deleted.
	deliveryPatience = 10 * time.Second
	// Each value that is looked for in every field costs a read of all the project's events.
	maxProbedValues = 10
)

// gone is the terms of the search that no event of the project matches any more. Only those tell what to erase
// elsewhere: in level:error user:ann, the level is still that of other events.
type gone []*query.Term

func (g gone) match(record texts) bool {
	return slices.ContainsFunc(g, func(t *query.Term) bool { return query.Match(t, record) })
}

// spelling returns what a term spells out, or "".
func spelling(t *query.Term) (value string) {
	switch t.Operator {
	case query.Is:
		value = t.Value
	case query.Like:
		value = slices.MaxFunc(t.Pieces, func(a, b string) int { return len(a) - len(b) })
	}
	if len(value) < leastQuoted {
		return ""
	}
	return value
}

// values returns the spellings of the terms.
func (g gone) values() (values []string) {
	for _, t := range g {
		if value := spelling(t); value != "" {
			values = append(values, value)
		}
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// quotedIn finds a whole value only as a word, so that erasing ann leaves what says cannot. Any letter beyond ASCII
// parts words, since some scripts have no spaces.
func (g gone) quotedIn() func(text string) bool {
	var patterns []*regexp.Regexp
	for _, t := range g {
		pattern := regexp.QuoteMeta(spelling(t))
		if pattern == "" {
			continue
		}
		if t.Operator == query.Is {
			pattern = `(?:^|[^a-z0-9])` + pattern + `(?:$|[^a-z0-9])`
		}
		patterns = append(patterns, regexp.MustCompile("(?i)"+strings.ToValidUTF8(pattern, ".")))
	}
	return func(text string) bool {
		return slices.ContainsFunc(patterns, func(p *regexp.Regexp) bool { return p.MatchString(text) })
	}
}

// eraseDerived erases what was copied or made from the events.
func (w *work) eraseDerived(ctx context.Context) error {
	w.pass = 0
	g, err := w.findGone(ctx)
	if err != nil {
		return err
	}
	for _, part := range []struct {
		step  string
		erase func(context.Context, gone) error
	}{
		{"rollups", w.eraseSpanRollups}, {"issues", w.retitleIssues}, {"placements", w.erasePlacements}, {"customers", w.eraseCustomers},
		{"alerts", w.eraseAlerts}, {"copies", w.eraseCopies}, {"mentions", w.findMentions},
	} {
		if err := w.step(ctx, part.step, func() error { return part.erase(ctx, g) }); err != nil {
			return err
		}
	}
	return nil
}

// findGone reads each signal to its end once at most, since every row that it meets rules out a term.
func (w *work) findGone(ctx context.Context) (gone, error) {
	g := gone(wanted(w.search))
	if w.customer != "" { // also if the product has already sent more
		return g, nil
	}
	for _, src := range w.Sources {
		for before := 0; len(g) > 0 && len(g) != before; {
			before = len(g)
			statement, err := src.build(ctx, w.whole, "gone", func(b *query.Builder) string {
				var conditions []string
				for _, t := range g {
					conditions = append(conditions, b.Condition(t))
				}
				return fmt.Sprintf("SELECT toUInt8(%s) %s LIMIT 1", strings.Join(conditions, "), toUInt8("), b.From(anyOf(g)))
			})
			if errors.Is(err, query.ErrBodiesNotField) { // a search of another signal, which no call can match
				break
			}
			if err == nil {
				asked := slices.Clone(g)
				err = w.readForJob(ctx, statement, func(row clickhouse.Row) error {
					g = slices.DeleteFunc(g, func(t *query.Term) bool { return row.Int(slices.Index(asked, t)) != 0 })
					return nil
				})
			}
			if err != nil {
				return nil, err
			}
		}
	}
	if len(g) == 0 {
		return nil, nil
	}
	err := w.eachSeries(ctx, w.readForJob, w.whole, func(_ uint64, labels texts) {
		g = slices.DeleteFunc(g, func(t *query.Term) bool { return query.Match(t, labels) })
	})
	return g, err
}

func anyOf(terms []*query.Term) (search query.Or) {
	for _, t := range terms {
		search = append(search, t)
	}
	return search
}

// retitleIssues finds those that are named after an event which had expired before it could be erased.
func (w *work) retitleIssues(ctx context.Context, g gone) error {
	if !w.covers(event.Errors) || len(g) == 0 || !w.From.IsZero() {
		return nil
	}
	headed, err := w.Store.IssuesHeaded(ctx, w.Erasure, func(h control.Heading) bool {
		heading := texts{query.MessageField: h.Title + "\n" + h.Culprit, schema.Title.Name: h.Title, schema.Culprit.Name: h.Culprit}
		return g.match(heading) && query.Match(w.search, heading)
	})
	if err != nil || len(headed) == 0 {
		return err
	}
	if err := w.Store.NoteErasedErrors(ctx, w.Erasure, headed); err != nil {
		return err
	}
	return w.recountIssues(ctx)
}

// eraseCustomers deletes the incidents and notifications whose failures are all erased, and what else a customer has.
func (w *work) eraseCustomers(ctx context.Context, _ gone) error {
	if !w.covers(event.Activities) {
		return nil
	}
	types, err := w.Store.NotifiedTypes(ctx, w.Project)
	if w.customer != "" {
		maps.DeleteFunc(types, func(t control.CustomerType, _ bool) bool { return t.Customer != w.customer })
	} else if err == nil && len(types) > 0 {
		err = w.readForJob(ctx, w.inProject("failures", func(_ *clickhouse.Parameters, inProject string) string {
			return fmt.Sprintf("SELECT DISTINCT customer, type FROM %s WHERE %s AND outcome = 'failed'", schema.ActivityFeed.Name, inProject)
		}), func(row clickhouse.Row) error {
			delete(types, control.CustomerType{Customer: string(row.Text(0)), Type: string(row.Text(1))})
			return nil
		})
	}
	if err != nil {
		return err
	}
	notifications, err := w.Customers.ForgetIncidents(ctx, w.Project, types)
	if w.state.Others[notificationsCode] += notifications; err != nil || w.customer == "" {
		return err
	}
	budgets, err := w.Budgets.Forget(ctx, w.Project, w.customer)
	w.state.Others[budgetsCode] += budgets
	return errors.Join(err, w.Customers.ForgetDebugModes(ctx, w.Project, w.customer), w.Store.UnnameCustomer(ctx, w.Project, w.customer))
}

func (w *work) eraseAlerts(ctx context.Context, g gone) error {
	quoted := g.quotedIn()
	quotes := func(group map[string]string, summary string) bool {
		_, ofIssue := group["issue"] // whose title is in the summary
		return g.match(group) || ofIssue && (g.match(texts{query.MessageField: summary}) || quoted(summary))
	}
	if err := w.Alerts.Forget(ctx, w.Project, quotes); err != nil {
		return err
	}
	changes, err := w.Store.ForgetAlertHistory(ctx, w.Project, quotes)
	w.state.Others[alertEntriesCode] += changes
	for giveUp := time.Now().Add(deliveryPatience); err == nil; {
		var deleted, waiting int64
		deleted, waiting, err = w.Store.ForgetDeliveries(ctx, w.Project, quotes)
		if w.state.Others[alertEntriesCode] += deleted; waiting == 0 {
			break
		}
		if time.Now().After(giveUp) {
			w.remain("notices", "%d notices of alerts name an erased group and wait for their channel. Erase again once they are delivered.", waiting)
			break
		}
		err = errors.Join(err, clock.Sleep(ctx, deliveryPatience/20))
	}
	return err
}

func (w *work) eraseCopies(ctx context.Context, g gone) error {
	if err := w.forgetElsewhere(ctx, ""); err != nil {
		return err
	}
	files, err := w.Exports.Purge(ctx, w.Project)
	w.state.Others[exportsCode] += int64(files)
	return errors.Join(err, w.Rollups.Discard(ctx, w.Project), w.Tally.ForgetExamples(ctx, w.Project, g.quotedIn()))
}

// findMentions names what still has an erased value, and is for a person to judge.
func (w *work) findMentions(ctx context.Context, g gone) error {
	if remnant, err := w.oldAggregates(ctx, w.readForJob); err != nil {
		return err
	} else if remnant {
		w.remain(aggregates.Code, "%s", aggregates.Text)
	}
	values, quoted := g.values(), g.quotedIn()
	if len(values) == 0 {
		return nil
	}
	written, err := w.Store.Written(ctx, w.Project, func(text string) bool {
		unescaped, _ := url.QueryUnescape(text) // a saved search is a query string
		return quoted(text) || quoted(unescaped)
	})
	if err != nil {
		return err
	}
	if len(written) > 0 {
		w.remain("written", "What people wrote is not changed, and these have an erased value: %s.", control.Abridge(strings.Join(written, ", "), 1000))
	}
	var elsewhere []string
	for _, src := range w.Sources {
		statement, err := src.build(ctx, w.whole, "mentions", func(b *query.Builder) string {
			var conditions []string
			for _, value := range values[:min(len(values), maxProbedValues)] {
				id := query.ID{Text: value, Spellings: slices.Compact([]string{value, strings.ToLower(value)})}
				for _, probe := range append(b.IndexedProbes(id), b.ScanProbe(id)) {
					conditions = append(conditions, probe.Condition)
				}
			}
			return "SELECT count() " + b.From(query.And{}, "("+strings.Join(conditions, " OR ")+")")
		})
		if err != nil {
			return err
		}
		if rows, err := reader(w.readForJob).number(ctx, statement); err != nil {
			return err
		} else if rows > 0 {
			elsewhere = append(elsewhere, fmt.Sprintf("%s: %d", labels[src.table.Signal.String()], rows))
		}
	}
	if len(elsewhere) > 0 {
		w.remain("mentions", "Other events may have an erased value in another field or in their text (%s). Look the value up as an id to see which, and erase those by a search.",
			strings.Join(elsewhere, ", "))
	}
	return nil
}
