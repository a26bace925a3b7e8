package alerts

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/query"
)

// ClickHouse takes some milliseconds for a statement however little it reads, so rules share statements.
const (
	mostSharedColumns   = 32
	mostSharedQuestions = 500
	mostSharedRows      = 20_000
)

const serviceField = "service"

// sharing is a rule's search, taken apart so that it can share a statement with others.
type sharing struct {
	// service is the one that the search requires, if any. Rules that differ only in it are rows of one column.
	service string
	rest    query.Node
	restKey string
	// projected says that ClickHouse keeps counts by all the fields that the rule tests.
	projected bool
}

func share(search query.Node, aggregate explore.Aggregate) (s sharing) {
	rest, isAnd := search.(query.And)
	if !isAnd {
		rest = query.And{search}
	}
	for i, node := range rest {
		if term, isTerm := node.(*query.Term); isTerm && term.Field == serviceField && term.Operator == query.Is && term.Value != "" {
			s.service, rest = term.Value, slices.Delete(slices.Clone(rest), i, i+1)
			break
		}
	}
	s.rest, s.restKey = rest, searchKey(rest)
	s.projected = aggregate.IsOfCounts() && !slices.ContainsFunc(query.Terms(query.And{rest, aggregate.Counts()}), func(t *query.Term) bool {
		return !slices.Contains([]string{serviceField, "environment", "level", "status"}, t.Field)
	})
	return s
}

// searchKey is equal for searches that are written alike.
func searchKey(node query.Node) string {
	list := func(nodes []query.Node) string {
		keys := make([]string, len(nodes))
		for i, n := range nodes {
			keys[i] = searchKey(n)
		}
		slices.Sort(keys)
		return "(" + strings.Join(keys, " ") + ")"
	}
	switch node := node.(type) {
	case query.And:
		return "and" + list(node)
	case query.Or:
		return "or" + list(node)
	case query.Not:
		return "not " + searchKey(node.Node)
	}
	term := node.(*query.Term)
	return fmt.Sprintf("%q%q%q%q", term.Field, term.Operator, term.Value, term.Pieces)
}

// question asks for a rule's aggregate from a time on.
type question struct {
	*rule
	from   time.Time
	answer *answer
}

func (q question) column() string { return q.aggregate.Name + " of " + q.shared.restKey }

// statement is questions that one query answers. They have the same range and groups, and all or none name a service.
type statement []question

// plan divides the questions about one scope and time among statements.
func plan(questions []question) (statements []statement) {
	type likeness struct {
		from                  time.Time
		by                    string
		hasService, projected bool
	}
	alike := map[likeness][]question{}
	for _, q := range questions {
		key := likeness{q.from, fmt.Sprintf("%q", q.by), q.shared.service != "", q.shared.projected}
		alike[key] = append(alike[key], q)
	}
	for _, all := range alike {
		statements = append(statements, divide(all)...)
	}
	return statements
}

// divide keeps together the questions of one column. Columns that one rule alone wants go by service, since each
// is worked out for the rows of every service in its statement.
func divide(questions []question) (statements []statement) {
	byColumn := map[string][]question{}
	for _, q := range questions {
		byColumn[q.column()] = append(byColumn[q.column()], q)
	}
	columns := sortedKeys(byColumn)
	slices.SortStableFunc(columns, func(a, b string) int {
		return cmp.Or(cmp.Compare(len(byColumn[b]), len(byColumn[a])), cmp.Compare(byColumn[a][0].shared.service, byColumn[b][0].shared.service))
	})
	for some := range slices.Chunk(columns, mostSharedColumns) {
		var together statement
		for _, column := range some {
			together = append(together, byColumn[column]...)
		}
		statements = slices.AppendSeq(statements, slices.Chunk(together, mostSharedQuestions))
	}
	return statements
}

// rowsColumn names the count of the rows that a question is about. It tells a total of 0 from a group that is not there.
func (q question) rowsColumn() string {
	if len(q.by) == 0 || !q.aggregate.IsTotal() {
		return ""
	}
	return "count of " + q.shared.restKey
}

// request returns what to ask. The first aggregate is the first question's, and orders the groups.
func (s statement) request() (query.Node, explore.StatsRequest) {
	request := explore.StatsRequest{By: s[0].by, Limit: mostRemembered}
	services, rests := map[string]query.Node{}, map[string]query.Node{}
	for _, q := range s {
		if rests[q.shared.restKey] = q.shared.rest; q.shared.service != "" {
			services[q.shared.service] = query.Equal(serviceField, q.shared.service)
		}
	}
	for _, q := range s {
		add := func(name string, aggregate explore.Aggregate) {
			if name == "" || slices.ContainsFunc(request.Aggregates, func(a explore.Aggregate) bool { return a.Name == name }) {
				return
			}
			if aggregate.Name = name; len(rests) > 1 {
				aggregate = aggregate.Of(name, q.shared.rest)
			}
			request.Aggregates = append(request.Aggregates, aggregate)
		}
		add(q.column(), q.aggregate)
		add(q.rowsColumn(), explore.Count("", nil))
	}
	if len(s) > 1 {
		request.Limit, request.ManySearches = mostSharedRows, !s[0].shared.projected
	}
	if len(services) > 1 && !slices.Contains(request.By, serviceField) {
		request.By = append(slices.Clone(request.By), serviceField)
	}
	search := query.And{anyOf(rests)}
	if len(services) > 0 {
		search = append(search, anyOf(services))
	}
	return search, request
}

func anyOf(searches map[string]query.Node) query.Node {
	var all query.Or
	for _, key := range sortedKeys(searches) {
		all = append(all, searches[key])
	}
	return all
}

// distribute gives each question its part of the rows.
func (s statement) distribute(rows []explore.StatsRow, truncated bool) {
	type labelled struct {
		key    string
		labels map[string]string
		values map[string]explore.Value
	}
	byService, isSplit := map[string][]labelled{}, false
	for _, row := range rows {
		var service string
		if _, isSplit = row.Group[serviceField]; isSplit && s[0].shared.service != "" {
			service = textOf(row.Group[serviceField])
		}
		key, labels := groupOf(row, s[0].by)
		byService[service] = append(byService[service], labelled{key, labels, row.Values})
	}
	for _, q := range s {
		own, column, rowsColumn := byService[""], q.column(), q.rowsColumn()
		if isSplit {
			own = byService[q.shared.service]
		}
		*q.answer = answer{groups: make(map[string]measure, len(own)), truncated: truncated}
		for _, row := range own {
			if rowsColumn == "" || numberOf(row.values[rowsColumn]) > 0 {
				q.answer.groups[row.key] = measure{row.labels, numberOf(row.values[column])}
			}
		}
	}
}
