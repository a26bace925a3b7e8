package quiz

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/bench/corpus"
)

func TestCheckRows(t *testing.T) {
	newer, older := Record{MessageField: "b", "user.id": "u1"}, Record{MessageField: "a"}
	truth := Truth{Rows: []Record{newer, older}}
	accepts(t, truth, newer, older)
	accepts(t, truth, newer, Record{MessageField: "a", "_stream": "{}"})
	refuses(t, truth, "0 rows, want 2")
	refuses(t, truth, "3 rows, want 2", newer, older, older)
	refuses(t, truth, "row 1", older, newer)
	refuses(t, truth, "user.id", Record{MessageField: "b"}, older)
}

func TestCheckGroups(t *testing.T) {
	truth := Truth{By: []string{"name"}, Groups: map[string]Bounds{"a": {5, 5}, "b": {2.5, 3.5}}}
	accepts(t, truth, group("b", "3.1"), group("a", "5"), group("empty", "0"))
	refuses(t, truth, `"a" has 4`, group("a", "4"), group("b", "3"))
	refuses(t, truth, `"b" has 3.6`, group("a", "5"), group("b", "3.6"))
	refuses(t, truth, `"c" has 1`, group("a", "5"), group("b", "3"), group("c", "1"))
	refuses(t, truth, "1 groups, want 2", group("a", "5"))
	refuses(t, truth, "twice", group("a", "5"), group("a", "5"))
	refuses(t, truth, "no number", group("a", ""), group("b", "3"))
	refuses(t, truth, "has NaN", group("a", "NaN"), group("b", "3"))
}

func TestCheckTopAllowsOnlyTiesToDiffer(t *testing.T) {
	truth := Truth{By: []string{"name"}, Top: 2, Groups: map[string]Bounds{"a": {9, 9}, "b": {4, 4}, "c": {4, 4}, "d": {1, 1}}}
	accepts(t, truth, group("a", "9"), group("b", "4"))
	accepts(t, truth, group("a", "9"), group("c", "4"))
	refuses(t, truth, "top 2", group("a", "9"), group("d", "1"))
	refuses(t, truth, "top 2", group("b", "4"), group("c", "4"))
}

// An empty or zero answer must be wrong for every query but the absent word, also once the key has been saved and read.
func TestEveryQueryHasSomethingToFind(t *testing.T) {
	solved, err := Solve(corpus.Config{Seed: 2, Rows: 30_000, End: time.Unix(1_800_000_000, 0)}, func(corpus.Request) {})
	if err != nil {
		t.Fatal(err)
	}
	saved, err := json.Marshal(solved)
	var key Key
	if err != nil || json.Unmarshal(saved, &key) != nil || len(key.Answers) != 13 {
		t.Fatalf("read back %d answers: %v", len(key.Answers), err)
	}
	for _, name := range slices.Sorted(maps.Keys(key.Answers)) {
		for _, nothing := range [][]Record{nil, {{ValueField: "0"}}} {
			if err := key.Answers[name].Check(nothing); (err == nil) != (name == "count of an absent word") {
				t.Errorf("%s, answered with %v: %v", name, nothing, err)
			}
		}
	}
}

func group(name, value string) Record { return Record{"name": name, ValueField: value} }

func accepts(t *testing.T, truth Truth, answer ...Record) {
	t.Helper()
	if err := truth.Check(answer); err != nil {
		t.Errorf("%v: %v", answer, err)
	}
}

func refuses(t *testing.T, truth Truth, cause string, answer ...Record) {
	t.Helper()
	if err := truth.Check(answer); err == nil || !strings.Contains(err.Error(), cause) {
		t.Errorf("%v: got %v, want an error with %q", answer, err, cause)
	}
}

func TestEverySpanQueryHasSomethingToFind(t *testing.T) {
	key, err := SolveSpans(corpus.Config{Seed: 2, Rows: 30_000, End: time.Unix(1_800_000_000, 0), Traces: true}, false, func([]byte) bool { return true })
	if err != nil {
		t.Fatal(err)
	}
	for _, query := range key.Queries() {
		if key.Answers[query.Name].Check(nil) == nil {
			t.Errorf("%s accepts an empty answer", query.Name)
		}
	}
}

func TestP95OfSpansIsHeldToTheExactValue(t *testing.T) {
	times := requestTimes{millis: map[routeName]*[]float32{}}
	for i := range 20 {
		times.add(&corpus.Span{Pod: &corpus.Pod{Service: "cart"}, Operation: "GET /", Duration: time.Duration(i+1) * 100 * time.Millisecond})
	}
	answer := func(count, p95 string) Record {
		return Record{corpus.ServiceKey: "cart", operationField: "GET /", ValueField: count, p95Field: p95}
	}
	accepts(t, times.truth(), answer("20", "1924"))
	refuses(t, times.truth(), "p95 of 1925", answer("20", "1925"))
	refuses(t, times.truth(), "p95 of ,", answer("20", ""))
	refuses(t, times.truth(), "has 19", answer("19", "1900"))
}
