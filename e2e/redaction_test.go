package e2e

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/log"
	sdklog "go.opentelemetry.io/otel/sdk/log"
	"go.opentelemetry.io/otel/trace"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

// Made-up secrets, one of each kind. The keys are in two pieces so that secret scanners pass over this file.
const (
	password  = "hunter2xyzzy"
	bearer    = "b3arer7okenValue99"
	cookie    = "c00kieValue12345"
	cloudKey  = "AKIA" + "Q7W3E5R2T6Y4U2I3"
	llmKey    = "sk-ant-" + "api03-Zq8Xw7Vu6Ts5Rq4Po3Nm2Lk1Ji0HgFeDcBa98765"
	card      = "4111111111111111"
	leakyPair = "password=" + password
)

// leak is a message with every kind of secret, and with the name of the route that carries it.
func leak(route string) string {
	return fmt.Sprintf("via_%s postgres://app:%s@db/shop with %s and %s paid by %s, Authorization: Bearer %s", route, password, cloudKey, llmKey, card, bearer)
}

func secretAttributes() []attribute.KeyValue {
	return []attribute.KeyValue{
		attribute.String("db.password", password), attribute.String("http.request.header.cookie", "session="+cookie),
		attribute.StringSlice("args", []string{"--password", password}), attribute.Map("cloud", attribute.String("note", cloudKey)),
		attribute.String("service.name", leakyPair), attribute.Bool(llmKey, true),
	}
}

// sendSecretSpans puts secrets in every string of a span, and returns the routes, each of which makes one span.
func sendSecretSpans(t *testing.T, p *harness.Project) []string {
	const statement = "ALTER USER app PASSWORD '" + password + "'"
	const address = "https://app:" + password + "@example.com/keys/" + cloudKey + "?access_token=" + bearer
	secrets := append(secretAttributes(), attribute.String("service.version", leakyPair), attribute.String("deployment.environment", leakyPair))
	for route, via := range map[string]transport{"spanbuf": {gzip: true}, "spangrpc": {grpc: true}} {
		via.sendSpans(t, p, secrets, func(provider trace.TracerProvider) {
			remote := remoteSpan(t, "vendor="+cloudKey)
			tracer := provider.Tracer(leakyPair, trace.WithInstrumentationVersion(leakyPair), trace.WithInstrumentationAttributes(secrets...))
			_, span := tracer.Start(trace.ContextWithRemoteSpanContext(t.Context(), remote), leak(route), trace.WithSpanKind(trace.SpanKindClient),
				trace.WithAttributes(secrets...), trace.WithLinks(trace.Link{SpanContext: remote, Attributes: secrets}))
			if span.SetAttributes(attribute.String("url.full", address), attribute.String("http.request.method", "GET")); via.grpc {
				span.SetAttributes(attribute.String("db.system", "postgresql"), attribute.String("db.query.text", statement))
			}
			span.AddEvent(leak(route), trace.WithAttributes(secrets...))
			span.RecordError(errors.New(leak(route)))
			span.SetStatus(codes.Error, leak(route))
			span.End()
		})
	}
	named := fields{"name": leak("spanjson"), "attributes": keyValues(fields{"http.route": "/" + llmKey, "url.query": "api_key=" + bearer})}
	p.OfferSpans(spansOf("cart", serverSpan(1, 1, time.Now(), time.Second, named), serverSpan(1, 2, time.Now(), time.Second, named, fields{"spanId": ""})))
	return []string{"spanbuf", "spangrpc", "spanjson"}
}

