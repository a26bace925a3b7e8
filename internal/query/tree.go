// Package query turns the search syntax into a tree, and the tree into scoped SQL or a test of one record.
package query

import (
	"regexp"
	"slices"
	"strconv"

	"github.com/plimsoll/plimsoll/internal/patterns"
)

// Node is a parsed search: an And, an Or, a Not or a *Term.
type Node interface{ isNode() }

// And matches when all of its nodes do, so an empty one matches everything.
type And []Node

// Or matches when any of its nodes does.
type Or []Node

// Not matches when its node does not, as on a row without the field.
type Not struct{ Node Node }

// Operator is how a Term tests a field.
type Operator string

// The operators. On the message, Is and Like find words rather than test the whole.
const (
	Is      Operator = ""
	Like    Operator = "*"
	Matches Operator = "~"
	Exists  Operator = "exists"
	Fits    Operator = "==" // the message has the pattern
	Below   Operator = "<"
	AtMost  Operator = "<="
	Above   Operator = ">"
	AtLeast Operator = ">="
)

// accepts reports whether a comparison holds, given the sign of value minus bound.
func (o Operator) accepts(sign int) bool {
	return sign < 0 && o[0] == '<' || sign > 0 && o[0] == '>' || sign == 0 && len(o) == 2
}

// MessageField is the field of a term that names none.
const MessageField = "message"

// Term tests one field.
type Term struct {
	Field    string
	Operator Operator
	Value    string
	Pieces   []string // for Like, the text around the stars

	pattern  *regexp.Regexp     // for Like and Matches, and for Is on the message
	template *patterns.Template // for Fits
	bound    number             // for comparisons

	// What Match would otherwise work out for each record.
	own       string   // Value as an own field spells it
	spellings []string // the JSON of the values that Value equals
	needs     []clue   // of a message
}

func (And) isNode()   {}
func (Or) isNode()    {}
func (Not) isNode()   {}
func (*Term) isNode() {}

// Tests reports whether any term of a search is on a field.
func Tests(search Node, field string) bool {
	return slices.ContainsFunc(Terms(search), func(t *Term) bool { return t.Field == field })
}

// Terms returns the leaves of a search.
func Terms(search Node) (terms []*Term) {
	var nodes []Node
	switch node := search.(type) {
	case And:
		nodes = node
	case Or:
		nodes = node
	case Not:
		return Terms(node.Node)
	case *Term:
		return []*Term{node}
	}
	for _, node := range nodes {
		terms = append(terms, Terms(node)...)
	}
	return terms
}

// Attributes returns the names of the attributes that Match may look at for a search.
func Attributes(search Node) (names []string) {
	for _, term := range Terms(search) {
		names = append(names, term.Field)
		for _, path := range nestedPaths(term.Field) {
			names = append(names, path[0])
		}
		for _, other := range alternatives(term.Field, nil) {
			names = append(names, other.key)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Equal returns the search for the rows whose field, which is not the message, has a value.
func Equal(field, value string) Node {
	term := &Term{Field: field, Operator: Is, Value: value}
	_ = term.compilePattern() // only a pattern can be at fault
	return term
}

// SyntaxError says where a search went wrong.
type SyntaxError struct {
	Column  int // in characters, from 1
	Message string
}

func (e *SyntaxError) Error() string { return "column " + strconv.Itoa(e.Column) + ": " + e.Message }
