package schema

import (
	"fmt"
	"slices"

	"github.com/plimsoll/plimsoll/internal/event"
)

// SlotClass is what a slot can hold. A slot is a column that any attributes may use, one in each row.
type SlotClass uint8

// The classes of slot.
const (
	// LabelSlot holds a value that repeats, with its key, as one member of an event.Object.
	LabelSlot SlotClass = iota
	// StringSlot holds ids and long text.
	StringSlot
	// UUIDSlot holds strings that are a UUID in lower case, in less than half the space.
	UUIDSlot
	IntSlot
	FloatSlot
	// NoSlot is the class of the values that always go to OtherAttributes.
	NoSlot
)

// Slot is a column for attributes.
type Slot struct {
	Column
	Class SlotClass
}

// Slots lists every slot of an event table.
var Slots = slices.Concat(
	slots(LabelSlot, 12, Column{Name: "label", Type: dictionary}),
	slots(StringSlot, 8, Column{Name: "string", Type: "String", Index: idIndex}),
	slots(UUIDSlot, 3, Column{Name: "uuid", Type: "UUID", Index: idIndex}),
	slots(IntSlot, 8, Column{Name: "int", Type: "Int64", Codec: "T64, " + quick}),
	slots(FloatSlot, 4, Column{Name: "float", Type: "Float64"}),
)

func slots(class SlotClass, count int, like Column) []Slot {
	made := make([]Slot, count)
	for i := range made {
		made[i] = Slot{like, class}
		made[i].Name = fmt.Sprintf("%s_%d", like.Name, i)
	}
	return made
}

// SlotIndex returns the index in Slots of the named column, or -1.
func SlotIndex(name string) int {
	return slices.IndexFunc(Slots, func(slot Slot) bool { return slot.Name == name })
}

var (
	// Layout is an event.Object that gives, for each key in a slot other than a label, that slot's name.
	Layout = Column{Name: "layout", Type: dictionary, Codec: quick}
	// OtherAttributes is an event.Object of the attributes that are in no slot.
	OtherAttributes = Column{Name: "other_attributes", Type: "String"}
)

// AttributeColumns returns Slots, then Layout and OtherAttributes.
func AttributeColumns() []Column {
	var columns []Column
	for _, slot := range Slots {
		columns = append(columns, slot.Column)
	}
	return append(columns, Layout, OtherAttributes)
}

// MemberColumns returns the columns that hold attributes with their keys, as members of an event.Object.
func (t *Table) MemberColumns() []Column {
	columns := []Column{OtherAttributes}
	for _, slot := range Slots {
		if slot.Class == LabelSlot && t.Has(slot.Column) {
			columns = append(columns, slot.Column)
		}
	}
	if t.Has(Traits) {
		columns = append(columns, Traits)
	}
	return columns
}

// A string with more bytes or digits than this is unlikely to repeat.
const (
	maxLabelBytes  = 64
	maxLabelDigits = 3
)

// ClassOf returns the only class of slot that may hold v. Searches rely on that, so it is part of the format.
func ClassOf(v *event.Value) SlotClass {
	switch v.Kind {
	case event.Int:
		return IntSlot
	case event.Float:
		return FloatSlot
	case event.Bool:
		return LabelSlot
	case event.JSON:
		return NoSlot
	}
	if isUUID(v.Text) {
		return UUIDSlot
	}
	if len(v.Text) > maxLabelBytes {
		return StringSlot
	}
	digits := 0
	for _, c := range v.Text {
		if c-'0' < 10 {
			if digits++; digits > maxLabelDigits {
				return StringSlot
			}
		}
	}
	return LabelSlot
}

// PlacementsTable lists the columns in which each key of a project has ever been stored, so that a search
// reads no others.
const PlacementsTable = "placements"

// Nested is a place of no column. It is listed for a key that has had an array or a map as its value.
const Nested = "nested"

const createPlacements = `CREATE TABLE IF NOT EXISTS ` + PlacementsTable + ` (
	project UInt32,
	signal LowCardinality(String),
	key String,
	place LowCardinality(String)
) ENGINE = ReplacingMergeTree ORDER BY (project, signal, key, place)
SETTINGS ` + DurableSettings
