// Package yamlfile reads what people write in YAML into Go's types, and remembers the line of each field.
package yamlfile

import (
	"cmp"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

const (
	// Of all values with their paths. Two thousand dashboards have a quarter of this.
	maxSize = 64 << 20
	// The library compares each key of an object with every other.
	maxKeys = 1000
	// envTag marks the name of an environment variable, which stands for its value.
	envTag = "!env"
	// ownPrefix begins the keys that only hold anchors.
	ownPrefix = "x-"
)

// Lines holds the line of each field that was written, by a path such as alerts[2].name.
type Lines map[string]int

// Of returns the line of a field, or else of the nearest one around it.
func (l Lines) Of(path string) int {
	for l[path] == 0 && path != "" {
		path = path[:max(0, strings.LastIndexAny(path, ".["))]
	}
	return l[path]
}

// Spelling is the same for keys that differ only in letter case, or in _ for -.
func Spelling(key string) string { return strings.ReplaceAll(strings.ToLower(key), "_", "-") }

// Read fills the value that into points to. The keys are the yaml tags of its fields, or else their json tags, and any other is refused.
// Keys, and the choices of an enum tag, may have any Spelling.
func Read(node *yaml.Node, into any) (Lines, error) {
	lines := Lines{"": node.Line}
	return lines, (&reader{lines: lines}).read(node, reflect.ValueOf(into).Elem(), "")
}

type reader struct {
	lines Lines
	size  int
}

func mistake(at *yaml.Node, format string, args ...any) error {
	return fmt.Errorf("line %d: %s", at.Line, fmt.Sprintf(format, args...))
}

func (r *reader) read(node *yaml.Node, into reflect.Value, path string) error {
	node, err := resolve(node)
	if err != nil {
		return err
	}
	if r.size += len(path) + len(node.Value); r.size > maxSize {
		return mistake(node, "this comes to more than %d MiB, counting an alias each time that it is used", maxSize>>20)
	}
	if node.ShortTag() == "!!null" {
		return nil
	}
	switch target := into.Addr().Interface().(type) {
	case encoding.TextUnmarshaler, *time.Duration, *bool, *any:
		return decode(node, target)
	case json.Unmarshaler:
		return decodeAsJSON(node, target)
	}
	switch into.Kind() {
	case reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		return r.read(node, into.Elem(), path)
	case reflect.Struct:
		return r.readFields(node, into, path)
	case reflect.Map:
		return r.readMap(node, into, path)
	case reflect.Slice:
		return r.readList(node, into, path)
	default:
		return readScalar(node, into)
	}
}

// resolve returns what an alias or the name of a variable stands for.
func resolve(node *yaml.Node) (*yaml.Node, error) {
	switch node = cmp.Or(node.Alias, node); {
	case node.Tag == envTag && os.Getenv(node.Value) == "":
		return nil, mistake(node, "the environment variable %q is not set", node.Value)
	case node.Tag == envTag:
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: os.Getenv(node.Value), Line: node.Line}, nil
	case !strings.HasPrefix(node.ShortTag(), "!!"):
		return nil, mistake(node, "the only tag is %s, not %s; put text that begins with ! in quotes", envTag, node.Tag)
	}
	return node, nil
}

func decode(node *yaml.Node, into any) error {
	err := node.Decode(into)
	if mistyped, is := errors.AsType[*yaml.TypeError](err); is {
		return errors.New(mistyped.Errors[0]) // which has the line
	} else if err != nil {
		return mistake(node, "%v", err)
	}
	return nil
}

func decodeAsJSON(node *yaml.Node, into json.Unmarshaler) error {
	var value any
	if err := decode(node, &value); err != nil {
		return err
	}
	text, err := json.Marshal(value)
	if err = cmp.Or(err, into.UnmarshalJSON(text)); err != nil {
		return mistake(node, "%v", err)
	}
	return nil
}

