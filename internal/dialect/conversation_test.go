package dialect

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

// transcript spells messages as "role: part, part | role: part".
func transcript(messages []Message) string {
	var turns []string
	for _, m := range messages {
		var parts []string
		for _, p := range m.Parts {
			words := strings.Join(strings.Fields(strings.Join([]string{p.ID, p.Name, p.MediaType, string(p.Arguments), p.Text}, " ")), " ")
			if p.IsError {
				words += " failed"
			}
			if p.Type != partText {
				words = fmt.Sprintf("%s(%s)", p.Type, words)
			}
			parts = append(parts, words)
		}
		turns = append(turns, m.Role+": "+strings.Join(parts, ", "))
	}
	return strings.Join(turns, " | ")
}

// weather is one exchange in each dialect, with media as it is stored.
func weather() map[string][2]string {
	return map[string][2]string{
		OpenAIChat: {`{"temperature":0.5,"messages":[{"role":"developer","content":"Be brief"},
			{"role":"user","content":[{"type":"text","text":"Wéather\u003f"},{"type":"image_url","image_url":{"url":"data:image/png;base64,[9 bytes]"}}]},
			{"role":"assistant","content":null,"tool_calls":[{"id":"call-1","type":"function","function":{"name":"look","arguments":"{\"at\": \"Oslo\"}"}}]},
			{"role":"tool","tool_call_id":"call-1","content":"{\"c\":3}"}],
			"tools":[{"type":"function","function":{"name":"look","description":"Looks","parameters":{"type":"object"}}}]}`,
			`{"choices":[{"message":{"role":"assistant","reasoning_content":"Hm","content":"Cold","refusal":null}}]}`},
		OpenAIResponses: {`{"temperature":0.5,"input":[
			{"role":"user","content":[{"type":"input_text","text":"Wéather?"},{"type":"input_image","image_url":"data:image/png;base64,[9 bytes]"}]},
			{"type":"reasoning","summary":[],"encrypted_content":"x"},
			{"type":"function_call","id":"fc_1","call_id":"call-1","name":"look","arguments":"{\"at\":\"Oslo\"}"},
			{"type":"function_call_output","call_id":"call-1","output":"{\"c\":3}"}],"instructions":"Be brief",
			"tools":[{"type":"function","name":"look","description":"Looks","parameters":{"type":"object"}}]}`,
			`{"error":null,"output":[{"type":"reasoning","summary":[{"type":"summary_text","text":"Hm"}]},
			{"type":"message","role":"assistant","content":[{"type":"output_text","text":"Cold"}]}]}`},
		AnthropicMessages: {`{"temperature":0.5,"system":[{"type":"text","text":"Be brief"}],"messages":[
			{"role":"user","content":[{"type":"text","text":"Wéather?"},{"type":"image","source":{"type":"base64","media_type":"image/png","data":"[9 bytes]"}}]},
			{"role":"assistant","content":[{"type":"tool_use","id":"call-1","name":"look","input":{"at":"Oslo"}}]},
			{"role":"user","content":[{"type":"tool_result","tool_use_id":"call-1","content":[{"type":"text","text":"{\"c\":3}"}]}]}],
			"tools":[{"name":"look","description":"Looks","input_schema":{"type":"object"}}]}`,
			`{"role":"assistant","content":[{"type":"thinking","thinking":"Hm","signature":"x"},{"type":"text","text":"Cold"}]}`},
		GeminiContent: {`{"generationConfig":{"temperature":0.5},"systemInstruction":{"role":"user","parts":[{"text":"Be brief"}]},"contents":[
			{"parts":[{"text":"Wéather?"},{"inline_data":{"mime_type":"image/png","data":"[9 bytes]"}}]},
			{"role":"model","parts":[{"thoughtSignature":"x","functionCall":{"name":"look","args":{"at":"Oslo"}}}]},
			{"role":"user","parts":[{"functionResponse":{"name":"look","response":{"c":3}}}]}],
			"tools":[{"functionDeclarations":[{"name":"look","description":"Looks","parameters":{"type":"object"}}]}]}`,
			`{"candidates":[{"content":{"role":"model","parts":[{"text":"Hm","thought":true},{"text":"Cold"}]}}]}`},
		Messages: {`{"parameters":{"temperature":0.5},"system_instructions":[{"type":"text","content":"Be brief"}],"messages":[
			{"role":"user","parts":[{"type":"text","content":"Wéather?"},{"type":"blob","mime_type":"image/png","content":"[9 bytes]"}]},
			{"role":"assistant","parts":[{"type":"tool_call","id":"call-1","name":"look","arguments":"{\"at\":\"Oslo\"}"}]},
			{"role":"tool","parts":[{"type":"tool_call_response","id":"call-1","response":{"c":3}}]}],
			"tools":[{"name":"look","description":"Looks","inputSchema":"{\"type\":\"object\"}"}]}`,
			`{"messages":[{"role":"assistant","parts":[{"type":"reasoning","content":"Hm"},{"type":"text","content":"Cold"}]}]}`},
	}
}

