// Package attributes puts a record's attributes into a table's slots, remembers where, and reads them back.
//
// Each row says itself which key each slot holds, so writers need not agree on a key's slot. They only
// have to list a placement in the Catalog before they use it.
package attributes

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// anyKey is the pattern of the family of all names.
const anyKey = "*"

// Catalog is the placements of one signal.
type Catalog struct {
	writer *clickhouse.Writer
	signal event.Signal
	shared bool

	mu       sync.Mutex
	projects map[event.ProjectID]*Places
}

// NewCatalog returns a catalog that reads each project when first asked. shared says that other
// processes may write to the same ClickHouse.
func NewCatalog(writer *clickhouse.Writer, signal event.Signal, shared bool) *Catalog {
	return &Catalog{writer: writer, signal: signal, shared: shared, projects: map[event.ProjectID]*Places{}}
}

// Project returns a project's placements, which keep growing.
func (c *Catalog) Project(ctx context.Context, id event.ProjectID) (*Places, error) {
	c.mu.Lock()
	places := c.projects[id]
	if places == nil {
		places = &Places{project: id, byKey: map[string][]string{}, inFamily: map[string]int{}, keysInSlot: make([]int, len(schema.Slots))}
		c.projects[id] = places
	}
	c.mu.Unlock()
	if places.loaded.Load() {
		return places, nil
	}
	return places, c.read(ctx, places)
}

// Forget has a project read again, after placements have been deleted. Its loader must be between two batches.
func (c *Catalog) Forget(id event.ProjectID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.projects, id)
}

// Refresh adds the placements that other processes have made, or that were on a shard that was missing.
func (c *Catalog) Refresh(ctx context.Context, places *Places) error {
	if !c.shared && places.loaded.Load() {
		return nil
	}
	return c.read(ctx, places)
}

func (c *Catalog) read(ctx context.Context, places *Places) error {
	found, whole, err := c.writer.Placements(ctx, c.signal, places.project, places.Version())
	if err == nil {
		places.add(found...)
		places.loaded.CompareAndSwap(false, whole) // or else they are read again at each use
	}
	return err
}

func (c *Catalog) save(ctx context.Context, placements []clickhouse.Placement) error {
	if err := c.writer.AddPlacements(ctx, c.signal, placements); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, placement := range placements {
		c.projects[placement.Project].add(placement)
	}
	return nil
}

// Places is the durable placements of one project.
type Places struct {
	project event.ProjectID
	loaded  atomic.Bool

	mu         sync.RWMutex
	byKey      map[string][]string
	keysInSlot []int
	count      int
	hasTraits  bool
	inFamily   map[string]int // placements, by pattern
	full       []string       // the patterns of the families that are listed, apart from anyKey
	runaways   []Runaway
}

// Of returns the names of the columns that may hold key.
func (p *Places) Of(key string) []string {
	json := string(event.AppendJSONString(nil, key))
	places := slices.Clone(p.listed(json))
	for _, f := range familiesOf(json) {
		places = append(places, p.listed(f.listing())...)
	}
	slices.Sort(places)
	return slices.Compact(places)
}

// KeysIn returns how many keys have used a slot.
func (p *Places) KeysIn(slot int) int { return p.slotUse()[slot] }

// Version grows with each placement.
func (p *Places) Version() int {
	p.mu.RLock()
	defer p.mu.RUnlock()
	return p.count
}

func (p *Places) listed(key string) []string {
	p.mu.RLock()
	defer p.mu.RUnlock()
	return slices.Clip(p.byKey[key])
}

func (p *Places) placementsIn(f family) int {
	p.mu.RLock()
	defer p.mu.RUnlock()
	return p.inFamily[f.pattern]
}

func (p *Places) usesTraits() bool {
	p.mu.RLock()
	defer p.mu.RUnlock()
	return p.hasTraits
}

func (p *Places) slotUse() []int {
	p.mu.RLock()
	defer p.mu.RUnlock()
	return slices.Clone(p.keysInSlot)
}

func (p *Places) add(placements ...clickhouse.Placement) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, placement := range placements {
		if slices.Contains(p.byKey[placement.Key], placement.Place) {
			continue
		}
		p.byKey[placement.Key] = append(p.byKey[placement.Key], placement.Place)
		p.count++
		p.hasTraits = p.hasTraits || placement.Place == schema.Traits.Name
		if pattern, isFamily := strings.CutPrefix(placement.Key, anyKey); !isFamily {
			for _, f := range familiesOf(placement.Key) {
				p.inFamily[f.pattern]++
			}
		} else if pattern != "" && !slices.Contains(p.full, pattern) {
			p.full = append(p.full, pattern)
		}
		if slot := schema.SlotIndex(placement.Place); slot >= 0 {
			p.keysInSlot[slot]++
		}
	}
}
