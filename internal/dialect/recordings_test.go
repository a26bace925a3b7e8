package dialect

import (
	"encoding/json"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/plimsoll/plimsoll/internal/event"
)

const recordings = "../../../shared/data/llm/"

// sample is a reply, and the request that it answers.
type sample struct {
	path, contentType string
	status            int
	request, reply    string
}

// outcome is all that a Reader makes of a reply.
type outcome struct {
	event.Call
	body string
	cut  bool
}

// read feeds the reply in pieces whose sizes next gives.
func (s sample) read(keepBody bool, next func() int) outcome {
	r := Of(OpenAI, "POST", s.path).NewReader(s.contentType, s.status, keepBody)
	for rest := s.reply; rest != ""; {
		piece := []byte(rest[:min(next(), len(rest))])
		_, _ = r.Write(piece)
		rest = rest[len(piece):]
		clear(piece) // a proxy reuses its buffer
	}
	var o outcome
	body, cut := r.Finish([]byte(s.request), &o.Call)
	o.body, o.cut = string(body), cut
	return o
}

func (s sample) whole() outcome { return s.read(true, func() int { return len(s.reply) }) }

// inPieces returns the outcome, and checks that neither the pieces nor keeping the body changes it.
func (s sample) inPieces(t *testing.T) outcome {
	t.Helper()
	want, random := s.whole(), rand.New(rand.NewPCG(1, 2))
	for _, most := range []int{1, 3, 20, 700} {
		if got := s.read(true, func() int { return 1 + random.IntN(most) }); !reflect.DeepEqual(got, want) {
			t.Fatalf("in pieces of up to %d:\n got %+v\nwant %+v", most, got, want)
		}
	}
	if got := s.read(false, func() int { return 100 }); !reflect.DeepEqual(got, outcome{Call: want.Call}) {
		t.Fatalf("without its body:\n got %+v\nwant %+v", got, want.Call)
	}
	return want
}

// checkTruncations cuts a reply at every step'th byte, and at every line.
func (s sample) checkTruncations(t *testing.T, step int) {
	t.Helper()
	full, whole := s.reply, s.whole()
	for n := range len(full) {
		if n%step != 0 && full[n] != '\n' {
			continue
		}
		s.reply = full[:n]
		got := s.whole()
		switch {
		case got.Basis == event.NoUsage || got.Input+got.CacheRead+got.CacheWrite == 0:
			t.Fatalf("cut at %d it has no usage: %+v", n, got.Usage)
		case got.Basis == event.Reported && !reflect.DeepEqual(got.Usage, whole.Usage):
			t.Fatalf("cut at %d it reports %+v, and whole %+v", n, got.Usage, whole.Usage)
		case got.Status == event.CallOK && got.FinishReason != whole.FinishReason:
			t.Fatalf("cut at %d it has not failed", n)
		case got.Streamed && got.ResponseID != "" && !json.Valid([]byte(got.body)):
			t.Fatalf("cut at %d its body is not JSON: %s", n, got.body)
		}
	}
}

type recording struct {
	File, Path    string
	Status        int
	ContentType   string `json:"content_type"`
	ResponseModel string `json:"response_model"`
	Expected      map[string]*int64
}

func eachRecording(t *testing.T, check func(*testing.T, recording, sample)) {
	t.Helper()
	manifest, err := os.ReadFile(recordings + "manifest.json")
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("the recorded replies are not here")
	}
	var all []recording
	if err := errors.Join(err, json.Unmarshal(manifest, &all)); err != nil || len(all) == 0 {
		t.Fatalf("the manifest has %d entries: %v", len(all), err)
	}
	for _, r := range all {
		t.Run(r.File, func(t *testing.T) {
			t.Parallel()
			reply, err := os.ReadFile(recordings + r.File)
			if err != nil {
				t.Fatal(err)
			}
			check(t, r, sample{r.Path, r.ContentType, r.Status, `{"messages":[{"role":"user","content":"Hello"}]}`, string(reply)})
		})
	}
}

func TestRecordingsGiveTheirTokens(t *testing.T) {
	eachRecording(t, func(t *testing.T, r recording, s sample) {
		got := s.inPieces(t)
		isStream := strings.HasSuffix(r.File, ".sse")
		if got.Model != r.ResponseModel || got.Streamed != isStream || (got.Status == event.CallFailed) != (r.Status != 200) {
			t.Errorf("got %+v", got.Call)
		}
		if !json.Valid([]byte(got.body)) || got.cut {
			t.Errorf("the body is cut or not JSON: %s", got.body)
		}
		basis := event.Reported
		if r.Expected["output"] == nil {
			if basis = event.NoUsage; isStream {
				basis = event.Estimated
			}
		}
		if got.Basis != basis || got.HasReasoning != (r.Expected["reasoning"] != nil) {
			t.Errorf("got %+v, want basis %d", got.Usage, basis)
		}
		counts := map[string]int64{"input_uncached": got.Input, "cache_read": got.CacheRead, "cache_write": got.CacheWrite, "output": got.Output, "reasoning": got.Reasoning}
		for name, count := range counts {
			if want := r.Expected[name]; want != nil && count != *want {
				t.Errorf("%s is %d, want %d", name, count, *want)
			}
		}
	})
}

func TestRecordingsCutShortKeepAUsage(t *testing.T) {
	eachRecording(t, func(t *testing.T, _ recording, s sample) {
		if s.whole().Basis != event.NoUsage {
			s.checkTruncations(t, 1+len(s.reply)/1000)
		}
	})
}
