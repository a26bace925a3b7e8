package operation

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/plimsoll/plimsoll/internal/event"
)

const (
	server   = event.ServerSpan
	client   = event.ClientSpan
	producer = event.ProducerSpan
	consumer = event.ConsumerSpan
	internal = event.InternalSpan
	kindless = event.UnspecifiedSpan
)

// span makes a span with a parent. Each attribute is "key=value".
func span(kind event.SpanKind, name string, attributes ...string) *event.Span {
	s := &event.Span{Kind: kind, Name: []byte(name), ParentID: [8]byte{1}}
	for _, attribute := range attributes {
		key, text, _ := strings.Cut(attribute, "=")
		value := event.StringValue([]byte(text))
		if number, err := strconv.ParseInt(text, 10, 64); err == nil && (strings.HasSuffix(key, "port") || strings.HasSuffix(key, "code")) {
			value = event.IntValue(number)
		} else if text == "true" {
			value = event.BoolValue(true)
		}
		s.Attributes = append(s.Attributes, event.Attribute{Key: []byte(key), Value: value})
	}
	return s
}

func root(s *event.Span) *event.Span {
	s.ParentID = [8]byte{}
	return s
}

func operationOf(n *Namer, s *event.Span) string {
	return string(n.Name(1, []byte("shop"), s).Operation)
}

