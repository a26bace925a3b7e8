package traces

import (
	"bytes"

	"github.com/go-faster/jx"

	"github.com/plimsoll/plimsoll/internal/event"
)

// exception is what a span's event says was thrown.
type exception struct{ kind, message []byte }

// lastException returns the last one among a span's events, which is the one that ended it.
func lastException(events []byte) (last exception) {
	if !bytes.Contains(events, []byte(`"exception.`)) {
		return last
	}
	d := jx.GetDecoder()
	defer jx.PutDecoder(d)
	d.ResetBytes(events)
	_ = d.Arr(func(d *jx.Decoder) error { // stored JSON is valid
		var found exception
		err := d.ObjBytes(func(d *jx.Decoder, key []byte) error {
			if string(key) != "attributes" {
				return d.Skip()
			}
			return d.ObjBytes(found.readAttribute)
		})
		if found.kind != nil || found.message != nil {
			last = found
		}
		return err
	})
	return last
}

func (e *exception) readAttribute(d *jx.Decoder, key []byte) error {
	var text *[]byte
	switch string(key) {
	case "exception.type":
		text = &e.kind
	case "exception.message":
		text = &e.message
	default:
		return d.Skip()
	}
	value, err := d.Raw()
	*text = event.Unquote(value)
	return err
}
