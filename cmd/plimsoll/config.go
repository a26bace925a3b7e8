package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
	"go.yaml.in/yaml/v3"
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
	settings := map[string]string{}
	for key, value := range written {
		name := strings.ReplaceAll(strings.ToLower(key), "_", "-")
		if !slices.ContainsFunc(command.Selected().Flags, func(f *kong.Flag) bool { return f.Name == name && f != trace.Flag }) {
			return fmt.Errorf("%s, line %d: %q is not a setting; plimsoll serve --help lists them", path, value.Line, key)
		}
		if value = *cmp.Or(value.Alias, &value); value.Kind != yaml.ScalarNode {
			return fmt.Errorf("%s, line %d: %s takes a single value", path, value.Line, key)
		}
		if value.ShortTag() != "!!null" {
			settings[name] = value.Value
		}
	}
	command.AddResolver(kong.ResolverFunc(func(_ *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
		value, found := settings[flag.Name]
		if !found || slices.ContainsFunc(flag.Envs, func(name string) bool { return os.Getenv(name) != "" }) {
			return nil, nil
		}
		return value, nil
	}))
	return nil
}
