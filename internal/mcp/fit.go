package mcp

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/plimsoll/plimsoll/internal/control"
)

const (
	// About 10,000 tokens, which leaves a model room for many calls.
	maxReplyBytes = 32 << 10
	maxRows       = 200
)

type object = map[string]any

// size is how much of each string, list and object is shown.
type size struct{ characters, items int }

// sizes are tried in turn until a reply fits.
var sizes = []size{{maxReplyBytes, 2000}, {4000, 2000}, {1000, 300}, {400, 200}, {400, 100}, {300, 50}, {200, 25}, {120, 12}}

var (
	// Users choose the members of these, so they may be many, and an empty one means something.
	usersObjects = []string{"attributes", "resource", "context", "group", "labels", "values", "vars", "extra", "contexts", "data"}
	// These say something by being empty.
	alwaysShown = []string{"rows", "series", "value", "cost_usd"}
	// Of these the last items matter most.
	latestLast = []string{"frames", "breadcrumbs", "input"}
)

// fit returns a reply as JSON of at most maxReplyBytes.
func fit(reply object) (string, error) {
	for _, s := range sizes {
		if text := encode(s.shrink(reply, place{})); len(text) <= maxReplyBytes {
			return text, nil
		}
	}
	return "", errors.New("the answer is too large to show; ask for less")
}

// place is where a value is in a reply.
type place struct {
	name    string // of the member that it is
	isUsers bool   // it is within an object of users'
}

// shrink returns a copy of a value, with a mark wherever something was cut.
func (s size) shrink(value any, at place) any {
	switch value := value.(type) {
	case string:
		if at == (place{name: "next_cursor"}) {
			return value
		}
		return control.Abridge(value, s.characters)
	case []any:
		return s.shrinkList(value, at)
	case object:
		return s.shrinkObject(value, at.isUsers)
	}
	return value
}

func (s size) shrinkList(list []any, at place) []any {
	cut := max(len(list)-s.items, 0)
	kept, markAt := list[:len(list)-cut], len(list)-cut
	if slices.Contains(latestLast, at.name) {
		kept, markAt = list[cut:], 0
	}
	shrunk := make([]any, len(kept))
	for i, item := range kept {
		shrunk[i] = s.shrink(item, place{isUsers: at.isUsers})
	}
	if cut > 0 {
		return slices.Insert(shrunk, markAt, any(fmt.Sprintf("… %d more", cut)))
	}
	return shrunk
}

func (s size) shrinkObject(members object, isUsers bool) object {
	shrunk := object{}
	for i, name := range slices.Sorted(maps.Keys(members)) {
		if isUsers && i == s.items {
			shrunk["…"] = fmt.Sprintf("%d more", len(members)-i)
			break
		}
		if isUsers || slices.Contains(alwaysShown, name) || !isEmpty(members[name]) {
			shrunk[name] = s.shrink(members[name], place{name, isUsers || slices.Contains(usersObjects, name)})
		}
	}
	return shrunk
}

func isEmpty(value any) bool {
	switch value := value.(type) {
	case []any:
		return len(value) == 0
	case object:
		return len(value) == 0
	}
	return value == nil || value == ""
}

// fitting returns how many of some items fit a reply, leaving room for what surrounds them.
func fitting(items []any) int {
	room := maxReplyBytes - 2<<10
	for i, item := range items {
		if room -= len(encode(item)) + 1; room < 0 {
			return i
		}
	}
	return len(items)
}

func encode(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it is made of what was decoded
	return strings.TrimSuffix(text.String(), "\n")
}

// objectsIn returns the objects in a member that is a list.
func objectsIn(parent object, name string) (objects []object) {
	list, _ := parent[name].([]any)
	for _, item := range list {
		if found, ok := item.(object); ok {
			objects = append(objects, found)
		}
	}
	return objects
}

func drop(from object, names ...string) {
	for _, name := range names {
		delete(from, name)
	}
}
