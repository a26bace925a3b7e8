package attributes

import (
	"slices"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// traits fills the column of that name, in a table that has it.
type traits struct {
	column *clickhouse.Dictionary
	found  []trait
	text   []byte

	// The row's other attributes.
	attributes []event.Attribute
	keys       []*Key
}

type trait struct {
	key   *Key
	value *event.Value
}

// set stores those of a row's attributes that are traits, and returns the others.
func (t *traits) set(row int, p *placer, attributes []event.Attribute, keys []*Key) ([]event.Attribute, []*Key) {
	t.found, t.attributes, t.keys = t.found[:0], t.attributes[:0], t.keys[:0]
	for i, k := range keys {
		if k.trait == 0 {
			k.trait = schema.TraitNumber(k.json[1 : len(k.json)-1])
		}
		if k.trait < 0 || !schema.MayBeTrait(&attributes[i].Value) {
			t.attributes, t.keys = append(t.attributes, attributes[i]), append(t.keys, k)
			continue
		}
		if !k.listedAsTrait {
			k.listedAsTrait = true
			p.list(k, schema.Traits.Name)
		}
		t.found = append(t.found, trait{k, &attributes[i].Value})
	}
	// Some SDKs send attributes in any order, each of which would be an entry of its own.
	slices.SortFunc(t.found, func(a, b trait) int { return a.key.trait - b.key.trait })
	text := t.text[:0]
	for _, found := range t.found {
		text = append(found.value.AppendJSON(append(append(text, ','), found.key.prefix...)), '\n')
	}
	t.text = closeObject(text)
	t.column.Set(row, t.column.Intern(t.text))
	return t.attributes, t.keys
}
