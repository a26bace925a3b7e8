package query

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// Probe looks for an ID in one place, whatever the field is called.
type Probe struct {
	// Condition holds for the rows that may have the ID there.
	Condition string
	// Members is an array of what such a row has there, each as a line of an event.Object, for ID.Searches.
	Members string
}

// IndexedProbes returns the probes that an index answers, each if it is asked alone.
func (b *Builder) IndexedProbes(id ID) []Probe {
	var probes []Probe
	for _, column := range b.table.Fields {
		switch {
		case !isIndexed(column):
		case !column.IsBinary():
			probes = append(probes, b.ownProbe(column, id.Spellings))
		case id.Trace != "":
			probes = append(probes, b.ownProbe(column, []string{id.Trace}))
		}
	}
	return append(probes, b.slotProbes(id, schema.StringSlot, schema.UUIDSlot)...)
}

// isIndexed reports whether an own field is found without a scan. The sort key does that for the trace id of spans,
// and for the customer of activity.
func isIndexed(column schema.Column) bool {
	return column.Index != "" || column.Name == schema.TraceID.Name || column == schema.ActivityCustomer
}

// ownProbe looks for any of some texts in an own field.
func (b *Builder) ownProbe(column schema.Column, texts []string) Probe {
	probes := make([]Probe, len(texts))
	for i, text := range texts {
		probes[i] = b.fieldProbe(column.Field(), text, b.own(column).equals(text))
	}
	return together(probes)
}

// ScanProbe returns a probe of all the places that IndexedProbes leaves.
func (b *Builder) ScanProbe(id ID) Probe {
	probes := append(b.slotProbes(id, schema.IntSlot), b.objectProbe(id))
	for _, column := range b.table.Fields {
		spellings := id.Spellings
		if column.IsBinary() {
			spellings = id.folded()
		}
		if !isIndexed(column) && !column.IsNumber() {
			probes = append(probes, b.ownProbe(column, spellings))
		}
	}
	for _, text := range id.folded() {
		words := &Term{Field: MessageField, Value: text}
		if words.compilePattern() == nil && (b.table.Bodies == nil || b.scope.lock.Bodies) {
			probes = append(probes, b.fieldProbe(MessageField, text, b.mayHaveWords(words)))
		}
	}
	return together(probes)
}

// together returns one probe of all the places of some.
func together(probes []Probe) Probe {
	if probes = slices.DeleteFunc(probes, func(p Probe) bool { return p.Condition == never }); len(probes) == 0 {
		return Probe{never, "emptyArrayString()"}
	}
	var conditions []string
	for _, p := range probes {
		conditions = append(conditions, p.Condition)
	}
	return Probe{anyOf(conditions...), "arrayConcat(" + joinMapped(probes, func(p Probe) string { return p.Members }, ", ") + ")"}
}

// mayHaveWords leaves out the exact check of a message, which among alternatives is made for every row.
func (b *Builder) mayHaveWords(t *Term) string {
	clues := longest(t.clues())
	if len(clues) == 0 || b.table.Bodies != nil {
		return b.Condition(t)
	}
	var conditions []string
	for _, c := range clues {
		conditions = append(conditions, b.hasClue(c))
	}
	return allOf(conditions...)
}

func (b *Builder) fieldProbe(field, text, condition string) Probe {
	member := event.AppendJSONString(append(event.AppendJSONString(nil, field), ':'), text)
	return Probe{condition, fmt.Sprintf("if(%s, [%s], [])", condition, b.Text(string(member)))}
}

// slotProbes returns a probe for each slot in use that could hold the ID.
func (b *Builder) slotProbes(id ID, classes ...schema.SlotClass) (probes []Probe) {
	for i, slot := range schema.Slots {
		values := id.valuesOf(slot.Class)
		if !slices.Contains(classes, slot.Class) || len(values) == 0 || b.places.KeysIn(i) == 0 {
			continue
		}
		var tests []string
		for _, text := range values {
			tests = append(tests, fmt.Sprintf("%s = CAST(%s AS %s)", slot.Name, b.Text(text), slot.Type))
		}
		key := fmt.Sprintf("extract(layout, %s)", b.Text(`\n([^\n]*:)"`+slot.Name+`"\n`))
		probes = append(probes, Probe{anyOf(tests...), fmt.Sprintf("if(%s, [concat(%s, toJSONString(toString(%s)))], [])", anyOf(tests...), key, slot.Name)})
	}
	return probes
}

