package demo

import (
	"strings"
	"testing"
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
