package usage

import (
	"encoding/binary"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// A service that puts ids in its attributes' names has the rest of them weighed together.
const maxStreams = 1000

// field is a column as users know it.
type field struct{ kind, name string }

// The kinds of field.
const (
	ownKind       = "field"
	attributeKind = "attribute"
	internalKind  = "internal"
)

var (
	bookkeeping     = field{internalKind, "bookkeeping"}
	indexes         = field{internalKind, "indexes and derived tables"}
	otherAttributes = field{internalKind, "other attributes"}
)

// fieldOf names a column that holds no attributes of its own.
func fieldOf(column schema.Column) field {
	switch column.Name {
	case schema.Skeleton.Name, schema.Variables.Name, schema.RareText.Name:
		return field{ownKind, "message"}
	case schema.SeverityNumber.Name, schema.SeverityText.Name:
		return field{ownKind, schema.Level.Name}
	case schema.Site.Name:
		return field{ownKind, schema.SpanName.Name}
	case schema.SpanIDs.Name:
		return field{ownKind, schema.SpanID.Name}
	case schema.Duration.Name:
		return field{ownKind, schema.DurationMS.Name}
	case schema.FirstToken.Name:
		return field{ownKind, schema.FirstTokenMS.Name}
	case schema.Latency.Name, schema.LatencyBucket.Name:
		return field{ownKind, schema.LatencyMS.Name}
	case schema.Fault.Name, schema.StackText.Name:
		return field{ownKind, "stack"}
	case schema.Recurring.Name:
		return field{ownKind, schema.Details.Name}
	case schema.Traits.Name:
		return field{ownKind, "attributes of the call"}
	case schema.Said.Name:
		return field{internalKind, "text for searches"}
	case schema.Project.Name, schema.RetentionClass.Name, schema.Minute.Name, schema.Failure.Name, schema.Batch.Name, schema.Position.Name,
		schema.Layout.Name, schema.SourceTopic.Name, schema.SourcePlace.Name, schema.SourceReplay.Name, schema.StreamID.Name,
		schema.Standing.Name, schema.Twin.Name, schema.RetractedMinute.Name, schema.Witness.Name, schema.Basis.Name, schema.HasReasoning.Name, schema.Digest.Name:
		return bookkeeping
	}
	return field{ownKind, column.Field()}
}

// encoding is how ClickHouse lays out a column before it compresses it.
type encoding struct {
	codec      string
	dictionary bool
	width      int // of a number; 0 for text
	delta      bool
}

func encodingOf(c schema.Column) encoding {
	e := encoding{codec: c.Codec, dictionary: strings.Contains(c.Type, "LowCardinality"), delta: strings.Contains(c.Codec, "Delta")}
	switch {
	case strings.Contains(c.Type, "String") || c.Type == "UUID":
	case c.Type == "UInt8" || c.IsTruth():
		e.width = 1
	case c.Type == "UInt16":
		e.width = 2
	case c.Type == "UInt32" || c.Type == schema.Minute.Type:
		e.width = 4
	default:
		e.width = 8
	}
	return e
}

// stream is the values of one field in one column.
type stream struct {
	field
	encoding
	values   []byte
	previous int64
	entries  map[string]*entry // of a dictionary

	size
	packedPerByte float64 // of values, once it is compressed
}

type entry struct{ number, uses int }

func (s *stream) addNumber(value int64) {
	stored := value
	if s.delta {
		stored, s.previous = value-s.previous, value
	}
	s.values = binary.LittleEndian.AppendUint64(s.values, uint64(stored))[:len(s.values)+s.width]
}

func (s *stream) addText(text []byte) {
	if !s.dictionary {
		s.values = append(binary.AppendUvarint(s.values, uint64(len(text))), text...)
		return
	}
	e := s.entries[string(text)]
	if e == nil {
		e = &entry{number: len(s.entries)}
		s.entries[string(text)] = e
	}
	e.uses++
	s.values = binary.AppendUvarint(s.values, uint64(e.number))
}

// compress sets the packed size. An entry that recurs is stored once for a part, of which the sample is shareOfPart.
func (s *stream) compress(shareOfPart float64) {
	added := float64(len(s.values))
	if s.width > 1 && strings.Contains(s.codec, "T64") {
		s.values = planes(s.values, s.width)
	}
	texts := make([]string, len(s.entries))
	for text, e := range s.entries {
		texts[e.number] = text
	}
	var lone, recurring []byte
	for _, text := range texts {
		if s.entries[text].uses == 1 {
			lone = append(lone, text...)
		} else {
			recurring = append(recurring, text...)
		}
	}
	s.packed = s.packedBytes(s.values) + s.packedBytes(lone) + shareOfPart*s.packedBytes(recurring)
	s.packedPerByte, s.values, s.entries = s.packed/added, nil, nil
}

// planes puts the like bytes of numbers together and leaves out those that never vary, much as the codec T64 does.
func planes(numbers []byte, width int) (all []byte) {
	for offset := range width {
		start := len(all)
		for i := offset; i < len(numbers); i += width {
			all = append(all, numbers[i])
		}
		if plane := all[start:]; slices.Min(plane) == slices.Max(plane) {
			all = all[:start]
		}
	}
	return all
}

var zstdEncoder = sync.Pool{New: func() any {
	encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderCRC(false), zstd.WithWindowSize(256<<10), zstd.WithAllLitEntropyCompression(true)) // valid options
	return encoder
}}

