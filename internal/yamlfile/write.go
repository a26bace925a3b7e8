package yamlfile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// Write writes a JSON value as YAML, with its keys in their order.
func Write(out io.Writer, value json.RawMessage) error {
	tokens := json.NewDecoder(bytes.NewReader(value))
	tokens.UseNumber()
	root, err := nextNode(tokens)
	if err != nil {
		return err
	}
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	return cmp.Or(encoder.Encode(root), encoder.Close())
}

func nextNode(tokens *json.Decoder) (*yaml.Node, error) {
	token, err := tokens.Token()
	node := &yaml.Node{Kind: yaml.ScalarNode}
	switch token := token.(type) {
	case nil:
		node.Value = "null"
	case string:
		// The library's blocks lose white space at the start of a text.
		if node.SetString(token); strings.IndexFunc(token, unicode.IsSpace) == 0 {
			node.Style = yaml.DoubleQuotedStyle
		}
	case json.Delim:
		if node.Kind = yaml.SequenceNode; token == '{' {
			node.Kind = yaml.MappingNode
		}
		for tokens.More() {
			child, err := nextNode(tokens)
			if err != nil {
				return nil, err
			}
			node.Content = append(node.Content, child)
		}
		_, err = tokens.Token()
	default:
		node.Value = fmt.Sprint(token)
	}
	return node, err
}
