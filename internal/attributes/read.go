package attributes

import (
	"bytes"
	"slices"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// Reader gathers attributes from the columns that one project uses.
type Reader struct{ slots []schema.Slot }

// Reader is right for as long as the project uses no further slot.
func (p *Places) Reader() (r Reader) {
	if p.usesTraits() { // which read as a label does
		r.slots = append(r.slots, schema.Slot{Column: schema.Traits, Class: schema.LabelSlot})
	}
	for slot, keys := range p.slotUse() {
		if keys > 0 {
			r.slots = append(r.slots, schema.Slots[slot])
		}
	}
	return r
}

// Columns returns what to select for Read.
func (r Reader) Columns() (columns []schema.Column) {
	for _, slot := range r.slots {
		columns = append(columns, slot.Column)
	}
	return append(columns, schema.Layout, schema.OtherAttributes)
}

// Read returns the attributes of a row that starts with Columns, in order of key.
func (r Reader) Read(row clickhouse.Row) event.Object {
	type member struct{ key, value []byte }
	var members []member
	gather := func(object event.Object) {
		for key, value := range object.Members() {
			members = append(members, member{key, value})
		}
	}
	for i, slot := range r.slots {
		if slot.Class == schema.LabelSlot {
			gather(row.Text(i))
		}
	}
	gather(row.Text(len(r.slots) + 1))
	for key, name := range event.Object(row.Text(len(r.slots))).Members() {
		// A slot that is newer than r is missing here, and the caller then reads again.
		if i := slices.IndexFunc(r.slots, func(s schema.Slot) bool { return s.Name == string(name[1:len(name)-1]) }); i >= 0 {
			members = append(members, member{key, readSlot(row, i, r.slots[i].Class).AppendJSON(nil)})
		}
	}
	slices.SortFunc(members, func(a, b member) int { return bytes.Compare(a.key, b.key) })

	var object []byte
	for _, m := range members {
		object = append(append(append(append(append(object, ",\n"...), m.key...), ':'), m.value...), '\n')
	}
	return closeObject(object)
}

func readSlot(row clickhouse.Row, column int, class schema.SlotClass) event.Value {
	switch class {
	case schema.IntSlot:
		return event.IntValue(row.Int(column))
	case schema.FloatSlot:
		return event.FloatValue(row.Float(column))
	default:
		return event.StringValue(row.Text(column))
	}
}
