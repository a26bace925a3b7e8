package erasure

import (
	"cmp"
	"context"
	"fmt"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// A mutation holds the ids that it deletes in memory, at about 50 bytes each, and this process at 16.
const callsPerRound = 2_000_000

// eraseCalls deletes the selected calls with all their reports and bodies.
func (w *work) eraseCalls(ctx context.Context, src Source) error {
	for round := 1; ; round++ {
		name := fmt.Sprint("llm", round)
		found, err := w.find(ctx, name, event.Calls, func(found *finding) error { return w.listCalls(ctx, src, found) })
		if err != nil || found.Keys == 0 {
			return err
		}
		for _, table := range []*schema.Table{schema.Bodies, schema.Calls} {
			if err := w.mutateListed(ctx, name+"-"+table.Name, w.inProject("delete", func(_ *clickhouse.Parameters, inProject string) string {
				return fmt.Sprintf("ALTER TABLE %s DELETE WHERE %s AND %s", table.Name, inProject, w.isListed(schema.CallID))
			})); err != nil {
				return err
			}
		}
		if found.Keys < callsPerRound {
			return nil
		}
	}
}

// isListed keeps a large set from the bloom filter, in which some of so many ids would be found everywhere.
func (w *work) isListed(column schema.Column) string {
	return fmt.Sprintf("reinterpretAsUInt128(%s) IN (SELECT reinterpretAsUInt128(id) FROM %s)", column.Name, w.keys())
}

// clauses returns the FROM and WHERE of a query for ids of calls.
type clauses func(*query.Builder) string

func (w *work) listCalls(ctx context.Context, src Source, found *finding) error {
	setAside, err := w.eraseAsides(ctx, src)
	if err != nil {
		return err
	}
	search := w.searchIn(src.table)
	counted, uncounted := func(b *query.Builder) string { return b.From(search) }, w.uncounted(search, setAside)
	anyAtAll, err := src.build(ctx, w.scope, "calls", func(b *query.Builder) string {
		sql := "SELECT 1 " + counted(b)
		for _, from := range uncounted {
			sql += " UNION ALL SELECT 1 " + from(b)
		}
		return "SELECT * FROM (" + sql + ") LIMIT 1"
	})
	if err != nil {
		return err
	}
	calls := w.newKeyList()
	if exists, err := reader(w.readForJob).number(ctx, anyAtAll); err != nil || exists == 0 {
		return cmp.Or(err, w.eraseBodyAsides(calls))
	}
	err = w.list(ctx, src, calls, func(b *query.Builder) string { return fmt.Sprint(counted(b), " LIMIT ", callsPerRound) })
	found.Rows = int64(calls.Rows)
	for _, from := range uncounted {
		if room := callsPerRound - calls.Rows; err == nil && room > 0 {
			err = w.list(ctx, src, calls, func(b *query.Builder) string { return fmt.Sprint(from(b), " LIMIT ", room) })
		}
	}
	if err == nil && w.customer != "" && calls.Rows > 0 && found.Rows < callsPerRound {
		err = w.list(ctx, src, calls, w.claimedByEchoes)
	}
	// A report may have given way to one that later gave way itself.
	for before := 0; err == nil && calls.Rows > before; {
		before = calls.Rows
		err = w.list(ctx, src, calls, w.echoesOfListed)
	}
	if found.Keys = int64(calls.Rows); err == nil {
		err = w.eraseBodyAsides(calls)
	}
	if err == nil {
		err = w.storeKeys(ctx, calls)
	}
	if err != nil {
		return err
	}
	return w.paused(ctx, event.Calls, nothing) // a batch that is still in flight would store them again
}

// list adds the ids that a query finds on any shard. The query can read those that are listed already.
func (w *work) list(ctx context.Context, src Source, calls *keyList, from clauses) error {
	build := func() (clickhouse.Statement, error) {
		return src.build(ctx, w.scope, "list", func(b *query.Builder) string { return "SELECT id " + from(b) })
	}
	statement, err := build()
	if err != nil {
		return err
	}
	if calls.Rows > 0 {
		statement.With = calls.Block
	}
	var more [][16]byte // the list must hold still while it is being sent
	if err := w.readForJob(ctx, statement, func(row clickhouse.Row) error {
		more = append(more, [16]byte(row.Text(0)))
		return nil
	}); err != nil {
		return err
	}
	for _, id := range more {
		calls.ids.Set(calls.Rows, id)
		calls.Rows++
	}
	return unchanged(statement, build)
}

// uncounted returns what is to go although no call that counts matches the search.
func (w *work) uncounted(search query.Node, setAside []string) (all []clauses) {
	if len(setAside) > 0 {
		all = append(all, func(b *query.Builder) string {
			return fmt.Sprintf("FROM (SELECT toFixedString(unhex(arrayJoin(%s)), 16) AS id)", b.Texts(setAside))
		})
	}
	if !isPositive(search) { // that an echo lacks something says nothing of its call
		return all
	}
	all = append(all, func(b *query.Builder) string {
		retracted := b.FromParted(schema.Calls, query.And{}, []string{fmt.Sprint("standing = ", schema.Retracts)})
		isEcho := fmt.Sprintf("(standing = %d OR standing = %d AND id IN (SELECT id %s))", schema.Echoes, schema.Counts, retracted)
		return b.FromParted(schema.Calls, search, []string{b.During(w.scope) + " AND " + isEcho})
	})
	if len(query.Terms(search)) > 0 && testsOnly(search, query.MessageField) { // bodies whose call never came
		all = append(all, func(b *query.Builder) string {
			calls := b.FromParted(schema.Calls, search, []string{"1"})
			return b.FromParted(schema.Bodies, search, []string{fmt.Sprintf("%s AND id NOT IN (SELECT id %s)", b.During(w.scope), calls)})
		})
	}
	return all
}

// claimedByEchoes is the proxied calls of which only their spans say whose they are.
func (w *work) claimedByEchoes(b *query.Builder) string {
	listed := b.FromParted(schema.Calls, query.And{}, []string{"notEmpty(twin) AND " + w.isListed(schema.CallID)})
	return b.FromParted(schema.Calls, query.Equal(schema.Customer.Name, ""), []string{fmt.Sprintf("id IN (SELECT twin %s)", listed)})
}

func (w *work) echoesOfListed(b *query.Builder) string {
	return b.FromParted(schema.Calls, query.And{}, []string{
		fmt.Sprintf("standing != %d AND %s AND NOT %s", schema.Counts, w.isListed(schema.Twin), w.isListed(schema.CallID)),
	})
}
