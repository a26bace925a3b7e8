package quiz

import (
	"maps"
	"slices"
	"testing"
	"time"

	tracepb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/plimsoll/plimsoll/bench/corpus"
)

func TestCallAnswersAreOfWhatIsSent(t *testing.T) {
	config := corpus.Config{Seed: 3, Rows: 4000, End: time.Unix(1_800_000_000, 0), Calls: true, Week: true}
	sent := map[string]int64{}
	key, err := SolveCalls(config, func(body []byte) bool {
		var request tracepb.ExportTraceServiceRequest
		if err := proto.Unmarshal(body, &request); err != nil {
			t.Fatal(err)
		}
		for _, resource := range request.GetResourceSpans() {
			for _, span := range resource.GetScopeSpans()[0].GetSpans() {
				prompt, output := "", int64(0)
				for _, attribute := range span.GetAttributes() {
					switch attribute.GetKey() {
					case "gen_ai.prompt.name":
						prompt = attribute.GetValue().GetStringValue()
					case "gen_ai.usage.output_tokens":
						output = attribute.GetValue().GetIntValue()
					}
				}
				sent[prompt] += output
			}
		}
		return true
	})
	truth := key.Answers[TopPrompts]
	if err != nil || len(truth.Rows) != topGroups {
		t.Fatal(err, len(truth.Rows))
	}
	for _, row := range truth.Rows {
		if want := text(sent[row["prompt"]]); row[outputSum] != want {
			t.Errorf("%s has %s tokens of output, but %s were sent", row["prompt"], row[outputSum], want)
		}
	}
	answer := slices.Clone(truth.Rows)
	answer[3] = maps.Clone(answer[3])
	answer[3][costSum] += "1"
	if truth.Check(truth.Rows) != nil || truth.Check(answer) == nil {
		t.Error("the last digit of a cost makes no difference")
	}
}
