package query

import (
	"fmt"
	"math/big"
	"regexp"
	"slices"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// source is one place where a field's value may be. Its methods return SQL, and each condition is false
// for a row whose value is elsewhere.
type source interface {
	present() string
	equals(text string) string
	matches(pattern string) string
	compares(operator Operator, bound number) string
	// key is what to group by, and value turns that into the form of Field.Value, or NULL.
	key() string
	value(key string) string
	numbers() (integer, float string)
}

func (b *Builder) number(n number) string {
	if !n.integer {
		f, _ := n.exact.Float64()
		return b.Float(f)
	}
	if i, accuracy := n.exact.Int64(); accuracy == big.Exact {
		return b.Int(i)
	}
	return b.Number("Int128", n.exact.Text('f', 0))
}

// textNumbers reads text as parseNumber does.
func (b *Builder) textNumbers(text string) (integer, float string) {
	isInteger := fmt.Sprintf("match(%s, %s)", text, b.Text(integerPattern))
	return fmt.Sprintf("if(%s, toInt128OrNull(%s), NULL)", isInteger, text),
		fmt.Sprintf("if(match(%[1]s, %s) AND NOT %s, ifNotFinite(toFloat64OrNull(%[1]s), NULL), NULL)", text, b.Text(numberPattern), isInteger)
}

func (b *Builder) textCompares(text string, operator Operator, bound number) string {
	integer, float := b.textNumbers(text)
	return fmt.Sprintf("coalesce(%s %s %s, %s %[2]s %[3]s, 0)", integer, operator, b.number(bound), float)
}

func (b *Builder) textMatches(text, pattern string) string {
	return fmt.Sprintf("match(%s, %s)", text, b.Text(pattern))
}

func stringValue(text string) string { return fmt.Sprintf(`concat('"', %s)`, text) }

// slotSource is a slot other than a label, which holds the name where the row's layout says so.
type slotSource struct {
	b    *Builder
	slot schema.Slot
	name string
}

func (s slotSource) numeric() bool {
	return s.slot.Class == schema.IntSlot || s.slot.Class == schema.FloatSlot
}

func (s slotSource) present() string {
	entry := event.AppendJSONString(event.AppendMemberPrefix(nil, s.name), s.slot.Name)
	return fmt.Sprintf("position(layout, %s) > 0", s.b.Text(string(entry)))
}

func (s slotSource) equals(text string) string {
	for _, value := range equalValues(text) {
		if schema.ClassOf(&value) != s.slot.Class {
			continue
		}
		switch value.Kind {
		case event.Int:
			return allOf(s.slot.Name+" = "+s.b.Int(value.Int()), s.present())
		case event.Float:
			return allOf(s.slot.Name+" = "+s.b.Float(value.Float()), s.present())
		default:
			return allOf(fmt.Sprintf("%s = CAST(%s AS %s)", s.slot.Name, s.b.Text(text), s.slot.Type), s.present())
		}
	}
	return never
}

func (s slotSource) matches(pattern string) string {
	if s.slot.Class == schema.FloatSlot {
		return never // a float has no one spelling
	}
	return allOf(s.present(), s.b.textMatches("toString("+s.slot.Name+")", pattern))
}

func (s slotSource) compares(operator Operator, bound number) string {
	switch s.slot.Class {
	case schema.UUIDSlot:
		return never
	case schema.StringSlot:
		return allOf(s.present(), s.b.textCompares(s.slot.Name, operator, bound))
	}
	test := fmt.Sprintf("%s %s %s", s.slot.Name, operator, s.b.number(bound))
	// A row that lacks the slot's only key has zero there, so the layout need not be read unless that passes.
	if s.b.places.KeysIn(schema.SlotIndex(s.slot.Name)) == 1 && !operator.accepts(-bound.exact.Sign()) {
		return test
	}
	return allOf(test, s.present())
}

func (s slotSource) key() string { return fmt.Sprintf("if(%s, %s, NULL)", s.present(), s.slot.Name) }

func (s slotSource) value(key string) string {
	text := "toString(" + key + ")"
	if s.numeric() {
		return text
	}
	return stringValue(text)
}

func (s slotSource) numbers() (integer, float string) {
	switch s.slot.Class {
	case schema.IntSlot:
		return s.key(), ""
	case schema.FloatSlot:
		return "", s.key()
	case schema.UUIDSlot:
		return "", ""
	}
	return s.b.textNumbers(fmt.Sprintf("if(%s, %s, '')", s.present(), s.slot.Name))
}

// jsonText has what all sources share whose value is JSON text, and empty where absent.
type jsonText struct {
	b      *Builder
	json   func() string
	nested bool // it may be an array
}

func (s jsonText) present() string           { return s.json() + " != ''" }
func (s jsonText) key() string               { return s.json() }
func (s jsonText) numbers() (string, string) { return s.b.textNumbers(schema.UnquoteSQL(s.json())) }

func (s jsonText) matches(pattern string) string {
	// ClickHouse parses JSON for each row, but runs the other functions on a dictionary. So only escapes are parsed.
	escaped := fmt.Sprintf(`position(%s, '\\') > 0`, s.json())
	plain := fmt.Sprintf(`replaceRegexpAll(%s, '^"|"$', '')`, s.json())
	whole := anyOf(
		allOf(s.present(), not(escaped), s.b.textMatches(plain, pattern), not(s.b.textMatches(s.json(), fractionPattern))),
		allOf(escaped, s.b.textMatches(schema.UnquoteSQL(s.json()), pattern)))
	if !s.nested {
		return whole
	}
	element := allOf(`startsWith(element, '"')`, s.b.textMatches("JSONExtractString(element)", pattern))
	return anyOf(whole, fmt.Sprintf("arrayExists(element -> %s, %s)", element, s.elements()))
}

func (s jsonText) compares(operator Operator, bound number) string {
	return s.b.textCompares(schema.UnquoteSQL(s.json()), operator, bound)
}

// value spells 7.0 as 7, as ClickHouse spells a float from a slot.
func (s jsonText) value(key string) string {
	return fmt.Sprintf(`if(startsWith(%[1]s, '"'), %s, nullIf(replaceRegexpOne(%[1]s, '\\.0$', ''), ''))`, key, stringValue("JSONExtractString("+key+")"))
}

// reparsed returns the values that equal text, spelled as ClickHouse spells JSON that it has parsed.
func (s jsonText) reparsed(text string) string {
	return fmt.Sprintf("arrayMap(json -> JSONExtractRaw(json), %s)", s.b.Texts(spellings(equalValues(text))))
}

func (s jsonText) hasElement(text string) string {
	return fmt.Sprintf("hasAny(%s, %s)", s.elements(), s.reparsed(text))
}

func (s jsonText) elements() string { return "JSONExtractArrayRaw(CAST(" + s.json() + " AS String))" }

// memberSource is a member of a column that is an event.Object, or one member of one.
type memberSource struct {
	jsonText
	column, prefix string
}

func (b *Builder) member(column, name string, nested bool) memberSource {
	prefix := string(event.AppendMemberPrefix(nil, name))
	json := func() string {
		return fmt.Sprintf("extract(%s, %s)", column, b.Text(regexp.QuoteMeta(prefix)+"([^\n]*)"))
	}
	return memberSource{jsonText{b, json, nested}, column, prefix}
}

func (s memberSource) present() string {
	return fmt.Sprintf("position(%s, %s) > 0", s.column, s.b.Text(s.prefix))
}

func (s memberSource) equals(text string) string {
	values, isLabel := equalValues(text), schema.SlotIndex(s.column) >= 0
	var conditions []string
	if isLabel {
		values = slices.DeleteFunc(values, func(v event.Value) bool { return schema.ClassOf(&v) != schema.LabelSlot })
	} else if s.nested {
		conditions = append(conditions, s.hasElement(text))
	}
	for _, json := range spellings(values) {
		conditions = append(conditions, fmt.Sprintf("position(%s, %s) > 0", s.column, s.b.Text(s.prefix+json+"\n")))
	}
	return anyOf(conditions...)
}

// pathSource is a value within an attribute that is a map.
type pathSource struct{ jsonText }

func (b *Builder) path(keys []string) pathSource {
	return pathSource{jsonText{b, func() string {
		return fmt.Sprintf("JSONExtractRaw(%s, %s)", b.member(schema.OtherAttributes.Name, keys[0], true).json(), joinMapped(keys[1:], b.Text, ", "))
	}, true}}
}

func (s pathSource) equals(text string) string {
	return allOf(s.present(), anyOf(fmt.Sprintf("has(%s, %s)", s.reparsed(text), s.json()), s.hasElement(text)))
}
