package operation

import (
	"bytes"

	"github.com/plimsoll/plimsoll/internal/event"
)

// fact is something that a span's attributes may say, under any version of the semantic conventions.
type fact uint8

const (
	noFact fact = iota
	httpMethod
	httpRoute
	urlPath
	urlFull
	rpcService
	rpcMethod
	dbSystem
	dbName
	dbStatement
	dbSummary
	dbOperation
	dbCollection
	queueSystem
	queueName
	queueTemplate
	queueOperation
	queueOperationName
	peerService
	peerHost
	peerHostHeader
	peerCluster
	peerAddress
	httpStatus
	peerPort
	queueTemporary
	factCount
)

func factOf(key []byte) fact {
	switch string(key) {
	case "http.request.method", "http.method":
		return httpMethod
	case "http.route", "url.template", "next.route":
		return httpRoute
	case "url.path", "http.target", "http.path":
		return urlPath
	case "url.full", "http.url":
		return urlFull
	case "http.response.status_code", "http.status_code":
		return httpStatus
	case "rpc.service":
		return rpcService
	case "rpc.method", "grpc.method":
		return rpcMethod
	case "db.system.name", "db.system", "db.type":
		return dbSystem
	case "db.namespace", "db.name", "db.instance":
		return dbName
	case "db.query.text", "db.statement":
		return dbStatement
	case "db.query.summary":
		return dbSummary
	case "db.operation.name", "db.operation":
		return dbOperation
	case "db.collection.name", "db.sql.table", "db.mongodb.collection", "db.cassandra.table", "db.cosmosdb.container",
		"db.stored_procedure.name", "db.elasticsearch.path_parts.index", "db.operation.parameter.index":
		return dbCollection
	case "messaging.system":
		return queueSystem
	case "messaging.destination.name", "messaging.destination", "messaging.source.name":
		return queueName
	case "messaging.destination.template", "messaging.source.template":
		return queueTemplate
	case "messaging.destination.temporary", "messaging.destination.anonymous", "messaging.temp_destination":
		return queueTemporary
	case "messaging.operation.type", "messaging.operation":
		return queueOperation
	case "messaging.operation.name":
		return queueOperationName
	case "peer.service", "service.peer.name":
		return peerService
	case "server.address", "net.peer.name", "peer.hostname":
		return peerHost
	case "http.host":
		return peerHostHeader
	case "upstream_cluster.name", "upstream_cluster": // Envoy's
		return peerCluster
	case "network.peer.address", "net.sock.peer.addr", "net.peer.ip", "peer.address":
		return peerAddress
	case "server.port", "net.peer.port":
		return peerPort
	}
	return noFact
}

// facts is what one span says.
type facts struct {
	attributes []event.Attribute
	places     [factCount]int32 // in attributes, from 1

	database, messaging bool // whether any attribute is of that family
	notFound, temporary bool
	port                int64
}

func (f *facts) read(span *event.Span) {
	*f = facts{attributes: span.Attributes}
	for i := range span.Attributes {
		a := &span.Attributes[i]
		f.database = f.database || hasPrefix(a.Key, "db.")
		f.messaging = f.messaging || hasPrefix(a.Key, "messaging.")
		switch fact := factOf(a.Key); fact {
		case noFact:
		case httpStatus:
			f.notFound = a.Value.Kind == event.Int && a.Value.Int() == 404 || string(a.Value.Text) == "404"
		case queueTemporary:
			f.temporary = f.temporary || a.Value.Kind == event.Bool && a.Value.Bool()
		case peerPort:
			if a.Value.Kind == event.Int {
				f.port = a.Value.Int()
			}
		default:
			if len(a.Value.Text) > 0 {
				f.places[fact] = int32(i + 1)
			}
		}
	}
}

// get borrows the text of a fact, which is empty if the span does not say.
func (f *facts) get(which fact) []byte {
	if place := f.places[which]; place > 0 {
		return f.attributes[place-1].Value.Text
	}
	return nil
}

// first returns the first of the facts that the span has.
func (f *facts) first(choices ...fact) []byte {
	for _, which := range choices {
		if text := f.get(which); text != nil {
			return text
		}
	}
	return nil
}

// request returns the method and path of an HTTP request, and whether the path is a route that the
// application declared. The path is nil for a span of anything else.
func (f *facts) request(name []byte) (method, path []byte, declared bool) {
	method = f.get(httpMethod)
	if string(method) == "_OTHER" {
		method = []byte("HTTP")
	}
	if route := f.get(httpRoute); route != nil {
		if _, bare := splitRequest(route); bare != nil && method != nil { // Go's patterns hold the method
			route = bare
		}
		return method, route, true
	}
	namedMethod, namedPath := splitRequest(name)
	if method == nil {
		method = namedMethod
	}
	switch {
	case hasPlaceholder(namedPath):
		path = namedPath
	case f.get(urlPath) != nil:
		path = f.get(urlPath)
	case f.get(urlFull) != nil:
		path = f.get(urlFull)
	case namedPath == nil:
		return nil, nil, false
	default:
		path = namedPath
	}
	_, path = splitURL(path)
	return method, path, false
}

// splitRequest reads a name such as "GET /users", "HTTP GET /users" or "/users".
func splitRequest(name []byte) (method, path []byte) {
	if hasPrefix(name, "/") {
		return nil, name
	}
	method, path, _ = bytes.Cut(bytes.TrimPrefix(name, []byte("HTTP ")), []byte(" "))
	if isMethod(method) && (hasPrefix(path, "/") || hasPrefix(path, "http://") || hasPrefix(path, "https://")) {
		return method, path
	}
	return nil, nil
}

func isMethod(word []byte) bool {
	switch string(word) {
	case "GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "CONNECT", "TRACE", "QUERY":
		return true
	}
	return false
}

// hasPlaceholder reports whether a path is a template, in the notation of any common router.
func hasPlaceholder(path []byte) bool {
	for i := 1; i < len(path) && path[i] != '?'; i++ {
		if c := path[i]; path[i-1] == '/' && (c == '{' || c == ':' || c == '[' || c == '<') {
			return true
		}
	}
	return false
}

// splitURL returns the host with its port, and the path with its query. The scheme and host may be missing.
func splitURL(url []byte) (host, path []byte) {
	if hasPrefix(url, "/") {
		return nil, url
	}
	if i := bytes.IndexByte(url, '/'); i > 0 && hasPrefix(url[i-1:], "://") {
		url = url[i+2:]
	}
	end := 0
	for end < len(url) && url[end] != '/' && url[end] != '?' && url[end] != '#' {
		end++
	}
	return url[bytes.LastIndexByte(url[:end], '@')+1 : end], url[end:]
}
