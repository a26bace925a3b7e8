package attributes

import (
	"encoding/binary"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// traits fills the column of that name, in a table that has it.
type traits struct {
	column *clickhouse.Dictionary
	// entries finds a row's traits by their values as they were sent, which is far shorter than encoding them.
	entries map[string]clickhouse.Entry
	sent    []byte

	// The row's other attributes.
	attributes []event.Attribute
	keys       []*Key
}

// set stores those of a row's attributes that are traits, and returns the others.
func (t *traits) set(row int, p *placer, attributes []event.Attribute, keys []*Key) ([]event.Attribute, []*Key) {
	t.sent, t.attributes, t.keys = t.sent[:0], t.attributes[:0], t.keys[:0]
	for i, k := range keys {
		value := &attributes[i].Value
		switch {
		case !k.holdsTrait(value):
			t.attributes, t.keys = append(t.attributes, attributes[i]), append(t.keys, k)
		case value.Kind == event.String:
			t.sent = append(binary.LittleEndian.AppendUint32(t.sent, uint32(k.trait<<17|len(value.Text))), value.Text...)
		default:
			t.sent = binary.LittleEndian.AppendUint32(t.sent, uint32(k.trait<<17|1<<16|int(value.Int())))
		}
	}
	entry, known := t.entries[string(t.sent)]
	if !known {
		entry = t.intern(p, attributes, keys)
		t.entries[string(t.sent)] = entry
	}
	t.column.Set(row, entry)
	return t.attributes, t.keys
}

func (k *Key) holdsTrait(value *event.Value) bool {
	if k.trait == 0 {
		k.trait = schema.TraitNumber(k.json[1 : len(k.json)-1])
	}
	return k.trait > 0 && schema.MayBeTrait(value)
}

// intern sorts the traits, since some SDKs send attributes in any order.
func (t *traits) intern(p *placer, attributes []event.Attribute, keys []*Key) clickhouse.Entry {
	var found []event.Attribute
	for i, k := range keys {
		if k.holdsTrait(&attributes[i].Value) {
			found = append(found, attributes[i])
			p.list(k, schema.Traits.Name)
		}
	}
	return t.column.Intern(event.AppendSortedObject(nil, found))
}
