package event

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/maphash"
)

// The layout of a frame is described in docs/storage.md.
const frameVersion = 1

const (
	entryKey = iota + 1
	entryOrigin
	entryRecord
	entrySource
)

// isFailure is the one flag that the records of every signal share.
const isFailure = 1 << 3

const kindBits = 3

// FrameWriter encodes one request's records of one signal for the spool. Call Reset before the first use.
type FrameWriter struct {
	frame       []byte
	keys        map[string]KeyID
	seed        maphash.Seed
	origins     map[uint64]writtenOrigin // by a hash, since a copy of each as the key would be most of intake's garbage
	originCount uint64
	origin      uint64
}

type writtenOrigin struct {
	id     uint64
	offset int
}

// KeyID numbers the attribute names of one frame from zero, in order of first use.
type KeyID uint32

// Reset starts a frame whose rows belong with those that are kept for retentionDays.
func (w *FrameWriter) Reset(retentionDays int) {
	if w.keys == nil {
		w.keys, w.origins, w.seed = map[string]KeyID{}, map[uint64]writtenOrigin{}, maphash.MakeSeed()
	}
	clear(w.keys)
	clear(w.origins)
	w.originCount = 0
	w.frame = binary.AppendUvarint(append(w.frame[:0], frameVersion), uint64(retentionDays))
}

// Key returns the number of an attribute name in this frame.
func (w *FrameWriter) Key(name []byte) KeyID {
	id, known := w.keys[string(name)]
	if !known {
		id = KeyID(len(w.keys))
		w.keys[string(name)] = id
		w.frame = appendText(append(w.frame, entryKey), name)
	}
	return id
}

// SetOrigin gives the origin of the records that follow. It must precede the first record.
func (w *FrameWriter) SetOrigin(o *Origin) {
	start := len(w.frame)
	w.frame = append(w.frame, entryOrigin)
	for _, text := range [...][]byte{o.Service, o.Environment, o.Resource, o.Scope} {
		w.frame = appendText(w.frame, text)
	}
	hash := maphash.Bytes(w.seed, w.frame[start:])
	if earlier, known := w.origins[hash]; known && bytes.HasPrefix(w.frame[earlier.offset:], w.frame[start:]) {
		w.frame, w.origin = w.frame[:start], earlier.id
		return
	}
	w.origins[hash], w.origin = writtenOrigin{w.originCount, start}, w.originCount
	w.originCount++
}

// SetSource gives the source of the records that follow.
func (w *FrameWriter) SetSource(s Source) {
	b := binary.LittleEndian.AppendUint64(append(w.frame, entrySource), s.Topic)
	w.frame = binary.AppendUvarint(binary.AppendUvarint(b, s.Place), s.Replay)
}

// Keys returns the numbers of the names of attributes.
func (w *FrameWriter) Keys(attributes []Attribute) []KeyID {
	keys := make([]KeyID, len(attributes))
	for i := range attributes {
		keys[i] = w.Key(attributes[i].Key)
	}
	return keys
}

// beginRecord returns the frame with the head of a record, whose last byte is the record's flags.
func (w *FrameWriter) beginRecord(time int64) (b []byte, flagsAt int) {
	b = binary.AppendUvarint(append(w.frame, entryRecord), w.origin)
	b = binary.LittleEndian.AppendUint64(b, uint64(time))
	b = append(b, 0, 0, 0, 0, 0) // the length of the rest, and its flags
	return b, len(b) - 1
}

// endRecord adds the attributes, with which every record ends.
func (w *FrameWriter) endRecord(b []byte, flagsAt int, attributes []Attribute, keys []KeyID) {
	for i := range attributes {
		v := &attributes[i].Value
		b = binary.AppendUvarint(b, uint64(keys[i])<<kindBits|uint64(v.Kind))
		switch v.Kind {
		case String, JSON:
			b = appendText(b, v.Text)
		case Float:
			b = binary.LittleEndian.AppendUint64(b, v.bits)
		default:
			b = binary.AppendVarint(b, v.Int())
		}
	}
	binary.LittleEndian.PutUint32(b[flagsAt-4:], uint32(len(b)-flagsAt))
	w.frame = b
}

// Bytes returns the frame so far. It is valid until the writer's next call.
func (w *FrameWriter) Bytes() []byte { return w.frame }

func appendText(dst, text []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(text))), text...)
}

// Frame is an index of an encoded frame, whose bytes it borrows.
type Frame struct {
	RetentionDays int
	Keys          [][]byte
	Origins       []Origin
	Records       []Record
	sources       []Source
	encoded       []byte
}

// Record locates a record, so that records can be sorted before they are decoded.
type Record struct {
	Time    int64
	Origin  uint32 // an index into the frame's Origins
	offset  uint32
	source  uint32 // counts the frame's sources from 1
	Failure bool   // it tells of an error
}

// ErrMalformedFrame reports bytes that no FrameWriter wrote.
var ErrMalformedFrame = errors.New("malformed frame")

