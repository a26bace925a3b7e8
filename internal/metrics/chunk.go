package metrics

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"unsafe"
)

// point is a sample of a series that is known from elsewhere.
type point struct {
	time  int64  // in milliseconds
	bits  uint64 // as in schema.ValueBits
	delta uint32 // as in event.Sample
	// histogram counts from 1 in a list that is kept beside the points. It is 0 for a float.
	histogram uint32
}

// chunk is some points of one series, in any order. It exists only in memory.
//
// A point starts with a byte that gives the place of the bytes in which its value differs from the last. Prometheus's
// chunks pack bits instead, which makes them smaller and several times slower to read.
type chunk struct {
	// earliest and latest bound the times that count. Points outside them are passed over.
	earliest, latest int64
	encoded          []byte
}

// The parts of a point's first byte.
const (
	lengthMask = 0x0f
	placeShift = 4
	// extended says that a varint follows, of the change in the interval and these flags.
	extended     = 0x80
	hasDelta     = 1
	hasHistogram = 2
	flagBits     = 2
)

// encoder is what a chunk's next point is compared with. Its zero value starts a chunk.
type encoder struct {
	time, interval int64
	bits           uint64
}

// append adds p to encoded. Times must be from 0 to 2^59.
func (e *encoder) append(encoded []byte, p point, histogram []byte) []byte {
	change, differing := p.time-e.time-e.interval, p.bits^e.bits
	if e.time != 0 {
		e.interval += change
	}
	e.time, e.bits = p.time, p.bits
	place := bits.TrailingZeros64(differing) / 8 % 8
	differing >>= 8 * place
	length := (bits.Len64(differing) + 7) / 8
	first, extension := byte(place<<placeShift|length), uint64(change<<1^change>>63)<<flagBits
	if p.delta != 0 {
		extension |= hasDelta
	}
	if len(histogram) > 0 {
		extension |= hasHistogram
	}
	if extension == 0 {
		encoded = append(encoded, first)
	} else {
		encoded = binary.AppendUvarint(append(encoded, first|extended), extension)
	}
	if p.delta != 0 {
		encoded = binary.LittleEndian.AppendUint32(encoded, p.delta)
	}
	if len(histogram) > 0 {
		encoded = append(binary.AppendUvarint(encoded, uint64(len(histogram))), histogram...)
	}
	return binary.LittleEndian.AppendUint64(encoded, differing)[:len(encoded)+length]
}

// decode appends the chunk's points to points, and their histograms, which it lends, to histograms.
func (c *chunk) decode(points []point, histograms [][]byte) ([]point, [][]byte) {
	var e encoder
	for rest := c.encoded; len(rest) > 0; {
		first, interval := rest[0], e.interval
		var delta, histogram uint32
		if rest = rest[1:]; first&extended != 0 {
			extension, size := binary.Uvarint(rest)
			change := extension >> flagBits
			rest, interval = rest[size:], interval+int64(change>>1^-(change&1))
			if extension&hasDelta != 0 {
				rest, delta = rest[4:], binary.LittleEndian.Uint32(rest)
			}
			if extension&hasHistogram != 0 {
				length, size := binary.Uvarint(rest)
				rest, histograms = rest[size+int(length):], append(histograms, rest[size:size+int(length)])
				histogram = uint32(len(histograms))
			}
		}
		if e.time != 0 {
			e.interval = interval
		}
		length := first & lengthMask
		e.time += interval
		e.bits ^= leadingBytes(rest, length) << (first >> placeShift & 7 * 8)
		if rest = rest[length:]; e.time >= c.earliest && e.time <= c.latest {
			points = append(points, point{e.time, e.bits, delta, histogram})
		}
	}
	return points, histograms
}

// leadingBytes reads a little-endian number of some bytes. It never looks past the end of b, where the loader may be writing.
func leadingBytes(b []byte, count byte) (number uint64) {
	if len(b) >= 8 {
		return binary.LittleEndian.Uint64(b) & (1<<(8*count) - 1)
	}
	for i := range count {
		number |= uint64(b[i]) << (8 * i)
	}
	return number
}

// clone returns a copy without room to grow.
func (c *chunk) clone() chunk { return chunk{c.earliest, c.latest, bytes.Clone(c.encoded)} }

// size returns the bytes of memory that the chunk takes.
func (c *chunk) size() int { return int(unsafe.Sizeof(*c)) + cap(c.encoded) }
