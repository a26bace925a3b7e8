package otlp

import (
	"bytes"
	"context"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	statuspb "google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/plimsoll/plimsoll/internal/intake"
	"github.com/plimsoll/plimsoll/internal/intake/intaketest"
	"github.com/plimsoll/plimsoll/internal/spool"
)

func TestHTTPErrorsAreStatusesInTheRequestsType(t *testing.T) {
	good := export(nil, said("a"))
	for _, c := range []struct {
		name, contentType, key string
		request                []byte
		spoolErr               error
		status                 int
		code                   codes.Code
	}{
		{"wrong key", protobufType, "wrong", good, nil, 401, codes.Unauthenticated},
		{"cut protobuf", protobufType, intaketest.Key, slices.Concat(good, good[:4]), nil, 400, codes.InvalidArgument},
		{"cut JSON", jsonType, intaketest.Key, jsonExport("{}")[:48], nil, 400, codes.InvalidArgument},
		{"not an object", jsonType, intaketest.Key, []byte(`[]`), nil, 400, codes.InvalidArgument},
		{"mistyped list", jsonType, intaketest.Key, []byte(`{"resourceLogs":{}}`), nil, 400, codes.InvalidArgument},
		{"other type", "text/plain", intaketest.Key, good, nil, 415, codes.InvalidArgument},
		{"full spool", protobufType, intaketest.Key, good, spool.ErrFull, 503, codes.Unavailable},
		{"full share", jsonType, intaketest.Key, jsonExport("{}"), spool.ErrShareFull, 429, codes.Unavailable},
	} {
		t.Run(c.name, func(t *testing.T) {
			h := newHarness(t)
			h.SpoolErr = c.spoolErr
			reply := h.Post("/v1/logs", c.request, "Content-Type", c.contentType, "Authorization", "Bearer "+c.key)
			unmarshal := protojson.Unmarshal
			if c.contentType == protobufType {
				unmarshal = proto.Unmarshal
			}
			var got statuspb.Status
			if err := unmarshal(reply.Body.Bytes(), &got); err != nil || reply.Code != c.status || got.Code != int32(c.code) || got.Message == "" {
				t.Errorf("reply %d %q: %v", reply.Code, reply.Body, err)
			}
			if retry := reply.Header().Get("Retry-After"); (retry == "1") != (c.code == codes.Unavailable) {
				t.Errorf("Retry-After: %q", retry)
			}
			h.WantRows()
		})
	}
}

func TestEmptyRequestSucceeds(t *testing.T) {
	h := newHarness(t)
	for contentType, request := range map[string]string{protobufType: "", jsonType: "{}"} {
		if reply := h.Post("/v1/logs", []byte(request), "Content-Type", contentType); reply.Code != http.StatusOK || reply.Body.String() != request {
			t.Errorf("%s: reply %d %q", contentType, reply.Code, reply.Body)
		}
	}
}

const exportMethod = "/opentelemetry.proto.collector.logs.v1.LogsService/Export"

func dialGRPC(t *testing.T, h *intaketest.Harness) *grpc.ClientConn {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server := NewGRPCServer(h.Gate)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	client, err := grpc.NewClient(listener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = client.Close() })
	return client
}

func withKey(t *testing.T, key string) context.Context {
	return metadata.AppendToOutgoingContext(t.Context(), "authorization", "Bearer "+key)
}

func invoke(ctx context.Context, client *grpc.ClientConn, request []byte, options ...grpc.CallOption) ([]byte, error) {
	var in, out emptypb.Empty
	in.ProtoReflect().SetUnknown(request)
	err := client.Invoke(ctx, exportMethod, &in, &out, options...)
	return out.ProtoReflect().GetUnknown(), err
}

func TestGRPCStoresRecords(t *testing.T) {
	h := intaketest.New(t, 0)
	client := dialGRPC(t, h)
	large := bytes.Repeat(export(nil, said(strings.Repeat("x ", 5000))), 600) // past gRPC's usual 4 MiB
	for _, compressor := range []string{"identity", "gzip", "zstd"} {
		ctx, option := withKey(t, intaketest.Key), grpc.UseCompressor(compressor)
		for request, rows := range map[string]int{"": 0, string(large): 600} {
			if reply, err := invoke(ctx, client, []byte(request), option); err != nil || len(reply) > 0 || len(h.Rows()) != rows {
				t.Errorf("%s, %d rows: reply %q, %v", compressor, rows, reply, err)
			}
		}
		reply, err := invoke(ctx, client, export(nil, said("a"), record(whole(1, 1))), option)
		if want := nested(1, whole(1, 1), text(2, "record 2: malformed: timeUnixNano must be a count of nanoseconds")); err != nil || !bytes.Equal(reply, want) {
			t.Errorf("%s: reply %q, %v", compressor, reply, err)
		}
		h.WantRows("message(a)")
	}
}

func TestGRPCRefusals(t *testing.T) {
	h := intaketest.New(t, 0)
	h.SpoolErr = spool.ErrDiskFull
	client, ctx := dialGRPC(t, h), withKey(t, intaketest.Key)
	want := func(code codes.Code, err error) {
		t.Helper()
		if status.Code(err) != code {
			t.Errorf("got %v, want %v", err, code)
		}
	}
	_, err := invoke(t.Context(), client, export(nil, said("a")))
	want(codes.Unauthenticated, err)
	_, err = invoke(ctx, client, []byte{0x0a, 5})
	want(codes.InvalidArgument, err)
	huge := make([]byte, intake.MaxBodyBytes+1)
	_, err = invoke(ctx, client, huge)
	want(codes.ResourceExhausted, err)
	_, err = invoke(ctx, client, huge, grpc.UseCompressor("zstd"))
	want(codes.ResourceExhausted, err)

	_, err = invoke(ctx, client, export(nil, said("a"), said("b")))
	want(codes.Unavailable, err)
	if details := status.Convert(err).Details(); len(details) != 1 || details[0].(*errdetails.RetryInfo).GetRetryDelay().AsDuration() != time.Second {
		t.Errorf("details %v", details)
	}
	h.WantCounts(map[string]int{"unauthorized": 1, "malformed": 1, "body_too_large": 2, "disk_full": 2})
}

func TestGRPCGivesUpOnASilentSender(t *testing.T) {
	client := dialGRPC(t, intaketest.New(t, 50*time.Millisecond))
	stream, err := client.NewStream(withKey(t, intaketest.Key), &grpc.StreamDesc{ClientStreams: true}, exportMethod)
	if err != nil {
		t.Fatal(err)
	}
	if err := stream.RecvMsg(new(emptypb.Empty)); status.Code(err) != codes.Unavailable {
		t.Errorf("got %v", err)
	}
}
