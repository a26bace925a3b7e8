package activity

import (
	"bytes"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/slogtest"
)

func TestIDGoesFromTheEdgeThroughAQueueIntoLogs(t *testing.T) {
	message := http.Header{}
	request, reply := httptest.NewRequest(http.MethodPost, "/", nil), httptest.NewRecorder()
	request.Header.Set(Header, "someone-elses")
	Middleware(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { Inject(r.Context(), message.Set) })).ServeHTTP(reply, request)
	id := reply.Header().Get(Header)
	if len(id) != 32 {
		t.Fatalf("the edge made the id %q", id)
	}

	var log bytes.Buffer
	logger, ctx := slog.New(LogHandler(slog.NewTextHandler(&log, nil))).With("a", 1), Extract(t.Context(), message.Get)
	logger.InfoContext(ctx, "plain")
	logger.WithGroup("g").With("b", 2).InfoContext(ctx, "grouped", "c", 3)
	logger.Info("unrelated")
	for _, want := range []string{"plain a=1 correlation_id=" + id + "\n", "grouped a=1 correlation_id=" + id + " g.b=2 g.c=3\n", "unrelated a=1\n"} {
		if !strings.Contains(log.String(), want) {
			t.Errorf("%q is not in\n%s", want, &log)
		}
	}
}

func TestUnfitIDIsReplaced(t *testing.T) {
	for _, sent := range []string{"", "a\r\nb", strings.Repeat("x", 256)} {
		if id := CorrelationID(Extract(t.Context(), func(string) string { return sent })); len(id) != 32 {
			t.Errorf("%q became %q", sent, id)
		}
	}
}

func TestLogHandlerConforms(t *testing.T) {
	var log bytes.Buffer
	slogtest.Run(t, func(*testing.T) slog.Handler {
		log.Reset()
		return LogHandler(slog.NewJSONHandler(&log, nil))
	}, func(t *testing.T) (record map[string]any) {
		if err := json.Unmarshal(log.Bytes(), &record); err != nil {
			t.Fatal(err)
		}
		return record
	})
}
