package query

import (
	"fmt"
	"slices"
	"strings"

	"github.com/plimsoll/plimsoll/internal/schema"
)

// Field is all the places where the value of one name may be, in order of precedence.
type Field struct {
	// The sources of one tier never hold the name in the same row.
	tiers [][]source
}

// Field finds a name among the row's own fields, then its attributes, its resource and its scope, then
// as a path into an attribute, and last by its alternatives.
func (b *Builder) Field(name string) Field {
	if name == MessageField {
		if b.table.Bodies != nil {
			b.err = ErrBodiesNotField
		}
		return Field{[][]source{{ownText{b, name, b.table.MessageSQL()}}}}
	}
	var f Field
	if own := slices.IndexFunc(b.table.Fields, func(c schema.Column) bool { return c.Field() == name }); own >= 0 {
		if f.tiers = [][]source{{b.own(b.table.Fields[own])}}; !Yields(name) {
			return f
		}
	}
	sources := b.sources(name)
	f.tiers = append(f.tiers, sources[:]...)
	for _, path := range nestedPaths(name) {
		if slices.Contains(b.places.Of(path[0]), schema.Nested) {
			f.tiers = append(f.tiers, []source{b.path(path)})
		}
	}
	for _, other := range alternatives(name, b.table.Renamed) {
		f.tiers = append(f.tiers, b.sources(other.key)[other.object])
	}
	f.tiers = slices.DeleteFunc(f.tiers, func(tier []source) bool { return len(tier) == 0 })
	return f
}

// sources returns where a key may be in each of a row's objects.
func (b *Builder) sources(key string) (in [objectCount][]source) {
	places := b.places.Of(key)
	nested := slices.Contains(places, schema.Nested)
	for _, place := range places {
		member := b.member(place, key, nested)
		switch slot := schema.SlotIndex(place); {
		case place == schema.Resource.Name:
			in[inResource] = append(in[inResource], member)
		case place == schema.Scope.Name:
			in[inScope] = append(in[inScope], member)
		case place == schema.OtherAttributes.Name, place == schema.Traits.Name, slot >= 0 && schema.Slots[slot].Class == schema.LabelSlot:
			in[inAttributes] = append(in[inAttributes], member)
		case slot >= 0:
			in[inAttributes] = append(in[inAttributes], slotSource{b, schema.Slots[slot], key})
		}
	}
	return in
}

// HasOwn returns the condition that a row has one of the table's own fields, or a message.
func (b *Builder) HasOwn(name string) string {
	if name == MessageField {
		return b.table.HasMessageSQL()
	}
	return b.Field(name).tiers[0][0].present()
}

func (b *Builder) own(column schema.Column) source {
	switch {
	case column.IsBinary():
		return ownID{b, column}
	case column.IsNumber():
		return ownNumber{b, column}
	case column.IsTruth():
		return ownTruth{b, column.Name}
	case column == schema.ErrorMessage && b.table.Bodies != nil: // a provider's error may quote the request
		return ownText{b, column.Field(), b.ifBodiesOpen(column.Name)}
	}
	return ownText{b, column.Field(), column.Name}
}

// each visits the sources. unshadowed is the condition that no earlier tier has the name.
func (f Field) each(visit func(s source, unshadowed string)) {
	var earlier []string
	for i, tier := range f.tiers {
		for _, s := range tier {
			visit(s, not(anyOf(earlier...)))
		}
		for _, s := range tier {
			if i < len(f.tiers)-1 {
				earlier = append(earlier, s.present())
			}
		}
	}
}

func (f Field) condition(t *Term) string {
	var conditions []string
	f.each(func(s source, unshadowed string) {
		var test string
		switch t.Operator {
		case Exists:
			test = s.present()
		case Is:
			test = s.equals(t.Value)
		case Like, Matches:
			test = s.matches(t.pattern.String())
		default:
			test = s.compares(t.Operator, t.bound)
		}
		conditions = append(conditions, allOf(test, unshadowed))
	})
	return anyOf(conditions...)
}

// Keys returns expressions that are cheap to group by, and that together determine the field's value.
func (f Field) Keys() (keys []string) {
	f.each(func(s source, _ string) { keys = append(keys, s.key()) })
	return keys
}

// Value returns the field's value, given what stands for each of its Keys. A string is a double quote
// and then its text as it is, any other value is JSON, and an absent one is empty.
func (f Field) Value(keys []string) string {
	var choices []string
	f.each(func(s source, _ string) { choices = append(choices, s.value(keys[len(choices)])) })
	return fmt.Sprintf("CAST(coalesce(%s) AS String)", strings.Join(append(choices, "''"), ", "))
}

// Absent returns the Value of a row that lacks the field. An own text that is empty is lacking.
func (f Field) Absent() string {
	if len(f.tiers) == 1 {
		if _, isOwn := f.tiers[0][0].(ownText); isOwn {
			return `'"'`
		}
	}
	return "''"
}

// OnlyNumbers reports whether the field has never held anything else.
func (f Field) OnlyNumbers() bool {
	only := true
	f.each(func(s source, _ string) {
		slot, isSlot := s.(slotSource)
		_, isOwn := s.(ownNumber)
		only = only && (isOwn || isSlot && slot.numeric())
	})
	return only
}

// Exact returns the field's column, if it is an integer or a decimal of the row's own.
func (f Field) Exact() (column schema.Column, isExact bool) {
	if len(f.tiers) != 1 {
		return column, false
	}
	own, _ := f.tiers[0][0].(ownNumber)
	return own.column, own.column.IsExact()
}

// IsScattered reports whether the field is a tag of calls that has too many values for a projection.
func (f Field) IsScattered() bool {
	if len(f.tiers) == 0 {
		return false
	}
	own, isText := f.tiers[0][0].(ownText)
	return isText && own.b.hasEchoes() && (own.name == schema.User.Name || own.name == schema.Conversation.Name)
}

// InDictionaries reports whether the field has only been in columns of values that repeat.
func (f Field) InDictionaries() bool {
	only := true
	f.each(func(s source, _ string) {
		member, isMember := s.(memberSource)
		own, isOwn := s.(ownText)
		only = only && (isMember && member.column != schema.OtherAttributes.Name || isOwn && own.name != MessageField)
	})
	return only
}

// Numbers returns the field as a Nullable integer and a Nullable(Float64), of which a row has at most one.
// Either is empty if no row can have it.
func (f Field) Numbers() (integer, float string) {
	var integers, floats []string
	f.each(func(s source, unshadowed string) {
		i, x := s.numbers()
		integers, floats = appendGuarded(integers, i, unshadowed), appendGuarded(floats, x, unshadowed)
	})
	return firstOf(integers), firstOf(floats)
}

func appendGuarded(values []string, value, guard string) []string {
	switch {
	case value == "":
		return values
	case guard == always:
		return append(values, value)
	}
	return append(values, fmt.Sprintf("if(%s, %s, NULL)", guard, value))
}

func firstOf(values []string) string {
	if len(values) < 2 {
		return strings.Join(values, "")
	}
	return "coalesce(" + strings.Join(values, ", ") + ")"
}