// objectProbe looks in the columns that are an event.Object, within their arrays and maps too.
func (b *Builder) objectProbe(id ID) Probe {
	columns := []string{schema.Resource.Name, schema.Scope.Name, schema.OtherAttributes.Name}
	for i, slot := range schema.Slots {
		if slot.Class == schema.LabelSlot && b.places.KeysIn(i) > 0 && len(id.valuesOf(slot.Class)) > 0 {
			columns = append(columns, slot.Name)
		}
	}
	var tests []string
	for _, column := range columns {
		tests = append(tests, b.hasValue(column, id))
	}
	lines := schema.MembersSQL("concat(" + strings.Join(columns, ", ") + ")")
	return Probe{anyOf(tests...), fmt.Sprintf("arrayFilter(member -> %s, %s)", b.hasValue("member", id), lines)}
}

// hasValue returns the condition that some JSON text has the ID as a string or a number.
func (b *Builder) hasValue(text string, id ID) string {
	var tests []string
	for _, spelling := range id.Spellings {
		tests = append(tests, fmt.Sprintf("position(%s, %s) > 0", text, b.Text(string(event.AppendJSONString(nil, spelling)))))
		if isInteger(spelling) {
			tests = append(tests, allOf(fmt.Sprintf("position(%s, %s) > 0", text, b.Text(spelling)), b.textMatches(text, `[:,\[]`+spelling+`(?:[,\]}\n]|$)`)))
		}
	}
	return anyOf(tests...)
}

var plainInteger = regexp.MustCompile(`^-?[1-9]\d*$|^0$`)

func isInteger(text string) bool { return plainInteger.MatchString(text) }

// valuesOf returns the spellings that a class of slot could hold.
func (id ID) valuesOf(class schema.SlotClass) []string {
	return slices.DeleteFunc(slices.Clone(id.Spellings), func(text string) bool {
		return class == schema.IntSlot && !isInteger(text) ||
			!slices.ContainsFunc(equalValues(text), func(v event.Value) bool { return schema.ClassOf(&v) == class })
	})
}

// FieldSearch is a search for one value of one field.
type FieldSearch struct{ Field, Text string }

// Searches returns a search for each field that has the ID in a member that a Probe found.
func (id ID) Searches(member []byte) (searches []FieldSearch) {
	decoder := json.NewDecoder(bytes.NewReader(slices.Concat([]byte("{"), member, []byte("}"))))
	decoder.UseNumber()
	var members map[string]any
	_ = decoder.Decode(&members) // a slot that is zero because it is empty has no key, and so no members
	var visit func(field string, value any)
	visit = func(field string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for key, inner := range value {
				visit(field+"."+key, inner)
			}
		case []any:
			for _, element := range value {
				visit(field, element)
			}
		default:
			if text := fmt.Sprint(value); text == id.Trace && text != "" || slices.Contains(id.Spellings, text) {
				searches = append(searches, FieldSearch{field, spellTerm(field, text)})
			}
		}
	}
	for field, value := range members {
		visit(field, value)
	}
	return searches
}

func spellTerm(field, text string) string {
	if field == MessageField {
		return quote(text)
	}
	return SpellField(field) + ":" + SpellValue(text)
}

// Outline returns SQL for the keys and brackets of a member, and the values in it that are the ID.
func (b *Builder) Outline(member string, id ID) string {
	kept := `"(?:[^"\\]|\\.)*":|[{}]|` + joinMapped(id.Spellings, func(text string) string {
		quoted := event.AppendJSONString(nil, text)
		return regexp.QuoteMeta(string(quoted[1 : len(quoted)-1]))
	}, "|")
	return fmt.Sprintf("arrayStringConcat(arrayCompact(extractAll(%s, %s)))", member, b.Text(kept))
}
