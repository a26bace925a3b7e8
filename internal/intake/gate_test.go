package intake_test

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/intake"
	"github.com/plimsoll/plimsoll/internal/intake/intaketest"
	"github.com/plimsoll/plimsoll/internal/intake/jsonlines"
	"github.com/plimsoll/plimsoll/internal/spool"
)

const endpoint = "/ingest/logs"

func newHarness(t *testing.T, readTimeout time.Duration) *intaketest.Harness {
	h := intaketest.New(t, readTimeout)
	jsonlines.Register(h.Mux, h.Gate)
	return h
}

func wantReply(t *testing.T, reply *httptest.ResponseRecorder, status int, retryAfter string) {
	t.Helper()
	if got := reply.Header().Get("Retry-After"); reply.Code != status || got != retryAfter {
		t.Errorf("reply %d with Retry-After %q, want %d with %q: %s", reply.Code, got, status, retryAfter, reply.Body)
	}
}

func ignore(*intake.Batch, []byte) *intake.Refusal { return nil }

func TestKeyAndLengthAreCheckedBeforeTheBodyIsRead(t *testing.T) {
	h := newHarness(t, 0)
	for _, key := range []string{"", "wrong", intaketest.Key} {
		body := strings.NewReader("x")
		_, refusal := h.Gate.Admit(t.Context(), &intake.Request{Signal: event.Logs, Key: key, Length: intake.MaxBodyBytes + 1, Body: body}, ignore)
		if refusal == nil || body.Len() == 0 {
			t.Errorf("key %q: refusal %v, with %d bytes unread", key, refusal, body.Len())
		}
	}
	h.WantCounts(map[string]int{"unauthorized": 2, "body_too_large": 1})
}

func TestRateLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHarness(t, 0)
		h.Project.Limits.IngestBytesPerSecond = 100
		wantReply(t, h.Post(endpoint, bytes.Repeat([]byte("x"), 450)), http.StatusOK, "") // larger than the burst
		wantReply(t, h.Post(endpoint, []byte("x")), http.StatusTooManyRequests, "4")
		wantReply(t, h.Post(endpoint, []byte("x"), "Authorization", "Bearer "+intaketest.OtherKey), http.StatusOK, "")
		time.Sleep(3 * time.Second) // on the test's own clock
		wantReply(t, h.Post(endpoint, []byte("x")), http.StatusTooManyRequests, "1")
		time.Sleep(time.Second)
		wantReply(t, h.Post(endpoint, []byte("x")), http.StatusOK, "")
		h.WantCounts(map[string]int{"accepted": 3, "rate_limited": 2})
	})
}

func TestSpoolErrors(t *testing.T) {
	for _, c := range []struct {
		err                error
		status             int
		retryAfter, reason string
	}{
		{spool.ErrFull, 503, "1", "spool_full"},
		{spool.ErrShareFull, 429, "1", "spool_share_full"},
		{spool.ErrDiskFull, 503, "1", "disk_full"},
		{spool.ErrClosed, 503, "1", "shutting_down"},
		{errors.New("input/output error"), 503, "1", "spool_failed"},
		{spool.ErrEntryTooLarge, 413, "", "body_too_large"},
	} {
		h := newHarness(t, 0)
		h.SpoolErr = fmt.Errorf("append: %w", c.err)
		wantReply(t, h.Post(endpoint, []byte("a\nb")), c.status, c.retryAfter)
		h.WantCounts(map[string]int{c.reason: 2})
		h.SpoolErr = nil
		h.Post(endpoint, []byte("c"))
		h.WantRows("message(c)")
	}
}

func compress(t *testing.T, encoding string, body []byte) []byte {
	t.Helper()
	var out bytes.Buffer
	var w io.WriteCloser
	var err error
	switch encoding {
	case "gzip":
		w, err = gzip.NewWriterLevel(&out, gzip.BestSpeed)
	case "zstd":
		w, err = zstd.NewWriter(&out, zstd.WithEncoderLevel(zstd.SpeedFastest))
	default:
		return body
	}
	if err != nil {
		t.Fatal(err)
	}
	if _, err := w.Write(body); errors.Join(err, w.Close()) != nil {
		t.Fatal("could not compress")
	}
	return out.Bytes()
}

func TestBodiesArriveWholeUpToTheLimit(t *testing.T) {
	h := newHarness(t, 0)
	all := bytes.Repeat([]byte("0123456789\n"), intake.MaxBodyBytes/11+1)
	for _, encoding := range []string{"identity", "gzip", "zstd"} {
		for _, size := range []int{0, 1, 4096, 64 << 10, 3 << 20, intake.MaxBodyBytes, intake.MaxBodyBytes + 1} {
			request := intake.Request{Signal: event.Logs, Key: intaketest.Key, Encoding: encoding, Length: -1, Body: bytes.NewReader(compress(t, encoding, all[:size]))}
			whole := false
			_, refusal := h.Gate.Admit(t.Context(), &request, func(_ *intake.Batch, body []byte) *intake.Refusal {
				whole = bytes.Equal(body, all[:size])
				return nil
			})
			if whole != (size <= intake.MaxBodyBytes) {
				t.Errorf("%s, %d bytes: whole %t, refusal %v", encoding, size, whole, refusal)
			}
		}
	}
	h.WantCounts(map[string]int{"body_too_large": 3})
}

