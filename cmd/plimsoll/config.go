package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
	"go.yaml.in/yaml/v3"

	"github.com/plimsoll/plimsoll/internal/yamlfile"
)

// configFile is the path of a file of settings. Flags and variables win over it.
type configFile string

// BeforeResolve is kong's hook for a flag that supplies the values of others.
func (configFile) BeforeResolve(command *kong.Context, trace *kong.Path) error {
	path := string(command.FlagValue(trace.Flag).(configFile))
	if path == "" {
		return nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return fmt.Errorf("--config: %w", err)
	}
	var written map[string]yaml.Node
	for documents := yaml.NewDecoder(bytes.NewReader(text)); err == nil; {
		err = documents.Decode(&written)
	}
	if !errors.Is(err, io.EOF) {
		return fmt.Errorf("%s must be YAML lines such as listen: 127.0.0.1:4318 (%s)", path, strings.Join(strings.Fields(err.Error()), " "))
	}
	settings, lists := map[string]string{}, map[string]reflect.Value{}
	for key, value := range written {
		name := yamlfile.Spelling(key)
		flag := findSetting(command, name)
		if flag == nil {
			return fmt.Errorf("%s, line %d: %q is not a setting; plimsoll serve --help lists them", path, value.Line, key)
		}
		if value = *cmp.Or(value.Alias, &value); value.ShortTag() == "!!null" {
			continue
		}
		if list := reflect.New(flag.Target.Type()); list.Type().Implements(reflect.TypeFor[yaml.Unmarshaler]()) {
			if err := value.Decode(list.Interface()); err != nil {
				return fmt.Errorf("%s, %s: %w", path, key, err)
			}
			lists[name] = list.Elem()
		} else if settings[name], err = settingText(flag, value); err != nil {
			return fmt.Errorf("%s, line %d: %s %w", path, value.Line, key, err)
		}
	}
	command.AddResolver(kong.ResolverFunc(func(_ *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
		if slices.ContainsFunc(flag.Envs, func(name string) bool { return os.Getenv(name) != "" }) {
			return nil, nil
		}
		if list, found := lists[flag.Name]; found { // already decoded, with the file's anchors and line numbers
			flag.Target.Set(list)
		} else if value, found := settings[flag.Name]; found {
			return value, nil
		}
		return nil, nil
	}))
	return nil
}

// findSetting looks among the server's flags, since other verbs read the server's file too.
func findSetting(command *kong.Context, name string) *kong.Flag {
	for _, verb := range command.Model.Children {
		for _, flag := range verb.Flags {
			if verb.Name == "serve" && flag.Name == name && name != "config" {
				return flag
			}
		}
	}
	return nil
}

// settingText gives the items of a list a line each.
func settingText(flag *kong.Flag, value yaml.Node) (string, error) {
	var items []string
	switch {
	case value.Kind == yaml.ScalarNode:
		return value.Value, nil
	case flag.Target.Kind() != reflect.Slice:
		return "", errors.New("takes a single value")
	case value.Decode(&items) != nil:
		return "", errors.New("takes a list of plain values")
	}
	return strings.Join(items, "\n"), nil
}
