package query

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// Places tells in which columns a project has stored a key.
type Places interface {
	Of(key string) []string
	// KeysIn returns how many keys have used the slot with an index in schema.Slots.
	KeysIn(slot int) int
}

// Builder makes the parts of one statement on an event table, and binds every value in them.
type Builder struct {
	clickhouse.Parameters
	table  *schema.Table
	scope  Scope
	places Places
	err    error
}

// NewBuilder starts a statement.
func NewBuilder(table *schema.Table, scope Scope, places Places) *Builder {
	return &Builder{table: table, scope: scope, places: places}
}

// Err returns why the statement must not be run, if the reader asked for what it cannot have.
func (b *Builder) Err() error { return b.err }

// Statement finishes the statement.
func (b *Builder) Statement(purpose, sql string) clickhouse.Statement {
	return clickhouse.Statement{Name: b.table.Signal.String() + "-" + purpose, SQL: sql, Parameters: b.Parameters}
}

const minute = int64(time.Minute)

// From returns the FROM and WHERE clauses for the rows in scope that match search and any further conditions.
func (b *Builder) From(search Node, conditions ...string) string {
	return b.from(search, append(conditions, b.between(b.scope.from, b.scope.to))...)
}

// FromParts returns clauses whose rows together are those of From. The first has only whole minutes, so it
// need not read the rows' times and can use the projection; the other, if needed, has the edges.
func (b *Builder) FromParts(search Node) []string {
	from, to := b.scope.from, b.scope.to
	first, last := roundUp(from, time.Minute), to/minute*minute
	if searchesBodies := b.table.Bodies != nil && Tests(search, MessageField); searchesBodies || first >= last || first == from && last == to {
		return []string{b.From(search)}
	}
	return []string{b.from(search, b.between(first, last)), b.from(search, anyOf(b.between(from, first), b.between(last, to)))}
}

// During returns the condition that a row's time is within a narrower scope.
func (b *Builder) During(part Scope) string { return b.between(part.from, part.to) }

// FromParted is From for a table with the same fields, and for some parts of the scope. Each of those is a
// condition that includes what During gives.
func (b *Builder) FromParted(table *schema.Table, search Node, parts []string) string {
	return b.fromTable(table, search, anyOf(parts...))
}

func (b *Builder) from(search Node, conditions ...string) string {
	if b.hasEchoes() {
		conditions = append(conditions, b.counted())
	}
	return b.fromTable(b.table, search, conditions...)
}

func (b *Builder) fromTable(table *schema.Table, search Node, conditions ...string) string {
	lock := b.scope.lock
	conditions = append(conditions, b.Condition(search), b.inProject())
	if lock.Services != nil {
		conditions = append(conditions, "service IN "+b.Texts(lock.Services))
	}
	if lock.Customer != "" {
		conditions = append(conditions, "customer = "+b.Text(lock.Customer), "environment = "+b.Text(lock.Environment))
	}
	return fmt.Sprintf("FROM %s WHERE %s", table.Name, allOf(conditions...))
}

func (b *Builder) inProject() string { return "project = " + b.Uint(uint64(b.scope.lock.Project)) }

func (b *Builder) minutesOf(from, to int64) string {
	if from >= to {
		return never
	}
	return allOf("minute >= "+b.Second(from/minute*60), "minute <= "+b.Second((to-1)/minute*60))
}

func (b *Builder) between(from, to int64) string {
	conditions := []string{b.minutesOf(from, to)}
	if from%minute != 0 {
		conditions = append(conditions, "time >= "+b.Time(from))
	}
	if to%minute != 0 {
		conditions = append(conditions, "time < "+b.Time(to))
	}
	return allOf(conditions...)
}

// Condition returns SQL that is 1 for the rows that node matches and 0, never NULL, for the others.
func (b *Builder) Condition(node Node) string {
	switch node := node.(type) {
	case And:
		return allOf(b.conditions(node)...)
	case Or:
		return anyOf(b.conditions(node)...)
	case Not:
		return not(b.Condition(node.Node))
	}
	term := node.(*Term)
	if term.Operator == Fits && !b.table.HasMessage() {
		return never // patterns are of log messages
	}
	if term.Operator == Fits {
		return b.templateCondition(term.template)
	}
	if term.Field == MessageField && (term.pattern != nil || term.Operator == Is || term.Operator == Exists) {
		return b.messageCondition(term)
	}
	return b.Field(term.Field).condition(term)
}

func (b *Builder) conditions(nodes []Node) []string {
	conditions := make([]string, len(nodes))
	for i, node := range nodes {
		conditions[i] = b.Condition(node)
	}
	return conditions
}

// Folding these here spares ClickHouse reading columns for a condition that cannot matter.
const (
	always = "1"
	never  = "0"
)

func allOf(conditions ...string) string { return combine(conditions, " AND ", always, never) }
func anyOf(conditions ...string) string { return combine(conditions, " OR ", never, always) }

func combine(conditions []string, operator, neutral, decisive string) string {
	if slices.Contains(conditions, decisive) {
		return decisive
	}
	conditions = slices.DeleteFunc(slices.Clone(conditions), func(c string) bool { return c == neutral })
	switch len(conditions) {
	case 0:
		return neutral
	case 1:
		return conditions[0]
	}
	return "(" + strings.Join(conditions, operator) + ")"
}

func not(condition string) string {
	switch condition {
	case always:
		return never
	case never:
		return always
	}
	return "not(" + condition + ")"
}

// IsLookUp reports whether search requires one id, which few rows have and an index finds.
func IsLookUp(table *schema.Table, search Node) bool {
	switch node := search.(type) {
	case And:
		return slices.ContainsFunc(node, func(n Node) bool { return IsLookUp(table, n) })
	case *Term:
		value := event.StringValue([]byte(node.Value))
		isID := node.Field == schema.TraceID.Name || node.Field == schema.EventID.Name ||
			node.Field != MessageField && schema.ClassOf(&value) == schema.UUIDSlot ||
			table == schema.Calls && node.Value != "" && slices.Contains([]string{schema.CallID.Name, schema.ResponseID.Name, schema.Conversation.Name}, node.Field) ||
			table == schema.Activity && node.Value != "" && slices.Contains([]string{schema.ActivityID.Name, schema.CorrelationID.Name}, node.Field)
		return node.Operator == Is && isID
	}
	return false
}