func TestLargestBodyIsStored(t *testing.T) {
	h := newHarness(t, 0)
	h.Discard = true
	wantReply(t, h.Post(endpoint, bytes.Repeat([]byte(strings.Repeat("x", 63)+"\n"), intake.MaxBodyBytes/64)), http.StatusOK, "")
	h.WantCounts(map[string]int{"accepted": intake.MaxBodyBytes / 64})
}

func TestBombIsRefusedInBoundedMemory(t *testing.T) {
	h := newHarness(t, 0)
	for _, encoding := range []string{"gzip", "zstd"} {
		bomb := bytes.Repeat(compress(t, encoding, make([]byte, 16<<20)), 256) // 4 GiB
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		wantReply(t, h.Post(endpoint, bomb, "Content-Encoding", encoding), http.StatusRequestEntityTooLarge, "")
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 2*intake.MaxBodyBytes {
			t.Errorf("%s: allocated %d MiB", encoding, allocated>>20)
		}
	}
}

func TestBrokenBodiesStoreNothing(t *testing.T) {
	h := newHarness(t, 0)
	for _, encoding := range []string{"gzip", "zstd"} {
		whole := compress(t, encoding, []byte("a\nb\n"))
		wantReply(t, h.Post(endpoint, whole[:len(whole)-3], "Content-Encoding", encoding), http.StatusBadRequest, "")
		wantReply(t, h.Post(endpoint, []byte("plain"), "Content-Encoding", encoding), http.StatusBadRequest, "")
	}
	wantReply(t, h.Post(endpoint, []byte("a"), "Content-Encoding", "br"), http.StatusUnsupportedMediaType, "")
	cut := io.MultiReader(strings.NewReader("a\n"), iotest.ErrReader(io.ErrUnexpectedEOF))
	if _, refusal := h.Gate.Admit(t.Context(), &intake.Request{Signal: event.Logs, Key: intaketest.Key, Length: 9, Body: cut}, ignore); refusal == nil || refusal.RetryAfter == 0 {
		t.Errorf("a cut body got %+v", refusal)
	}
	h.WantRows()
	h.WantCounts(map[string]int{"malformed": 4, "unsupported_format": 1, "incomplete_body": 1})
}

func TestStalledSendersDoNotStarveOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHarness(t, 0)
		stalled, sender := io.Pipe()
		for range 200 {
			go func() {
				_, _ = h.Gate.Admit(t.Context(), &intake.Request{Signal: event.Logs, Key: intaketest.Key, Length: intake.MaxBodyBytes, Body: stalled}, ignore)
			}()
		}
		synctest.Wait()
		wantReply(t, h.Post(endpoint, bytes.Repeat([]byte("a line\n"), 500_000)), http.StatusOK, "")
		sender.CloseWithError(io.ErrUnexpectedEOF)
	})
}

func TestStalledSenderIsToldToRetry(t *testing.T) {
	server := httptest.NewServer(newHarness(t, 50*time.Millisecond).Mux)
	defer server.Close()
	connection, err := net.Dial("tcp", server.Listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = connection.Close() }()
	const head = "POST " + endpoint + " HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer " + intaketest.Key + "\r\nContent-Length: 9\r\n\r\n"
	if _, err := io.WriteString(connection, head+"a\n"); err != nil {
		t.Fatal(err)
	}
	if line, err := bufio.NewReader(connection).ReadString('\n'); !strings.HasPrefix(line, "HTTP/1.1 503") {
		t.Errorf("reply %q, %v", line, err)
	}
}

// The names are so many that the caches of names and levels are emptied within requests.
func TestConcurrentRequestsKeepTheirOwnRecords(t *testing.T) {
	const senders, requests, lines = 4, 3, 4000
	h := newHarness(t, 0)
	var group sync.WaitGroup
	for sender := range senders {
		group.Go(func() {
			var body []byte
			for line := range lines {
				body = fmt.Appendf(body, `{"service":"%[1]s","level":"%[1]s","msg":"%[1]s","%[1]s":1,"x%[1]s":2,"shared":3}`+"\n", fmt.Sprint("n", sender, "_", line))
			}
			for range requests {
				h.Post(endpoint, body)
			}
		})
	}
	group.Wait()
	for _, row := range h.Rows() {
		if want := fmt.Sprintf("service(%[1]s) level(%[1]s) message(%[1]s) attrs(%[1]s=1 x%[1]s=2 shared=3)", row.Message); row.String() != want {
			t.Fatalf("stored %v, want %s", row, want)
		}
	}
	h.WantCounts(map[string]int{"accepted": senders * requests * lines})
}
