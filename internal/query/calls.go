package query

import (
	"fmt"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/schema"
)

// unindexedID keeps a large set from the bloom filter, in which some of so many ids would be found everywhere.
const unindexedID = "reinterpretAsUInt128(id)"

// hasEchoes reports whether some of the table's rows do not count.
func (b *Builder) hasEchoes() bool { return b.table == schema.Calls }

var counts = fmt.Sprint("standing = ", schema.Counts)

// retracted returns a query for something of each retraction of a row in scope.
func (b *Builder) retracted(selected string) string {
	return fmt.Sprintf("(SELECT %s %s AND %s)", selected, schema.RetractionsSQL(b.inProject()), b.near(schema.MaxCallReach))
}

// near is true of the minutes within a margin of the scope.
func (b *Builder) near(margin time.Duration) string {
	return b.minutesOf(max(0, b.scope.from-int64(margin)), b.scope.to+int64(margin))
}

// NearAny is true of the minutes within a margin of any of some instants, and perhaps of those between.
func (b *Builder) NearAny(instants []time.Time, margin time.Duration) string {
	const mostStretches = 100
	instants = slices.SortedFunc(slices.Values(instants), time.Time.Compare)
	gap := max(2*margin, instants[len(instants)-1].Sub(instants[0])/mostStretches)
	var stretches []string
	for first, last := 0, 0; last < len(instants); last++ {
		if last == len(instants)-1 || instants[last+1].Sub(instants[last]) > gap {
			stretches = append(stretches, b.minutesOf(max(0, instants[first].Add(-margin).UnixNano()), instants[last].Add(margin).UnixNano()+1))
			first = last + 1
		}
	}
	return anyOf(stretches...)
}

// IDIn returns the condition that a column has one of some ids of 32 hexadecimal digits.
func (b *Builder) IDIn(column schema.Column, ids []string) string {
	return fmt.Sprintf("%s IN (SELECT toFixedString(unhex(arrayJoin(%s)), 16))", column.Name, b.Texts(ids))
}

// counted is true of one row for each call. The count is known before the rows are read, and where it is 0 no id is.
func (b *Builder) counted() string {
	return allOf(counts, anyOf(b.retracted("count()")+" = 0", unindexedID+" NOT IN "+b.retracted(unindexedID)))
}

// FromEchoes returns the FROM and WHERE clauses for the reports that gave way to calls in scope.
func (b *Builder) FromEchoes(conditions ...string) string {
	return b.fromTable(b.table, And{}, append(conditions, not(counts), b.near(schema.MaxEchoDistance))...)
}

// orItsEcho is true of a call if a condition holds for any report of it.
func (b *Builder) orItsEcho(condition string) string {
	return fmt.Sprintf("id IN (SELECT if(%s, id, twin) %s)", counts, b.fromTable(b.table, And{}, condition, b.near(schema.MaxEchoDistance)))
}

// FromSummed is FromParts for counts and sums. They are those of the added parts less those of the subtracted,
// which lets whole hours of calls come from a projection.
func (b *Builder) FromSummed(search Node) (added, subtracted []string) {
	if !b.hasEchoes() || Tests(search, MessageField) {
		return b.FromParts(search), nil
	}
	const hour = int64(time.Hour)
	from, to := b.scope.from, b.scope.to
	rest := b.between(from, to)
	if first, last := roundUp(from, time.Hour), to/hour*hour; first < last {
		added = append(added, b.fromTable(b.table, search, counts, schema.HourSQL+" >= "+b.Second(first/hour*3600), schema.HourSQL+" < "+b.Second(last/hour*3600)))
		rest = anyOf(b.between(from, first), b.between(last, to))
	}
	isRetracted := fmt.Sprintf("(witness, minute, %s) IN %s", unindexedID, b.retracted("witness, retracted_minute, "+unindexedID))
	return append(added, b.fromTable(b.table, search, counts, rest)), []string{b.fromTable(b.table, search, counts, b.between(from, to), isRetracted)}
}