func TestEveryDialectReadsAsOneConversation(t *testing.T) {
	const want = `system: Be brief | user: Wéather?, media(image/png [9 bytes]) | assistant: tool_call(call-1 look {"at":"Oslo"}) | ` +
		`tool: tool_result(call-1 look {"c":3}) => assistant: reasoning(Hm), Cold ` +
		`[{look Looks {"type":"object"}}] map[temperature:0.5]`
	for dialect, body := range weather() {
		c := Read(dialect, []byte(body[0]), []byte(body[1]))
		if got := fmt.Sprintf("%s => %s %s %s", transcript(c.Input), transcript(c.Output), c.Tools, c.Parameters); got != want {
			t.Errorf("%s:\n got %s\nwant %s", dialect, got, want)
		}
	}
}

func TestRead(t *testing.T) {
	reads := func(dialect, request, response, want string) {
		t.Helper()
		c := Read(dialect, []byte(request), []byte(response))
		if got := strings.TrimSpace(transcript(c.Input) + " => " + transcript(c.Output)); got != want {
			t.Errorf("\n got %s\nwant %s", got, want)
		}
	}
	reads(OpenAICompletions, `{"prompt":["a","b"]}`, `{"choices":[{"text":"c"},{"text":"d"}]}`, "user: a | user: b => assistant: c | assistant: d")
	reads(OpenAIEmbeddings, `{"input":[1,2]}`, `{"usage":{}}`, "user: other([1,2]) =>")
	reads(GeminiEmbeddings, `{"requests":[{"content":{"parts":[{"text":"a"}]}},{"content":{"parts":[{"text":"b"}]}}]}`, `{}`, "user: a | user: b =>")
	reads(OpenAIChat, `not JSON`, `<h1>Bad gateway</h1>`, "user: not JSON => assistant: <h1>Bad gateway</h1>")
	reads(OpenAIChat, `{"a":[REDACTED]}`, `{"new":1}`, `user: {"a":[REDACTED]} => assistant: {"new":1}`)
	reads(OpenAIChat, `{"messages":"[REDACTED]"}`, `{"error":{"code":"bad","message":"No"}}`, "user: [REDACTED] => assistant: other(bad No failed)")
	reads(OpenAIChat, `{"messages":[{"role":"user","content":"Once upon a ti\u00`, ``, "user: Once upon a ti =>")
	reads(OpenAIChat, ``, `{"choices":[{"message":{"refusal":"No","tool_calls":[{"id":"a","function":{"name":"f","arguments":"{\"cut"}}]}}]}`,
		`=> assistant: refusal(No), tool_call(a f "{\"cut")`)
	reads(OpenAIResponses, `{"input":"Hi"}`, `{"output":[{"type":"web_search_call","id":"w","action":{"query":"q"}},{"type":"novel"}]}`,
		`user: Hi => assistant: tool_call(w web_search {"query":"q"}), other(novel {"type":"novel"})`)
	reads(AnthropicMessages, `{"messages":[{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","is_error":true,"content":"No"},{"type":"text","text":"Again"}]}]}`, ``,
		"tool: tool_result(a No failed) | user: Again =>")
	reads(GeminiContent, `{"contents":[{"role":"model","parts":[{"functionCall":{"name":"f"}},{"functionCall":{"name":"f"}}]},
		{"parts":[{"functionResponse":{"name":"f","response":1}},{"functionResponse":{"name":"f","response":2}}]}]}`, `{"promptFeedback":{"blockReason":"SAFETY"}}`,
		"assistant: tool_call(call-1 f), tool_call(call-2 f) | tool: tool_result(call-1 f 1), tool_result(call-2 f 2) => assistant: refusal(SAFETY)")
}

func TestReadKeepsWhatACutBodyHas(t *testing.T) {
	for dialect, body := range weather() {
		for n := strings.Index(body[0], "ather") + len("ather"); n < len(body[0]); n++ {
			c := Read(dialect, []byte(body[0][:n]), nil)
			if _, err := json.Marshal(c); err != nil || !strings.Contains(transcript(c.Input), "user: Wéather") {
				t.Fatalf("%s cut at %d reads as %s: %v", dialect, n, transcript(c.Input), err)
			}
		}
	}
}

func TestRecordingsAreUnderstood(t *testing.T) {
	eachRecording(t, func(t *testing.T, r recording, s sample) {
		got := s.whole()
		output := transcript(Read(Of(OpenAI, "POST", r.Path).Dialect, nil, []byte(got.body)).Output)
		isSilent := got.Output == got.Reasoning
		if r.Status == 200 && (strings.Contains(output, "other(") || strings.HasPrefix(output, "assistant: {") || output == "" && !isSilent) {
			t.Errorf("it reads as %q", output)
		}
	})
}