// sendSecrets puts secrets in every place of every route, and returns the routes, each of which makes one row.
func sendSecrets(t *testing.T, p *harness.Project) []string {
	for route, via := range map[string]transport{"protobuf": {gzip: true}, "grpc": {grpc: true}} {
		secrets := secretAttributes()
		via.send(t, p, secrets, func(provider *sdklog.LoggerProvider) {
			var record log.Record
			record.SetBody(attribute.StringValue(leak(route)))
			record.SetSeverityText(leakyPair)
			record.SetEventName(leakyPair)
			record.AddAttributes(secrets...)
			provider.Logger(leakyPair, log.WithInstrumentationAttributes(secrets...)).Emit(t.Context(), record)
		})
	}
	p.SendOTLP(otlpRequest(fmt.Sprintf(`{"body":{"kvlistValue":{"values":[{"key":"text","value":{"stringValue":%q}},{"key":"password","value":{"stringValue":%q}}]}}}`, leak("otlpjson"), password)))

	record := func(route string) string {
		return harness.JSON(fields{
			"message": leak(route), "level": leakyPair, "env": leakyPair, "user": fields{"password": password}, cloudKey: 1,
			"headers": []fields{{"cookie": "session=" + cookie}}, "own": "sent with " + p.Key,
		})
	}
	p.Offer(record("lines"), `{"password":"`+password+`","cut off`, `{"`+leakyPair+" "+strings.Repeat("x", 2000)+`":1}`)
	p.Send("[" + record("array") + "]")
	p.Do(harness.Request{Method: http.MethodPost, Path: "/ingest/logs?service=" + url.QueryEscape(leakyPair), Secret: p.Key, ContentType: "text/plain", Body: leak("text")}).OK()
	p.CLI("import", writeFile(t, "app.log", leak("import"))).Succeed(t)
	return []string{"protobuf", "grpc", "otlpjson", "lines", "array", "text", "import"}
}

func TestSecretsNeverReachTheDisk(t *testing.T) {
	t.Parallel()
	app, server := startExternal(t)
	secrets := []string{password, bearer, cookie, cloudKey, llmKey, card,
		app.Key, app.Token, app.Create("/keys", fields{"name": "key"}).Key, app.Create("/tokens", fields{"name": "token"}).Token}
	searchFolder := func() {
		for path, content := range filesUnder(t, app.Data()) {
			lacks(t, path, content, secrets...)
		}
	}
	server.Proxy.Cut() // which holds the rows in the spool
	tail := app.Tail()
	routes, spanRoutes := sendSecrets(t, app.Project), sendSecretSpans(t, app.Project)
	app.Send(`{"message":"end"}`)

	spool := strings.Join(slices.Collect(maps.Values(filesUnder(t, filepath.Join(app.Data(), "spool")))), "")
	for _, route := range slices.Concat(routes, spanRoutes) {
		contains(t, "the spool, in which a search of bytes must be able to find text,", spool, "via_"+route)
	}
	searchFolder()
	lacks(t, "the tail", harness.JSON(tail.Until("end")), secrets...)

	server.Proxy.Mend()
	app.WaitRows(len(routes) + 1)
	for _, route := range routes {
		contains(t, "the message", only(t, app.Messages("q=*via_"+route+"*")), "postgres://app:[REDACTED]@db/shop", "paid by [REDACTED]")
	}
	for _, span := range waitSpans(t, app.Project, len(spanRoutes)) {
		contains(t, "the span's name", span.Name, "postgres://app:[REDACTED]@db/shop", "paid by [REDACTED]")
	}
	for _, table := range []string{"span_events", "span_rollups"} { // whose files are compressed
		rows := strings.Join(server.SQL("SELECT toString(tuple(*)) FROM "+table+" WHERE project = 1"), "")
		contains(t, table, rows, "[REDACTED]")
		lacks(t, table, rows, secrets...)
	}
	for _, route := range []string{"/logs", "/logs/fields", "/spans", "/spans/fields", "/intake", "/keys", "/tokens"} {
		lacks(t, route, app.Get(route).OK().Body, secrets...)
	}
	app.Stop() // which saves the examples of refusals
	searchFolder()
	lacks(t, "the server's log", app.Process().Stderr.String(), secrets...)
}

func TestIdsThatPassForCardsStay(t *testing.T) {
	t.Parallel()
	p := suite.NewProject(t)
	// One of any ten numbers in a row passes the Luhn check.
	var sent []string
	for last := range 10 {
		sent = append(sent, fmt.Sprintf(`{"message":"blk_411111111111111%[1]d blk_-550000555555555%[1]d at 175000000000000%[1]d input_tokens=12",`+
			`"order_id":411111111111111%[1]d,"cart":{"order_id":"411111111111111%[1]d"},"started_us":175000000000000%[1]d}`, last))
	}
	p.Send(sent...)
	p.WaitRows(len(sent))
	for i, row := range p.Rows() {
		want := object(t, sent[i])
		equal(t, "the message", any(row.Message), want["message"])
		equal(t, "the attributes", row.Attributes, fields{"order_id": want["order_id"], "cart.order_id": want["cart"].(fields)["order_id"], "started_us": want["started_us"]})
	}
}
