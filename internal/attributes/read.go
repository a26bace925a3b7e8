package attributes

import (
	"bytes"
	"slices"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// Read gathers a row's attributes, in order of key. The row starts with schema.AttributeColumns.
func Read(row clickhouse.Row) event.Object {
	type member struct{ key, value []byte }
	var members []member
	gather := func(object event.Object) {
		for key, value := range object.Members() {
			members = append(members, member{key, value})
		}
	}
	for i, slot := range schema.Slots {
		if slot.Class == schema.LabelSlot {
			gather(row.Text(i))
		}
	}
	gather(row.Text(len(schema.Slots) + 1))
	for key, name := range event.Object(row.Text(len(schema.Slots))).Members() {
		members = append(members, member{key, readSlot(row, schema.SlotIndex(string(name[1:len(name)-1]))).AppendJSON(nil)})
	}
	slices.SortFunc(members, func(a, b member) int { return bytes.Compare(a.key, b.key) })

	var object []byte
	for _, m := range members {
		object = append(append(append(append(append(object, ",\n"...), m.key...), ':'), m.value...), '\n')
	}
	return closeObject(object)
}

func readSlot(row clickhouse.Row, slot int) event.Value {
	switch schema.Slots[slot].Class {
	case schema.IntSlot:
		return event.IntValue(row.Int(slot))
	case schema.FloatSlot:
		return event.FloatValue(row.Float(slot))
	default:
		return event.StringValue(row.Text(slot))
	}
}
