package genai_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/plimsoll/plimsoll/internal/dialect"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/intake/intaketest"
	"github.com/plimsoll/plimsoll/internal/intake/otlp"
	"github.com/plimsoll/plimsoll/internal/intake/sentry"
)

// In testdata is what real instrumentations sent of the same few calls. All that was said in those has this word.
const said = "Zebra"

func newHarness(t *testing.T) *intaketest.Harness {
	h := intaketest.New(t, 0)
	otlp.RegisterHTTP(h.Mux, h.Gate)
	sentry.Register(h.Mux, h.Gate, func(*http.Request) string { return "" })
	return h
}

func post(t *testing.T, h *intaketest.Harness, path string, body []byte) {
	t.Helper()
	reply := h.Post(path, body, "Content-Type", "application/json")
	if reply.Code != http.StatusOK || strings.Contains(reply.Body.String(), "rejected") || reply.Header().Get("X-Sentry-Error") != "" {
		t.Fatalf("got %d %.300s", reply.Code, reply.Body)
	}
}

func replay(t *testing.T, h *intaketest.Harness, capture string) {
	t.Helper()
	files, _ := filepath.Glob("testdata/" + capture + ".[sle]*")
	for _, file := range files {
		body, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		path := map[string]string{".spans.json": "/v1/traces", ".logs.json": "/v1/logs", ".envelope": "/api/1/envelope/"}
		post(t, h, path[strings.TrimPrefix(file, "testdata/"+capture)], body)
	}
}

// counts shows a call's uncached, read, written and output tokens, and its reasoning if it had any.
func counts(c *event.Call) string {
	if c.Basis == event.NoUsage {
		return "-"
	}
	text := fmt.Sprintf("%d+%d+%d>%d", c.Input, c.CacheRead, c.CacheWrite, c.Output)
	if c.Reasoning > 0 {
		text += fmt.Sprintf("(%d)", c.Reasoning)
	}
	return text
}

func summary(c *event.Call) string {
	text := strings.Join([]string{c.Vendor, c.Operation, c.Model, c.ResponseID, counts(c)}, " ")
	if c.Witness == event.ByEnclosingSpan {
		text += " enclosing"
	}
	if c.Status != event.CallOK {
		text += " " + c.Status.String() + ":" + c.ErrorType
	}
	if c.FirstToken > 0 {
		text += " first"
	}
	return strings.Join(strings.Fields(strings.Replace(text, c.Vendor, c.Provider, 1)), " ")
}

// conversation shows the bodies of one call as a page would.
func conversation(bodies []event.Body, id [16]byte) string {
	var lines []string
	for _, body := range bodies {
		if body.Call != id {
			continue
		}
		c := dialect.Read(body.Dialect, body.Request, body.Response)
		for _, message := range slices.Concat(c.Input, c.Output) {
			for _, p := range message.Parts {
				var arguments bytes.Buffer
				_ = json.Compact(&arguments, p.Arguments)
				if p.Type == "tool_call" {
					p.Text = p.Name + arguments.String()
				}
				lines = append(lines, message.Role+":"+p.Text)
			}
		}
	}
	return strings.Join(lines, " | ")
}

