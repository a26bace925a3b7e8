package intake

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"strings"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
)

const (
	firstBufferBytes = 64 << 10
	bufferGrowth     = 4
	// usualCompression sizes the first buffer for a decompressed body.
	usualCompression = 8
	// lastBufferBytes has room for the byte that shows a body to be too large.
	lastBufferBytes = MaxBodyBytes + 1
	// usualZstdWindow covers every compression level short of the "ultra" ones.
	usualZstdWindow = 8 << 20
	// zstdDecoderBytes is about what a decoder holds besides its window.
	zstdDecoderBytes = 2 << 20
	// brotliDecoderBytes is the largest window that the format has.
	brotliDecoderBytes = 16 << 20
)

// bodyReader reads bodies into leased memory.
type bodyReader struct{ gzipReaders, zstdReaders, brotliReaders sync.Pool }

// Compression is what a protocol allows besides gzip, deflate and zstd.
type Compression struct {
	// RawDeflate reads the encoding "deflate", without the zlib wrapper that HTTP gives it.
	RawDeflate bool
	// Snappy says that the body is a snappy block, inside any other encoding that it names.
	Snappy bool
	// Brotli allows the encoding "br".
	Brotli bool
}

type decompressor func(memory *lease, compressed []byte) (*[]byte, *Refusal)

// read decompresses only once the body has arrived, so that a stalled sender holds no more than it sent.
func (r *bodyReader) read(memory *lease, request *Request) ([]byte, *Refusal) {
	layers, refusal := r.layersOf(request)
	if refusal != nil {
		return nil, refusal
	}
	body, refusal := receive(memory, request)
	if refusal != nil {
		return nil, refusal
	}
	for _, decompress := range layers {
		if compressed := body; len(*compressed) > 0 {
			if body, refusal = decompress(memory, *compressed); refusal != nil {
				return nil, refusal
			}
			memory.drop(compressed)
		}
	}
	return *body, nil
}

// layersOf returns the outermost first.
func (r *bodyReader) layersOf(request *Request) (layers []decompressor, _ *Refusal) {
	switch encoding := strings.ToLower(request.Encoding); {
	case encoding == "", encoding == "identity", encoding == "snappy" && request.Snappy:
	case encoding == "gzip", encoding == "x-gzip":
		layers = append(layers, r.gunzip)
	case encoding == "zstd":
		layers = append(layers, r.unzstd)
	case encoding == "deflate" && request.RawDeflate:
		layers = append(layers, inflate)
	case encoding == "deflate":
		layers = append(layers, unzlib)
	case encoding == "br" && request.Brotli:
		layers = append(layers, r.unbrotli)
	case request.Brotli:
		return nil, Unsupported("the content encoding must be gzip, deflate, br, zstd or none")
	default:
		return nil, Unsupported("the content encoding must be gzip, deflate, zstd or none")
	}
	if request.Snappy {
		layers = append(layers, unsnappy)
	}
	return layers, nil
}

func receive(memory *lease, request *Request) (*[]byte, *Refusal) {
	if request.Length > MaxBodyBytes {
		return nil, errBodyTooLarge
	}
	most := lastBufferBytes
	if request.Length >= 0 {
		most = int(request.Length) + 1 // the spare byte is for the read that finds the end
	}
	return readAll(memory, request.Body, firstBufferBytes, most, errIncomplete)
}

// readAll reads into a buffer that grows from size to most bytes. It answers an error of source with broken.
func readAll(memory *lease, source io.Reader, size, most int, broken *Refusal) (*[]byte, *Refusal) {
	buffer, refusal := memory.buffer(min(size, most))
	for refusal == nil {
		filled := *buffer
		n, err := source.Read(filled[len(filled):cap(filled)])
		filled = filled[:len(filled)+n]
		*buffer = filled
		switch {
		case len(filled) >= most:
			return nil, errBodyTooLarge
		case errors.Is(err, io.EOF), memory.headOnly && len(filled) > 0 && (err != nil || len(filled) == cap(filled)):
			return buffer, nil
		case err != nil:
			return nil, broken
		case len(filled) == cap(filled):
			full := buffer
			if buffer, refusal = memory.buffer(nextSize(len(filled), most)); refusal == nil {
				*buffer = append(*buffer, filled...)
				memory.drop(full)
			}
		}
	}
	return nil, refusal
}

// nextSize goes straight to the last size from halfway, so that two huge buffers are never held at once.
// It takes a short step early rather than last, when there would be most to copy.
func nextSize(size, most int) int {
	if size*bufferGrowth > MaxBodyBytes/2 {
		return most
	}
	if most == lastBufferBytes {
		return size * bufferGrowth
	}
	for most > size*bufferGrowth {
		most = (most + bufferGrowth - 1) / bufferGrowth
	}
	return most
}

func decompressedGuess(compressed []byte) int {
	return min(len(compressed)*usualCompression, maxPooledBytes)
}

