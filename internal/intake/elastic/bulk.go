package elastic

import (
	"bytes"
	"fmt"
	"io"

	"github.com/go-faster/jx"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/intake"
	"github.com/plimsoll/plimsoll/internal/intake/document"
)

// The attributes that keep an action's index and id, named as in Elasticsearch's searches.
const (
	indexKey = "_index"
	idKey    = "_id"
)

// verb is what an action asks for.
type verb uint8

const (
	index verb = iota
	create
	update
	remove
	verbCount
)

func (v verb) String() string { return [verbCount]string{"index", "create", "update", "delete"}[v] }

var (
	errNoDocument = intake.Malformed("no document follows the action")
	errDelete     = intake.UnsupportedAction("logs cannot be deleted one by one; they leave with the project's retention")
	errUpdate     = intake.UnsupportedAction("logs cannot be changed; use create or index, or update with doc_as_upsert")
)

// bulk reads the body of one request.
type bulk struct {
	batch        *intake.Batch
	reader       *document.Reader
	defaultIndex []byte
	defaults     document.Defaults
	in           jx.Decoder

	verbs      []verb // one for each action
	actionLine []byte // the latest, which most senders repeat
	verb       verb
}

// read refuses the whole body for an action that it cannot read, as Elasticsearch does: after that, no line can
// be told to be an action or a document, and the reply could not list the items in order.
func (b *bulk) read(body []byte) *intake.Refusal {
	b.batch.ListEveryRefusal()
	number, awaitsDocument := 0, false
	for line := range bytes.Lines(bytes.TrimPrefix(body, []byte("\ufeff"))) {
		number++
		switch line = bytes.TrimSpace(line); {
		case b.batch.Failed():
			return nil
		case len(line) == 0 && !awaitsDocument:
		case awaitsDocument:
			awaitsDocument = false
			if refusal := b.add(line); refusal != nil {
				b.batch.Refuse(len(b.verbs), refusal)
			}
		case bytes.Equal(line, b.actionLine) || (len(line) <= intake.MaxRecordBytes && b.readAction(line)):
			b.actionLine, b.verbs = line, append(b.verbs, b.verb)
			if awaitsDocument = b.verb != remove; !awaitsDocument {
				b.batch.Refuse(len(b.verbs), errDelete)
			}
		default:
			return intake.Malformed(fmt.Sprintf(`line %d must be an action, such as {"create":{}}, with its document on the next line`, number))
		}
	}
	if awaitsDocument {
		b.batch.Refuse(len(b.verbs), errNoDocument)
	}
	return nil
}

// readAction reports whether line is one action, and sets the verb and the fields that it gives its document.
func (b *bulk) readAction(line []byte) bool {
	indexName, id, actions := b.defaultIndex, []byte(nil), 0
	b.in.ResetBytes(line)
	err := b.in.ObjBytes(func(in *jx.Decoder, name []byte) error {
		for b.verb = 0; b.verb < verbCount && b.verb.String() != string(name); {
			b.verb++
		}
		actions++
		return in.ObjBytes(func(in *jx.Decoder, key []byte) (err error) {
			switch string(key) {
			case indexKey:
				indexName, err = readName(in, indexName)
			case idKey:
				id, err = readName(in, id)
			default:
				err = in.Skip()
			}
			return err
		})
	})
	b.defaults.Fields = appendField(appendField(b.defaults.Fields[:0], indexField, indexName), idField, id)
	return err == nil && actions == 1 && b.verb < verbCount && b.in.Skip() == io.EOF //nolint:errorlint // only the bare error means that nothing is left
}

// readName takes a number too, and null, which Logstash writes where it has no id.
func readName(in *jx.Decoder, fallback []byte) ([]byte, error) {
	switch in.Next() {
	case jx.Null:
		return fallback, in.Null()
	case jx.Number:
		return in.Raw()
	default:
		return in.StrBytes()
	}
}

// indexField and idField are never written to.
var indexField, idField = []byte(indexKey), []byte(idKey)

func appendField(fields []intake.Field, key, text []byte) []intake.Field {
	if len(text) == 0 {
		return fields
	}
	return append(fields, intake.Field{Key: key, Value: event.StringValue(text), Source: intake.Derived})
}

func (b *bulk) add(source []byte) (refusal *intake.Refusal) {
	if len(source) == 0 {
		return errNoDocument
	}
	if b.verb == update {
		if source, refusal = b.upserted(source); refusal != nil {
			return refusal
		}
	}
	return b.reader.AddObject(len(b.verbs), source, &b.defaults)
}

// upserted returns the document of an update that would create it if none had its id.
func (b *bulk) upserted(source []byte) ([]byte, *intake.Refusal) {
	var doc []byte
	isUpsert := false
	b.in.ResetBytes(source)
	err := b.in.ObjBytes(func(in *jx.Decoder, key []byte) (err error) {
		switch string(key) {
		case "doc":
			doc, err = in.Raw()
		case "doc_as_upsert":
			isUpsert, err = in.Bool()
		default:
			err = in.Skip()
		}
		return err
	})
	switch {
	case err != nil:
		return nil, intake.MalformedJSON(err)
	case !isUpsert || doc == nil:
		return nil, errUpdate
	}
	return bytes.TrimSpace(doc), nil
}
