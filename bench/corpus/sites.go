package corpus

import (
	"fmt"
	"strconv"
	"strings"
)

// OTLP's numbers for the kinds of span.
const (
	internalSpan = 1 + iota
	serverSpan
	clientSpan
	producerSpan
	consumerSpan
)

// site is a place in a program that starts spans. What they all share is encoded once.
type site struct {
	name       string
	operation  string // of a request only
	library    library
	ownMillis  float64 // the median of its time outside children
	fixed      []byte
	details    []detail
	showsUser  bool
	linksBack  bool // to its parent, as a consumer does
	hasMessage bool // an event for each of an RPC's two messages
}

// detail appends attributes that vary from span to span.
type detail func(b []byte, c *call) []byte

func (p *program) newSite(name string, kind uint64, library library, ownMillis float64, fixed []Attribute, details ...detail) *site {
	if p.language == java {
		details = append(details, thread)
	}
	return &site{
		name: name, library: library, ownMillis: ownMillis, details: details,
		fixed:      append(appendNumber(appendText(nil, spanNameField, name), spanKindField, kind), encodeAttributes(spanAttributesField, fixed...)...),
		hasMessage: library == rpcLibrary && p.language == java,
	}
}

func (p *program) newEndpoint(r random, to route, index int) *endpoint {
	e := &endpoint{route: to, program: p}
	switch p.kind {
	case rpc:
		e.pattern += "." + capitalized(p.name) + "Service"
		name := e.pattern + "/" + e.method
		e.site = p.newSite(name, serverSpan, rpcLibrary, to.medianMillis/8, e.rpcAttributes(), grpcStatus, p.names.socket)
		e.operation = name
	case worker:
		e.pattern = strings.Fields(p.nouns)[index/3] + "-" + []string{"created", "updated", "deleted"}[index%3]
		fixed := append(e.queueAttributes("process"), Attribute{"messaging.consumer.group.name", p.name})
		e.site = p.newSite("process "+e.pattern, consumerSpan, queueLibrary, to.medianMillis/2, fixed, queuePosition)
		e.operation, e.linksBack = e.name, true
	default:
		e.site = p.httpServer(to, p.name != "ingress" && r.chance(0.9))
	}
	return e
}

// httpServer without a known route is named by its method alone, as the conventions ask.
func (p *program) httpServer(to route, routed bool) *site {
	names, template := p.names, strings.Replace(to.pattern, ":id", "{id}", 1)
	name, fixed := to.method, []Attribute{{names.method, to.method}, {names.scheme, "http"}, {names.protocol, "1.1"}, {names.host, p.name}}
	if routed {
		name, fixed = name+" "+template, append(fixed, Attribute{RouteKey, template})
	}
	s := p.newSite(name, serverSpan, httpLibrary, to.medianMillis/5, fixed, withEntity(names.path, to.pattern), names.httpStatus, names.socket, names.visitor)
	if p.kind == proxy {
		s.ownMillis, s.details = 0.3, append(s.details, requestID)
	}
	s.operation, s.showsUser = to.method+" "+template, true
	return s
}

func (p *program) caller(e *endpoint) *site {
	const networkMillis = 0.6
	switch e.program.kind {
	case rpc:
		fixed := append(e.rpcAttributes(), Attribute{p.names.host, e.program.name}, Attribute{p.names.port, int64(50051)})
		return p.newSite(e.name, clientSpan, rpcLibrary, networkMillis, fixed, grpcStatus)
	case worker:
		return p.newSite("send "+e.pattern, producerSpan, queueLibrary, 2, e.queueAttributes("send"), queuePosition)
	default:
		return p.httpClient(e.program.name+"."+e.program.namespace+".svc.cluster.local", 8080, route{e.method, e.pattern, networkMillis})
	}
}

func (p *program) httpClient(host string, port int64, to route) *site {
	names, origin := p.names, "https://"+host
	if port != 443 {
		origin = fmt.Sprint("http://", host, ":", port)
	}
	fixed := []Attribute{{names.method, to.method}, {names.host, host}, {names.port, port}, {names.protocol, "1.1"}}
	return p.newSite(to.method, clientSpan, httpLibrary, to.medianMillis, fixed, withEntity(names.url, origin+to.pattern), names.httpStatus)
}

