package otlp

import (
	"bytes"
	"math"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/plimsoll/plimsoll/internal/intake/intaketest"
)

// These encoders spell out OTLP's field numbers, so that they check the decoder's.

func nested(number protowire.Number, parts ...[]byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), bytes.Join(parts, nil))
}

func text(number protowire.Number, s string) []byte { return nested(number, []byte(s)) }

func whole(number protowire.Number, n int64) []byte {
	return protowire.AppendVarint(protowire.AppendTag(nil, number, protowire.VarintType), uint64(n))
}

func fixed(number protowire.Number, n uint64) []byte {
	return protowire.AppendFixed64(protowire.AppendTag(nil, number, protowire.Fixed64Type), n)
}

func str(s string) []byte     { return text(1, s) }
func double(f float64) []byte { return fixed(4, math.Float64bits(f)) }

func array(values ...[]byte) []byte {
	var members [][]byte
	for _, value := range values {
		members = append(members, nested(1, value))
	}
	return nested(5, members...)
}

func keyValue(number protowire.Number, key string, value []byte) []byte {
	return nested(number, text(1, key), nested(2, value))
}

func pair(key string, value []byte) []byte      { return keyValue(1, key, value) } // of a resource or a map
func attribute(key string, value []byte) []byte { return keyValue(6, key, value) }
func body(value []byte) []byte                  { return nested(5, value) }
func record(fields ...[]byte) []byte            { return nested(2, fields...) }
func said(message string) []byte                { return record(body(str(message))) }

// export is a request with one resource, whose one scope holds parts.
func export(resource []byte, parts ...[]byte) []byte {
	return nested(1, nested(1, resource), nested(2, parts...))
}

const protobufType, jsonType = "application/x-protobuf", "application/json"

func newHarness(t testing.TB) *intaketest.Harness {
	h := intaketest.New(t, 0)
	RegisterHTTP(h.Mux, h.Gate)
	return h
}
