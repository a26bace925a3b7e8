package activity

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"net/http"
	"strings"
)

// Header carries a correlation id in replies, requests and the messages of queues.
const Header = "X-Correlation-Id"

// maxIDBytes is the longest id that Plimsoll keeps whole.
const maxIDBytes = 255

type correlationKey struct{}

func newID() string {
	var id [16]byte
	rand.Read(id[:])
	return hex.EncodeToString(id[:])
}

// CorrelationID returns the id that ctx carries, or "".
func CorrelationID(ctx context.Context) string {
	id, _ := ctx.Value(correlationKey{}).(string)
	return id
}

// WithCorrelationID returns a context that carries id, or a new one if that is empty or unfit for a header.
func WithCorrelationID(ctx context.Context, id string) context.Context {
	if id == "" || len(id) > maxIDBytes || strings.ContainsFunc(id, func(r rune) bool { return r <= ' ' || r > '~' }) {
		id = newID()
	}
	return context.WithValue(ctx, correlationKey{}, id)
}

// Middleware gives each request at a product's edge a new correlation id, which its reply names in Header.
// One that the caller sent is ignored, since it could be another customer's. Behind the edge, use Extract.
func Middleware(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx := WithCorrelationID(r.Context(), CorrelationID(r.Context()))
		Inject(ctx, w.Header().Set)
		next.ServeHTTP(w, r.WithContext(ctx))
	})
}

// Inject writes the correlation id of ctx, if it has one, to the headers of a message or a request.
func Inject(ctx context.Context, set func(name, value string)) {
	if id := CorrelationID(ctx); id != "" {
		set(Header, id)
	}
}

// Extract returns a context with the correlation id in the headers of a message or a request, or with a new one.
func Extract(ctx context.Context, get func(name string) string) context.Context {
	return WithCorrelationID(ctx, get(Header))
}
