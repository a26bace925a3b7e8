// Package document turns JSON objects and lines of text into log records, for every protocol that carries them.
package document

import (
	"sync"
	"time"

	"github.com/plimsoll/plimsoll/internal/intake"
)

// Defaults is what a protocol knows of a record besides its text. What the record itself says comes first.
type Defaults struct {
	Service, Environment []byte // in place of Resource's own
	Resource             intake.Resource
	Time                 time.Time
	SeverityNumber       int
	SeverityText         []byte
	// Fields are added to the record's own. Give them the Source intake.Derived, so that they replace none.
	Fields []intake.Field
}

// Pool lends Readers. The zero Pool is ready, and safe for concurrent use.
type Pool struct {
	readers sync.Pool
	known   knownContainers
}

// Get returns a Reader that adds to batch. Give it back with Put before the request ends.
func (p *Pool) Get(batch *intake.Batch) *Reader {
	d, ok := p.readers.Get().(*Reader)
	if !ok {
		d = &Reader{known: &p.known}
	}
	d.batch = batch
	return d
}

// Put takes a Reader back.
func (p *Pool) Put(d *Reader) {
	d.batch, d.defaults, d.record, d.ofActivities = nil, nil, intake.Record{}, false
	if d.object.Release() && d.metadata.Release() {
		p.readers.Put(d)
	}
}

// Reader adds records to the Batch of one request. It sets the origin of each, so a caller
// that also adds records directly must set their origin again.
type Reader struct {
	batch    *intake.Batch
	defaults *Defaults
	object   Object
	record   intake.Record

	ofActivities bool // in place of logs

	container *container // of the object, or nil
	known     *knownContainers
	last      knownContainer
	metadata  Object // of a container that is not yet known
}

// AddObject adds a JSON object as the record at position. If text cannot be read as one, it adds and
// counts nothing and says why, so that the caller can refuse the text or keep it raw.
func (d *Reader) AddObject(position int, text []byte, defaults *Defaults) *intake.Refusal {
	d.defaults = defaults
	if refusal := d.parse(text); refusal != nil {
		return refusal
	}
	d.addParsed(position)
	return nil
}

// AddLine adds text, unchanged, as the message of the record at position. Unless defaults gives
// a level, the record has the one that is evident in the text.
func (d *Reader) AddLine(position int, text []byte, defaults *Defaults) {
	d.defaults = defaults
	d.addLine(position, text)
}

func (d *Reader) addParsed(position int) {
	if d.ofActivities {
		d.addActivity(position)
		return
	}
	var metadata *resources
	if d.container != nil {
		metadata = d.container.takeFile(&d.object, d.batch)
	}
	record := d.startRecord()
	service, environment := d.object.fillRecord(record, len(d.defaults.Service) > 0)
	record.Fields = append(record.Fields, d.defaults.Fields...)
	service = firstOf(service, d.defaults.Service)
	d.batch.SetResource(d.resource(metadata, len(service) > 0), service, firstOf(environment, d.defaults.Environment))
	d.batch.Add(position, record)
}

func (d *Reader) resource(metadata *resources, hasService bool) intake.Resource {
	switch {
	case metadata == nil:
		return d.defaults.Resource
	case hasService:
		return d.defaults.Resource.Over(metadata.unnamed)
	}
	return d.defaults.Resource.Over(metadata.named)
}

func (d *Reader) startRecord() *intake.Record {
	d.record = intake.Record{Time: d.defaults.Time, SeverityNumber: d.defaults.SeverityNumber, SeverityText: d.defaults.SeverityText}
	return &d.record
}

func firstOf(name, fallback []byte) []byte {
	if len(name) > 0 {
		return name
	}
	return fallback
}
