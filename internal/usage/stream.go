package usage

import (
	"encoding/binary"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"

	"github.com/plimsoll/plimsoll/internal/schema"
)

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
	encoding
	values   []byte
	previous int64
	entries  map[string]*entry // of a dictionary

	packedPerByte float64 // of values, once it is compressed
}

type entry struct{ number, uses int }

func newStream(c schema.Column) *stream {
	return &stream{encoding: encodingOf(c), entries: map[string]*entry{}}
}

func (s *stream) addNumber(value int64) (added int) {
	stored := value
	if s.delta {
		stored, s.previous = value-s.previous, value
	}
	s.values = binary.LittleEndian.AppendUint64(s.values, uint64(stored))[:len(s.values)+s.width]
	return s.width
}

func (s *stream) addText(text []byte) (added int) {
	before := len(s.values)
	if !s.dictionary {
		s.values = append(binary.AppendUvarint(s.values, uint64(len(text))), text...)
		return len(s.values) - before
	}
	e := s.entries[string(text)]
	if e == nil {
		e = &entry{number: len(s.entries)}
		s.entries[string(text)] = e
	}
	e.uses++
	s.values = binary.AppendUvarint(s.values, uint64(e.number))
	return len(s.values) - before
}

// compress sets packedPerByte, unless another scale has. An entry that recurs is stored once for a part, of which the sample is shareOfPart.
func (s *stream) compress(shareOfPart float64) {
	added := float64(len(s.values))
	if added == 0 {
		return
	}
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
	packed := s.packedBytes(s.values) + s.packedBytes(lone) + shareOfPart*s.packedBytes(recurring)
	s.packedPerByte, s.values, s.entries = packed/added, nil, nil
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