func TestSpans(t *testing.T) {
	names := func(want string, s *event.Span) {
		t.Helper()
		namer := NewNamer()
		for range 2 {
			name := namer.Name(1, []byte("shop"), s)
			if got := strings.TrimRight(fmt.Sprintf("%s | %s | %s", name.Category, name.Operation, name.Peer), " |"); got != want {
				t.Errorf("got  %s\nwant %s", got, want)
			}
		}
	}
	names("request | GET /users/:id/2fa", span(server, "x", "http.method=GET", "http.route=/users/:id/2fa", "http.target=/users/7/2fa"))
	names("request | GET /2024/{slug}", span(server, "x", "http.request.method=GET", "http.route=GET /2024/{slug}"))
	names("request | GET api/Users/{id:int}", span(server, "x", "http.request.method=GET", "http.route=api/Users/{id:int}"))
	names("request | GET /users/{id}", span(server, "GET", "http.request.method=GET", "url.path=/users/7", "http.route="))
	names("request | GET /users/{id}", span(server, "HTTP GET", "http.method=GET", "http.target=/users/7?a=b"))
	names("request | GET /api/cart", span(server, "ingress", "http.method=GET", "http.url=http://proxy:8080/api/cart?a=b", "upstream_cluster=web"))
	names("request | POST /api/cart", span(server, "HTTP POST", "http.method=POST", "http.url=proxy:8080/api/cart"))
	names("request | GET /", span(server, "GET", "http.method=GET", "http.url=http://proxy?a=/b"))
	names("request | GET /p/[name]", span(server, "GET /p/[name]", "http.method=GET", "http.target=/p/boots"))
	names("request | GET /users/{id}", span(server, "GET /users/7?a=b"))
	names("request | HTTP /a", span(server, "HTTP", "http.request.method=_OTHER", "url.path=/a"))
	names("request | GET", span(server, "GET", "http.method=GET"))
	names("request | shop.Cart/Get", span(server, "/shop.Cart/Get", "rpc.service=shop.Cart", "rpc.method=Get", "http.method=POST", "url.path=/x"))
	names("request | shop.v1.Cart/Get", span(server, "x", "rpc.system.name=grpc", "rpc.method=shop.v1.Cart/Get"))
	names("request | (unnamed)", span(server, " "))
	names("request | import batch {id} of {id}", root(span(internal, "import batch 17  of 2026-01-02")))
	names("request | mail to <{id}>", root(span(kindless, "mail to <ann@example.com>")))
	names("request | App\\Jobs::run", root(span(internal, "App\\Jobs::run", "db.system=mysql")))
	names("internal", span(internal, "render 17", "http.route=/a"))
	names("internal", span(kindless, "render", "messaging.system=kafka"))

	names("call | POST /v1/charges/{id} | api.pay.example", span(client, "POST", "http.request.method=POST", "url.full=https://me:secret@API.pay.example:443/v1/charges/ch_3MmlLrLkdIwHu7ix0snN0B15"))
	names("call | GET /u/{name} | users", root(span(client, "GET", "http.method=GET", "url.template=/u/{name}", "peer.service=users", "net.peer.name=a.example")))
	names("call | shop.Cart/Get | cart", span(client, "grpc.shop.Cart/Get", "rpc.service=shop.Cart", "rpc.method=Get", "net.peer.name=cart"))
	names("call | shop.Cart/Get | shop.Cart", span(client, "x", "rpc.service=shop.Cart", "rpc.method=Get", "server.address=10.1.2.3"))
	names("call | shop.Cart/Get | shop.Cart", span(client, "x", "rpc.method=shop.Cart/Get"))
	names("call | router web egress | web", span(client, "router web egress", "peer.address=172.25.0.20:8080", "upstream_cluster=web"))
	names("call | x | reviews.shop.svc", span(client, "x", "upstream_cluster=outbound|9080||reviews.shop.svc"))
	names("call | x | {ip}:8080", span(client, "x", "server.address=10.1.2.3", "server.port=8080"))
	names("call | resolve", span(client, "resolve"))

	names("queue | publish orders | kafka orders", span(producer, "x", "messaging.system=kafka", "messaging.destination=orders"))
	names("queue | publish orders | kafka orders", span(producer, "x", "messaging.system=kafka", "messaging.destination.name=orders", "messaging.operation.type=send", "messaging.operation.name=produce"))
	names("queue | receive orders | aws_sqs orders", span(client, "x", "messaging.system=aws_sqs", "messaging.destination.name=https://sqs.example/123456789012/orders", "messaging.operation=receive"))
	names("queue | publish (temporary) | jms (temporary)", span(producer, "x", "messaging.system=jms", "messaging.destination.name=abc", "messaging.destination.temporary=true"))
	names("queue | publish user.{id}.inbox | nats user.{id}.inbox", span(producer, "x", "messaging.system=nats", "messaging.destination.name=user.17.inbox"))
	names("queue | enqueue Mail", span(producer, "enqueue Mail"))
	names("request | process orders | kafka orders", span(consumer, "orders process", "messaging.system=kafka", "messaging.source.name=orders", "messaging.operation=deliver"))
	names("request | process u/{name} | u/{name}", span(consumer, "x", "messaging.destination.template=u/{name}", "messaging.destination.name=u/ann"))

	names("database | SELECT ? | postgresql shop", span(client, "x", "db.system=postgresql", "db.name=shop", "db.statement=SELECT 1"))
	names("database | SELECT ? | mssql tenant_{id}", root(span(kindless, "x", "db.system.name=microsoft.sql_server", "db.namespace=tenant_1234", "db.query.text=SELECT 1")))
	names("database | SELECT orders | mysql", span(client, "x", "db.system=mysql", "db.operation=SELECT", "db.sql.table=orders"))
	names("database | SELECT a b | mysql", span(client, "x", "db.system=mysql", "db.query.summary=SELECT a b"))
	names("database | pg.connect | postgresql", span(client, "pg.connect", "db.system=postgresql"))
	names("database | HGET | redis", span(client, "x", "db.system.name=redis", "db.namespace=0", "db.query.text=hget cart:ann items"))
	names("database | CLIENT SETINFO | redis", span(client, "x", "db.system=redis", "db.statement=client setinfo lib-name go"))
	names(`database | find users {"age": {"$gt": ?}} | mongodb`, span(client, "x", "db.system=mongodb", "db.operation=find", "db.mongodb.collection=users", `db.statement={"age":{"$gt":3}}`))
	names(`database | find {'_id': ObjectId(?)} | mongodb`, span(client, "x", "db.system=mongodb", `db.statement=find {'_id': ObjectId('ab')}`))
	names(`database | POST /logs/_doc/{id} {"a": ?} | elasticsearch`, span(client, "x", "db.system=elasticsearch", `db.statement=POST /logs/_doc/17 {"a":"b"}`))
	names(`database | GET /logs/_doc/{id} | elasticsearch`, span(client, "GET", "db.system=elasticsearch", "http.method=GET", "url.full=http://es/logs/_doc/17"))
}

