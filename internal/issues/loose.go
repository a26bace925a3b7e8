package issues

import (
	"bytes"
	"math"
	"strconv"

	"github.com/go-faster/jx"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/explore"
)

// loose is a JSON value that may be absent, or of another type than it should be. Each method then gives its
// zero value. It stays text, so that no digit is lost.
type loose []byte

// looseObject is the members of an object.
type looseObject map[string]loose

func (v loose) is(kind jx.Type) bool { return jx.DecodeBytes(v).Next() == kind }

func (v loose) absent() bool { return len(v) == 0 || v.is(jx.Null) }

func (v loose) or(other loose) loose {
	if v.absent() {
		return other
	}
	return v
}

func nextValue(d *jx.Decoder, visit func(loose)) error {
	raw, err := d.Raw()
	if err == nil {
		visit(bytes.TrimSpace(raw))
	}
	return err
}

// each visits the members of an object, in order.
func (v loose) each(visit func(name string, value loose)) {
	_ = jx.DecodeBytes(v).Obj(func(d *jx.Decoder, name string) error {
		return nextValue(d, func(value loose) { visit(name, value) })
	})
}

func (v loose) object() looseObject {
	members := looseObject{}
	v.each(func(name string, value loose) { members[name] = value })
	return members
}

func (v loose) items() (items []loose) {
	_ = jx.DecodeBytes(v).Arr(func(d *jx.Decoder) error {
		return nextValue(d, func(item loose) { items = append(items, item) })
	})
	return items
}

// values reads the objects of a list that may be bare, or wrapped as {"values": […]}, or one item by itself.
func (v loose) values() (objects []looseObject) {
	items := v.items()
	if wrapper := v.object(); wrapper["values"] != nil {
		items = wrapper["values"].items()
	} else if len(wrapper) > 0 {
		return []looseObject{wrapper}
	}
	for _, item := range items {
		if item.is(jx.Object) {
			objects = append(objects, item.object())
		}
	}
	return objects
}

// text returns a string, and the JSON of anything else but null.
func (v loose) text() string {
	if v.absent() {
		return ""
	}
	return string(event.Unquote(v))
}

func (v loose) texts() (texts []string) {
	for _, item := range v.items() {
		texts = append(texts, item.text())
	}
	return texts
}

// count returns a number that counts from 1, which may be in a string, or 0.
func (v loose) count() int {
	if n, err := strconv.ParseFloat(v.text(), 64); err == nil && n > 0 && n <= math.MaxInt32 {
		return int(n)
	}
	return 0
}

func (v loose) flag() *bool {
	if set, err := strconv.ParseBool(v.text()); err == nil {
		return &set
	}
	return nil
}

func (v loose) isSet() bool { return v.flag() != nil && *v.flag() }

func (v loose) asObject() explore.Object {
	if !v.is(jx.Object) {
		return nil
	}
	return explore.Object(v)
}

func (v loose) asValue() explore.Value {
	if v.absent() {
		return nil
	}
	return explore.Value(v)
}
