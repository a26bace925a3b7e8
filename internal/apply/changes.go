package apply

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

const (
	projectKind, pipelineKind = "project", "pipeline"
	created, updated, deleted = "create", "update", "delete"
)

// ConfigurationChange is one thing that applying a configuration does.
type ConfigurationChange struct {
	Project     string            `json:"project"`
	Kind        string            `json:"kind" enum:"project,pipeline,channel,alert,dashboard"`
	Name        string            `json:"name"`
	Action      string            `json:"action" enum:"create,update,delete"`
	Differences []FieldDifference `json:"differences" nullable:"false" doc:"Of an update, or of a new project from the defaults. A channel's secrets are not among them."`
}

// FieldDifference is a value that changes. From or To is missing where the field is.
type FieldDifference struct {
	Field string          `json:"field"`
	From  json.RawMessage `json:"from,omitempty"`
	To    json.RawMessage `json:"to,omitempty"`
}

func (p *plan) note(kind, name, action string, before, after any) {
	p.changes = append(p.changes, ConfigurationChange{p.after.Name, kind, name, action, differences(before, after)})
}

// differences compares two values as the API shows them.
func differences(before, after any) []FieldDifference {
	return appendDifferences([]FieldDifference{}, "", asJSON(before), asJSON(after))
}

// asJSON does not escape < and >, which searches are full of.
func asJSON(value any) json.RawMessage {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it came from JSON
	return text.Bytes()
}

func appendDifferences(all []FieldDifference, path string, from, to json.RawMessage) []FieldDifference {
	if bytes.Equal(from, to) {
		return all
	}
	if old, next, are := bothAs[map[string]json.RawMessage](from, to); are {
		names := slices.AppendSeq(slices.Collect(maps.Keys(old)), maps.Keys(next))
		slices.Sort(names)
		for _, name := range slices.Compact(names) {
			all = appendDifferences(all, strings.TrimPrefix(path+"."+name, "."), old[name], next[name])
		}
		return all
	}
	if old, next, are := bothAs[[]json.RawMessage](from, to); are {
		for i := range max(len(old), len(next)) {
			all = appendDifferences(all, fmt.Sprintf("%s[%d]", path, i), itemAt(old, i), itemAt(next, i))
		}
		return all
	}
	return append(all, FieldDifference{path, from, to})
}

func bothAs[Shape any](from, to json.RawMessage) (old, next Shape, are bool) {
	are = json.Unmarshal(from, &old) == nil && json.Unmarshal(to, &next) == nil
	return old, next, are
}

func itemAt(list []json.RawMessage, i int) json.RawMessage {
	if i >= len(list) {
		return nil
	}
	return list[i]
}
