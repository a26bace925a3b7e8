package attributes

import (
	"bytes"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
)

// recentBits sizes a key's recent labels for the handful of values that most have.
const recentBits = 4

// recentLabels spares a string that its key had lately from being classed, encoded and looked up again.
type recentLabels [1 << recentBits]recentLabel

type recentLabel struct {
	text  []byte
	slot  int32
	entry clickhouse.Entry // never zero, which is the empty text
}

func (r *recentLabels) placeOf(text []byte) *recentLabel {
	if len(text) == 0 {
		return &r[0]
	}
	const fibonacci = 0x9E3779B9
	sample := uint32(len(text)) | uint32(text[0])<<8 | uint32(text[len(text)/2])<<16 | uint32(text[len(text)-1])<<24
	return &r[sample*fibonacci>>(32-recentBits)]
}

// recent returns the label that k last had for value, or nil.
func (k *Key) recent(value *event.Value) *recentLabel {
	if k.labels == nil || value.Kind != event.String {
		return nil
	}
	if label := k.labels.placeOf(value.Text); label.entry != 0 && bytes.Equal(label.text, value.Text) {
		return label
	}
	return nil
}

// label returns the entry of a key's value in a slot for labels.
func (c *Columns) label(slot int, k *Key, value *event.Value) clickhouse.Entry {
	c.member = append(value.AppendJSON(append(c.member[:0], k.prefix...)), '\n')
	entry := c.slots[slot].labels.Intern(c.member)
	if value.Kind == event.String {
		if k.labels == nil {
			k.labels = new(recentLabels)
		}
		*k.labels.placeOf(value.Text) = recentLabel{value.Text, int32(slot), entry}
	}
	return entry
}
