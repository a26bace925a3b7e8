package llmproxy

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
)

// The most that HTTP allows, by RFC 9659.
const maxZstdWindow = 8 << 20

var errUnknownEncoding = errors.New("the content encoding is none of gzip, deflate, br and zstd")

// encodingOf returns nothing for a body that is not encoded.
func encodingOf(header http.Header) string {
	if encoding := strings.ToLower(header.Get("Content-Encoding")); encoding != "identity" {
		return encoding
	}
	return ""
}

func isReadable(encoding string) bool {
	return slices.Contains([]string{"", "identity", "gzip", "x-gzip", "deflate", "br", "zstd"}, encoding)
}

// decode returns a reader that works in its caller's goroutine, and needs no closing.
func decode(encoding string, source io.Reader) (io.Reader, error) {
	switch encoding {
	case "":
		return source, nil
	case "gzip", "x-gzip":
		return gzip.NewReader(source)
	case "deflate":
		return zlib.NewReader(source)
	case "br":
		return brotli.NewReader(source), nil
	case "zstd":
		return zstd.NewReader(source, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
	}
	return nil, errUnknownEncoding
}

// decodeStart returns as much of body as can be decoded, up to limit.
func decodeStart(encoding string, body []byte, limit int64) (plain []byte) {
	if reader, err := decode(encoding, bytes.NewReader(body)); err == nil {
		plain, _ = io.ReadAll(io.LimitReader(reader, limit))
	}
	return plain
}

// readableEncodings takes out of an Accept-Encoding what would hide a reply's usage from us.
func readableEncodings(accepted string) string {
	var readable []string
	for item := range strings.SplitSeq(accepted, ",") {
		name, _, _ := strings.Cut(item, ";")
		if isReadable(strings.ToLower(strings.TrimSpace(name))) {
			readable = append(readable, item)
		}
	}
	return cmp.Or(strings.TrimSpace(strings.Join(readable, ",")), "identity")
}
