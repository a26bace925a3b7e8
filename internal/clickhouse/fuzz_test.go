package clickhouse

import (
	"bufio"
	"bytes"
	"net"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/ClickHouse/ch-go/proto"
)

func wireOf(sent []byte) *wire { return &wire{in: bufio.NewReader(bytes.NewReader(sent))} }

// queryPacket encodes with the driver's own code.
func queryPacket(query proto.Query, revision int) []byte {
	query.Compression = proto.CompressionDisabled
	query.Info = proto.ClientInfo{Query: proto.ClientQueryInitial, Interface: proto.InterfaceTCP, ClientName: "client"}
	var packet proto.Buffer
	query.EncodeAware(&packet, revision)
	proto.ClientCodeData.Encode(&packet)
	packet.PutString("")
	return append(packet.Buf, emptyBlock()...)
}

func FuzzPackets(f *testing.F) {
	var hello proto.Buffer
	(&proto.ClientHello{Name: "client", ProtocolVersion: proto.Version, Database: "shop", User: "ann", Password: "token"}).Encode(&hello)
	f.Add(hello.Buf, uint8(0))
	query := proto.Query{Body: "SELECT {a:Int8}", Settings: []proto.Setting{{Key: "limit", Value: "1"}}, Parameters: []proto.Parameter{{Key: "a", Value: "'1'"}}}
	f.Add(queryPacket(query, proto.Version), uint8(0))
	f.Add(queryPacket(query, oldestRevision), uint8(proto.Version-oldestRevision))
	f.Fuzz(func(t *testing.T, sent []byte, age uint8) {
		if hello, err := wireOf(sent).hello(); err == nil && len(hello.Database+hello.User+hello.Password) > min(len(sent), maxHelloBytes) {
			t.Errorf("read %+v", hello)
		}
		revision := max(proto.Version-int(age), oldestRevision)
		got, err := wireOf(sent).request(revision)
		if err != nil || got.code != proto.ClientCodeQuery {
			return
		}
		w := wireOf(queryPacket(got.query, revision))
		again, err := w.request(revision)
		if a, b := again.query, got.query; err != nil || w.in.Buffered() > 0 || a.Body != b.Body || !slices.Equal(a.Settings, b.Settings) || !slices.Equal(a.Parameters, b.Parameters) {
			t.Errorf("%+v came back as %+v, %v", b, a, err)
		}
	})
}

func FuzzParseDSN(f *testing.F) {
	for _, rest := range []string{"db.example", "[::1]:9001/logs", "a:9000,b/logs?cluster=eu&search=all&secure=true", "db.example:x", "db.example/a`b"} {
		f.Add("p@ss/?#%", rest)
	}
	f.Fuzz(func(t *testing.T, password, rest string) {
		const secret = "hunter2"
		password += secret
		if _, err := ParseDSN("clickhouse://me:" + password + "@" + rest); err != nil && strings.Contains(err.Error(), secret) {
			t.Errorf("the error quotes the password: %v", err)
		}
		endpoint, err := ParseDSN("clickhouse://" + url.UserPassword("me", password).String() + "@" + rest)
		if err != nil || strings.Contains(rest, "@") {
			return
		}
		if endpoint.User != "me" || endpoint.Password != password || !plainIdentifier.MatchString(endpoint.Database) {
			t.Errorf("read %+v", endpoint)
		}
		for _, address := range endpoint.Hosts {
			if _, _, err := net.SplitHostPort(address); err != nil {
				t.Error(err)
			}
		}
	})
}
