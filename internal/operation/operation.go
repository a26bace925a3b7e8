// Package operation names what a span did, in words that many spans share: the route of a request,
// a statement without its literals, the host that was called. Rollups are kept by these names, so
// their number is bounded whatever is sent.
package operation

import (
	"bytes"
	"hash/maphash"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
)

// Category is the sort of work that a span stands for.
type Category uint8

// The categories.
const (
	Request  Category = iota // work that a service was given
	Database                 // a statement that it sent
	Queue                    // a message that it published or fetched
	Call                     // any other request that it made
	Internal                 // a step within it, which has no operation
)

func (c Category) String() string {
	return [...]string{"request", "database", "queue", "call", "internal"}[c]
}

// Name is what a span is counted under.
type Name struct {
	Category        Category
	Operation, Peer []byte
}

// The longest names, in bytes. A statement from an ORM lists every column before it says anything else.
const (
	maxName      = 250
	maxStatement = 2000
)

// Namer names spans, and learns from them which parts of a name are ids. It is for one goroutine.
type Namer struct {
	memory     *memory
	statements statementCache
	facts      facts

	operation, peer []byte
}

// NewNamer returns a Namer that has seen nothing.
func NewNamer() *Namer {
	return &Namer{memory: newMemory(time.Now), statements: statementCache{seed: maphash.MakeSeed()}}
}

// Name names a span of a service. The result is valid until the next call.
func (n *Namer) Name(project event.ProjectID, service []byte, span *event.Span) Name {
	if span.Kind == event.InternalSpan && span.ParentID != [8]byte{} {
		return Name{Category: Internal}
	}
	f := &n.facts
	f.read(span)
	category := categorise(span, f)
	if category == Internal {
		return Name{Category: Internal}
	}
	group := n.memory.group(project, service, category)
	n.operation, n.peer = n.operation[:0], n.peer[:0]
	switch {
	case category == Database:
		n.nameStatement(group, span)
	case category == Queue, span.Kind == event.ConsumerSpan:
		n.nameMessage(group, span)
	case category == Call:
		n.nameRequest(group, span)
		n.nameCallee(group)
	default:
		n.nameRequest(group, span)
	}
	return Name{Category: category, Operation: n.operation, Peer: n.peer}
}

func categorise(span *event.Span, f *facts) Category {
	switch kind := span.Kind; {
	case kind == event.ServerSpan, kind == event.ConsumerSpan:
		return Request
	case kind == event.ProducerSpan:
		return Queue
	case f.database && kind != event.InternalSpan:
		return Database
	case f.messaging && kind == event.ClientSpan:
		return Queue
	case kind == event.ClientSpan:
		return Call
	case span.ParentID == [8]byte{}:
		return Request
	}
	return Internal
}

// nameRequest names either end of an RPC or HTTP request, or else goes by the span's own name.
func (n *Namer) nameRequest(g *group, span *event.Span) {
	f := &n.facts
	if method := bytes.TrimPrefix(f.get(rpcMethod), []byte("/")); len(method) > 0 {
		if service := f.get(rpcService); len(service) > 0 && bytes.IndexByte(method, '/') < 0 {
			n.operation = append(append(n.operation, service...), '/')
		}
		n.operation = append(n.operation, method...)
		n.operation = g.operations.admitDeclared(clip(n.operation, maxName))
		return
	}
	method, target, declared := f.request(span.Name)
	if target == nil {
		n.nameFreely(g, span)
		return
	}
	if len(method) > 0 {
		n.operation = append(append(n.operation, method...), ' ')
	}
	switch {
	case declared:
		n.operation = g.operations.admitDeclared(clip(append(n.operation, target...), maxName))
	case f.notFound:
		n.operation = g.operations.admitMissing(clip(g.appendPath(n.operation, target, false), maxName))
	default:
		n.operation = g.operations.admit(clip(g.appendPath(n.operation, target, true), maxName), nil)
	}
}

func (n *Namer) nameFreely(g *group, span *event.Span) {
	if g.operations.has(span.Name) {
		n.operation = append(n.operation, span.Name...)
		return
	}
	if n.operation = appendText(n.operation, span.Name); len(n.operation) == 0 {
		n.operation = append(n.operation, unnamed...)
	}
	n.operation = g.operations.admit(clip(n.operation, maxName), lastWord)
}