// statement has its id written in at one site in five, and bound at the others.
func (p *program) statement(r random, noun string) *site {
	columns := someOf(r, []string{"name", "status", "owner_id", "amount", "currency", "payload", "created_at", "updated_at", "version"}, 2+r.IntN(7))
	text := fmt.Sprintf(popular(r, []string{
		"SELECT id, %[2]s FROM %[1]s WHERE id = :id",
		"SELECT t.id, %[2]s FROM %[1]s t JOIN %[1]s_links l ON l.target_id = t.id WHERE l.source_id = :id AND t.deleted_at IS NULL ORDER BY t.created_at DESC LIMIT 50",
		"UPDATE %[1]s SET %[3]s = $2, updated_at = now() WHERE id = :id RETURNING %[2]s",
		"INSERT INTO %[1]s_history (id, %[2]s) SELECT id, %[2]s FROM %[1]s WHERE id = :id",
	}), noun, strings.Join(columns, ", "), columns[0])
	if r.chance(0.8) {
		text = strings.Replace(text, ":id", "$1", 1)
	}
	command, _, _ := strings.Cut(text, " ")
	fixed := append(p.storeAttributes("postgresql", command, 5432), Attribute{p.names.database, p.namespace})
	return p.newSite(command+" "+noun, clientSpan, sqlLibrary, r.logNormal(2, 0.9), fixed, withEntity(p.names.statement, text))
}

func (p *program) cacheCommand(r random, noun string) *site {
	command := popular(r, []string{"GET", "HGETALL", "EXISTS", "INCR"})
	return p.newSite(command, clientSpan, cacheLibrary, r.logNormal(0.4, 0.3), p.storeAttributes("redis", command, 6379),
		withEntity(p.names.statement, command+" "+noun+"::id"))
}

func (p *program) function(r random, noun string) *site {
	name := anyOf(r, []string{"load", "validate", "render", "price", "rank"}) + capitalized(noun)
	countKey := "app." + noun + ".count"
	return p.newSite(name, internalSpan, ownCode, r.logNormal(0.8, 1), []Attribute{{"code.function.name", p.name + "." + name}},
		withEntity("app."+noun+".id", ":id"),
		func(b []byte, c *call) []byte { return appendInteger(b, countKey, int64(c.IntN(1+c.IntN(40)))) })
}

func (p *program) storeAttributes(system, command string, port int64) []Attribute {
	return []Attribute{{p.names.system, system}, {p.names.command, command}, {p.names.host, system + "." + p.namespace + ".internal"}, {p.names.port, port}}
}

func (e *endpoint) rpcAttributes() []Attribute {
	return []Attribute{{"rpc.system", "grpc"}, {"rpc.service", e.pattern}, {"rpc.method", e.method}}
}

func (e *endpoint) queueAttributes(operation string) []Attribute {
	return []Attribute{{"messaging.system", "kafka"}, {"messaging.destination.name", e.pattern}, {"messaging.operation.name", operation}, {"messaging.operation.type", operation}}
}

// withEntity puts the id of the thing asked for in the place of any ":id".
func withEntity(key, template string) detail {
	before, after, varies := strings.Cut(template, ":id")
	if !varies {
		return func(b []byte, _ *call) []byte { return appendString(b, key, template) }
	}
	return func(b []byte, c *call) []byte { return appendString(b, key, before, c.entity, after) }
}

func (names *convention) httpStatus(b []byte, c *call) []byte {
	return appendInteger(appendInteger(b, names.status, c.status), "http.response.body.size", c.size)
}

// socket draws from a few ports for each caller, since connections are pooled.
func (names *convention) socket(b []byte, c *call) []byte {
	const pooled = 8
	port := 32768 + scatter(int(c.from.since/1000%1000)*pooled+c.IntN(pooled), 28000)
	return appendInteger(appendString(b, names.peer, c.from.address), names.peerPort, int64(port))
}

func (names *convention) visitor(b []byte, c *call) []byte {
	b = appendString(appendString(b, names.client, c.client), names.agent, c.agent)
	if c.user != "" {
		b = appendString(b, UserKey, c.user)
	}
	return b
}

func requestID(b []byte, c *call) []byte { return appendString(b, "guid:x-request-id", c.uuid()) }

func grpcStatus(b []byte, c *call) []byte {
	return appendInteger(b, "rpc.grpc.status_code", grpcCode(c.status))
}

func queuePosition(b []byte, c *call) []byte {
	b = appendString(b, "messaging.destination.partition.id", c.entity[len(c.entity)-1:])
	b = appendString(b, "messaging.kafka.message.key", c.entity)
	return appendInteger(appendInteger(b, "messaging.kafka.offset", c.offset), "messaging.message.body.size", c.size)
}

func thread(b []byte, c *call) []byte {
	return appendString(appendInteger(b, "thread.id", int64(30+c.thread)), "thread.name", "worker-pool-", strconv.Itoa(c.thread))
}