// The provider's own counts are 46>11, 125+1024>353(64), 12>5, 39+2048>124(64), 4, 3+1111+418>33 and 4+1165>221.
// Where a line has less of the cache or of reasoning, the instrumentation does not report it.
var captures = map[string]string{
	"ai-sdk-4": `
		openai chat gpt-4o-2024-08-06 chatcmpl-1 46+0+0>11
		openai chat gpt-4o-mini-2024-07-18 chatcmpl-2 125+1024+0>353(64)
		anthropic chat claude-sonnet-4-5-20250929 msg_3 3+1111+418>33
		anthropic chat claude-3-5-sonnet-20240620 msg_4 4+1165+0>221 first
		openai responses gpt-5-2025-08-07 resp_5 39+2048+0>124(64)
		openai embeddings text-embedding-3-small 4+0+0>0
		openai chat gpt-missing - error:AI_APICallError`,
	"ai-sdk-5": `
		openai chat gpt-4o-2024-08-06 chatcmpl-1 46+0+0>11
		openai chat gpt-4o-mini-2024-07-18 chatcmpl-2 1149+0+0>353
		anthropic chat claude-sonnet-4-5-20250929 msg_3 3+1111+418>33
		anthropic chat claude-3-5-sonnet-20240620 msg_4 4+1165+0>221 first
		openai responses gpt-5-2025-08-07 resp_5 2087+0+0>124
		openai embeddings text-embedding-3-small 4+0+0>0
		openai chat gpt-missing - error:AI_APICallError`,
	"ai-sdk-6":        aiSDKInFull,
	"ai-sdk-7-legacy": aiSDKInFull,
	"ai-sdk-7":        strings.ReplaceAll(aiSDKInFull, "(64)", ""),
	"sentry-ai-sdk":   aiSDKInFull,
	"opentelemetry": `
		openai chat gpt-4o-2024-08-06 chatcmpl-1 46+0+0>11
		openai chat gpt-4o-mini-2024-07-18 chatcmpl-2 1149+0+0>353
		openai chat gpt-4-0613 chatcmpl-3 12+0+0>5
		openai responses gpt-5-2025-08-07 resp_4 2087+0+0>124
		openai embeddings text-embedding-3-small 4+0+0>0
		openai chat gpt-missing - error:NotFoundError`,
	// The last two are Anthropic's SDK reporting the same calls again, in child spans.
	"openinference": `
		openai chat gpt-4o-2024-08-06 chatcmpl-1 46+0+0>11
		openai chat gpt-4o-mini-2024-07-18 chatcmpl-2 125+1024+0>353(64)
		openai chat gpt-4 12+0+0>5
		openai responses gpt-5-2025-08-07 resp_4 39+2048+0>124(64)
		openai embeddings text-embedding-3-small 4+0+0>0
		openai chat gpt-missing - error:model_not_found
		anthropic chat claude-sonnet-4-5-20250929 msg_7 3+1111+418>33
		anthropic chat claude-3-5-sonnet-20240620 4+1165+0>221
		anthropic chat claude-sonnet-4-5-20250929 msg_7 3+1111+418>33
		anthropic chat claude-3-5-sonnet-20240620 msg_8 4+1165+0>221 first`,
	"openllmetry": `
		openai chat gpt-4o-2024-08-06 chatcmpl-1 46+0+0>11
		openai chat gpt-4o-mini-2024-07-18 chatcmpl-2 1149+0+0>353
		openai chat gpt-4-0613 chatcmpl-3 -
		openai responses gpt-5-2025-08-07 resp_4 2087+0+0>124
		anthropic chat claude-sonnet-4-5-20250929 3+1111+418>33
		anthropic chat claude-3-5-sonnet-20240620 4+1165+0>221`,
	"openllmetry-0.14": `
		openai chat gpt-4o-2024-08-06 46+0+0>11
		openai chat gpt-4o-mini-2024-07-18 1149+0+0>353
		openai chat gpt-4-0613 -
		anthropic chat claude-sonnet-4-5-20250929 3+0+0>33
		anthropic chat claude-3-5-sonnet-20240620 4+0+0>221`,
	"sentry": `
		openai chat gpt-4o-2024-08-06 chatcmpl-1 46+0+0>11
		openai chat gpt-4o-mini-2024-07-18 chatcmpl-2 125+1024+0>353(64)
		openai chat gpt-4-0613 chatcmpl-3 12+0+0>5 first
		openai responses gpt-5-2025-08-07 resp_4 39+2048+0>124(64)
		openai embeddings text-embedding-3-small 4+0+0>0
		openai chat gpt-missing - error:error
		anthropic chat claude-sonnet-4-5-20250929 msg_7 3+1111+418>33
		anthropic chat claude-3-5-sonnet-20240620 msg_8 4+1165+0>221 first`,
}

