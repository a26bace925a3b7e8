package otlp

import "github.com/plimsoll/plimsoll/internal/intake"

// originPart describes where a resource or a scope lies in the message that holds it and its records.
type originPart struct {
	name     string
	tag      tag
	read     func(*valueReader, []byte) *intake.Refusal
	prepared intake.Cache[intake.Resource] // by their protobuf
}

// prepare returns the part that parent holds. A refusal applies to all of parent's records.
func (d *decoder) prepare(part *originPart, parent []byte) (intake.Resource, *intake.Refusal) {
	encoded, refusal := part.find(parent)
	if refusal != nil || len(encoded) == 0 {
		return intake.Resource{}, part.blame(refusal)
	}
	resource, found := part.prepared.Get(encoded)
	if found {
		return resource, nil
	}
	d.values.reset()
	if refusal = part.read(&d.values, encoded); refusal != nil {
		return resource, part.blame(refusal)
	}
	if resource, refusal = d.batch.NewResource(d.values.fields); refusal == nil {
		part.prepared.Put(encoded, resource, resource.Size())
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