func (e encoding) packedBytes(data []byte) float64 {
	// What a frame takes however little is in it, which a real block spreads over far more rows.
	const frameBytes = 16
	switch {
	case len(data) == 0 || e.codec == "NONE":
		return float64(len(data))
	case strings.HasSuffix(e.codec, "LZ4"):
		return float64(max(len(s2.Encode(nil, data))-frameBytes, 1))
	}
	encoder := zstdEncoder.Get().(*zstd.Encoder)
	defer zstdEncoder.Put(encoder)
	return float64(max(len(encoder.EncodeAll(data, nil))-frameBytes, 1))
}

// scale weighs the sampled rows of one service.
type scale struct {
	service  string
	rows, of float64 // in the sample, and those that it stands for
	days     int

	columns    []schema.Column
	own        []*stream // by column; nil for those of attributes
	attributes []map[string]*stream
	streams    []*stream
	// last is what the latest row gave to the streams.
	last  []portion
	total size // once it is compressed
}

// portion is the bytes that a row added to a stream.
type portion struct {
	stream *stream
	bytes  int
}

func newScale(columns []schema.Column, service string, of float64, days int) *scale {
	s := &scale{service: service, of: of, days: days, columns: columns, own: make([]*stream, len(columns)), attributes: make([]map[string]*stream, len(columns))}
	for i, c := range columns {
		if schema.SlotIndex(c.Name) >= 0 || c == schema.OtherAttributes {
			s.attributes[i] = map[string]*stream{}
		} else {
			s.own[i] = s.newStream(fieldOf(c), c)
		}
	}
	return s
}

func (s *scale) newStream(f field, column schema.Column) *stream {
	made := &stream{field: f, encoding: encodingOf(column), entries: map[string]*entry{}}
	s.streams = append(s.streams, made)
	return made
}

// attribute returns the stream of a key, given as JSON, in a column.
func (s *scale) attribute(column int, key []byte) *stream {
	known := s.attributes[column]
	if found := known[string(key)]; found != nil {
		return found
	}
	f := field{attributeKind, string(event.Unquote(key))}
	if len(s.streams) >= maxStreams {
		f, key = otherAttributes, nil
	}
	if known[string(key)] == nil {
		known[string(key)] = s.newStream(f, s.columns[column])
	}
	return known[string(key)]
}

func (s *scale) index(name string) int {
	for i := range s.columns {
		if s.columns[i].Name == name {
			return i
		}
	}
	return -1
}

// add takes a row of the columns, as selectList gives them.
func (s *scale) add(row clickhouse.Row) {
	s.rows, s.last = s.rows+1, s.last[:0]
	for i := range s.columns {
		switch c := &s.columns[i]; {
		case s.own[i] != nil:
			s.addValue(s.own[i], row, i, 0)
			if c.Name == schema.Layout.Name {
				s.addSlots(row, row.Text(i))
			}
		case c.Name == schema.OtherAttributes.Name || c.Type == schema.Layout.Type: // which hold members with their keys
			for key, value := range event.Object(row.Text(i)).Members() {
				to := s.attribute(i, key)
				before := len(to.values)
				to.addText(value)
				s.note(to, before, len(key)+len(value))
			}
		}
	}
}

func (s *scale) addSlots(row clickhouse.Row, layout event.Object) {
	for key, slot := range layout.Members() {
		if i := s.index(string(event.Unquote(slot))); i >= 0 {
			s.addValue(s.attribute(i, key), row, i, len(key))
		}
	}
}

func (s *scale) addValue(to *stream, row clickhouse.Row, column, keyBytes int) {
	before, plain := len(to.values), to.width
	if to.width > 0 {
		if to.addNumber(row.Int(column)); row.Int(column) == 0 && keyBytes == 0 {
			plain = 0
		}
	} else {
		text := row.Text(column)
		to.addText(text)
		if plain = len(text); s.columns[column].Type == "UUID" {
			plain = len("00000000-0000-0000-0000-000000000000")
		} else if !slices.ContainsFunc(text, func(c byte) bool { return c != 0 }) { // an id that is absent
			plain = 0
		}
	}
	s.note(to, before, keyBytes+plain)
}

func (s *scale) note(to *stream, before, plain int) {
	s.last = append(s.last, portion{to, len(to.values) - before})
	if to.kind != internalKind || to.field == otherAttributes {
		to.plain += float64(plain)
	}
}

func (s *scale) compress() {
	for _, each := range s.streams {
		each.compress(min(1, s.rows*float64(s.days)/s.of))
		s.total = s.total.plus(each.size)
	}
}
