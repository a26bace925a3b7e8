package operation

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/plimsoll/plimsoll/internal/event"
)

func (n *Namer) nameCallee(g *group) {
	if host := n.facts.first(peerService, peerHost); g.peers.has(host) {
		n.peer = append(n.peer, host...)
		return
	}
	n.peer = g.peers.admit(clip(appendCallee(n.peer, &n.facts), maxName), firstLabel)
}

// appendCallee appends the best name that a client span has for what it called.
func appendCallee(dst []byte, f *facts) []byte {
	if service := f.get(peerService); service != nil && !isAddress(service) {
		return append(dst, service...)
	}
	var address []byte
	for _, which := range [...]fact{peerService, peerHost, urlFull, peerHostHeader, peerCluster, peerAddress} {
		host := f.get(which)
		if host == nil {
			continue
		}
		if which == peerCluster { // Istio's are like outbound|9080||reviews.shop.svc.cluster.local
			host = host[bytes.LastIndexByte(host, '|')+1:]
		}
		switch host, _ = splitURL(bytes.TrimPrefix(host, []byte("dns:///"))); {
		case len(host) == 0, string(host) == "-":
		case !isAddress(host):
			host, _ = splitPort(host)
			return appendHost(dst, host)
		case address == nil:
			address = host
		}
	}
	if service := f.get(rpcService); service != nil {
		return append(dst, service...)
	}
	if service, _, qualified := bytes.Cut(bytes.TrimPrefix(f.get(rpcMethod), []byte("/")), []byte("/")); qualified {
		return append(dst, service...)
	}
	return appendAddress(dst, address, f.port)
}

// appendAddress appends what stays the same when a peer moves to another address: its port.
func appendAddress(dst, address []byte, port int64) []byte {
	if address == nil {
		return dst
	}
	host, written := splitPort(address)
	if hasPrefix(host, "127.") || string(host) == "::1" {
		return append(dst, "localhost"...)
	}
	dst = append(dst, anyIP...)
	if written != nil {
		port, _ = strconv.ParseInt(string(written), 10, 32) // 0 for what is no port
	}
	const firstEphemeral = 32768 // from here ports are handed out at random, apart from gRPC's usual one
	if port > 0 && port < firstEphemeral || port == 50051 {
		dst = strconv.AppendInt(append(dst, ':'), port, 10)
	}
	return dst
}

func splitPort(address []byte) (host, port []byte) {
	if hasPrefix(address, "[") {
		host, port, _ = bytes.Cut(address[1:], []byte("]:"))
		return bytes.TrimSuffix(host, []byte("]")), port
	}
	if host, port, _ = bytes.Cut(address, []byte(":")); isNumber(port) {
		return host, port
	}
	return address, nil
}

// isAddress reports whether a host, which may have a port, is an IP address.
func isAddress(host []byte) bool {
	host, _, _ = bytes.Cut(host, []byte("%")) // a zone
	return hasPrefix(host, "[") ||
		lead(host, func(c byte) bool { return isHex(c) || c == '.' || c == ':' }) == len(host) &&
			(bytes.Count(host, []byte(":")) > 1 || bytes.Count(host, []byte(".")) == 3 && isDigit(host[0]))
}

// appendHost appends a host's name in lower case, without what tells one replica from another.
func appendHost(dst, host []byte) []byte {
	start := len(dst)
	host = bytes.TrimSuffix(host[:runeStartOrEnd(host, maxName)], []byte("."))
	for first := true; ; first = false {
		label, rest, more := bytes.Cut(host, []byte("."))
		if first {
			label = trimReplica(label)
		}
		registered := !first && bytes.Count(rest, []byte(".")) == 0 // as in api.1password.com
		if !registered && isID(label) {
			dst = append(dst, anyID...)
		} else {
			dst = append(dst, label...)
		}
		if !more {
			break
		}
		dst, host = append(dst, '.'), rest
	}
	for i, c := range dst[start:] {
		if isUpper(c) {
			dst[start+i] = c | 0x20
		}
	}
	return dst
}

func runeStartOrEnd(text []byte, i int) int {
	if i >= len(text) {
		return len(text)
	}
	return runeStart(text, i)
}

// trimReplica takes off what Kubernetes and Compose add to the name of a workload: cart-7d9f8b6c5-x2x9z, kafka-0.
func trimReplica(label []byte) []byte {
	name, suffix := cutSuffix(label)
	if stem, word := cutSuffix(name); isNumber(suffix) && !isNumber(word) && !takesNumber(word) && !isNumber(stem) && !takesNumber(stem) {
		return name
	}
	if len(suffix) != 5 || !isGenerated(suffix) {
		return label
	}
	if deployment, hash := cutSuffix(name); len(hash) >= 6 && isGenerated(hash) {
		return deployment
	}
	if bytes.ContainsAny(suffix, "2456789") {
		return name
	}
	return label
}

func cutSuffix(label []byte) (name, suffix []byte) {
	if i := bytes.LastIndexByte(label, '-'); i > 0 {
		return label[:i], label[i+1:]
	}
	return label, nil
}

// isGenerated reports whether text is in the alphabet of Kubernetes' random names, which has no vowels.
func isGenerated(text []byte) bool {
	return lead(text, func(c byte) bool { return strings.IndexByte("bcdfghjklmnpqrstvwxz2456789", c) >= 0 }) == len(text)
}

// firstLabel is the variable part of a host such as alice.shop.example.
func firstLabel(host []byte) []byte {
	if label, domain, _ := bytes.Cut(host, []byte(".")); bytes.IndexByte(domain, '.') > 0 {
		return label
	}
	return nil
}

// nameMessage names the sending, fetching or handling of a message.
func (n *Namer) nameMessage(g *group, span *event.Span) {
	f := &n.facts
	n.peer = append(n.peer, f.get(queueSystem)...)
	queue := f.first(queueTemplate, queueName)
	if queue == nil && !f.temporary {
		n.peer = g.peers.admit(clip(n.peer, maxName), nil)
		n.nameRequest(g, span)
		return
	}
	n.operation = append(appendMessageVerb(n.operation, f, span.Kind), ' ')
	start := len(n.operation)
	switch {
	case f.get(queueTemplate) != nil:
		n.operation = append(n.operation, queue...)
	case f.temporary, hasPrefix(queue, "amq.gen-"), hasPrefix(queue, "amq.rabbitmq.reply-to"), hasPrefix(queue, "_INBOX."):
		n.operation = append(n.operation, "(temporary)"...)
	case hasPrefix(queue, "https://"): // SQS
		n.operation = appendText(n.operation, queue[bytes.LastIndexByte(queue, '/')+1:])
	default:
		n.operation = appendText(n.operation, queue)
	}
	n.peer = append(spaced(n.peer), n.operation[start:]...)
	n.peer = g.peers.admit(clip(n.peer, maxName), lastWord)
	n.operation = g.operations.admit(clip(n.operation, maxName), lastWord)
}

// appendMessageVerb uses one word for what versions of the conventions call by several.
func appendMessageVerb(dst []byte, f *facts, kind event.SpanKind) []byte {
	switch verb := f.first(queueOperation, queueOperationName); {
	case isAny(verb, "send", "publish"), verb == nil && kind != event.ConsumerSpan:
		return append(dst, "publish"...)
	case isAny(verb, "deliver", "process"), verb == nil:
		return append(dst, "process"...)
	default:
		return append(dst, verb...)
	}
}

// spaced makes a name ready for another word.
func spaced(name []byte) []byte {
	if len(name) == 0 || name[len(name)-1] == ' ' {
		return name
	}
	return append(name, ' ')
}
