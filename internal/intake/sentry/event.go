package sentry

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/genai"
	"github.com/plimsoll/plimsoll/internal/intake"
	"github.com/plimsoll/plimsoll/internal/redact"
)

// event stores an event as an error. All that is read from it is read after its redaction.
func (d *decoder) event(batch *intake.Batch, root value) {
	e := intake.Error{Error: event.Error{ID: d.eventID(root)}}
	e.Message, e.Template = d.message(root) // first, since its parameters are masked by what they fill in
	d.redactor.event(root)
	d.breadcrumbs(root.get("breadcrumbs"))
	d.readFault(&e.Fault, root)

	trace := root.get("contexts").get("trace")
	trace.get("trace_id").id(e.TraceID[:])
	trace.get("span_id").id(e.SpanID[:])
	hideContent(trace.get("data"))
	e.Level, e.Release = levelOf(root.get("level")), root.get("release").bytes()

	d.fields = d.fields[:0]
	e.User = d.addUser(root)
	d.addContexts(root, &e.Fault)
	d.addTags(root.get("tags"))
	d.fillFingerprint(e.Fingerprint, e.Level)
	sent := root.get("timestamp").time()
	e.At, e.AtArrival = d.request.corrected(sent), d.request.drift != 0
	if !batch.CanStore(e.At) { // as in Sentry, a device with a wrong date still reports its errors
		e.At = time.Time{}
	}
	if !e.At.Equal(sent) && !sent.IsZero() {
		d.fields = append(d.fields, intake.OriginalTime(sent))
	}
	d.details.noteRecurring(root.get("modules"))
	d.details.noteRecurring(root.get("debug_meta"))
	e.Fields = d.fields
	e.Details, e.Recurring = d.details.write(&d.tree)
	d.setOrigin(batch, originOf(root))
	batch.AddError(d.request.position, &e)
}

// hideContent masks what was said to a model among the attributes of an error's transaction, since viewers read errors.
func hideContent(attributes value) {
	for attribute := range attributes.children() {
		if !genai.IsEventContent(attribute.key()) {
			continue
		}
		for i := attribute.index; i < attribute.node().next; i++ {
			if part := (value{attribute.tree, i}); part.kind() < array && part.exists() {
				part.set([]byte(redact.Mask))
			}
		}
	}
}

// eventID gives the envelope's id to its first event, and makes one up for an event without.
func (d *decoder) eventID(root value) (id [16]byte) {
	r := &d.request
	if !r.idTaken && r.id != id {
		id = r.id
	} else if !root.get("event_id").id(id[:]) {
		_, _ = rand.Read(id[:]) // never fails
	}
	if !r.idTaken {
		r.id, r.idTaken = id, true
	}
	return id
}

// levelOf reads a name, or a number of Python's logging.
func levelOf(level value) []byte {
	name := cmp.Or(event.CanonicalLevel(level.string()), "error")
	switch name {
	case "trace", "debug", "info", "warn", "fatal":
	case "10":
		name = "debug"
	case "log", "20":
		name = "info"
	case "30":
		name = "warn"
	case "50":
		name = "fatal"
	default:
		name = "error"
	}
	return []byte(name)
}

// breadcrumbs keeps their times in step with the event's, and their arguments as masked as their messages.
func (d *decoder) breadcrumbs(breadcrumbs value) {
	for crumb := range breadcrumbs.list().children() {
		if arguments := crumb.get("data").get("arguments"); arguments.exists() {
			d.redactor.message(crumb.get("message").bytes(), arguments)
		}
		if d.request.drift == 0 {
			continue
		}
		if stamp := crumb.get("timestamp"); !stamp.time().IsZero() {
			stamp.set(d.request.corrected(stamp.time()).UTC().AppendFormat(nil, time.RFC3339Nano))
		}
	}
}

// origin is where an item says that it comes from.
type origin struct{ service, environment, release, host []byte }

func originOf(root value) origin {
	tags, resource := root.get("tags"), root.get("contexts").get("otel").get("resource")
	service := firstOf(tags.lookUp("service"), tags.lookUp("service.name"))
	// The Node SDK calls every service "node" in its own namespace, and OpenTelemetry's have a default too.
	if name := resource.get("service.name").bytes(); !resource.get("service.namespace").is("sentry") && !bytes.HasPrefix(name, []byte("unknown_service")) {
		service = firstOf(service, name)
	}
	return origin{service, root.get("environment").bytes(), root.get("release").bytes(), root.get("server_name").bytes()}
}

// setOrigin leaves out names that are too long, as Sentry does, since every span of a transaction would have them.
func (d *decoder) setOrigin(batch *intake.Batch, o origin) {
	for _, name := range [...]*[]byte{&o.service, &o.environment, &o.release, &o.host} {
		if len(*name) > intake.MaxNameBytes {
			*name = nil
		}
	}
	o.service = firstOf(o.service, []byte(d.request.dsnName))
	if at := bytes.LastIndexByte(o.release, '@'); at > 0 {
		o.service = firstOf(o.service, o.release[:at])
	}
	fields := make([]intake.Field, 0, 4)
	for _, field := range [...]intake.Field{
		intake.DerivedField("service.name", o.service), intake.DerivedField("service.version", o.release), intake.DerivedField("host.name", o.host),
		intake.DerivedField("deployment.environment.name", firstOf(o.environment, []byte("production"))), // Sentry's default
	} {
		if len(field.Value.Text) > 0 {
			fields = append(fields, field)
		}
	}
	resource, _ := batch.NewResource(fields) // only too many or too long names are refused
	batch.SetResource(resource, nil, nil)
}

func firstOf(texts ...[]byte) []byte {
	for _, text := range texts {
		if len(text) > 0 {
			return text
		}
	}
	return nil
}
