package attributes

import (
	"context"
	"encoding/binary"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// Columns fills the attribute, resource and scope columns of a block. For each block call Begin, then
// SetProject before each project's rows, and Finish before the insert.
type Columns struct {
	catalog *Catalog

	slots           []slotColumn
	layout          *clickhouse.Dictionary
	other           *clickhouse.Texts
	resource, scope *clickhouse.Dictionary
	traits          *traits // nil if the table has none

	placer  *placer // of the current project
	placers []*placer
	listed  map[listedObject]bool // for the current project

	layouts map[string]clickhouse.Entry // for the current project, by shape

	chosen                  []choice
	member, shape, leftover []byte
}

// choice is where one attribute of a row goes.
type choice struct {
	slot  int
	label clickhouse.Entry // zero unless it is known already
}

// slotColumn has the one column that suits its class.
type slotColumn struct {
	labels  *clickhouse.Dictionary
	strings *clickhouse.Texts
	uuids   *clickhouse.Numbers[[16]byte]
	ints    *clickhouse.Numbers[int64]
	floats  *clickhouse.Numbers[float64]
	name    []byte // as the layout gives it
}

type listedObject struct {
	column *clickhouse.Dictionary
	entry  clickhouse.Entry
}

// NewColumns adds the columns to block.
func NewColumns(block *clickhouse.Block, catalog *Catalog) *Columns {
	c := &Columns{
		catalog:  catalog,
		layout:   clickhouse.NewDictionary(block, schema.Layout),
		other:    clickhouse.NewTexts(block, schema.OtherAttributes),
		resource: clickhouse.NewDictionary(block, schema.Resource),
		scope:    clickhouse.NewDictionary(block, schema.Scope),
	}
	if block.Table().Has(schema.Traits) {
		c.traits = &traits{column: clickhouse.NewDictionary(block, schema.Traits)}
	}
	for _, slot := range schema.Slots {
		column := slotColumn{name: append(event.AppendJSONString(nil, slot.Name), '\n')}
		switch slot.Class {
		case schema.LabelSlot:
			column.labels = clickhouse.NewDictionary(block, slot.Column)
		case schema.StringSlot:
			column.strings = clickhouse.NewTexts(block, slot.Column)
		case schema.UUIDSlot:
			column.uuids = clickhouse.NewNumbers[[16]byte](block, slot.Column)
		case schema.IntSlot:
			column.ints = clickhouse.NewNumbers[int64](block, slot.Column)
		default:
			column.floats = clickhouse.NewNumbers[float64](block, slot.Column)
		}
		c.slots = append(c.slots, column)
	}
	return c
}

// Begin forgets the previous block. Keys and Origins from it must not be used again.
func (c *Columns) Begin() { c.placer, c.placers = nil, nil }

// SetProject says whose rows follow.
func (c *Columns) SetProject(ctx context.Context, project event.ProjectID) error {
	places, err := c.catalog.Project(ctx, project)
	if err != nil {
		return err
	}
	c.placer, c.listed = newPlacer(places), map[listedObject]bool{}
	c.layouts = map[string]clickhouse.Entry{}
	if c.traits != nil {
		c.traits.entries = map[string]clickhouse.Entry{}
	}
	c.placers = append(c.placers, c.placer)
	return nil
}

// Finish makes the block's new placements durable and visible, so that no row is ever where a search
// would not look.
func (c *Columns) Finish(ctx context.Context) error {
	var added []clickhouse.Placement
	for _, p := range c.placers {
		added = append(added, p.added...)
		p.places.noteRunaways(p.runaways)
	}
	if len(added) == 0 {
		return nil
	}
	return c.catalog.save(ctx, added)
}

// Key looks up a name for the current project.
func (c *Columns) Key(name []byte) *Key {
	c.member = event.AppendJSONString(c.member[:0], name)
	return c.placer.key(c.member)
}

// Origin is a resource and a scope that are ready for many rows.
type Origin struct{ resource, scope clickhouse.Entry }

// Origin prepares the resource and scope of origin for the current project.
func (c *Columns) Origin(origin *event.Origin) Origin {
	return Origin{c.intern(c.resource, schema.Resource.Name, origin.Resource), c.intern(c.scope, schema.Scope.Name, origin.Scope)}
}

func (c *Columns) intern(column *clickhouse.Dictionary, place string, object event.Object) clickhouse.Entry {
	found := listedObject{column, column.Intern(object)}
	if !c.listed[found] {
		c.listed[found] = true
		c.placer.listMembers(object, place)
	}
	return found.entry
}

// Set stores a row's origin and attributes. keys are the Key of each attribute.
// The attributes' text must stay as it is until the next Begin.
func (c *Columns) Set(row int, origin Origin, attributes []event.Attribute, keys []*Key) {
	c.resource.Set(row, origin.resource)
	c.scope.Set(row, origin.scope)
	if c.traits != nil {
		attributes, keys = c.traits.set(row, c.placer, attributes, keys)
	}
	shape, other := c.shape[:0], c.leftover[:0]
	for i, chosen := range c.choose(attributes, keys) {
		value, slot := &attributes[i].Value, chosen.slot
		if slot == noSlot {
			other = append(append(other, ','), keys[i].prefix...)
			start := len(other)
			other = append(value.AppendJSON(other), '\n')
			c.placer.listIfNested(keys[i], other[start:])
			continue
		}
		c.placer.rowsInSlot[slot]++
		column := &c.slots[slot]
		switch {
		case column.labels != nil:
			if chosen.label == 0 {
				chosen.label = c.label(slot, keys[i], value)
			}
			column.labels.Set(row, chosen.label)
			continue
		case column.strings != nil:
			column.strings.Set(row, value.Text)
		case column.uuids != nil:
			column.uuids.Set(row, schema.PackUUID(value.Text))
		case column.ints != nil:
			column.ints.Set(row, value.Int())
		default:
			column.floats.Set(row, value.Float())
		}
		shape = append(binary.LittleEndian.AppendUint32(shape, keys[i].number), byte(slot))
	}
	c.shape, c.leftover = shape, closeObject(other)
	c.layout.Set(row, c.layoutOf(keys))
	if len(other) > 0 {
		c.other.Set(row, c.leftover)
	}
}

// SetObject stores a row's attributes in no slot. Set must have been given none.
func (c *Columns) SetObject(row int, attributes event.Object) {
	c.placer.listMembers(attributes, schema.OtherAttributes.Name)
	c.other.Set(row, attributes)
}

// layoutOf finds the row's layout by its shape, which gives each key and slot as a number and so is far shorter.
func (c *Columns) layoutOf(keys []*Key) clickhouse.Entry {
	entry, known := c.layouts[string(c.shape)]
	if known {
		return entry
	}
	c.member = c.member[:0]
	for i, chosen := range c.chosen {
		if chosen.slot != noSlot && c.slots[chosen.slot].labels == nil {
			c.member = append(append(append(c.member, ','), keys[i].prefix...), c.slots[chosen.slot].name...)
		}
	}
	entry = c.layout.Intern(closeObject(c.member))
	c.layouts[string(c.shape)] = entry
	return entry
}

// closeObject turns members that each follow a comma into an event.Object.
func closeObject(members []byte) []byte {
	if len(members) == 0 {
		return members
	}
	members[0] = '{'
	return append(members, '}')
}

// choose returns each attribute's slot. Keys that have one go first, so that a new key displaces none.
func (c *Columns) choose(attributes []event.Attribute, keys []*Key) []choice {
	var used slotSet
	chosen, complete := c.chosen[:0], true
	for i := range attributes {
		var next choice
		if label := keys[i].recent(&attributes[i].Value); label == nil {
			next.slot = keys[i].freeSlot(schema.ClassOf(&attributes[i].Value), used)
		} else if next.slot = keys[i].freeSlot(schema.LabelSlot, used); next.slot == int(label.slot) {
			next.label = label.entry
		}
		if chosen = append(chosen, next); next.slot == noSlot {
			complete = false
		} else {
			used |= 1 << next.slot
		}
	}
	for i := 0; !complete && i < len(chosen); i++ {
		if chosen[i].slot != noSlot {
			continue
		}
		if chosen[i].slot = c.placer.newSlot(keys[i], schema.ClassOf(&attributes[i].Value), used); chosen[i].slot != noSlot {
			used |= 1 << chosen[i].slot
		}
	}
	c.chosen = chosen
	return chosen
}
