package logs_test

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// The oracle follows docs/search.md in the plainest way, and shares no code with the product.

// search is some syntax, and what it should match.
type search struct {
	text    string
	matches func(record) bool
}

func (r record) lookUp(field string) (any, bool) {
	switch {
	case field == "service":
		return r.service, true
	case field == "level":
		return r.level, true
	case field == "trace_id" && r.trace != [16]byte{}:
		return hex.EncodeToString(r.trace[:]), true
	}
	for _, values := range []map[string]any{r.attributes, r.resource} {
		if value, found := values[field]; found {
			return value, true
		}
	}
	outer, inner, _ := strings.Cut(field, ".")
	var members map[string]json.RawMessage
	if raw, isRaw := r.attributes[outer].(rawJSON); isRaw && json.Unmarshal([]byte(raw), &members) == nil && members[inner] != nil {
		return plain(members[inner]), true
	}
	return nil, false
}

func plain(raw json.RawMessage) any {
	var (
		text    string
		integer int64
	)
	switch {
	case raw[0] == '"' && json.Unmarshal(raw, &text) == nil:
		return text
	case raw[0] != 'n' && json.Unmarshal(raw, &integer) == nil:
		return integer
	}
	return rawJSON(raw)
}

var decimal = regexp.MustCompile(`^-?\d+(\.\d+)?$`)

func numberOf(value any) (*big.Rat, bool) {
	if f, isFloat := value.(float64); isFloat {
		return new(big.Rat).SetFloat64(f), true
	}
	if text := fmt.Sprint(value); decimal.MatchString(text) {
		return new(big.Rat).SetString(text)
	}
	return nil, false
}

func equal(value any, literal string) bool {
	switch value := value.(type) {
	case int64, float64:
		have, _ := numberOf(value)
		want, isNumber := numberOf(literal)
		return isNumber && json.Valid([]byte(literal)) && have.Cmp(want) == 0
	case rawJSON:
		var elements []json.RawMessage
		if value[0] == '[' && json.Unmarshal([]byte(value), &elements) == nil {
			return slices.ContainsFunc(elements, func(e json.RawMessage) bool { return equal(plain(e), literal) })
		}
		return value[0] != '{' && string(value) == literal
	}
	return fmt.Sprint(value) == literal
}

func glob(pattern, text []rune) bool {
	if len(pattern) == 0 {
		return len(text) == 0
	}
	if pattern[0] == star {
		return glob(pattern[1:], text) || len(text) > 0 && glob(pattern, text[1:])
	}
	return len(text) > 0 && pattern[0] == text[0] && glob(pattern[1:], text[1:])
}

// star stands for a wildcard, so that a literal * can be searched for too.
const star = '\uE000'

func inWord(r rune) bool {
	return (unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r)) && !unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
}

func sameLetter(a, b rune) bool {
	return strings.EqualFold(string(a), string(b)) && a < 128 == (b < 128)
}

var colour = regexp.MustCompile("\x1b\\[[0-9;]*m")

func hasWords(text string, pattern []rune) bool {
	message := []rune(colour.ReplaceAllString(text, "$0\x03")) // a colour code ends a word
	var matchesAt func(at, next int) bool
	matchesAt = func(at, next int) bool {
		switch {
		case next == len(pattern):
			return !inWord(pattern[next-1]) || at == len(message) || !inWord(message[at])
		case pattern[next] == star:
			return matchesAt(at, next+1) || at < len(message) && !strings.ContainsRune(" \t\n\r\f", message[at]) && matchesAt(at+1, next)
		}
		return at < len(message) && sameLetter(message[at], pattern[next]) && matchesAt(at+1, next+1)
	}
	for at := range message {
		if (!inWord(pattern[0]) || at == 0 || !inWord(message[at-1])) && matchesAt(at, 0) {
			return true
		}
	}
	return false
}