func TestPaths(t *testing.T) {
	becomes := func(want string, paths ...string) {
		t.Helper()
		for _, path := range paths {
			if got := operationOf(NewNamer(), span(server, "", "url.path=/"+path)); got != "/"+want {
				t.Errorf("/%s became %s, want /%s", path, got, want)
			}
		}
	}
	becomes("{id}", "7", "-7", "1.5", "3f2b8c1e-9d4a-4c6b-8e7f-0a1b2c3d4e5f", "3F2B8C1E9D4A4C6B8E7F0A1B2C3D4E5F", "a1b2c3d", "deadbeefdeadbeef",
		"2026-01-02", "ann@example.com", "ann%40example.com", "10.0.0.1", "order-42", "user123", "my-first-post-8812", "U024BE7LH",
		"OLJCESPC7Z", "66VCHSJNUP", "1YMWWN1N4O", "L9ECAV7KIM", "2ZYFJ3GM2N", "0PUK6V6EV0", "LS4PSXUNUM", "9SIQT8TOJO", "6E92ZMYYFZ", "HQTGWGPNH4",
		"cus_NffrFeUfNV2Hib", "cus_NffrFeUfNVxHib", "01ARZ3NDEKTSV4RRFFQ69G5FAV", "dQw4w9WgXcQ", "V1StGXR8_Z5jdHi6B-myT", "cjld2cjxh0000qzrmn831i7rn",
		"eyJhbGciOiJub25lIn0.eyJhIjoxfQ.", strings.Repeat("long", 30))
	for _, word := range strings.Fields(`v1 V2 v2.1 v1beta1 v2alpha oauth2 oauth2callback s3 ec2 k8s i18n 2fa b2b utf-8 sha256 base64 x509 ipv6 me feed facade
		getUserById getAdsById ListObjectsV2 getS3Object XMLHttpRequest chat.postMessage us-east-1 user_notification_settings favicon.ico logo@2x.png
		.well-known strengths HEALTHCHECK caf%C3%A9 商品 {name} :id`) {
		becomes(word, word)
	}
	becomes("a/b", "a/b/", "a//b", "a/b?c=/d", "a/b#c", "a;jsessionid=1/b;v=2")
	becomes("", "", "?a")
	becomes("img/{id}.jpg", "img/1234.jpg")
	becomes("main.{id}.js", "main.8f3a9c1b.js")
	becomes("jobs/{id}:cancel", "jobs/17:cancel")
	becomes("Orders({id})", "Orders(17)")
	becomes("users/{id}", "users/1,2,3")
	becomes("at/{id}", "at/2026-01-02T10:00:00Z")
	becomes(strings.Repeat("a/", maxDepth)+"…", strings.Repeat("a/", 40))
}

func TestHosts(t *testing.T) {
	becomes := func(want string, hosts ...string) {
		t.Helper()
		for _, host := range hosts {
			if got := NewNamer().Name(1, nil, span(client, "x", "server.address="+host)).Peer; string(got) != want {
				t.Errorf("%s became %s, want %s", host, got, want)
			}
		}
	}
	becomes("cart", "cart", "CART.", "cart:8080", "cart-7d9f8b6c5-x2x9z", "cart-x2x9z", "cart-0", "dns:///cart:8080")
	becomes("kafka.brokers.svc", "kafka-12.brokers.svc")
	becomes("{id}.shop.pod.cluster.local", "10-1-2-3.shop.pod.cluster.local")
	becomes("{id}.ec2.internal", "ip-10-0-1-2.ec2.internal")
	becomes("{ip}", "10.1.2.3", "::ffff:172.25.0.20", "[2001:db8::1]", "fe80::1%eth0", "10.1.2.3:49152")
	becomes("{ip}:443", "10.1.2.3:443", "[2001:db8::1]:443")
	becomes("localhost", "127.0.0.1:3000", "::1", "localhost:3000")
	for _, host := range strings.Fields("s3.us-east-1.amazonaws.com us-east-1.example.com api.1password.com web-https db cafe") {
		becomes(host, host)
	}
}

