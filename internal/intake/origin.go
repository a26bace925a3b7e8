package intake

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"github.com/plimsoll/plimsoll/internal/event"
)

// Resource is a resource as it is stored: valid, redacted and encoded. It never changes and does
// not depend on the request, so a decoder may cache it. The zero Resource is the empty one.
type Resource struct {
	service, environment []byte
	attributes           event.Object
}

// Size is the memory that r holds.
func (r Resource) Size() int { return len(r.service) + len(r.environment) + len(r.attributes) }

// Over returns r with those of under's attributes, service and environment that it lacks.
func (r Resource) Over(under Resource) Resource {
	if len(r.service) == 0 {
		r.service = under.service
	}
	if len(r.environment) == 0 {
		r.environment = under.environment
	}
	r.attributes = r.attributes.Over(under.attributes)
	return r
}

// NewResource prepares a resource, taking its service and environment from their usual attributes.
// An instrumentation scope is prepared in the same way.
func (b *Batch) NewResource(fields []Field) (Resource, *Refusal) {
	if len(fields) > MaxAttributes {
		return Resource{}, ErrTooManyAttributes
	}
	c := &b.cleaner
	if refusal := c.clean(fields); refusal != nil {
		return Resource{}, refusal
	}
	start := len(c.scratch)
	c.scratch = event.AppendSortedObject(c.scratch, c.attributes)
	return Resource{
		service:     nameIn(c.attributes, "service.name"),
		environment: nameIn(c.attributes, "deployment.environment.name", "deployment.environment"),
		attributes:  bytes.Clone(c.scratch[start:]),
	}, nil
}

// nameIn returns a copy of the value of the first of keys that has one.
func nameIn(attributes []event.Attribute, keys ...string) []byte {
	for _, key := range keys {
		i := slices.IndexFunc(attributes, func(a event.Attribute) bool { return string(a.Key) == key })
		if i < 0 {
			continue
		}
		switch value := attributes[i].Value; {
		case value.Kind == event.String && len(value.Text) > 0:
			return bytes.Clone(cutName(value.Text))
		case value.Kind != event.String && value.Kind != event.JSON:
			return value.AppendJSON(nil)
		}
	}
	return nil
}

// cutName must be given redacted text, since a secret that is cut short is no longer recognised.
func cutName(name []byte) []byte { return cutAt(name, MaxNameBytes) }

func cutAt(text []byte, end int) []byte {
	if len(text) <= end {
		return text
	}
	for !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end]
}

// SetOrigin gives the resource and scope of the records that follow.
func (b *Batch) SetOrigin(resource, scope Resource) {
	b.origin = event.Origin{
		Service: resource.service, Environment: resource.environment, Resource: resource.attributes, Scope: scope.attributes,
	}
	b.originWritten = false
}

// SetScope adds a scope to the origin that was just given.
func (b *Batch) SetScope(scope Resource) { b.origin.Scope, b.originWritten = scope.attributes, false }

// SetService gives the origin of the records that follow, for a protocol without resources.
func (b *Batch) SetService(service, environment []byte) {
	b.SetResource(Resource{}, service, environment)
}

// SetResource gives the origin of the records that follow. A service or environment that is not empty
// takes the place of the resource's own. Giving the same origin again costs little.
func (b *Batch) SetResource(resource Resource, service, environment []byte) {
	if len(service) > 0 {
		resource.service = b.names.clean(&b.cleaner, service)
	}
	if len(environment) > 0 {
		resource.environment = b.names.clean(&b.cleaner, environment)
	}
	if o := &b.origin; len(o.Scope) > 0 || !bytes.Equal(o.Resource, resource.attributes) ||
		!bytes.Equal(o.Service, resource.service) || !bytes.Equal(o.Environment, resource.environment) {
		b.SetOrigin(resource, Resource{})
	}
}

// originNames remembers services or environments as they are stored, by their text as it was sent.
type originNames map[string][]byte

func (n *originNames) clean(c *cleaner, sent []byte) []byte {
	const most = 1024
	stored, known := (*n)[string(sent)]
	if known {
		return stored
	}
	c.scratch = c.scratch[:0]
	stored = bytes.Clone(cutName(c.text(sent)))
	if *n == nil || len(*n) == most {
		*n = originNames{}
	}
	if len(sent) <= MaxNameBytes {
		(*n)[string(sent)] = stored
	}
	return stored
}

// writeOrigin waits for a record that is accepted, so that the frame holds no origin without one.
func (b *Batch) writeOrigin() {
	before := len(b.frame.Bytes())
	b.frame.SetOrigin(&b.origin)
	if !b.noteEntry(before) {
		b.repeated += len(b.origin.Resource) + len(b.origin.Scope)
	}
	b.originWritten = true
}
