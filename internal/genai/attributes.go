package genai

import (
	"bytes"
	"math"
	"slices"
	"strconv"

	"github.com/plimsoll/plimsoll/internal/event"
)

// attributes are those that have not been taken yet.
type attributes []event.Attribute

// peek returns the value of the first of names that has one. Of two with one name, the last counts.
func (a attributes) peek(names ...string) (event.Value, bool) {
	for _, name := range names {
		for i := len(a) - 1; i >= 0; i-- {
			if v := &a[i].Value; string(plain(a[i].Key)) == name && (v.Kind != event.String || len(v.Text) > 0) && (v.Kind != event.JSON || json(v.Text).exists()) {
				return *v, true
			}
		}
	}
	return event.Value{}, false
}

// take is peek, and removes all of names, which stand for one thing.
func (a *attributes) take(names ...string) (event.Value, bool) {
	value, found := a.peek(names...)
	if found {
		*a = slices.DeleteFunc(*a, func(attribute event.Attribute) bool {
			return slices.ContainsFunc(names, func(name string) bool { return string(plain(attribute.Key)) == name })
		})
	}
	return value, found
}

func (a *attributes) takeText(names ...string) string { return spelled(a.take(names...)) }
func (a attributes) text(names ...string) string      { return spelled(a.peek(names...)) }

func spelled(v event.Value, _ bool) string {
	if v.Kind == event.String {
		return string(v.Text)
	}
	return string(v.AppendJSON(nil))
}

// takeJSON reads a value that may be sent either structured or as a string of JSON. Other text becomes a JSON string.
func (a *attributes) takeJSON(names ...string) json {
	if v, found := a.take(names...); found {
		return jsonOf(v)
	}
	return nil
}

// takeString is takeJSON for text, which stays text even if it reads as JSON.
func (a *attributes) takeString(names ...string) json {
	if v, found := a.take(names...); found {
		return v.AppendJSON(nil)
	}
	return nil
}

// number reads a quantity in any of its spellings. One that is negative or no number is not stated.
func (a attributes) number(names ...string) (n float64, stated bool) {
	switch v, found := a.peek(names...); {
	case !found:
		return 0, false
	case v.Kind == event.Int:
		n = float64(v.Int())
	case v.Kind == event.Float:
		n = v.Float()
	default:
		var err error
		if n, err = strconv.ParseFloat(string(bytes.TrimSpace(v.Text)), 64); err != nil {
			return 0, false
		}
	}
	if !(n >= 0) {
		return 0, false
	}
	return min(n, math.MaxInt32), true // far above any real count, and no sum of such overflows
}

func (a attributes) count(names ...string) (int64, bool) {
	n, stated := a.number(names...)
	return int64(n), stated
}
