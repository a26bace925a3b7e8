package app

import (
	"go.yaml.in/yaml/v3"

	"github.com/plimsoll/plimsoll/internal/yamlfile"
)

// Objects is a setting that is a list of objects, whose keys are the tags of T. The configuration
// file has the list itself, and a flag or a variable has its text, as YAML or JSON. Tag the field sep:"none".
type Objects[T any] []T

// UnmarshalText implements encoding.TextUnmarshaler.
func (o *Objects[T]) UnmarshalText(text []byte) error { return yaml.Unmarshal(text, o) }

// UnmarshalYAML implements yaml.Unmarshaler. It refuses keys that T does not have.
func (o *Objects[T]) UnmarshalYAML(list *yaml.Node) error {
	_, err := yamlfile.Read(list, (*[]T)(o))
	return err
}
