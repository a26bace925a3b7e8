package erasure

import (
	"context"
	"fmt"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// A mutation holds the ids that it deletes in memory, at about 50 bytes each.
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
			if err := w.mutate(ctx, name+"-"+table.Name, w.inProject("delete", func(_ *clickhouse.Parameters, inProject string) string {
				return fmt.Sprintf("ALTER TABLE %s DELETE WHERE %s AND %s", table.Name, inProject, w.isListed(schema.CallID))
			})); err != nil {
				return err
			}
		}
		if found.Rows < callsPerRound {
			return nil
		}
	}
}

// isListed keeps a large set from the bloom filter, in which some of so many ids would be found everywhere.
func (w *work) isListed(column schema.Column) string {
	return fmt.Sprintf("reinterpretAsUInt128(%s) IN (SELECT reinterpretAsUInt128(id) FROM %s)", column.Name, w.keys())
}

func (w *work) listCalls(ctx context.Context, src Source, found *finding) error {
	setAside, err := w.eraseAsides(ctx, src)
	if err != nil {
		return err
	}
	if err := w.emptyKeys(ctx); err != nil {
		return err
	}
	list := func(from func(*query.Builder) string) (keys int64, err error) {
		build := func() (clickhouse.Statement, error) {
			return src.build(ctx, w.scope, "list", func(b *query.Builder) string {
				return fmt.Sprintf("INSERT INTO %s (id) SELECT id %s%s", w.keys(), from(b), quietly)
			})
		}
		statement, err := build()
		if err == nil {
			err = w.run.Exec(ctx, "", statement)
		}
		if err == nil {
			err = unchanged(statement, build)
		}
		if err != nil {
			return 0, err
		}
		return w.countKeys(ctx)
	}
	search := w.searchIn(src.table)
	if found.Rows, err = list(func(b *query.Builder) string { return fmt.Sprint(b.From(search), " LIMIT ", callsPerRound) }); err != nil {
		return err
	}
	if found.Rows < callsPerRound {
		for _, from := range w.uncounted(search, setAside) {
			if _, err := list(from); err != nil {
				return err
			}
		}
	}
	// A report may have given way to one that later gave way itself.
	found.Keys, err = w.countKeys(ctx)
	for before := int64(0); err == nil && found.Keys > before; {
		before = found.Keys
		found.Keys, err = list(func(b *query.Builder) string {
			return b.FromParted(schema.Calls, query.And{}, []string{fmt.Sprintf("standing != %d AND %s AND NOT %s", schema.Counts, w.isListed(schema.Twin), w.isListed(schema.CallID))})
		})
	}
	if err != nil {
		return err
	}
	if err := w.eraseBodyAsides(ctx); err != nil || found.Keys == 0 {
		return err
	}
	return w.paused(ctx, event.Calls, nothing) // a batch that is still in flight would store them again
}

// uncounted returns the clauses for what is to go although no call that counts matches the search.
func (w *work) uncounted(search query.Node, setAside []string) (all []func(*query.Builder) string) {
	add := func(from func(*query.Builder) string) { all = append(all, from) }
	if len(setAside) > 0 {
		add(func(b *query.Builder) string {
			return fmt.Sprintf("FROM (SELECT toFixedString(unhex(arrayJoin(%s)), 16) AS id)", b.Texts(setAside))
		})
	}
	if !isPositive(search) { // that an echo lacks something says nothing of its call
		return all
	}
	add(func(b *query.Builder) string {
		return b.FromParted(schema.Calls, search, []string{fmt.Sprintf("standing != %d AND %s AND NOT %s", schema.Retracts, b.During(w.scope), w.isListed(schema.CallID))})
	})
	if len(query.Terms(search)) > 0 && testsOnly(search, query.MessageField) { // bodies whose call never came
		add(func(b *query.Builder) string {
			return b.FromParted(schema.Bodies, search, []string{b.During(w.scope) + " AND NOT " + w.isListed(schema.CallID)})
		})
	}
	if w.customer != "" { // a proxied call of which only its span says whose it is
		add(func(b *query.Builder) string {
			listed := b.FromParted(schema.Calls, query.And{}, []string{"notEmpty(twin) AND " + w.isListed(schema.CallID)})
			return b.FromParted(schema.Calls, query.Equal(schema.Customer.Name, ""), []string{fmt.Sprintf("id IN (SELECT twin %s)", listed)})
		})
	}
	return all
}
