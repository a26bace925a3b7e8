package otlp

import (
	"sync"

	"github.com/plimsoll/plimsoll/internal/intake"
)

const (
	// maxCacheBytes holds the resources of some five thousand pods.
	maxCacheBytes = 8 << 20
	// maxCachedBytes keeps one odd resource from pushing out many ordinary ones.
	maxCachedBytes = 64 << 10
	// cacheEntryBytes is about what an entry costs besides its text.
	cacheEntryBytes = 128
)

// originCache finds prepared resources or scopes by their protobuf, which a sender repeats in every request.
type originCache struct {
	mu       sync.RWMutex
	prepared map[string]intake.Resource
	bytes    int
}

func (c *originCache) get(encoded []byte) (intake.Resource, bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	resource, found := c.prepared[string(encoded)]
	return resource, found
}

func (c *originCache) put(encoded []byte, resource intake.Resource) {
	size := len(encoded) + resource.Size() + cacheEntryBytes
	if size > maxCachedBytes {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.prepared == nil || c.bytes+size > maxCacheBytes {
		c.prepared, c.bytes = map[string]intake.Resource{}, 0
	}
	c.prepared[string(encoded)] = resource
	c.bytes += size
}

// originPart describes where a resource or a scope lies in the message that holds it and its records.
type originPart struct {
	name     string
	tag      tag
	read     func(*valueReader, []byte) *intake.Refusal
	prepared originCache
}

// prepare returns the part that parent holds. A refusal applies to all of parent's records.
func (d *logsDecoder) prepare(part *originPart, parent []byte) (intake.Resource, *intake.Refusal) {
	encoded, refusal := part.find(parent)
	if refusal != nil || len(encoded) == 0 {
		return intake.Resource{}, part.blame(refusal)
	}
	resource, found := part.prepared.get(encoded)
	if found {
		return resource, nil
	}
	d.values.reset()
	if refusal = part.read(&d.values, encoded); refusal != nil {
		return resource, part.blame(refusal)
	}
	if resource, refusal = d.batch.NewResource(d.values.fields); refusal == nil {
		part.prepared.put(encoded, resource)
	}
	return resource, part.blame(refusal)
}

// find looks through all of parent, since the part may follow the records that it describes.
// Corruption is left for the walk over those records to report.
func (p *originPart) find(parent []byte) (encoded []byte, refusal *intake.Refusal) {
	for c := (cursor{rest: parent}); c.next(); {
		if c.tag == p.tag {
			encoded = c.bytes
		} else if c.tag.number() == p.tag.number() {
			return nil, intake.Malformed("it must be an object")
		}
	}
	if len(encoded) > intake.MaxRecordBytes {
		return nil, intake.ErrRecordTooLarge
	}
	return encoded, nil
}

func (p *originPart) blame(refusal *intake.Refusal) *intake.Refusal {
	if refusal == nil {
		return nil
	}
	blamed := *refusal
	blamed.Detail = "in its " + p.name + ": " + refusal.Detail
	return &blamed
}

func (r *valueReader) readResource(resource []byte) *intake.Refusal {
	c := cursor{rest: resource}
	for c.next() {
		if c.tag == resourceAttributes {
			c.stop(r.addAttribute(c.bytes))
		} else {
			c.skip(resourceKind)
		}
	}
	return c.refusal
}

func (r *valueReader) readScope(scope []byte) *intake.Refusal {
	var name, version []byte
	c := cursor{rest: scope}
	for c.next() {
		switch c.tag {
		case scopeName:
			name = c.bytes
		case scopeVersion:
			version = c.bytes
		case scopeAttributes:
			c.stop(r.addAttribute(c.bytes))
		default:
			c.skip(scopeKind)
		}
	}
	r.addDerived("otel.scope.name", name)
	r.addDerived("otel.scope.version", version)
	return c.refusal
}
