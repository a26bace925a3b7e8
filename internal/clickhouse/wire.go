package clickhouse

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/ClickHouse/ch-go/proto"
)

const (
	maxHelloBytes = 4 << 10
	// Room for the longest query, and for as much again of parameters.
	maxPacketBytes = 1 << 20

	checksumBytes    = 16
	frameHeaderBytes = 9
)

var (
	errNotNative    = errors.New("this port speaks ClickHouse's native protocol")
	errPacketTooBig = fmt.Errorf("a query with its parameters may have at most %d bytes", maxPacketBytes)
	errTableSent    = errors.New("a query cannot bring tables of its own")
)

// wire reads what a client of the native protocol sends. The driver's decoders allocate any length that they are told.
// After an error, every read gives zero.
type wire struct {
	in   *bufio.Reader
	room int // what the packet may still take
	err  error
}

// request is a packet from a client. Only a query has more than its code.
type request struct {
	code  proto.ClientCode
	query proto.Query
}

func (w *wire) take(count uint64) bool {
	if w.err == nil && count > uint64(w.room) {
		w.err = errPacketTooBig
	}
	w.room -= int(count)
	return w.err == nil
}

func (w *wire) number() (value uint64) {
	if w.take(1) {
		value, w.err = binary.ReadUvarint(w.in)
	}
	return value
}

func (w *wire) bytes(count uint64) []byte {
	if !w.take(count) {
		return nil
	}
	read := make([]byte, count)
	_, w.err = io.ReadFull(w.in, read)
	return read
}

func (w *wire) text() string { return string(w.bytes(w.number())) }

// skip passes over fields: t is a text and n a number.
func (w *wire) skip(fields string) {
	for _, field := range fields {
		if value := w.number(); field == 't' {
			w.bytes(value)
		}
	}
}

func (w *wire) hello() (hello proto.ClientHello, err error) {
	w.room = maxHelloBytes
	if w.number() != uint64(proto.ClientCodeHello) {
		return hello, errNotNative
	}
	w.skip("tnn") // the client's name and version
	hello.ProtocolVersion = int(min(w.number(), proto.Version))
	hello.Database, hello.User, hello.Password = w.text(), w.text(), w.text()
	return hello, w.err
}

func (w *wire) request(revision int) (r request, err error) {
	w.room = maxPacketBytes
	switch r.code = proto.ClientCode(w.number()); r.code {
	case proto.ClientCodePing, proto.ClientCodeCancel:
	case proto.ClientCodeQuery:
		w.skip("t") // its id, which would choose the project
		w.skipClientInfo(revision)
		r.query.Settings = w.settings()
		w.skip("tn") // a cluster's secret, and the stage
		if w.number() != 0 {
			r.query.Compression = proto.CompressionEnabled
		}
		r.query.Body = w.text()
		if proto.FeatureParameters.In(revision) {
			for _, parameter := range w.settings() {
				r.query.Parameters = append(r.query.Parameters, proto.Parameter{Key: parameter.Key, Value: parameter.Value})
			}
		}
		w.skipEmptyBlock(r.query.Compression)
	default:
		return r, cmp.Or(w.err, fmt.Errorf("unexpected packet %d", r.code))
	}
	return r, w.err
}

// oldestRevision is that of ClickHouse 21.7. It spares skipClientInfo the layouts before it.
const oldestRevision = int(proto.FeatureQueryStartTime)

func (w *wire) skipClientInfo(revision int) {
	if w.number() == uint64(proto.ClientQueryNone) {
		return
	}
	w.skip("ttt") // the initial user, query and address
	w.bytes(8)    // when it started
	w.skip("ntttnnntnn")
	if isTraced := w.number() != 0; isTraced {
		w.bytes(16 + 8)
		w.skip("t")
		w.bytes(1)
	}
	if proto.FeatureParallelReplicas.In(revision) {
		w.skip("nnn")
	}
}

func (w *wire) settings() (settings []proto.Setting) {
	for name := w.text(); name != "" && w.err == nil; name = w.text() {
		w.skip("n") // its flags
		settings = append(settings, proto.Setting{Key: name, Value: w.text()})
	}
	return settings
}

// skipEmptyBlock reads the block that ends a query's tables. Those before it would have names.
func (w *wire) skipEmptyBlock(compression proto.Compression) {
	if code, table := w.number(), w.text(); code != uint64(proto.ClientCodeData) || table != "" {
		w.err = cmp.Or(w.err, errTableSent)
	}
	if compression == proto.CompressionDisabled {
		w.bytes(uint64(len(emptyBlock())))
	} else if head := w.bytes(checksumBytes + frameHeaderBytes); w.err == nil {
		w.bytes(uint64(binary.LittleEndian.Uint32(head[checksumBytes+1:]) - frameHeaderBytes))
	}
}

func emptyBlock() []byte {
	var block proto.Buffer
	proto.Block{Info: proto.BlockInfo{BucketNum: -1}}.EncodeAware(&block, proto.Version)
	return block.Buf
}
