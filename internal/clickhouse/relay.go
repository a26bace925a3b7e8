package clickhouse

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"time"

	"github.com/ClickHouse/ch-go"
	"github.com/ClickHouse/ch-go/compress"
	"github.com/ClickHouse/ch-go/proto"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// ErrCutOff is an answer that did not end well, or that ClickHouse ended with an error of its own. Hang up on the guest,
// which then cannot take a part for the whole.
var ErrCutOff = errors.New("the answer was cut off")

// encodingSettings are those of a guest's that count, since they only say what it can decode.
var encodingSettings = []string{
	"low_cardinality_allow_in_native_format", "output_format_native_write_json_as_string",
	"output_format_native_use_flattened_dynamic_and_json_serialization",
}

// Relay runs the query's SQL within lock and the console's limits, and passes on the answer's bytes unread.
// After any error but ErrCutOff the guest still waits for an answer.
func (g *Guest) Relay(ctx context.Context, lock schema.ViewLock, query GuestQuery) error {
	ctx, cancel := context.WithTimeout(ctx, g.console.timeout+serverGrace) // so that ClickHouse says that time ran out
	defer cancel()
	server, across, err := g.reach(ctx, lock.Project)
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	packets, err := g.encode(ctx, lock, query, across)
	if err == nil {
		_, err = server.Write(packets)
	}
	if err != nil {
		return typed(ctx, err)
	}

	deadline, _ := ctx.Deadline()
	_ = g.conn.SetWriteDeadline(deadline) // on a closed connection the write fails too
	answer, copied := lastByteWriter{to: g.conn}, make(chan error, 1)
	go func() {
		_, err := io.Copy(&answer, server)
		copied <- err
	}()
	for requests := g.requests; ; {
		select {
		case err := <-copied:
			if err != nil || answer.last != byte(proto.ServerCodeEndOfStream) {
				return ErrCutOff
			}
			return nil
		case next, isThere := <-requests:
			switch requests = nil; {
			case !isThere:
				cancel()
			case next.code == proto.ClientCodeCancel:
				_, _ = server.Write([]byte{byte(next.code)}) // fails only if the answer is over
			default:
				g.early = &next
			}
		}
	}
}

// reach dials the server at which a project's reads begin, and returns the settings that they need there.
// The protocol cannot say that an answer is partial, so every shard must be up.
func (g *Guest) reach(ctx context.Context, project event.ProjectID) (net.Conn, []ch.Setting, error) {
	for attempt := 1; ; attempt++ {
		entry, settings, err := g.console.plan(Partial(Heavy(ctx), nil), project)
		if err != nil {
			return nil, nil, err
		}
		endpoint := g.console.endpoint
		if entry != nil {
			endpoint = g.console.endpointAt(entry, true)
		}
		server, err := g.dial(ctx, endpoint)
		if err == nil || entry == nil || attempt == readAttempts {
			return server, settings, err
		}
		endpoint.via.survey(ctx)
	}
}

// dial returns a connection that speaks the guest's revision of the protocol. Each query has its own, so no state outlasts one.
func (g *Guest) dial(ctx context.Context, endpoint Endpoint) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	server, err := endpoint.connect(ctx)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := greet(server, endpoint, g.revision); err != nil {
		_ = server.Close()
		return nil, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return server, nil
}

func greet(server net.Conn, endpoint Endpoint, revision int) error {
	var packet proto.Buffer
	proto.ClientHello{Name: "plimsoll", ProtocolVersion: revision, Database: endpoint.Database, User: endpoint.User, Password: endpoint.Password}.Encode(&packet)
	if _, err := server.Write(packet.Buf); err != nil {
		return err
	}
	reply := proto.NewReader(server)
	code, err := reply.UVarInt()
	if err != nil {
		return err
	}
	if code != uint64(proto.ServerCodeHello) {
		return ErrDenied
	}
	return new(proto.ServerHello).DecodeAware(reply, revision)
}

// encode returns all that follows the greeting.
func (g *Guest) encode(ctx context.Context, lock schema.ViewLock, query GuestQuery, across []ch.Setting) ([]byte, error) {
	deadline, _ := ctx.Deadline()
	seconds := max(1, int(min(g.console.timeout, time.Until(deadline)).Seconds()))
	var settings []proto.Setting
	for _, setting := range query.sent.Settings {
		if slices.Contains(encodingSettings, setting.Key) {
			settings = append(settings, setting)
		} else if asked, _ := strconv.Atoi(setting.Value); setting.Key == "max_execution_time" && asked > 0 {
			seconds = min(seconds, asked)
		}
	}
	for _, setting := range slices.Concat(g.console.settings, across) {
		settings = append(settings, proto.Setting{Key: setting.Key, Value: setting.Value})
	}
	if across != nil { // so that tools list the one database that they may read
		settings = append(settings, proto.Setting{Key: "additional_table_filters", Value: "{'system.databases':" + quote("name != "+quote(g.console.Pieces())) + "}"})
	}
	// The server then hangs up after its answer, which is how we learn of the end without reading it.
	settings = append(settings, proto.Setting{Key: "idle_connection_timeout", Value: "0"}, proto.Setting{Key: "max_execution_time", Value: strconv.Itoa(seconds)})

	var packets proto.Buffer
	if proto.FeatureAddendum.In(g.revision) {
		packets.PutString("")
	}
	id := lock.QueryIDPrefix() + Statement{Name: "analyst"}.uniqueID()
	proto.Query{
		ID: id, Body: query.SQL, Parameters: query.sent.Parameters, Compression: query.sent.Compression, Settings: settings,
		Info: proto.ClientInfo{
			ProtocolVersion: g.revision, Interface: proto.InterfaceTCP, Query: proto.ClientQueryInitial,
			InitialQueryID: id, InitialAddress: "127.0.0.1:0", ClientName: "plimsoll",
		},
	}.EncodeAware(&packets, g.revision)
	proto.ClientCodeData.Encode(&packets)
	proto.ClientData{}.EncodeAware(&packets, g.revision)
	if query.sent.Compression == proto.CompressionDisabled {
		return append(packets.Buf, emptyBlock()...), nil
	}
	frame := compress.NewWriter(0, compress.None)
	err := frame.Compress(emptyBlock())
	return append(packets.Buf, frame.Data...), err
}

type lastByteWriter struct {
	to   io.Writer
	last byte
}

func (w *lastByteWriter) Write(bytes []byte) (int, error) {
	if len(bytes) > 0 {
		w.last = bytes[len(bytes)-1]
	}
	return w.to.Write(bytes)
}