// readScalar reads numbers itself, since the library takes 030 for 24 and cuts 1.5 to 1.
func readScalar(node *yaml.Node, into reflect.Value) error {
	if node.Kind != yaml.ScalarNode {
		return mistake(node, "expected a single value; put text that begins with { or [ in quotes")
	}
	digits := strings.ReplaceAll(node.Value, "_", "")
	whole, notWhole := strconv.ParseInt(digits, 10, 64)
	switch {
	case into.CanFloat():
		number, err := strconv.ParseFloat(digits, 64)
		if err != nil || math.IsInf(number, 0) || math.IsNaN(number) {
			return mistake(node, "expected a number such as 1500 or 0.5, not %q", node.Value)
		}
		into.SetFloat(number)
	case !into.CanInt() && !into.CanUint():
		return decode(node, into.Addr().Interface())
	case notWhole != nil:
		return mistake(node, "expected a whole number, not %q", node.Value)
	case into.CanInt() && !into.OverflowInt(whole):
		into.SetInt(whole)
	case into.CanUint() && whole >= 0 && !into.OverflowUint(uint64(whole)):
		into.SetUint(uint64(whole))
	default:
		return mistake(node, "%d is out of range", whole)
	}
	return nil
}

func (r *reader) readList(node *yaml.Node, into reflect.Value, path string) error {
	if node.Kind != yaml.SequenceNode {
		return mistake(node, "expected a list, with a dash before each item or in [brackets]")
	}
	into.Set(reflect.MakeSlice(into.Type(), len(node.Content), len(node.Content)))
	for i, item := range node.Content {
		path := fmt.Sprintf("%s[%d]", path, i)
		r.lines[path] = item.Line
		if err := r.read(item, into.Index(i), path); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) readFields(node *yaml.Node, into reflect.Value, path string) error {
	fields := map[string]reflect.StructField{}
	for _, field := range reflect.VisibleFields(into.Type()) {
		if name, _, _ := strings.Cut(cmp.Or(field.Tag.Get("yaml"), field.Tag.Get("json")), ","); name != "" && name != "-" {
			fields[name] = field
		}
	}
	names := slices.Sorted(maps.Keys(fields))
	if node.Kind != yaml.MappingNode {
		return mistake(node, "expected keys and values, of %s", strings.Join(names, ", "))
	}
	return eachMember(node, func(key, value *yaml.Node) error {
		known := slices.IndexFunc(names, func(name string) bool { return Spelling(name) == Spelling(key.Value) })
		if known < 0 && strings.HasPrefix(key.Value, ownPrefix) {
			return nil
		} else if known < 0 {
			return mistake(key, "%q is not one of %s", key.Value, strings.Join(names, ", "))
		}
		field := fields[names[known]]
		member := into.FieldByIndex(field.Index)
		err := r.readMember(key, value, member, path, names[known])
		for choice := range strings.SplitSeq(field.Tag.Get("enum"), ",") {
			if member.Kind() == reflect.String && Spelling(choice) == Spelling(member.String()) {
				member.SetString(choice)
			}
		}
		return err
	})
}

func (r *reader) readMap(node *yaml.Node, into reflect.Value, path string) error {
	if node.Kind != yaml.MappingNode {
		return mistake(node, "expected keys and values")
	}
	into.Set(reflect.MakeMap(into.Type()))
	return eachMember(node, func(key, value *yaml.Node) error {
		item := reflect.New(into.Type().Elem()).Elem()
		err := r.readMember(key, value, item, path, key.Value)
		into.SetMapIndex(reflect.ValueOf(key.Value).Convert(into.Type().Key()), item)
		return err
	})
}

func (r *reader) readMember(key, value *yaml.Node, into reflect.Value, path, name string) error {
	path = strings.TrimPrefix(path+"."+name, ".")
	if first := r.lines[path]; first != 0 {
		return mistake(key, "%s was already given on line %d", name, first)
	}
	r.lines[path] = key.Line
	return r.read(value, into, path)
}

// eachMember visits an object's own keys in order, and then those that << merges in.
func eachMember(object *yaml.Node, visit func(key, value *yaml.Node) error) error {
	if len(object.Content) > 2*maxKeys {
		return mistake(object, "an object may have %d keys", maxKeys)
	}
	var members map[string]yaml.Node
	if err := decode(object, &members); err != nil {
		return err
	}
	for pair := range slices.Chunk(object.Content, 2) {
		if pair[0].ShortTag() == "!!merge" {
			continue
		}
		if err := visit(pair[0], pair[1]); err != nil {
			return err
		}
		delete(members, pair[0].Value)
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		value := members[name]
		if err := visit(&yaml.Node{Value: name, Line: value.Line}, &value); err != nil {
			return err
		}
	}
	return nil
}