// Parse indexes encoded, reusing the memory of f.Records and f.Origins.
func (f *Frame) Parse(encoded []byte) error {
	// One straight pass brings the frame into the processor's cache sooner than hopping from record to record.
	_ = bytes.Count(encoded, []byte{entryRecord})
	r := frameReader{rest: encoded}
	days, err := r.head()
	if err != nil {
		return err
	}
	*f = Frame{RetentionDays: days, Origins: f.Origins[:0], Records: f.Records[:0], encoded: encoded}
	for len(r.rest) > 0 {
		switch r.take(1)[0] {
		case entryKey:
			f.Keys = append(f.Keys, r.text())
		case entryOrigin:
			f.Origins = append(f.Origins, Origin{r.text(), r.text(), r.text(), r.text()})
		case entrySource:
			f.sources = append(f.sources, Source{binary.LittleEndian.Uint64(r.take(8)), r.uvarint(), r.uvarint()})
		case entryRecord:
			origin := r.uvarint()
			time := int64(binary.LittleEndian.Uint64(r.take(8)))
			offset := uint32(len(encoded) - len(r.rest))
			body := r.sized(uint64(binary.LittleEndian.Uint32(r.take(4))))
			if len(body) == 0 || origin >= uint64(len(f.Origins)) {
				return ErrMalformedFrame
			}
			f.Records = append(f.Records, Record{time, uint32(origin), offset, uint32(len(f.sources)), body[0]&isFailure != 0})
		default:
			r.fail()
		}
	}
	return r.err
}

// Source returns where a record was read from.
func (f *Frame) Source(record Record) Source {
	if record.source == 0 {
		return Source{}
	}
	return f.sources[record.source-1]
}

// Touch reads a byte of each of a record's first cache lines, and returns their sum for the caller to keep.
func (f *Frame) Touch(record Record) byte {
	const line = 64
	at, last := int(record.offset), len(f.encoded)-1
	return f.encoded[at] + f.encoded[min(at+line, last)] + f.encoded[min(at+2*line, last)] + f.encoded[min(at+3*line, last)]
}

// body returns a reader of a record, starting at its flags.
func (f *Frame) body(record Record) frameReader {
	body := f.encoded[record.offset:]
	return frameReader{rest: body[4 : 4+binary.LittleEndian.Uint32(body)]}
}

// readAttributes appends what is left of a record to attributes, and the numbers of their names to keys.
func (f *Frame) readAttributes(r *frameReader, attributes []Attribute, keys []KeyID) ([]Attribute, []KeyID, error) {
	for len(r.rest) > 0 {
		head := r.uvarint()
		key, kind := head>>kindBits, Kind(head&(1<<kindBits-1))
		if key >= uint64(len(f.Keys)) || kind > JSON {
			return attributes, keys, ErrMalformedFrame
		}
		// Filled in place, since copying a struct that was just written stalls the processor.
		attributes = append(attributes, Attribute{})
		attribute := &attributes[len(attributes)-1]
		value := &attribute.Value
		attribute.Key, value.Kind = f.Keys[key], kind
		switch kind {
		case String, JSON:
			value.Text = r.text()
		case Float:
			value.bits = binary.LittleEndian.Uint64(r.take(8))
		default:
			zigzag := r.uvarint()
			value.bits = zigzag>>1 ^ -(zigzag & 1)
		}
		keys = append(keys, KeyID(key))
	}
	return attributes, keys, r.err
}

// frameReader yields zeros once it has failed, so that callers check for an error only at the end.
type frameReader struct {
	rest []byte
	err  error
}

var zeros [16]byte

// head reads what every frame starts with.
func (r *frameReader) head() (retentionDays int, err error) {
	if version := r.take(1)[0]; version != frameVersion {
		return 0, fmt.Errorf("%w: version %d, but this build reads version %d", ErrMalformedFrame, version, frameVersion)
	}
	return int(r.uvarint()), nil
}

func (r *frameReader) fail() { r.rest, r.err = nil, ErrMalformedFrame }

func (r *frameReader) take(n int) []byte {
	if n > len(r.rest) {
		r.fail()
		return zeros[:n]
	}
	taken := r.rest[:n]
	r.rest = r.rest[n:]
	return taken
}

func (r *frameReader) sized(n uint64) []byte {
	if n > uint64(len(r.rest)) {
		r.fail()
		return nil
	}
	taken := r.rest[:n:n]
	r.rest = r.rest[n:]
	return taken
}

func (r *frameReader) uvarint() uint64 {
	if len(r.rest) > 0 && r.rest[0] < 0x80 {
		n := r.rest[0]
		r.rest = r.rest[1:]
		return uint64(n)
	}
	n, size := binary.Uvarint(r.rest)
	if size <= 0 {
		r.fail()
		return 0
	}
	r.rest = r.rest[size:]
	return n
}

func (r *frameReader) text() []byte { return r.sized(r.uvarint()) }
