package intake

import (
	"bytes"
	"slices"

	"github.com/go-faster/jx"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
)

// withinArray ends the name under which the members of an array's objects are counted. No allowed key can have it.
const withinArray = "[].*"

// allowedContext returns those of an activity's fields that its customer may see, and notes the others in lostKeys.
func (b *Batch) allowedContext(fields []Field) (event.Object, *Refusal) {
	b.lostKeys = b.lostKeys[:0]
	allowed := fields[:0]
	for _, field := range fields {
		switch {
		case !b.settings.AllowsContextKey(field.Key):
			b.lostKeys = append(b.lostKeys, field.Key)
		case field.Value.Kind == event.JSON && holdsObject(jx.DecodeBytes(field.Value.Text)):
			b.lostKeys = append(b.lostKeys, slices.Concat(field.Key, []byte(withinArray)))
		default:
			allowed = append(allowed, Field{Key: field.Key, Value: field.Value}) // with one Source, none is renamed
		}
	}
	c := &b.cleaner
	if refusal := c.clean(allowed); refusal != nil {
		return nil, refusal
	}
	start := len(c.scratch)
	if c.scratch = event.AppendSortedObject(c.scratch, c.attributes); len(c.scratch)-start > MaxContextBytes {
		return nil, errBigContext
	}
	return c.scratch[start:], nil
}

// holdsObject reports whether the next value, which is valid JSON, is or holds an object. Nobody has allowed its keys.
func holdsObject(in *jx.Decoder) bool {
	if in.Next() != jx.Array {
		return in.Next() == jx.Object || in.Skip() != nil
	}
	elements, err := in.ArrIter()
	for err == nil && elements.Next() {
		if holdsObject(in) {
			return true
		}
	}
	return err != nil
}

// countLostKeys counts those past the first few under the empty name, as the tally does.
func (b *Batch) countLostKeys() {
	if b.droppedKeys == nil {
		b.droppedKeys = map[string]int{}
	}
	slices.SortFunc(b.lostKeys, bytes.Compare)
	for _, key := range slices.CompactFunc(b.lostKeys, bytes.Equal) {
		if len(b.droppedKeys) >= control.MaxDroppedKeys && b.droppedKeys[string(key)] == 0 {
			key = nil
		}
		b.droppedKeys[string(key)]++
	}
}