var (
	errBadGzip    = Malformed("the body is not valid gzip")
	errBadBrotli  = Malformed("the body is not valid brotli")
	errBadZstd    = Malformed("the body is not valid zstd")
	errBadDeflate = Malformed("the body is not valid raw deflate")
	errBadZlib    = Malformed("the body is not valid deflate in a zlib wrapper")
)

// ErrBadSnappy refuses a body where Compression.Snappy is set.
var ErrBadSnappy = Malformed("the body is not a valid snappy block")

func inflate(memory *lease, compressed []byte) (*[]byte, *Refusal) {
	return readAll(memory, flate.NewReader(bytes.NewReader(compressed)), decompressedGuess(compressed), lastBufferBytes, errBadDeflate)
}

func unzlib(memory *lease, compressed []byte) (*[]byte, *Refusal) {
	reader, err := zlib.NewReader(bytes.NewReader(compressed))
	if err != nil {
		return nil, errBadZlib
	}
	return readAll(memory, reader, decompressedGuess(compressed), lastBufferBytes, errBadZlib)
}

func unsnappy(memory *lease, compressed []byte) (*[]byte, *Refusal) {
	const bestRatio = 22 // three bytes copy at most 64
	size, err := snappy.DecodedLen(compressed)
	switch {
	case err != nil || size > len(compressed)*bestRatio:
		return nil, ErrBadSnappy
	case size > MaxBodyBytes:
		return nil, errBodyTooLarge
	}
	buffer, refusal := memory.buffer(size)
	if refusal != nil {
		return nil, refusal
	}
	*buffer = (*buffer)[:size]
	if _, err := snappy.Decode(*buffer, compressed); err != nil {
		return nil, ErrBadSnappy
	}
	return buffer, nil
}

func (r *bodyReader) gunzip(memory *lease, compressed []byte) (*[]byte, *Refusal) {
	reader, ok := r.gzipReaders.Get().(*gzip.Reader)
	if !ok {
		reader = new(gzip.Reader)
	}
	source := bytes.NewReader(compressed)
	defer r.gzipReaders.Put(reader)
	defer source.Reset(nil) // or the pooled reader would keep the body alive
	if err := reader.Reset(source); err != nil {
		return nil, errBadGzip
	}
	return readAll(memory, reader, gunzippedGuess(compressed), lastBufferBytes, errBadGzip)
}

// gunzippedGuess believes, within reason, the size that ends the last member of a gzip stream with a valid header.
func gunzippedGuess(compressed []byte) int {
	const bestCompression = 8 * usualCompression
	stated := int(binary.LittleEndian.Uint32(compressed[len(compressed)-4:]))
	return min(max(stated+1, len(compressed)), len(compressed)*bestCompression, maxPooledBytes)
}

func (r *bodyReader) unbrotli(memory *lease, compressed []byte) (*[]byte, *Refusal) {
	if refusal := memory.grow(brotliDecoderBytes); refusal != nil {
		return nil, refusal
	}
	defer memory.shrink(brotliDecoderBytes)
	reader, ok := r.brotliReaders.Get().(*brotli.Reader)
	if !ok {
		reader = new(brotli.Reader)
	}
	source := bytes.NewReader(compressed)
	defer source.Reset(nil)
	_ = reader.Reset(source) // never fails
	body, refusal := readAll(memory, reader, decompressedGuess(compressed), lastBufferBytes, errBadBrotli)
	if refusal == nil && !memory.headOnly && len(*body) <= MaxRecordBytes { // or it may hold a large window
		r.brotliReaders.Put(reader)
	}
	return body, refusal
}

func (r *bodyReader) unzstd(memory *lease, compressed []byte) (*[]byte, *Refusal) {
	// The decoder holds a window of the sender's choosing, which must be paid for like a buffer.
	var header zstd.Header
	if header.Decode(compressed) != nil {
		return nil, errBadZstd
	}
	window := max(header.WindowSize, usualZstdWindow)
	if header.SingleSegment {
		window = max(header.FrameContentSize, window)
	}
	switch {
	case header.FrameContentSize > MaxBodyBytes:
		return nil, errBodyTooLarge
	case window > MaxBodyBytes:
		return nil, Unsupported("the zstd window is larger than a body may be; compress at a lower level")
	}
	if refusal := memory.grow(int(window) + zstdDecoderBytes); refusal != nil {
		return nil, refusal
	}
	defer memory.shrink(int(window) + zstdDecoderBytes)

	reader, ok := r.zstdReaders.Get().(*zstd.Decoder)
	if !ok {
		reader, _ = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1)) // fails only for a bad option
	}
	if window == usualZstdWindow {
		defer r.zstdReaders.Put(reader)
	}
	source := bytes.NewReader(compressed)
	defer source.Reset(nil)
	if err := reader.ResetWithOptions(source, zstd.WithDecoderMaxWindow(window)); err != nil {
		return nil, errBadZstd
	}
	return readAll(memory, reader, decompressedGuess(compressed), lastBufferBytes, errBadZstd)
}
