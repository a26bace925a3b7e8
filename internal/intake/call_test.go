package intake_test

import (
	"errors"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/intake"
	"github.com/plimsoll/plimsoll/internal/intake/intaketest"
	"github.com/plimsoll/plimsoll/internal/spool"
)

func proxiedCall(prompt string) intake.Call {
	return intake.Call{
		Call: event.Call{
			Time: time.Now().UnixNano(), ID: [16]byte{1}, Key: 1, Provider: "openai", Model: "gpt-5",
			Usage: event.Usage{Basis: event.Reported, Tokens: event.Tokens{Input: 12, Output: 5}},
		},
		Service: "shop",
		Body:    event.Body{Dialect: "openai-chat", Request: []byte(`{"messages": [{"content": "` + prompt + `"}]}`), Response: []byte(`{}`)},
	}
}

func TestRecordCleansACallAndItsBody(t *testing.T) {
	h := intaketest.New(t, 0)
	sent := proxiedCall("password=hunter2 \xff")
	sent.Model, sent.ErrorMessage = strings.Repeat("é", 200), "bad api_key=abc123def456 "+strings.Repeat("x", 5000)
	sent.Tags = event.Tags{User: "4111111111111111", Customer: "a\xffb", Prompt: "token=abc123def456"}
	sent.Fields = []intake.Field{intake.DerivedField(strings.Repeat("k", 2000), nil), intake.DerivedField("password", []byte("x"))}
	if err := h.Gate.Record(t.Context(), 1, []intake.Call{sent}); err != nil {
		t.Fatal(err)
	}
	call, body := h.Calls()[0], h.Bodies()[0]
	if want := (event.Tags{User: "4111111111111111", Customer: "a\uFFFDb", Prompt: "token=[REDACTED]"}); call.Tags != want {
		t.Errorf("got the tags %+v", call.Tags)
	}
	if call.Model != strings.Repeat("é", 127) || len(call.ErrorMessage) != intake.MaxCallErrorBytes || !strings.HasPrefix(call.ErrorMessage, "bad api_key=[REDACTED] x") {
		t.Errorf("got the model %q and the error %.40q", call.Model, call.ErrorMessage)
	}
	if call.Row.Service != "shop" || call.Row.Attributes != `password="[REDACTED]"` || call.Input != 12 {
		t.Errorf("got %+v", call)
	}
	if string(body.Request) != `{"messages":[{"content":"password=[REDACTED] �"}]}` || body.Call != sent.ID || body.Time != sent.Time || body.Cut {
		t.Errorf("got the body %s of %x", body.Request, body.Call)
	}
	h.WantCounts(map[string]int{"accepted": 2})
}

func TestRecordStoresNoBodyThatIsNotWanted(t *testing.T) {
	h := intaketest.New(t, 0)
	without := proxiedCall("")
	without.Body = event.Body{Dialect: "openai-chat"}
	err := h.Gate.Record(t.Context(), 1, []intake.Call{without})
	h.Project.Retention.DiscardsLLMBodies = true
	if err = errors.Join(err, h.Gate.Record(t.Context(), 1, []intake.Call{proxiedCall("hello")})); err != nil {
		t.Fatal(err)
	}
	if calls, bodies := h.Calls(), h.Bodies(); len(calls) != 2 || len(bodies) != 0 {
		t.Errorf("got %d calls and %d bodies", len(calls), len(bodies))
	}
}

func TestRecordCutsALongBodyAndSaysSo(t *testing.T) {
	h := intaketest.New(t, 0)
	if err := h.Gate.Record(t.Context(), 1, []intake.Call{proxiedCall(strings.Repeat("word ", 1<<20))}); err != nil {
		t.Fatal(err)
	}
	if body := h.Bodies()[0]; !body.Cut || len(body.Request) > intake.MaxCallBodyBytes {
		t.Errorf("got %d bytes (cut: %v)", len(body.Request), body.Cut)
	}
}

func TestAFullSpoolShedsBodiesAndKeepsUsage(t *testing.T) {
	h := intaketest.New(t, 0)
	h.Project.Limits.SpoolSharePercent = 50
	disk, err := spool.Open(spool.Config{Dir: t.TempDir(), MaxBytes: 20_000, Signals: []event.Signal{event.Calls, event.Bodies}, Logger: slog.Default()})
	if err != nil {
		t.Fatal(err)
	}
	gate := h.GateTo(disk)
	for range 5 {
		if err := gate.Record(t.Context(), 1, []intake.Call{proxiedCall(strings.Repeat("word ", 900))}); err != nil {
			t.Fatal(err)
		}
	}
	h.WantCounts(map[string]int{"accepted": 5 + 2, "spool_share_full": 3})

	if err := errors.Join(disk.Close(), gate.Record(t.Context(), 1, []intake.Call{proxiedCall("")})); !errors.Is(err, spool.ErrClosed) {
		t.Errorf("a closed spool gave %v", err)
	}
	h.WantCounts(map[string]int{})
}

// docs/storage.md reckons the reserve's calls by this size.
func TestATaggedCallTakesLittleOfTheReserve(t *testing.T) {
	h := intaketest.New(t, 0)
	h.Project.Limits.SpoolSharePercent = 50
	disk, err := spool.Open(spool.Config{Dir: t.TempDir(), MaxBytes: 1 << 20, Signals: []event.Signal{event.Calls}, Logger: slog.Default()})
	if err != nil {
		t.Fatal(err)
	}
	call := proxiedCall("")
	call.Body, call.Environment, call.Duration, call.FirstToken = event.Body{}, "production", 3e9, 4e8
	call.Vendor, call.Operation, call.Model, call.RequestModel, call.FinishReason = "openai", "chat", "gpt-5-2025-08-07", "gpt-5", "stop"
	call.ResponseID, call.Terms = "chatcmpl-"+strings.Repeat("x", 29), []event.Term{{Name: "service_tier", Value: "default"}}
	call.Tags = event.Tags{User: "user-48213", Customer: "acme-ltd", Conversation: strings.Repeat("c", 36), Prompt: "triage-ticket", PromptVersion: "12"}
	if err := errors.Join(h.GateTo(disk).Record(t.Context(), 1, []intake.Call{call}), disk.Close()); err != nil || disk.PendingBytes() > 350 {
		t.Errorf("it takes %d bytes: %v", disk.PendingBytes(), err)
	}
}
