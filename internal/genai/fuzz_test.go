package genai_test

import (
	"strings"
	"testing"
	"time"
)

func FuzzContent(f *testing.F) {
	for name, value := range map[string]string{
		"gen_ai.input.messages":        `[{"role":"user","parts":[{"type":"text","content":"a"},{"type":"tool_call","name":"f","arguments":"{}"}]}]`,
		"gen_ai.system_instructions":   `[{"type":"text","content":"a"}]`,
		"gen_ai.tool.definitions":      `[{"type":"function","function":{"name":"f"}}]`,
		"gen_ai.prompt.0.content.1":    `{"type":"image_url","image_url":{"url":"data:image/png;base64,AAAA"}}`,
		"ai.prompt":                    `{"system":"a","messages":[{"role":"tool","content":[{"type":"tool-result","output":{"value":1}}]}]}`,
		"ai.response.toolCalls":        `[{"toolCallId":"1","toolName":"f","input":"{}"}]`,
		"ai.response.providerMetadata": `{"anthropic":{"usage":{"input_tokens":1000,"cache_read_input_tokens":900}}}`,
		"llm.invocation_parameters":    `{"model":"m","stream":true,"user":"ann"}`,
		"output.value":                 `{"object":"response","output":[{"type":"message"}]}`,
		"gen_ai.usage.input_tokens":    `1000`,
	} {
		f.Add(name, value)
	}
	f.Fuzz(func(t *testing.T, name, value string) {
		if strings.Contains(name+value, said) {
			t.Skip()
		}
		h := newHarness(t)
		h.Post("/v1/traces", export("", time.Now(), chat(with{"gen_ai.completion.0.content": said, name: value}), ""), "Content-Type", "application/json")
		wantContentOnlyIn(t, h, h.Calls(), h.Bodies())
	})
}
