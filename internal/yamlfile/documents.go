package yamlfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"sort"
	"strings"

	"go.yaml.in/yaml/v3"
)

var (
	// This is the library's one complaint that has no line. A search such as *timeout* causes it.
	unknownAnchor = regexp.MustCompile(`unknown anchor '(.*)' referenced`)
	// These have the line at which the enclosing list or object begins.
	unexpectedToken = regexp.MustCompile(`did not find expected (key|'-' indicator|',' or '.')$`)
	// JSON writers escape an emoji as two halves, which YAML refuses. An escaped backslash begins no escape.
	surrogatePair = regexp.MustCompile(`\\\\|(?i:\\ud[89ab]..\\ud[c-f]..)`)
)

// Documents parses a file of YAML or JSON, and returns those of its documents that are not empty.
func Documents(text []byte) ([]*yaml.Node, error) {
	if json.Valid(text) {
		text = surrogatePair.ReplaceAllFunc(text, joinSurrogates)
	}
	documents, err := parse(text)
	if err != nil {
		return nil, explain(err, text)
	}
	return documents, nil
}

func joinSurrogates(escape []byte) []byte {
	var character string
	if _ = json.Unmarshal(fmt.Appendf(nil, `"%s"`, escape), &character); character == `\` { // it is part of valid JSON
		return escape
	}
	return []byte(character)
}

func parse(text []byte) (documents []*yaml.Node, err error) {
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, err
		}
		if root := document.Content[0]; root.ShortTag() != "!!null" {
			documents = append(documents, root)
		}
	}
}

func explain(err error, text []byte) error {
	if anchor := unknownAnchor.FindStringSubmatch(err.Error()); anchor != nil {
		before, _, _ := bytes.Cut(text, []byte("*"+anchor[1]))
		return fmt.Errorf("line %d: no anchor is named %s; put text that begins with * in quotes", bytes.Count(before, []byte("\n"))+1, anchor[1])
	}
	cause := strings.TrimPrefix(err.Error(), "yaml: ")
	if unexpected := unexpectedToken.FindString(cause); unexpected != "" {
		cause = fmt.Sprintf("line %d: %s", lineOf(err, text), unexpected)
	}
	switch {
	case strings.HasSuffix(cause, "cannot start any token"):
		cause += "; indent with spaces, not tabs, and put text that begins with @, % or ` in quotes"
	case strings.Contains(cause, "did not find expected"), strings.Contains(cause, "mapping values are not allowed"):
		cause += `; check the indentation, and put single quotes around all of a text that begins with ", { or [, or has ": " in it`
	}
	return errors.New(cause)
}

// lineOf returns the first line after which a text can be cut, and still fail in the same way.
func lineOf(failure error, text []byte) int {
	ends := []int{0}
	for line := range bytes.Lines(text) {
		ends = append(ends, ends[len(ends)-1]+len(line))
	}
	return sort.Search(len(ends)-1, func(lines int) bool {
		_, err := parse(text[:ends[lines]])
		return err != nil && err.Error() == failure.Error()
	})
}
