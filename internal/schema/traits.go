package schema

import (
	"slices"

	"github.com/plimsoll/plimsoll/internal/event"
)

// Traits is an event.Object of the attributes that say what kind of call a span is. The spans of one call
// share them all, so one dictionary holds them in a tenth of the room that a slot for each would take.
var Traits = Column{Name: "traits", Type: dictionary}

// traitKeys are from OpenTelemetry's semantic conventions, old and new. Rows say themselves what they hold,
// so the list may change.
var traitKeys = []string{
	"code.filepath", "code.file.path", "code.function", "code.function.name", "code.lineno", "code.line.number", "code.namespace", "component",
	"db.collection.name", "db.mongodb.collection", "db.name", "db.namespace", "db.operation", "db.operation.name", "db.query.summary",
	"db.query.text", "db.sql.table", "db.statement", "db.system", "db.system.name", "db.user",
	"error.type",
	"http.flavor", "http.host", "http.method", "http.protocol", "http.request.method", "http.response.status_code", "http.route",
	"http.scheme", "http.server_name", "http.status_code", "http.status_text",
	"messaging.consumer.group.name", "messaging.destination", "messaging.destination.kind", "messaging.destination.name",
	"messaging.kafka.consumer.group", "messaging.operation", "messaging.operation.name", "messaging.operation.type", "messaging.system",
	"net.host.name", "net.host.port", "net.peer.name", "net.peer.port", "net.protocol.name", "net.protocol.version", "net.transport",
	"network.protocol.name", "network.protocol.version", "network.transport", "network.type",
	"peer.service",
	"rpc.grpc.status_code", "rpc.method", "rpc.response.status_code", "rpc.service", "rpc.system", "rpc.system.name",
	"server.address", "server.port", "url.scheme", "url.template",
}

// TraitNumber counts the keys of traits from 1, and is -1 for any other key.
func TraitNumber(key string) int {
	if i := slices.Index(traitKeys, key); i >= 0 {
		return i + 1
	}
	return -1
}

const (
	maxTraitBytes = 1024
	// Clients are given ports from here up.
	firstEphemeralPort = 32768
)

// MayBeTrait reports whether a value of a trait's key is likely to repeat: a small number, or text
// without a quote or three digits in a row, unlike a statement with its literals.
func MayBeTrait(v *event.Value) bool {
	if v.Kind != event.String {
		return v.Kind == event.Int && uint64(v.Int()) < firstEphemeralPort
	}
	if len(v.Text) > maxTraitBytes {
		return false
	}
	// The last three bytes each have a bit for being a digit, and a quote counts as three digits.
	var recent, found uint8
	for _, c := range v.Text {
		recent = recent<<1 | literalMarks[c]
		found |= recent & (recent >> 1) & (recent >> 2)
	}
	return found&1 == 0
}

var literalMarks = [256]uint8{'0': 1, '1': 1, '2': 1, '3': 1, '4': 1, '5': 1, '6': 1, '7': 1, '8': 1, '9': 1, '\'': 7}

// renamed pairs the names that OpenTelemetry's semantic conventions have changed without changing the value.
// A fleet sends both for years.
var renamed = [][2]string{
	{"http.method", "http.request.method"},
	{"http.status_code", "http.response.status_code"},
	{"http.url", "url.full"},
	{"http.scheme", "url.scheme"},
	{"http.client_ip", "client.address"},
	{"http.user_agent", "user_agent.original"},
	{"db.statement", "db.query.text"},
	{"db.system", "db.system.name"},
	{"db.name", "db.namespace"},
	{"db.operation", "db.operation.name"},
}
