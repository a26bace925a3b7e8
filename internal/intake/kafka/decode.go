package kafka

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/intake"
	"github.com/plimsoll/plimsoll/internal/intake/document"
	"github.com/plimsoll/plimsoll/internal/intake/otlp"
	"github.com/plimsoll/plimsoll/internal/redact"
)

const (
	formatJSON = "json"
	formatOTLP = "otlp"
	formatText = "text"

	// poisonService keeps what was set aside apart from the rows of real services.
	poisonService = "kafka-poison"
	// withheld stands for a poison record with activity in it, which must never become a log.
	withheld = "the record holds customer activity, so its text is only in Kafka"
	// keptOfTooLarge is what remains of a record that the spool or the limits on a request refuse.
	keptOfTooLarge = 1 << 10

	blank = " \t\r\n\ufeff"
)

var (
	errNotJSON = intake.Malformed("not a JSON object or an array of them")
	errNoLogs  = intake.Malformed("no OTLP log record is in it")
)

// decoder holds what the records of one topic share.
type decoder struct {
	format                 string
	defaults               document.Defaults
	readers                document.Pool
	otlpProtobuf, otlpJSON intake.Decoder
}

func newDecoder(source *Source) *decoder {
	d := &decoder{format: source.Format, defaults: document.Defaults{Service: []byte(source.Service)}}
	d.otlpProtobuf, d.otlpJSON = otlp.Decoders()
	return d
}

func (d *decoder) decode(batch *intake.Batch, reader *document.Reader, value []byte) *intake.Refusal {
	switch d.format {
	case formatOTLP:
		if value[0] == '\n' { // the tag of a request's only field
			return d.otlpProtobuf(batch, value)
		}
		if !bytes.HasPrefix(bytes.TrimLeft(value, blank), []byte("{")) {
			return errNoLogs
		}
		return d.otlpJSON(batch, value)
	case formatJSON:
		if !bytes.HasPrefix(bytes.TrimLeft(value, blank+"["), []byte("{")) {
			return errNotJSON
		}
		return reader.AddBody(value, "application/json", &d.defaults)
	}
	if len(value) > intake.MaxRecordBytes {
		return intake.ErrRecordTooLarge
	}
	reader.AddLine(1, bytes.TrimRight(value, "\r\n"), &d.defaults)
	return nil
}

// messages adds records to one batch.
type messages struct {
	*decoder
	source   event.Source
	tooLarge *intake.Refusal

	poison  int
	example string
}

func (m *messages) add(batch *intake.Batch, records []*kgo.Record) {
	reader := m.readers.Get(batch)
	defer m.readers.Put(reader)
	for _, record := range records {
		if batch.Failed() {
			return
		}
		if len(bytes.TrimSpace(record.Value)) == 0 {
			continue
		}
		m.source.Place = placeOf(record)
		fault := m.knownFault(record)
		if fault == nil {
			var seen int
			seen, fault = batch.AddMessage(m.source, timeOf(record), func() *intake.Refusal { return m.decode(batch, reader, record.Value) })
			if fault == nil && seen == 0 && m.format == formatOTLP {
				fault = errNoLogs
			}
		}
		if fault != nil {
			m.setAside(batch, record, fault)
		}
	}
}

func (m *messages) knownFault(record *kgo.Record) *intake.Refusal {
	if record.Context == nil || m.tooLarge != nil {
		return m.tooLarge
	}
	fault, _ := record.Context.Value(faultKey{}).(*intake.Refusal)
	return fault
}

// timeOf is zero for a record without a timestamp, which Kafka gives as -1.
func timeOf(record *kgo.Record) time.Time {
	if record.Timestamp.UnixMilli() <= 0 {
		return time.Time{}
	}
	return record.Timestamp
}

// setAside keeps a poison record as a row, which bounds it by the project's share and retention and lets a replay replace it.
func (m *messages) setAside(batch *intake.Batch, record *kgo.Record, fault *intake.Refusal) {
	m.poison++
	m.example = fmt.Sprintf("topic %s, partition %d, offset %d: %s", record.Topic, record.Partition, record.Offset, fault.Detail)
	kept := intake.MaxRecordBytes
	if m.tooLarge != nil {
		kept = keptOfTooLarge
	}
	// Redaction comes before the cut, since part of a secret would no longer be recognised.
	text := redact.Text(spellAttributes(record.Value), new([]byte))
	if bytes.Contains(record.Value, []byte(intake.ActivityMark)) {
		text = []byte(withheld)
	}
	row := intake.Record{Poison: true, Message: event.StringValue(text[:min(len(text), kept)]), Fields: []intake.Field{
		intake.ParseError("kafka " + m.format + ": " + fault.Reason),
		intake.DerivedField("kafka.error", []byte(fault.Detail)),
		intake.DerivedField("kafka.topic", []byte(record.Topic)),
		{Key: []byte("kafka.partition"), Value: event.IntValue(int64(record.Partition))},
		{Key: []byte("kafka.offset"), Value: event.IntValue(record.Offset)},
	}}
	_, _ = batch.AddMessage(m.source, timeOf(record), func() *intake.Refusal { // nothing in row can be at fault
		batch.SetService([]byte(poisonService), nil)
		batch.Add(1, &row)
		return nil
	})
}

// spellAttributes writes the string attributes in OTLP's protobuf as name="value", for redaction to know a
// secret by its name. After a name come the tag 0x12, a length, the tag 0x0a, and the length of the string.
func spellAttributes(payload []byte) (text []byte) {
	for {
		before, after, found := bytes.Cut(payload, []byte{0x12})
		if text, payload = append(text, before...), after; !found {
			return text
		}
		outer, n := binary.Uvarint(after)
		if n > 0 && n < len(after) && after[n] == 0x0a {
			if size, k := binary.Uvarint(after[n+1:]); k > 0 && size < outer && outer-size == uint64(1+k) {
				value := after[n+1+k:]
				size = min(size, uint64(len(value)))
				text, payload = fmt.Appendf(text, "=%q ", value[:size]), value[size:]
				continue
			}
		}
		text = append(text, ' ')
	}
}
