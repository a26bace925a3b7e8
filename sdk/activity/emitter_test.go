package activity

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// server answers without a network, so that tests run on synctest's clock. An answer of status 0 is a lost connection.
type server func(w http.ResponseWriter, r *http.Request, body string)

func (s server) RoundTrip(r *http.Request) (*http.Response, error) {
	body, _ := io.ReadAll(r.Body)
	reply := httptest.NewRecorder()
	reply.Code = 0
	if s(reply, r, string(body)); reply.Code == 0 {
		return nil, errors.New("connection lost")
	}
	return reply.Result(), nil
}

func acceptAll(w http.ResponseWriter, _ *http.Request, body string) {
	_, _ = fmt.Fprintf(w, `{"accepted":%d}`, strings.Count(body, "\n"))
}

type fixture struct {
	*Emitter
	t   *testing.T
	log bytes.Buffer
}

func start(t *testing.T, queueBytes int, s server) *fixture {
	f := &fixture{t: t}
	var err error
	f.Emitter, err = NewEmitter(Config{
		URL: "http://127.0.0.1/", Key: "key\n", Service: "api", Environment: "eu", QueueBytes: queueBytes,
		Client: &http.Client{Transport: s}, Logger: slog.New(slog.NewTextHandler(&f.log, nil)),
	})
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func (f *fixture) emit(count int) {
	for range count {
		f.Emit(f.t.Context(), Event{Customer: "acme", Outcome: Info})
	}
}

// finish closes the Emitter, and checks what it counted and logged.
func (f *fixture) finish(want Stats, logged string) {
	f.t.Helper()
	if err := f.Close(f.t.Context()); err != nil || f.Stats() != want || !strings.Contains(f.log.String(), logged) {
		f.t.Errorf("got %+v, %v and the log %q; want %+v and %q", f.Stats(), err, &f.log, want, logged)
	}
}

func TestEventIsSentWithoutClose(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var got string
		f := start(t, 0, func(w http.ResponseWriter, r *http.Request, body string) {
			got = fmt.Sprintln(r.URL, r.Header.Get("Authorization")) + body
			acceptAll(w, r, body)
		})
		synctest.Wait()
		values := map[string]any{"table": "orders", "ratio": math.NaN()}
		f.Emit(WithCorrelationID(t.Context(), "c1"), Event{
			ID: "e1", Customer: "acme", Time: time.Unix(1, 5).UTC(), Outcome: Failed, Context: values,
			Latency: 1500 * time.Microsecond, Stages: []Stage{{"queue", -time.Second}, {"database", time.Hour}},
		})
		values["table"] = "changed"
		time.Sleep(linger)
		synctest.Wait()
		want := "http://127.0.0.1/ingest/activity Bearer key\n" +
			`{"id":"e1","customer":"acme","time":"1970-01-01T00:00:01.000000005Z","outcome":"failed","correlation_id":"c1","environment":"eu",` +
			`"service":"api","latency_ms":1.5,"stages":{"queue":0,"database":3.6e+06},"context":{"ratio":null,"table":"orders"}}` + "\n"
		if got != want {
			t.Errorf("sent\n%swant\n%s", got, want)
		}
		f.finish(Stats{Sent: 1}, "")
	})
}

func TestRetriesSendTheSameEvents(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		bodies, statuses, began := map[string]int{}, []int{0, 503, 429}, time.Now()
		var waited time.Duration
		f := start(t, 0, func(w http.ResponseWriter, r *http.Request, body string) {
			if bodies[body]++; len(statuses) == 0 {
				waited = time.Since(began)
				acceptAll(w, r, body)
				return
			}
			if w.Header().Set("Retry-After", "7"); statuses[0] != 0 {
				w.WriteHeader(statuses[0])
			}
			statuses = statuses[1:]
		})
		synctest.Wait()
		f.emit(3)
		time.Sleep(time.Minute)
		f.finish(Stats{Sent: 3}, "sent again")
		if len(bodies) != 1 || waited < 14*time.Second {
			t.Errorf("sent %v over %v", bodies, waited)
		}
	})
}

func TestStalledServerNeverBlocksTheHost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := start(t, 10_000, func(_ http.ResponseWriter, r *http.Request, _ string) { <-r.Context().Done() })
		f.emit(1)
		time.Sleep(time.Second)
		began := time.Now()
		var hosts sync.WaitGroup
		for range 3 {
			hosts.Go(func() { f.emit(333) })
		}
		hosts.Wait()
		if s := f.Stats(); time.Since(began) > 0 || s.Pending < 50 || s.Pending > 100 || s.Pending+s.Dropped != 1000 {
			t.Errorf("got %+v after %v", s, time.Since(began))
		}
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
		defer cancel()
		if err := f.Close(ctx); !errors.Is(err, context.DeadlineExceeded) || time.Since(began) != 5*time.Second {
			t.Errorf("Close gave %v after %v", err, time.Since(began))
		}
		f.emit(1)
		f.finish(Stats{Dropped: 1001}, "the queue is full")
	})
}

func TestCloseDoesNotWaitOutAPause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		back := time.Now().Add(10 * time.Minute)
		f := start(t, 0, func(w http.ResponseWriter, r *http.Request, body string) {
			if !time.Now().Before(back) {
				acceptAll(w, r, body)
			}
		})
		f.emit(10_000)
		time.Sleep(time.Until(back))
		if f.finish(Stats{Sent: 10_000}, ""); time.Since(back) > 0 {
			t.Errorf("Close took %v", time.Since(back))
		}
	})
}

func TestRefusalsAreCountedAndNotRetried(t *testing.T) {
	reply := func(status int, text string) server {
		return func(w http.ResponseWriter, _ *http.Request, _ string) {
			w.WriteHeader(status)
			_, _ = io.WriteString(w, text)
		}
	}
	small := func(w http.ResponseWriter, r *http.Request, body string) {
		if strings.Count(body, "\n") > 1 {
			w.WriteHeader(http.StatusRequestEntityTooLarge)
			return
		}
		acceptAll(w, r, body)
	}
	for _, c := range []struct {
		server server
		want   Stats
		logged string
	}{
		{reply(200, `{"accepted":2,"refused":1,"errors":[{"detail":"no such outcome"}]}`), Stats{Sent: 2, Refused: 1}, "no such outcome"},
		{reply(401, `{"detail":"unknown key"}`), Stats{Refused: 3}, "unknown key"},
		{reply(200, `<html>`), Stats{Refused: 3}, "check the URL"},
		{reply(200, `{}`), Stats{Refused: 3}, "check the URL"},
		{reply(413, ``), Stats{Refused: 3}, "Too Large"},
		{small, Stats{Sent: 3}, ""},
	} {
		synctest.Test(t, func(t *testing.T) {
			f := start(t, 0, c.server)
			synctest.Wait()
			f.emit(3)
			f.finish(c.want, c.logged)
		})
	}
}

func TestCustomerIsNeverChanged(t *testing.T) {
	f := start(t, 0, acceptAll)
	f.Emit(t.Context(), Event{Customer: "a\xff", Outcome: Info})
	f.finish(Stats{Refused: 1}, "not UTF-8")
}

func TestConfigIsChecked(t *testing.T) {
	for _, config := range []Config{{Key: "k"}, {URL: "127.0.0.1:4318", Key: "k"}, {URL: "http://127.0.0.1"}} {
		if _, err := NewEmitter(config); err == nil {
			t.Errorf("%+v was taken", config)
		}
	}
}
