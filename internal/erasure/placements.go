package erasure

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// erasePlacements takes the names of attributes off the list that have an erased value in them, as cart.ann.total does.
func (w *work) erasePlacements(ctx context.Context, g gone) error {
	quoted := g.quotedIn()
	for _, src := range w.Sources {
		if !w.covers(src.table.Signal) || len(g) == 0 {
			continue
		}
		var keys []string
		err := w.readForJob(ctx, w.inProject("names", func(p *clickhouse.Parameters, inProject string) string {
			return fmt.Sprintf("SELECT DISTINCT key FROM %s WHERE %s AND signal = %s", schema.PlacementsTable, inProject, p.Text(src.table.Signal.String()))
		}), func(row clickhouse.Row) error {
			if key := row.Text(0); key[0] == '"' { // or else it stands for a family
				name := string(event.Unquote(key))
				isSearched := func(t *query.Term) bool { return t.Operator == query.Exists && t.Field == name }
				if quoted(name) || slices.ContainsFunc(g, isSearched) {
					keys = append(keys, string(key))
				}
			}
			return nil
		})
		if err == nil {
			keys, err = w.unused(ctx, src, keys)
		}
		if err == nil && len(keys) > 0 {
			err = w.unlist(ctx, src, keys)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// unused returns those of some keys that no row has.
func (w *work) unused(ctx context.Context, src Source, keys []string) (unused []string, _ error) {
	for _, key := range keys {
		var anywhere query.Or
		for _, object := range []string{"attributes.", "resource.", "scope."} {
			anywhere = append(anywhere, &query.Term{Field: object + string(event.Unquote([]byte(key))), Operator: query.Exists})
		}
		statement, err := src.build(ctx, w.whole, "names", func(b *query.Builder) string {
			return fmt.Sprintf("SELECT 1 %s LIMIT 1", b.FromParted(src.table, anywhere, []string{"1"}))
		})
		if err != nil {
			return nil, err
		}
		if used, err := reader(w.readForJob).number(ctx, statement); err != nil {
			return nil, err
		} else if used == 0 {
			unused = append(unused, key)
		}
	}
	return unused, nil
}

// unlist holds the loader, since a search would miss a row that it stored under a key which is then not listed.
func (w *work) unlist(ctx context.Context, src Source, keys []string) error {
	return w.paused(ctx, src.table.Signal, func() error {
		keys, err := w.unused(ctx, src, keys)
		if err != nil || len(keys) == 0 {
			return err
		}
		return errors.Join(w.deletePlacements(ctx, func(p *clickhouse.Parameters) string {
			return fmt.Sprintf("signal = %s AND key IN %s", p.Text(src.table.Signal.String()), p.Texts(keys))
		}), w.forgetPlacements(ctx, src))
	})
}

func (w *work) deletePlacements(ctx context.Context, condition func(*clickhouse.Parameters) string) error {
	return w.run.Mutate(ctx, "", w.inProject("names", func(p *clickhouse.Parameters, inProject string) string {
		return fmt.Sprintf("ALTER TABLE %s DELETE WHERE %s AND %s", schema.PlacementsTable, inProject, condition(p))
	}))
}

// clearPlacements has the table's replaced parts removed now. It alone has ClickHouse's defaults, which keep them for
// eight minutes and look for them every few. Any drop makes it look, also that of a partition which it cannot have.
func clearPlacements(ctx context.Context, server *clickhouse.Admin) (err error) {
	for _, change := range []string{"MODIFY SETTING old_parts_lifetime = 0", "DROP PARTITION ID 'none'"} {
		err = errors.Join(err, server.Exec(ctx, clickhouse.Statement{Name: "erasure-names", SQL: fmt.Sprint("ALTER TABLE ", schema.PlacementsTable, " ", change)}))
	}
	return err
}
