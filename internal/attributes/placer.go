package attributes

import (
	"cmp"
	"slices"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// A search reads every slot that its key has, so a key that keeps colliding goes to no more than these.
const maxSlotsPerClass = 3

// noSlot stands for the column of other attributes.
const noSlot = -1

// slotSet has a bit for each index of schema.Slots.
type slotSet uint64

// Key is an attribute's name, and where one project stores it.
type Key struct {
	json   string
	prefix []byte // of its member in an event.Object
	places []string
	full   string                   // the listing of a family of it that was found full
	slots  [schema.NoSlot + 1][]int // by class

	trait int // its schema.TraitNumber, or 0 until that is needed

	number uint32        // among the keys of its placer
	labels *recentLabels // nil until it has had one
}

// freeSlot returns the first of the key's slots that the row has not used.
func (k *Key) freeSlot(class schema.SlotClass, used slotSet) int {
	for _, slot := range k.slots[class] {
		if used&(1<<slot) == 0 {
			return slot
		}
	}
	return noSlot
}

// placer chooses places for the keys of one project while one block is filled.
type placer struct {
	places *Places
	keys   map[string]*Key // by JSON text
	added  []clickhouse.Placement

	inFamily map[string]int      // added placements, by pattern
	runaways map[string][]string // names that found their family full, by pattern

	rowsInSlot, keysInSlot []int
}

func newPlacer(places *Places) *placer {
	return &placer{
		places:     places,
		keys:       map[string]*Key{},
		inFamily:   map[string]int{},
		runaways:   map[string][]string{},
		rowsInSlot: make([]int, len(schema.Slots)),
		keysInSlot: places.slotUse(),
	}
}

func (p *placer) key(json []byte) *Key {
	if k, known := p.keys[string(json)]; known {
		return k
	}
	k := &Key{number: uint32(len(p.keys)), json: string(json), prefix: slices.Concat([]byte("\n"), json, []byte(":"))}
	k.places = p.places.listed(k.json)
	for _, place := range k.places {
		if slot := schema.SlotIndex(place); slot != noSlot {
			class := schema.Slots[slot].Class
			k.slots[class] = append(k.slots[class], slot)
		}
	}
	p.keys[k.json] = k
	return k
}

// newSlot gives k the least busy slot that the row has not used, if it may have one more.
func (p *placer) newSlot(k *Key, class schema.SlotClass, used slotSet) int {
	best := noSlot
	if len(k.slots[class]) < maxSlotsPerClass && k.full == "" {
		for slot := range schema.Slots {
			if schema.Slots[slot].Class == class && used&(1<<slot) == 0 && (best == noSlot || p.lessBusy(slot, best)) {
				best = slot
			}
		}
	}
	if best == noSlot || !p.hasRoom(k) {
		p.list(k, schema.OtherAttributes.Name)
		return noSlot
	}
	k.slots[class] = append(k.slots[class], best)
	p.keysInSlot[best]++
	p.list(k, schema.Slots[best].Name)
	return best
}

func (p *placer) lessBusy(a, b int) bool {
	return cmp.Or(p.rowsInSlot[a]-p.rowsInSlot[b], p.keysInSlot[a]-p.keysInSlot[b]) < 0
}

// list makes sure that the catalog will lead a search for k to place.
func (p *placer) list(k *Key, place string) {
	if slices.Contains(k.places, place) {
		return
	}
	if p.hasRoom(k) {
		for _, f := range familiesOf(k.json) {
			p.inFamily[f.pattern]++
		}
	} else if k = p.key([]byte(k.full)); slices.Contains(k.places, place) {
		return
	}
	k.places = append(k.places, place)
	p.added = append(p.added, clickhouse.Placement{Project: p.places.project, Key: k.json, Place: place})
}

// hasRoom reports whether all of k's families may have another placement. If not, it sets k.full to the
// narrowest that may not.
func (p *placer) hasRoom(k *Key) bool {
	if k.full != "" {
		return false
	}
	for _, f := range slices.Backward(familiesOf(k.json)) {
		if p.places.placementsIn(f)+p.inFamily[f.pattern] < f.limit {
			continue
		}
		k.full = f.listing()
		if examples := p.runaways[f.pattern]; len(k.places) == 0 && len(examples) < maxExamples {
			p.runaways[f.pattern] = append(examples, k.json[1:len(k.json)-1])
		}
		return false
	}
	return true
}

func (p *placer) listMembers(object event.Object, place string) {
	for json, value := range object.Members() {
		k := p.key(json)
		p.list(k, place)
		p.listIfNested(k, value)
	}
}

func (p *placer) listIfNested(k *Key, json []byte) {
	if json[0] == '[' || json[0] == '{' {
		p.list(k, schema.Nested)
	}
}
