package genai

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/plimsoll/plimsoll/internal/event"
)

// maxPathSteps is past the deepest name of any convention.
const maxPathSteps = 12

// branch is a value that is put together from attributes with names such as 0.message.role.
type branch struct {
	leaf     json
	children map[string]*branch
}

// takeFlattened puts together and removes the attributes that are numbered after one of prefixes.
func (a *attributes) takeFlattened(prefixes ...string) json {
	var root branch
	for _, prefix := range prefixes {
		*a = slices.DeleteFunc(*a, func(attribute event.Attribute) bool {
			if !isNumbered(attribute.Key, prefix) {
				return false
			}
			if sideOf(attribute.Key) != vector {
				root.put(string(attribute.Key[len(prefix):]), attribute.Value)
			}
			return true
		})
	}
	return root.json()
}

func (b *branch) put(path string, value event.Value) {
	steps := strings.SplitN(path, ".", maxPathSteps)
	for i, step := range steps {
		if i > 0 && i < len(steps)-1 && isIndex(steps[i-1]) && isWrapper(step) {
			continue
		}
		if b.children == nil {
			b.children = map[string]*branch{}
		}
		if b.children[step] == nil {
			b.children[step] = new(branch)
		}
		b = b.children[step]
	}
	b.leaf = value.AppendJSON(nil)
	if len(steps) == 2 && steps[1] == "content" && value.Kind == event.String {
		b.leaf = spelledParts(value).or(b.leaf)
		if string(value.Text) == "null" {
			b.leaf = nil
		}
	}
}

// spelledParts returns the parts of a message that OpenLLMetry has written as a string, or nil if that is just text.
func spelledParts(content event.Value) json {
	if !json(content.Text).isArray() {
		return nil
	}
	switch parts := jsonOf(content); parts.first().object().get("type").string() {
	case "text", "input_text", "output_text", "thinking", "image", "image_url", "tool_use", "tool_result":
		return parts
	}
	return nil
}

func isIndex(step string) bool { return step != "" && strings.Trim(step, "0123456789") == "" }

// isWrapper reports whether step is one with which OpenInference repeats what a list is of.
func isWrapper(step string) bool {
	switch step {
	case "message", "message_content", "tool_call", "tool", "document", "embedding", "prompt", "completion":
		return true
	}
	return false
}

func (b *branch) json() json {
	if b.children == nil {
		return b.leaf
	}
	steps := slices.SortedFunc(maps.Keys(b.children), func(x, y string) int { return cmp.Or(cmp.Compare(len(x), len(y)), cmp.Compare(x, y)) })
	var (
		list    json
		members object
	)
	isList := slices.ContainsFunc(steps, isIndex)
	for _, step := range steps {
		if isList {
			list = list.with(b.children[step].json())
		} else {
			members = append(members, member{step, b.children[step].json()})
		}
	}
	return list.or(members.json())
}
