// Package prices holds each project's own prices for language models, and applies prices to past calls.
package prices

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/pricing"
)

// Every call of a project is compared with each of its overrides.
const maxOverrides = 1000

// Prices prices calls by the bundled table and their project's overrides. Pricing waits on no database.
type Prices struct {
	store   *control.Store
	table   *pricing.Table
	saving  sync.Mutex
	current atomic.Pointer[map[event.ProjectID]overrides] // replaced whole
}

// overrides are those of one project, twice in the same order.
type overrides struct {
	saved []control.PriceOverride
	rules []pricing.Override
}

func newOverrides(saved []control.PriceOverride) overrides {
	slices.SortFunc(saved, func(a, b control.PriceOverride) int {
		return cmp.Or(strings.Compare(a.Model, b.Model), strings.Compare(a.Provider, b.Provider), a.From.Compare(b.From))
	})
	all := overrides{saved: saved}
	for _, o := range saved {
		all.rules = append(all.rules, o.Override)
	}
	return all
}

// Open reads the saved overrides.
func Open(ctx context.Context, store *control.Store) (*Prices, error) {
	p := &Prices{store: store, table: pricing.Bundled()}
	store.Follow(control.AboutPrices, p.reload)
	return p, p.reload(ctx)
}

func (p *Prices) reload(ctx context.Context) error {
	p.saving.Lock()
	defer p.saving.Unlock()
	saved, err := p.store.PriceOverrides(ctx)
	if err != nil {
		return fmt.Errorf("read the price overrides: %w", err)
	}
	byProject, current := map[event.ProjectID][]control.PriceOverride{}, map[event.ProjectID]overrides{}
	for _, o := range saved {
		byProject[o.Project] = append(byProject[o.Project], o)
	}
	for project, own := range byProject {
		current[project] = newOverrides(own)
	}
	p.current.Store(&current)
	return nil
}

func (p *Prices) of(project event.ProjectID) overrides { return (*p.current.Load())[project] }

// Price returns what a call costs. It keeps nothing of the call.
func (p *Prices) Price(project event.ProjectID, call *event.Call) pricing.Quote {
	return p.table.Price(p.of(project).rules, call)
}

// Most returns the dearest that a call with so many tokens can be. A maxOutput of 0 is unstated.
func (p *Prices) Most(project event.ProjectID, call *event.Call, input, maxOutput int64) (most event.Money, priced bool) {
	return p.table.Most(p.of(project).rules, call, input, maxOutput)
}

// save adds an override, or replaces the one with the same model, provider and start. It is in force when save returns.
func (p *Prices) save(ctx context.Context, o control.PriceOverride) (control.PriceOverride, error) {
	if err := o.Check(); err != nil {
		return o, control.InvalidError(err.Error())
	}
	p.saving.Lock()
	defer p.saving.Unlock()
	all := slices.Clone(p.of(o.Project).saved)
	same := slices.IndexFunc(all, func(old control.PriceOverride) bool {
		return strings.EqualFold(old.Model, o.Model) && strings.EqualFold(old.Provider, o.Provider) && old.From.Unix() == o.From.Unix()
	})
	if same >= 0 {
		o.ID = all[same].ID
		all = slices.Delete(all, same, same+1)
	}
	if len(all) >= maxOverrides {
		return o, control.InvalidError(fmt.Sprintf("a project may have %d price overrides; delete one first", maxOverrides))
	}
	saved, err := p.store.SavePriceOverride(ctx, o)
	if err == nil {
		p.replaceLocked(o.Project, append(all, saved))
	}
	return saved, err
}

// delete returns the override that it deleted.
func (p *Prices) delete(ctx context.Context, project event.ProjectID, id int64) (control.PriceOverride, error) {
	p.saving.Lock()
	defer p.saving.Unlock()
	all := p.of(project).saved
	i := slices.IndexFunc(all, func(o control.PriceOverride) bool { return o.ID == id })
	if i < 0 {
		return control.PriceOverride{}, control.ErrNotFound
	}
	err := p.store.DeletePriceOverride(ctx, project, id)
	if err == nil {
		p.replaceLocked(project, slices.Concat(all[:i], all[i+1:]))
	}
	return all[i], err
}

func (p *Prices) replaceLocked(project event.ProjectID, saved []control.PriceOverride) {
	current := maps.Clone(*p.current.Load())
	current[project] = newOverrides(saved)
	p.current.Store(&current)
}
