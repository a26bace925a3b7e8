package demo

import (
	"fmt"
	"log/slog"
	"net/http"
	"strings"

	"github.com/plimsoll/plimsoll/internal/event"
)

// page is the storefront's part in a request.
type page struct {
	*span
	method, route, path string
}

func (r *request) open(method, route, path string) page {
	return page{r.trace(storefront, event.ServerSpan, method+" "+route), method, route, path}
}

// respond writes the storefront's access log, and ends its span.
func (p page) respond(status int) {
	p.spend(4)
	level := slog.LevelInfo
	if status >= http.StatusInternalServerError {
		if level = slog.LevelError; p.failure == "" {
			p.failure = http.StatusText(status)
		}
	}
	about := []any{
		"http.request.method", p.method, "http.route", p.route, "url.path", p.path, "http.response.status_code", status,
		"user.name", p.user, "client.address", p.address(), "browser.name", p.oneOf("Chrome", "Safari", "Firefox", "Edge"),
	}
	p.set(about...)
	p.log(level, fmt.Sprintf("%s %s %d in %.0f ms", p.method, p.path, status, p.ms()), append(about, "duration_ms", p.ms()))
	p.end()
}

// call calls a method of another service by gRPC, and returns that service's span.
func (s *span) call(service, method string) *span {
	contract := "shop." + strings.ToUpper(service[:1]) + service[1:]
	about := []any{"rpc.system", "grpc", "rpc.service", contract, "rpc.method", method, "server.address", service}
	name := contract + "/" + method
	return s.child(event.ClientSpan, name, about...).remote(service, event.ServerSpan, name, about[:6]...)
}

// fetch begins a request to another company. Its client knows no routes.
func (s *span) fetch(method, host, path string) *span {
	return s.child(event.ClientSpan, method, "http.request.method", method, "server.address", host, "url.full", "https://"+host+path)
}

// answered ends a fetch after about so many milliseconds.
func (s *span) answered(status int, median float64) {
	if s.set("http.response.status_code", status); status >= http.StatusBadRequest {
		s.failure = http.StatusText(status)
	}
	s.lasts(median)
}

// statement begins a call to the database.
func (s *span) statement(table, text string) *span {
	verb, _, _ := strings.Cut(text, " ")
	return s.child(event.ClientSpan, verb+" "+table,
		"db.system.name", "postgresql", "db.namespace", "shop", "db.collection.name", table, "db.query.text", text)
}

// query runs a statement, which the database logs only if it is slow.
func (s *span) query(table, text string, median float64) {
	client := s.statement(table, text)
	if client.spend(median); s.chance(0.025) {
		client.spend(420)
		db := s.on(database)
		db.spanContext = client.spanContext
		db.warn(fmt.Sprintf("duration: %.1f ms  statement: %s", client.ms(), text), "db.collection.name", table, "duration_ms", client.ms())
	}
	client.end()
}

// redis begins a command to the cache, whose client follows older conventions.
func (s *span) redis(command, key string) *span {
	return s.child(event.ClientSpan, command, "db.system", "redis", "db.statement", command+" "+key)
}

const ordersTopic = "orders"

func messageAbout(operation string, o order) []any {
	return []any{"messaging.system", "kafka", "messaging.destination.name", ordersTopic, "messaging.operation.type", operation, "order.id", o.id}
}

// publish announces an order, and returns the span that its consumers refer to.
func (s *span) publish(o order) *span {
	producer := s.child(event.ProducerSpan, "send "+ordersTopic, messageAbout("send", o)...)
	producer.lasts(3)
	return producer
}
