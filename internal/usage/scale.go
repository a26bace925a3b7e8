package usage

import (
	"cmp"
	"slices"
	"strings"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// A service that puts ids in its attributes' names has the rest of them weighed together.
const maxPans = 1000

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

// scale weighs the sampled rows of one service.
type scale struct {
	service  string
	rows, of float64 // in the sample, and those that it stands for

	columns    []schema.Column
	own        []*pan // by column; nil for those of attributes
	attributes []map[string]*pan
	pans       []*pan
	// last is what the latest row gave to the pans.
	last  []portion
	total size // once it is compressed
}

// pan is what one service has added to a stream.
type pan struct {
	*stream
	field
	added, plain float64
}

func (p *pan) size() size { return size{p.added * p.packedPerByte, p.plain} }

// portion is the bytes that a row added to a pan.
type portion struct {
	pan   *pan
	bytes int
}

// sharedStreams returns, by column, those in which all services' values lie mixed, as the ids of a trace do.
// Text stays apart all the same, since that is where services differ.
func sharedStreams(table *schema.Table, columns []schema.Column) []*stream {
	shared := make([]*stream, len(columns))
	for i, c := range columns {
		if !strings.Contains(table.SortKey, schema.Service.Name) && c.Type != "String" {
			shared[i] = newStream(c)
		}
	}
	return shared
}

func newScale(columns []schema.Column, shared []*stream, service string, of float64) *scale {
	s := &scale{service: service, of: of, columns: columns, own: make([]*pan, len(columns)), attributes: make([]map[string]*pan, len(columns))}
	for i, c := range columns {
		if schema.SlotIndex(c.Name) >= 0 || c == schema.OtherAttributes {
			s.attributes[i] = map[string]*pan{}
		} else {
			s.own[i] = s.newPan(fieldOf(c), cmp.Or(shared[i], newStream(c)))
		}
	}
	return s
}

func (s *scale) newPan(f field, into *stream) *pan {
	s.pans = append(s.pans, &pan{stream: into, field: f})
	return s.pans[len(s.pans)-1]
}

// attribute returns the pan of a key, given as JSON, in a column.
func (s *scale) attribute(column int, key []byte) *pan {
	known := s.attributes[column]
	if found := known[string(key)]; found != nil {
		return found
	}
	f := field{attributeKind, string(event.Unquote(key))}
	if len(s.pans) >= maxPans {
		f, key = otherAttributes, nil
	}
	if known[string(key)] == nil {
		known[string(key)] = s.newPan(f, newStream(s.columns[column]))
	}
	return known[string(key)]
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
				s.note(to, to.addText(value), len(key)+len(value))
			}
		}
	}
}

func (s *scale) addSlots(row clickhouse.Row, layout event.Object) {
	for key, slot := range layout.Members() {
		for i := range s.columns {
			if s.columns[i].Name == string(slot[1:len(slot)-1]) {
				s.addValue(s.attribute(i, key), row, i, len(key))
			}
		}
	}
}

func (s *scale) addValue(to *pan, row clickhouse.Row, column, keyBytes int) {
	if to.width > 0 {
		plain := keyBytes + to.width
		if row.Int(column) == 0 && keyBytes == 0 {
			plain = 0
		}
		s.note(to, to.addNumber(row.Int(column)), plain)
		return
	}
	text := row.Text(column)
	plain := len(text)
	if c := &s.columns[column]; c.IsBinary() || c.Type == "UUID" {
		if plain = 2 * len(text); !slices.ContainsFunc(text, func(b byte) bool { return b != 0 }) { // in hexadecimal, or absent
			plain = 0
		}
	}
	s.note(to, to.addText(text), keyBytes+plain)
}

func (s *scale) note(to *pan, added, plain int) {
	s.last, to.added = append(s.last, portion{to, added}), to.added+float64(added)
	if to.kind != internalKind || to.field == otherAttributes {
		to.plain += float64(plain)
	}
}

// compress takes the number of days over which the service's rows are spread.
func (s *scale) compress(days int) {
	for _, each := range s.pans {
		each.compress(min(1, s.rows*float64(days)/s.of))
		s.total = s.total.plus(each.size())
	}
}
