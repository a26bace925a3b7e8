package traces_test

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/traces"
)

func text(s string) event.Value { return event.StringValue([]byte(s)) }

func randomSpan(random *rand.Rand, at time.Time, id uint64) event.Span {
	pick := func(texts ...string) []byte { return []byte(texts[random.IntN(len(texts))]) }
	span := spanAt(at, 1+id%7, id)
	span.Kind, span.Status = event.SpanKind(random.IntN(6)), event.SpanStatus(random.IntN(3))
	span.Duration = []int64{0, 1, 499_999_999, 500e6, 1_500_000, 7e9}[random.IntN(6)]
	span.Name, span.StatusMessage = pick("GET", "GET /cart", "Straße prüfen", "", "a\nb"), pick("", "", "timed out", "can't open 100%")
	span.ParentID[7], span.TraceState = byte(random.IntN(3)), pick("", "a=b")
	span.Events = pick("", `[{"time":"2027-01-02T00:00:00Z","name":"exception","attributes":{"exception.type":"IOError","exception.message":"disk \"a\"\nfull"}}]`)
	for key, values := range map[string][]event.Value{
		"http.status_code": {event.IntValue(200), event.IntValue(503), text("503"), event.IntValue(1 << 40)},
		"http.method":      {text("GET"), text("POST"), event.BoolValue(true)},
		"db.statement":     {text("SELECT a FROM b WHERE c = $1"), text("SELECT 'x'"), text("SELECT 12345"), event.JSONValue([]byte(`["GET"]`))},
		"exception.type":   {text("Own")},
		"status":           {text("paid")},
		"zone":             {text("us")},
	} {
		// Each key has a generator of its own, since a map's order is not seeded.
		if i := rand.New(rand.NewPCG(id, uint64(len(key)))).IntN(2 * len(values)); i < len(values) {
			span.Attributes = append(span.Attributes, event.Attribute{Key: []byte(key), Value: values[i]})
		}
	}
	return span
}

var terms = []string{
	`get`, `cart`, `"timed out"`, `STRASSE`, `prüfen`, `*rüf*`, `full`, `ioerror`, `"100%"`, `message:~"^GET$"`, `message:*`, `message:""`, `b`,
	`name:GET`, `name:GET*`, `name:""`, `name:*`, `kind:SERVER`, `kind:(client OR producer)`, `status:error`, `status:paid`, `attributes.status:paid`,
	`category:request`, `operation:*`, `operation:"GET /cart"`, `peer:*`, `status_message:*open*`,
	`duration_ms:>=500`, `duration_ms:<500`, `duration_ms:1.5`, `duration_ms:0`, `duration_ms:7000`, `duration_ms:*`, `duration_ms:7*`,
	`exception.type:IOError`, `exception.type:Own`, `exception.type:*`, `exception.type:~".*"`, `exception.type:""`, `exception.message:*full`,
	`trace_id:00000000000000000000000000000003`, `trace_id:*3`, `span_id:000000000000000A`, `parent_span_id:*`, `parent_span_id:0000000000000002`,
	`http.status_code:503`, `http.status_code:>=500`, `http.response.status_code:>=500`, `http.request.method:GET`, `http.method:true`, `http.method:*`,
	`db.statement:SELECT*`, `db.query.text:"SELECT 'x'"`, `db.statement:GET`, `zone:eu`, `resource.zone:eu`, `attributes.zone:*`, `service.version:1.2`,
}

// The live tail tests spans in Go, and must show what a search of the table then finds.
func TestSearchesOfTheTableAgreeWithTheTail(t *testing.T) {
	s, random, now := newStore(t), rand.New(rand.NewPCG(1, 2)), time.Now()
	var spans []event.Span
	for id := range uint64(300) {
		spans = append(spans, randomSpan(random, now.Add(time.Duration(id)*time.Second-time.Hour), id+1))
	}
	frame := frameOf(1, spans...)
	s.load(frame)
	var tailed []*traces.Span
	if err := s.FrameRows(frame.Payload, func(span *traces.Span) bool { tailed = append(tailed, span); return true }); err != nil {
		t.Fatal(err)
	}
	searches := append([]string{""}, terms...)
	for range 40 {
		term := func() string { return []string{"", "-"}[random.IntN(2)] + terms[random.IntN(len(terms))] }
		searches = append(searches, strings.Join([]string{term(), term()}, []string{" ", " OR "}[random.IntN(2)]))
	}
	var empty []string
	for i, text := range searches {
		search := must(query.Parse(text))
		page, err := s.Rows(t.Context(), explore.Selection{Scope: wholeScope(1).Since(now.Add(-time.Hour)).Before(now), Search: search}, explore.PageRequest{Sort: "time", Limit: 1000})
		want := slices.DeleteFunc(slices.Clone(tailed), func(span *traces.Span) bool { return !query.Match(search, span) })
		if err != nil || string(must(json.Marshal(page.Rows))) != string(must(json.Marshal(want))) {
			t.Errorf("%s finds %d spans, and the tail %d (%v)", text, len(page.Rows), len(want), err)
		}
		if len(want) == 0 && i <= len(terms) {
			empty = append(empty, text)
		}
	}
	if want := []string{`STRASSE`, `status:paid`, `peer:*`, `duration_ms:7*`, `exception.type:""`}; !slices.Equal(empty, want) {
		t.Errorf("%q find nothing, want %q", empty, want)
	}
}
