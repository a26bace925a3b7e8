package activity

import (
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

func TestTokenHandler(t *testing.T) {
	var asked string
	minter, err := NewMinter(MinterConfig{
		URL: "http://127.0.0.1", Credential: "c", Environment: "eu", TTL: time.Minute, Logger: slog.New(slog.DiscardHandler),
		Client: &http.Client{Transport: server(func(w http.ResponseWriter, r *http.Request, body string) {
			if asked = r.URL.EscapedPath() + " " + body; strings.Contains(asked, "unlucky") {
				http.Error(w, `{"detail":"internal"}`, http.StatusForbidden)
				return
			}
			_, _ = io.WriteString(w, `{"token":"t"}`)
		})},
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		customer     string
		status       int
		reply, asked string
	}{
		{"", 401, "sign in first", ""},
		{"../a b", 200, `{"token":"t"`, `/api/v1/projects/1/customers/%2E%2E%2Fa%20b/tokens {"environment":"eu","ttl_seconds":60}`},
		{"unlucky", 502, "activity is unavailable\n", `/api/v1/projects/1/customers/unlucky/tokens {"environment":"eu","ttl_seconds":60}`},
	} {
		reply := httptest.NewRecorder()
		minter.Handler(func(*http.Request) string { return c.customer }).ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/", nil))
		if reply.Code != c.status || !strings.HasPrefix(reply.Body.String(), c.reply) || asked != c.asked || reply.Header().Get("Cache-Control") != "no-store" {
			t.Errorf("%q got %d %s, after asking %s", c.customer, reply.Code, reply.Body, asked)
		}
	}
}
