package sentry

import (
	"bytes"
	"strings"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/intake"
	"github.com/plimsoll/plimsoll/internal/redact"
)

// kindOf goes by a span's op, such as http.client or db.sql.query, unless it has a kind from OpenTelemetry.
func kindOf(op string, stated []byte) event.SpanKind {
	if kind := event.Named(stated, event.ConsumerSpan); kind > event.InternalSpan {
		return kind
	}
	family, rest, _ := strings.Cut(op, ".")
	action, _, _ := strings.Cut(rest, ".")
	isQueue := family == "queue" || family == "topic"
	switch {
	case action == "server":
		return event.ServerSpan
	case action == "client", family == "db":
		return event.ClientSpan
	case isQueue && (action == "publish" || action == "submit" || action == "send"):
		return event.ProducerSpan
	case isQueue && (action == "process" || action == "task"):
		return event.ConsumerSpan
	}
	return event.InternalSpan
}

// statusOf reads gRPC's names. As in OpenTelemetry, a request that its sender got wrong is no failure of the server.
func statusOf(status string, kind event.SpanKind) event.SpanStatus {
	switch status {
	case "ok":
		return event.StatusOK
	case "", "unknown", "cancelled":
		return event.StatusUnset
	case "invalid_argument", "unauthenticated", "permission_denied", "not_found", "already_exists", "failed_precondition",
		"resource_exhausted", "out_of_range":
		if kind == event.ServerSpan {
			return event.StatusUnset
		}
	}
	return event.StatusError
}

// addConventions says in OpenTelemetry's attributes what Sentry says in a span's op and description,
// since operations are named by those.
func (d *decoder) addConventions(span *intake.Span, op string, isEntry bool) {
	switch family, rest, _ := strings.Cut(op, "."); {
	case family == "db":
		if rest == "redis" {
			d.addUnlessSaid([]byte(rest), "db.system.name", "db.system")
		}
		statement := event.StringValue(span.Name)
		redact.RuleFor([]byte("db.query.text")).Apply(&statement, new([]byte))
		span.Name = statement.Text
		d.addUnlessSaid(span.Name, "db.query.text", "db.statement")
	case family == "http" && span.Kind == event.ClientSpan:
		method, address, _ := bytes.Cut(span.Name, []byte(" "))
		if len(address) > 0 {
			d.addUnlessSaid(method, "http.request.method", "http.method")
		}
		d.addUnlessSaid(firstOf(d.text("url"), address), "url.full", "http.url")
	case isEntry && string(d.text("sentry.source", "sentry.span.source")) == "route":
		if slash := bytes.IndexByte(span.Name, '/'); slash == 0 || slash > 0 && span.Name[slash-1] == ' ' {
			d.addUnlessSaid(span.Name[slash:], "http.route")
		}
	}
}

// addUnlessSaid adds content under the first of keys, which are names for one thing.
func (d *decoder) addUnlessSaid(content []byte, keys ...string) {
	if _, said := d.field(keys...); !said {
		d.addText(keys[0], content)
	}
}
