package pipelines

import (
	"bytes"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/intake"
	"github.com/plimsoll/plimsoll/internal/intake/document"
)

const notAccessLog fault = "not the common or the combined format"

const clientAddressKey = "client.address"

// readAccess reads the common and combined formats of Apache and nginx into OpenTelemetry's names:
//
//	virtual-host:port client ident user [time] "request" status size "referer" "user agent"
func readAccess(r *run, into *document.Object, _, text []byte) fault {
	who, rest, _ := bytes.Cut(text, []byte(" ["))
	stamp, rest, _ := bytes.Cut(rest, []byte("] "))
	request, rest, hasRequest := cutQuoted(rest)
	status, rest := cutWord(skipSpace(rest))
	size, rest := cutWord(rest)
	server, client, user := cutParties(who)
	if _, isTime := into.Dates.Parse(stamp); !isTime || !hasRequest || len(user) == 0 || len(status) != len("200") || !isDecimal(status) {
		return notAccessLog
	}
	add := func(name string, value event.Value) {
		if value.Kind != event.String || len(value.Text) > 0 && string(value.Text) != "-" {
			into.Append(intake.Field{Key: r.borrow(name), Value: value})
		}
	}
	add("time", event.StringValue(stamp))
	if colon := bytes.LastIndexByte(server, ':'); colon >= 0 {
		add("server.address", event.StringValue(server[:colon]))
		add("server.port", r.typed(server[colon+1:]))
	} else {
		add("server.address", event.StringValue(server))
	}
	add(clientAddressKey, event.StringValue(client))
	add("user.name", event.StringValue(user))
	method, target := cutWord(request)
	if end := bytes.LastIndex(target, []byte(" HTTP/")); end >= 0 { // scanners send other things than requests
		path, query, _ := bytes.Cut(target[:end], []byte("?"))
		add("http.request.method", event.StringValue(method))
		add("url.path", event.StringValue(path))
		add("url.query", event.StringValue(query))
		add("network.protocol.version", event.StringValue(target[end+len(" HTTP/"):]))
	}
	add("http.response.status_code", r.typed(status))
	add("http.response.body.size", r.typed(size))
	for _, name := range [...]string{"http.request.header.referer", "user_agent.original", "http.request.header.x-forwarded-for"} {
		var header []byte
		header, rest, _ = cutQuoted(skipSpace(rest))
		add(name, event.StringValue(header))
	}
	return ""
}

// cutParties reads what precedes the time. The virtual host is optional, and behind proxies the client may be a list.
// The user is empty if there are other words than these.
func cutParties(text []byte) (server, client, user []byte) {
	client, user, found := bytes.Cut(text, []byte(" - "))
	if !found { // identd has answered
		client, user = cutWord(text)
		_, user = cutWord(user)
	}
	if first, rest := cutWord(client); len(rest) > 0 && !bytes.HasSuffix(first, []byte(",")) {
		server, client = first, rest
	}
	if bytes.Count(client, []byte(" ")) != bytes.Count(client, []byte(", ")) {
		return nil, nil, nil
	}
	return server, client, user
}
