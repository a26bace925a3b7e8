package quiz

import (
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/bench/corpus"
)

func TestWrongIssuesAreNoticed(t *testing.T) {
	all, at := Issues{}, func(second int) time.Time { return time.Unix(int64(second), 0) }
	for i, name := range []string{"a", "b", "a", "c"} {
		all.Add(corpus.ErrorEvent{Issue: name, Time: at(i)})
	}
	a, b, c := Issue{"Error: in a", 2, at(0), at(2)}, Issue{"Error: in b", 1, at(1), at(1)}, Issue{"Error: in c", 1, at(3), at(3)}
	list := IssueList{Sort: "-count", Limit: 3}
	if err := all.Check(list, []Issue{a, c, b}); err != nil {
		t.Error(err)
	}
	for fault, answer := range map[string][]Issue{
		"one missing": {a, b}, "out of order": {b, a, c}, "one twice": {a, b, b},
		"miscounted": {a, b, {c.Title, 2, at(3), at(3)}}, "seen at another time": {a, b, {c.Title, 1, at(3), at(4)}},
	} {
		if all.Check(list, answer) == nil {
			t.Errorf("an answer with %s passed", fault)
		}
	}
}
