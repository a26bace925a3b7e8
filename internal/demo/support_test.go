package demo

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func TestEachCallOfAChatGoesOnFromTheOneBefore(t *testing.T) {
	const start = 1_800_000_000
	said, longest := map[string][]string{}, 0
	for _, s := range (shop{fleet: fleet{}}).play(period{start, start + 3600}).spans {
		attributes := map[string]string{}
		for _, a := range s.attributes {
			attributes[a.Key] = a.Value.String()
		}
		id, answer := attributes["gen_ai.conversation.id"], attributes["gen_ai.output.messages"]
		if id == "" || answer == "" {
			continue
		}
		for _, earlier := range said[id] {
			if !strings.Contains(attributes["gen_ai.input.messages"], earlier) {
				t.Fatalf("%s has forgotten %s", id, earlier)
			}
		}
		said[id] = append(said[id], strings.Trim(answer, "[]"))
		longest = max(longest, len(said[id]))
	}
	if len(said) < 10 || longest < 4 {
		t.Errorf("an hour has %d chats, the longest of %d calls", len(said), longest)
	}
}

func TestOlderDaysHaveTheSameCallsAndNoLines(t *testing.T) {
	const start = 1_800_000_000
	isCall := func(s *span) bool { return strings.HasPrefix(s.name, "chat ") }
	count := func(spans []*span) int { return len(spans) - len(slices.DeleteFunc(spans, isCall)) }
	hour := period{start, start + 3600}
	only, all := shop{fleet: fleet{}}.playOlder(hour), shop{fleet: fleet{}}.play(hour)
	if got, want := count(only.spans), count(all.spans); got == 0 || got != want || len(only.lines) > 0 {
		t.Errorf("%d calls and %d lines, where the whole hour has %d calls", got, len(only.lines), want)
	}
	if now := time.Unix(hour.To, 0).Add(history); !hour.isPast(now) || hour.isPast(now.Add(-time.Second)) {
		t.Error("a period that reaches into the last day must be played whole, and no other")
	}
}
