package otlp

import (
	"github.com/plimsoll/plimsoll/internal/intake"
	"github.com/plimsoll/plimsoll/internal/intake/wire"
)

// originPart describes where a resource or a scope lies in the message that holds it and its records.
type originPart struct {
	name     string
	tag      wire.Tag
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
	for c := (wire.Cursor{Rest: parent}); c.Next(); {
		if c.Tag == p.tag {
			encoded = c.Bytes
		} else if c.Tag.Number() == p.tag.Number() {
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
	c := wire.Cursor{Rest: resource}
	for c.Next() {
		if c.Tag == resourceAttributes {
			c.Stop(r.addAttribute(c.Bytes))
		} else {
			skip(&c, resourceKind)
		}
	}
	return c.Refusal
}

func (r *valueReader) readScope(scope []byte) *intake.Refusal {
	var name, version []byte
	c := wire.Cursor{Rest: scope}
	for c.Next() {
		switch c.Tag {
		case scopeName:
			name = c.Bytes
		case scopeVersion:
			version = c.Bytes
		case scopeAttributes:
			c.Stop(r.addAttribute(c.Bytes))
		default:
			skip(&c, scopeKind)
		}
	}
	r.addDerived("otel.scope.name", name)
	r.addDerived("otel.scope.version", version)
	return c.Refusal
}
