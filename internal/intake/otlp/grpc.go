package otlp

import (
	"context"
	"encoding/binary"
	"io"
	"net/http"

	"github.com/klauspost/compress/zstd"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/encoding"
	_ "google.golang.org/grpc/encoding/gzip" // the server turns away encodings that are not registered
	"google.golang.org/grpc/mem"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/tap"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/intake"
)

// These bound what a connection can make the transport hold before the gate has admitted it.
const (
	streamWindowBytes    = 256 << 10
	streamsPerConnection = 100
	// connectionWindowBytes only has to be no bottleneck: the transport returns it on receipt.
	connectionWindowBytes = 8 << 20
	// maxReadBytes is the most that is asked of the transport at once, which widens the stream's window to it.
	maxReadBytes = 1 << 20
)

// NewGRPCServer returns a server of OTLP/gRPC.
func NewGRPCServer(gate *intake.Gate) *grpc.Server {
	server := grpc.NewServer(
		grpc.StaticStreamWindowSize(streamWindowBytes),
		grpc.StaticConnWindowSize(connectionWindowBytes),
		grpc.MaxConcurrentStreams(streamsPerConnection),
		// Reads of a stream watch only the context that the tap returns.
		grpc.InTapHandle(func(stream context.Context, _ *tap.Info) (context.Context, error) {
			ctx, cancel := context.WithTimeout(stream, gate.ReadTimeout())
			_ = cancel // the end of the stream cancels it
			return ctx, nil
		}),
	)
	// Export is unary on the wire. Declared as a stream, its handler runs before the message is read.
	for _, s := range services {
		export := grpc.StreamDesc{StreamName: "Export", Handler: newReceiver(s, gate).export}
		server.RegisterService(&grpc.ServiceDesc{ServiceName: s.grpcName, Streams: []grpc.StreamDesc{export}}, nil)
	}
	return server
}

// rawStream is the transport's side of a stream. RecvMsg would buffer and decompress a whole
// message outside the gate's memory budget; through this the gate reads it as it does an HTTP body.
type rawStream interface {
	ReadMessageHeader(header []byte) error
	Read(n int) (mem.BufferSlice, error)
	RecvCompress() string
}

func (r *receiver) export(_ any, stream grpc.ServerStream) error {
	ctx := stream.Context()
	raw, ok := grpc.ServerTransportStreamFromContext(ctx).(rawStream)
	if !ok {
		return status.Error(codes.Unimplemented, "this build's gRPC transport does not expose its streams")
	}
	var header [5]byte // whether the message is compressed, and its length
	if err := raw.ReadMessageHeader(header[:]); err != nil {
		return status.Error(codes.Unavailable, "the request's message did not arrive")
	}
	length := int64(binary.BigEndian.Uint32(header[1:]))
	request := intake.Request{
		Signal: r.signal,
		Key:    api.Credential(http.Header{"Authorization": metadata.ValueFromIncomingContext(ctx, "authorization")}),
		Length: length, Body: &messageReader{raw, length},
	}
	if header[0] != 0 {
		request.Encoding = raw.RecvCompress()
	}
	receipt, refusal := r.gate.Admit(ctx, &request, r.decodeProtobuf)
	if refusal != nil {
		return statusOf(refusal).Err()
	}
	// Compressing a reply that is nearly always empty would cost more than a small request does.
	if err := grpc.SetSendCompressor(ctx, encoding.Identity); err != nil {
		return err
	}
	var reply emptypb.Empty // encodes as the bytes that it is given
	reply.ProtoReflect().SetUnknown(protobufResponse(receipt))
	return stream.SendMsg(&reply)
}

type messageReader struct {
	stream rawStream
	left   int64
}

func (m *messageReader) Read(p []byte) (int, error) {
	if m.left == 0 {
		return 0, io.EOF
	}
	data, err := m.stream.Read(int(min(int64(len(p)), m.left, maxReadBytes)))
	if err != nil {
		return 0, io.ErrUnexpectedEOF
	}
	defer data.Free()
	n := data.CopyTo(p)
	m.left -= int64(n)
	return n, nil
}

// gRPC allows compressors to be registered only during initialization.
func init() { encoding.RegisterCompressor(zstdCompressor{}) }

// zstdCompressor makes the server accept zstd. The gate does the decompressing of requests.
type zstdCompressor struct{}

func (zstdCompressor) Name() string { return "zstd" }

func (zstdCompressor) Compress(w io.Writer) (io.WriteCloser, error) {
	return zstd.NewWriter(w, zstd.WithEncoderConcurrency(1))
}

func (zstdCompressor) Decompress(r io.Reader) (io.Reader, error) {
	return zstd.NewReader(r, zstd.WithDecoderConcurrency(1))
}
