package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// This is the library's one complaint that has no line. A search such as *timeout* causes it.
var unknownAnchor = regexp.MustCompile(`unknown anchor '(.*)' referenced`)

// Documents parses a file of YAML or JSON, and returns those of its documents that are not empty.
func Documents(text []byte) (documents []*yaml.Node, err error) {
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, explain(err, text)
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
	if strings.HasSuffix(cause, "cannot start any token") {
		cause += "; indent with spaces, not tabs, and put text that begins with @, % or ` in quotes"
	}
	return errors.New(cause)
}
