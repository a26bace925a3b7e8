package llm

import (
	"encoding/json"
	"hash/fnv"
	"slices"
	"strings"

	"github.com/plimsoll/plimsoll/internal/dialect"
)

// A call need not continue the last one: an application may ask for a title or a verdict in between.
const maxHistories = 8

// histories is what the latest calls of a conversation sent and received, newest first.
type histories []history

// history has the places of each part of one call.
type history struct {
	places   map[uint64][]int
	answered bool
}

// add returns the messages of a call's input that are new, and remembers the call.
func (h *histories) add(said dialect.Conversation) []dialect.Message {
	keys := keysOf(slices.Concat(said.Input, said.Output))
	own := history{places: map[uint64][]int{}, answered: slices.ContainsFunc(said.Output, isAnswer)}
	// The provider then keeps what was said before, and the request does not repeat it.
	resumes := said.Parameters["previous_response_id"] != nil || said.Parameters["conversation"] != nil
	for place, key := range slices.Concat(keys...) {
		own.places[key] = append(own.places[key], place)
	}
	fresh := said.Input
	for age, earlier := range *h {
		// Only a repeat of the very last call goes without any input.
		if left := earlier.newIn(said.Input, keys, resumes); len(left) < len(fresh) && (age == 0 || len(left) > 0) {
			fresh = left
		}
	}
	*h = slices.Insert((*h)[:min(len(*h), maxHistories-1)], 0, own)
	return fresh
}

func isAnswer(message dialect.Message) bool {
	return slices.ContainsFunc(message.Parts, func(part dialect.MessagePart) bool { return !part.IsError })
}

// newIn returns the messages that have a part which the history lacks at that point. Order matters, since people repeat themselves.
func (h history) newIn(input []dialect.Message, keys [][]uint64, resumes bool) []dialect.Message {
	fresh, next := []dialect.Message{}, 0
	for i, message := range input {
		isNew := resumes && h.answered && message.Role != "system"
		for _, key := range keys[i] {
			places := h.places[key]
			if at, _ := slices.BinarySearch(places, next); at < len(places) {
				next = places[at] + 1
			} else {
				isNew = true
			}
		}
		if isNew {
			fresh = append(fresh, message)
		}
	}
	return fresh
}

// keysOf hashes the parts of each message, without what applications change when they send an answer back:
// its reasoning, its ids, and the spacing of its text and arguments.
func keysOf(messages []dialect.Message) [][]uint64 {
	keys := make([][]uint64, len(messages))
	for i, message := range messages {
		for _, part := range message.Parts {
			if part.Type == "reasoning" {
				continue
			}
			var arguments any
			_ = json.Unmarshal(part.Arguments, &arguments) // most parts have none
			spelled, _ := json.Marshal(arguments)
			hash := fnv.New64a()
			for _, text := range []string{message.Role, part.Type, strings.TrimSpace(part.Text), part.Name, string(spelled)} {
				_, _ = hash.Write(append([]byte(text), 0))
			}
			keys[i] = append(keys[i], hash.Sum64())
		}
	}
	return keys
}
