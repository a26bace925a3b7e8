package sqlconsole

import (
	"slices"
	"strings"
)

// needsAllRows reports whether a query would be wrong if each shard ran it on its own rows, as ClickHouse has them do.
// In a RIGHT JOIN, for one, each would add the rows that only the others match.
func needsAllRows(tokens []token) bool {
	for i, t := range tokens {
		switch next := textAt(tokens, i+1); t.text {
		case "RIGHT", "FULL", "PASTE", "ANY":
			if next != "(" && next != "LEFT" {
				return true
			}
		case "RECURSIVE", "rowNumberInAllBlocks":
			return true
		}
	}
	return false
}

// gathered puts each view after a FROM into a subquery, whose rows are filtered on the shards and then come to one server.
func gathered(formatted string, tokens []token) string {
	var text strings.Builder
	copied := 0
	for i, t := range tokens {
		last := i + 1
		if textAt(tokens, last+1) == "." {
			last += 2
		}
		if t.text != "FROM" || textAt(tokens, i-1) == "DISTINCT" || last >= len(tokens) || !slices.Contains(viewNames(), tokens[last].name) {
			continue
		}
		from, to := tokens[i+1].offset, tokens[last].offset+len(tokens[last].text)
		text.WriteString(formatted[copied:from] + "(SELECT * FROM " + formatted[from:to] + ")")
		if copied = to; textAt(tokens, last+1) != "AS" {
			text.WriteString(" AS " + tokens[last].name)
		}
	}
	return text.String() + formatted[copied:]
}