const aiSDKInFull = `
	openai chat gpt-4o-2024-08-06 chatcmpl-1 46+0+0>11
	openai chat gpt-4o-mini-2024-07-18 chatcmpl-2 125+1024+0>353(64)
	anthropic chat claude-sonnet-4-5-20250929 msg_3 3+1111+418>33
	anthropic chat claude-3-5-sonnet-20240620 msg_4 4+1165+0>221 first
	openai responses gpt-5-2025-08-07 resp_5 39+2048+0>124(64)
	openai embeddings text-embedding-3-small 4+0+0>0
	openai chat gpt-missing - error:AI_APICallError`

func TestWhatInstrumentationsSend(t *testing.T) {
	for capture, want := range captures {
		t.Run(capture, func(t *testing.T) {
			h := newHarness(t)
			replay(t, h, capture)
			calls, bodies := h.Calls(), h.Bodies()
			got := ""
			for _, call := range calls {
				got += "\n" + summary(&call.Call)
			}
			if want = strings.ReplaceAll(want, "\t", ""); got != want {
				t.Fatalf("got%s\nwant%s", got, want)
			}
			// The second call has the whole of a conversation with a tool.
			talk := strings.ReplaceAll(conversation(bodies, calls[1].ID), `{"sky":"Zebra weather"}`, "Zebra weather")
			wantTalk := `system:Zebra rules. | user:Zebra question? | assistant:weather{"city":"Zebra town"} | tool:Zebra weather | assistant:Zebra reply.`
			if capture == "openllmetry-0.14" {
				wantTalk = strings.Replace(wantTalk, ` assistant:weather{"city":"Zebra town"} |`, "", 1)
			}
			if talk != wantTalk {
				t.Errorf("the conversation is %s", talk)
			}
			if asked := conversation(bodies, calls[0].ID); !strings.HasSuffix(asked, `? | assistant:weather{"city":"Zebra town"}`) {
				t.Errorf("the call of the tool is %s", asked)
			}
			wantContentOnlyIn(t, h, calls, bodies)
		})
	}
}

// wantContentOnlyIn checks that nothing but bodies has what was said, and that a span has a body if it says so.
func wantContentOnlyIn(t *testing.T, h *intaketest.Harness, calls []intaketest.Call, bodies []event.Body) {
	t.Helper()
	var visible []string
	for _, span := range h.Spans() {
		visible = append(visible, span.Row.String(), string(span.Events))
		id := event.SpanCallID(span.TraceID, span.SpanID)
		if strings.Contains(span.Row.Attributes, `plimsoll.content="moved"`) && !slices.ContainsFunc(bodies, func(b event.Body) bool { return b.Call == id }) {
			t.Errorf("%s has no body", span.Name)
		}
	}
	for _, row := range h.Rows() {
		visible = append(visible, row.String())
	}
	for _, e := range h.Errors() {
		visible = append(visible, e.Row.String(), string(e.Details))
	}
	for _, call := range calls {
		visible = append(visible, call.Row.String())
	}
	for _, text := range visible {
		if strings.Contains(text, said) {
			t.Errorf("a viewer can read %s", text)
		}
	}
	for _, body := range bodies {
		if len(body.Request) > 0 && !json.Valid(body.Request) || len(body.Response) > 0 && !json.Valid(body.Response) {
			t.Errorf("a body is not JSON: %s %s", body.Request, body.Response)
		}
	}
}

func TestAProjectThatDiscardsBodiesKeepsNothingThatWasSaid(t *testing.T) {
	for capture, want := range captures {
		h := newHarness(t)
		h.Project.Retention.DiscardsLLMBodies = true
		replay(t, h, capture)
		calls, got := h.Calls(), ""
		for _, call := range calls {
			got += "\n" + summary(&call.Call)
		}
		if bodies := h.Bodies(); len(bodies) > 0 || got != strings.ReplaceAll(want, "\t", "") {
			t.Errorf("%s left %d bodies, and the calls%s", capture, len(bodies), got)
		}
		wantContentOnlyIn(t, h, calls, nil)
	}
}