func TestStatements(t *testing.T) {
	system := "postgresql"
	becomes := func(want string, statements ...string) {
		t.Helper()
		for _, statement := range statements {
			if got := operationOf(NewNamer(), span(client, "x", "db.system="+system, "db.statement="+statement)); got != want {
				t.Errorf("%s\ngot  %s\nwant %s", statement, got, want)
			}
		}
	}
	for _, value := range []string{"1", "-1.5e-3", ".5", "0xFF", "'it''s'", `'C:\'`, `E'a\'b'`, "N'a'", "$$a'b$$", "$q$ $$ $q$", "TRUE", "null", "$12", "?", "?3",
		":name", ":1", "@p0", "%s", "%(id_1)s", `"ann"`, "3f2b8c1e-9d4a-4c6b-8e7f-0a1b2c3d4e5f", "af2b8c1e-9d4a-4c6b-8e7f-0a1b2c3d4e5f"} {
		becomes("SELECT a FROM t WHERE b = ? AND c", "SELECT a FROM t WHERE b = "+value+" AND c")
	}
	becomes("SELECT a, b FROM t", "  SELECT a ,b\n\tFROM t ;\n", "/* traceparent='00-1' */ SELECT a, b -- it's\nFROM/**/t", "SELECT a, b FROM t /* cut sh")
	becomes("WHERE a = ?", "WHERE a = 'cut sh")
	becomes("WHERE a IN (?)", "WHERE a IN (1)", "WHERE a IN ( 1,-2, 'c' )", "WHERE a IN ($1, $2)", "WHERE a IN ("+strings.Repeat("1, ", 100_000)+"1)")
	becomes("WHERE a IN (?::uuid)", "WHERE a IN ($1::uuid, $2::uuid)")
	becomes("WHERE (a, b) IN ((?))", "WHERE (a, b) IN ((1, 2), (3, 4), (5, 6))")
	becomes("ANY(ARRAY[?])", "ANY(ARRAY[1,2,3])")
	becomes("INSERT INTO t (a, b) VALUES (?) RETURNING id", "INSERT INTO t (a, b) VALUES (1, 'a') RETURNING id", "INSERT INTO t (a,b) VALUES (1, NULL),(DEFAULT, 'b'), (3, true) RETURNING id")
	becomes("VALUES (?, now())", "VALUES (1, now()), (2, now())")
	becomes("WHERE a = ? OR a = ?", "WHERE a = 1 OR a = 2", "WHERE a = 1 OR a = 2 OR a = 3 OR a = 4")
	becomes("WHERE (a = ?) OR (a = ?)", "WHERE (a = 1) OR (a = 2) OR (a = 3) OR (a = 4)")
	becomes("SET a = CASE id WHEN ? THEN ? END", "SET a = CASE id WHEN 1 THEN 2 WHEN 3 THEN 4 WHEN 5 THEN 6 END")
	becomes("BEGIN; DELETE FROM t WHERE a = ?; COMMIT", "BEGIN; DELETE FROM t WHERE a = 1; DELETE FROM t WHERE a = 2; COMMIT;")
	becomes("SELECT a-?, b - ? LIMIT ?, ?", "SELECT a-1, b - 2 LIMIT 3, 4")
	becomes("FROM events_{id}", "FROM events_2026_01_02", "FROM events_20260102", "FROM events_8f3a9c1b", "FROM events_3f2b8c1e_9d4a_4c6b_8e7f_0a1b2c3d4e5f")
	for _, same := range []string{`SELECT "t"."a", t0_.col_1_0_, md5(b), @@version FROM "t" WHERE a IS NOT NULL AND "t"."a" = "u"."a"`, "SELECT count(*), a::text, é FROM [dbo].[t]", "a ) b"} {
		becomes(same, same)
	}
	system = "mysql"
	becomes("SELECT `a` FROM t WHERE b IN (?)", "SELECT `a` FROM t # it's\nWHERE b IN (\"a\", 'b\\'c')")
	system = "neo4j"
	becomes("MATCH (u:User {name: ?})-->(:Shop) RETURN u", `MATCH (u:User {name: "ann"})-->(:Shop) RETURN u`)
	system = "mongodb"
	becomes(`{"find": "users", "filter": {"a": {"$in": [?]}, "b": ?}}`, `{"find":"users","filter":{"a":{"$in":[1,"b\"",null]},"b":-1}}`)
	becomes(`{"documents": [{"a": ?}]}`, `{ "documents" : [ {"a": 1}, {"a": true} ] }`)
	becomes(`{"seen.{id}": ?}`, `{"seen.507f1f77bcf86cd799439011": 1}`)
	becomes(`db.users.find {a: ?}`, `db.users.find({a: "ann"})`)
	system = "elasticsearch"
	becomes(`{"index": {}} {"a": ?} {"index": {}} {"a": ?}`, "{\"index\":{}}\n{\"a\":1}\n{\"index\":{}}\n{\"a\":2}\n{\"index\":{}}\n{\"a\":3}\n")
}

func TestLongStatementKeepsBothEnds(t *testing.T) {
	var columns strings.Builder
	for i := range 900 {
		fmt.Fprintf(&columns, "列%c, ", 'あ'+rune(i))
	}
	got := operationOf(NewNamer(), span(client, "x", "db.statement=SELECT "+columns.String()+"z FROM t WHERE a = 1"))
	if len(got) > maxStatement || !utf8.ValidString(got) || !strings.HasPrefix(got, "SELECT 列あ, ") || !strings.HasSuffix(got, "z FROM t WHERE a = ?") {
		t.Errorf("%d bytes: %s", len(got), got)
	}
}

// ordinary returns spans with as many attributes as the SDKs give them.
func ordinary() map[string]*event.Span {
	web := []string{"http.request.method=GET", "url.scheme=https", "server.address=api.shop.example", "server.port=443", "network.peer.address=10.0.0.7",
		"network.protocol.version=1.1", "user_agent.original=curl/8", "http.response.status_code=200"}
	return map[string]*event.Span{
		"route":    span(server, "GET /users/{id}", append(web, "http.route=/users/{id}", "url.path=/users/1234")...),
		"path":     span(server, "GET", append(web, "url.path=/api/users/1234/orders")...),
		"call":     span(client, "GET", append(web, "url.full=https://api.shop.example/v1/charges/ch_3MmlLrLkdIwHu7ix0snN0B15")...),
		"rpc":      span(client, "shop.Cart/Get", "rpc.system=grpc", "rpc.service=shop.Cart", "rpc.method=Get", "server.address=cart", "rpc.grpc.status_code=0"),
		"sql":      span(client, "SELECT", "db.system=postgresql", "db.name=shop", "server.address=db", "db.statement=SELECT id, total, state FROM orders WHERE customer_id = $1 ORDER BY created DESC LIMIT 20"),
		"redis":    span(client, "GET", "db.system=redis", "server.address=cache", "db.statement=GET cart:1234"),
		"queue":    span(producer, "send orders", "messaging.system=kafka", "messaging.destination.name=orders", "messaging.operation.type=send"),
		"job":      root(span(internal, "nightly report")),
		"internal": span(internal, "render", "code.function=render"),
	}
}

func TestOrdinarySpansAllocateNothing(t *testing.T) {
	namer, service := NewNamer(), []byte("shop")
	for name, s := range ordinary() {
		if allocations := testing.AllocsPerRun(100, func() { namer.Name(1, service, s) }); allocations > 0 {
			t.Errorf("%s: %v allocations", name, allocations)
		}
	}
}

func BenchmarkName(b *testing.B) {
	namer, service := NewNamer(), []byte("shop")
	for name, s := range ordinary() {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				namer.Name(1, service, s)
			}
		})
	}
	b.Run("sql with new literals", func(b *testing.B) {
		s := ordinary()["sql"]
		statement := &s.Attributes[len(s.Attributes)-1].Value.Text
		size := len(*statement)
		for i := int64(0); b.Loop(); i++ {
			*statement = strconv.AppendInt((*statement)[:size], i, 10)
			namer.Name(1, service, s)
		}
	})
}

func FuzzName(f *testing.F) {
	for _, seed := range []string{"", "/", "GET /a/1?b", "https://u@[::1]:80/é;a/%", "SELECT 'a', $b$ FROM t_1 WHERE a IN ((1),(2)); -- c", `{"a":[{"b":1},{"b":2}]}`, "a-1.b.c", "(,,);;)", strings.Repeat("é.", 900)} {
		f.Add(seed)
	}
	namer := NewNamer()
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) {
			t.Skip("intake mends such text")
		}
		spans := []*event.Span{
			span(server, text), span(server, "", "url.path="+text), span(server, "", "http.route="+text, "http.method="+text),
			span(client, "", "url.full="+text), span(client, "", "server.address="+text, "rpc.method="+text),
			span(producer, "", "messaging.destination="+text, "messaging.operation="+text), span(client, "", "db.name="+text, "db.operation="+text),
		}
		for _, system := range []string{"postgresql", "mysql", "neo4j", "mongodb", "redis"} {
			spans = append(spans, span(client, "", "db.system="+system, "db.statement="+text))
		}
		for _, s := range spans {
			name := namer.Name(1, nil, s)
			if len(name.Operation) == 0 || len(name.Operation) > maxStatement || len(name.Peer) > maxName || !utf8.Valid(name.Operation) || !utf8.Valid(name.Peer) {
				t.Errorf("%q and %q", name.Operation, name.Peer)
			}
			for _, a := range s.Attributes {
				if string(a.Key) != "db.system" && !bytes.Equal(a.Value.Text, []byte(text)) && text != "true" {
					t.Errorf("%s was overwritten", a.Key)
				}
			}
		}
	})
}
