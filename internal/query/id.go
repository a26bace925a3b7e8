package query

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// ID is an id that somebody pasted, with the ways in which it may have been stored.
type ID struct {
	Text      string // without what came along with it
	Spellings []string
	// Trace is the id as a trace's would be stored, if it could be one. Span is set if it named a span of that trace too.
	Trace, Span string
}

var (
	hexID = regexp.MustCompile(`^(?:0x)?([0-9a-f]{16}|[0-9a-f]{32}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})$`)
	// The headers of W3C, B3, Sentry and Jaeger, with or without their names.
	traceHeader = regexp.MustCompile(`^(?:[a-z3-]+["']?[:=]["']?)?((?:[0-9a-f]{2}-)?([0-9a-f]{32}|[0-9a-f]{16})[-:]([0-9a-f]{16})(?:[-:][0-9a-f]+)*)$`)
	xRayHeader  = regexp.MustCompile(`^(?:x-amzn-trace-id:)?(?:root=)?(1-([0-9a-f]{8})-([0-9a-f]{24}))(?:;.*)?$`)
)

// ParseID reads an id as people paste one. Its Text is empty if there is none.
func ParseID(pasted string) ID {
	text := strings.TrimFunc(pasted, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.In(r, unicode.Cf, unicode.Pi, unicode.Pf) || strings.ContainsRune("\"'`,;.#()[]{}<>", r)
	})
	id := ID{Text: text, Spellings: []string{text, strings.ToLower(text), strings.ToUpper(text)}}
	compact := strings.ToLower(strings.Join(strings.Fields(text), "")) // a long id is often copied with a line break
	if match := hexID.FindStringSubmatch(compact); match != nil {
		id.Text = match[1]
		id.Spellings = append(id.Spellings, id.Text)
		id.setTrace(strings.ReplaceAll(id.Text, "-", ""))
	} else if match := traceHeader.FindStringSubmatch(compact); match != nil {
		id = ID{Text: match[2], Spellings: []string{match[1]}, Span: match[3]}
		id.setTrace(match[2])
	} else if match := xRayHeader.FindStringSubmatch(compact); match != nil {
		id = ID{Text: match[1], Spellings: []string{match[1]}}
		id.setTrace(match[2] + match[3])
	} else if whole := strings.TrimSpace(pasted); text != "" { // in case the punctuation is part of it
		id.Spellings = append(id.Spellings, whole)
	}
	slices.Sort(id.Spellings)
	id.Spellings = slices.Compact(id.Spellings)
	return id
}

// setTrace takes 16 or 32 hexadecimal digits. The latter may have been stored as a UUID.
func (id *ID) setTrace(digits string) {
	id.Trace = strings.Repeat("0", 32-len(digits)) + digits
	id.Spellings = append(id.Spellings, digits, strings.ToUpper(digits))
	if len(digits) == 32 {
		uuid := strings.Join([]string{digits[:8], digits[8:12], digits[12:16], digits[16:20], digits[20:]}, "-")
		id.Spellings = append(id.Spellings, uuid, strings.ToUpper(uuid))
	}
}

// folded returns the spellings to try where letter case does not matter, leaving out those that contain another.
func (id ID) folded() (spellings []string) {
	lower := func(text string) bool { return text == strings.ToLower(text) }
	for _, text := range id.Spellings {
		contained := func(other string) bool { return other != text && lower(other) && strings.Contains(text, other) }
		if lower(text) && !slices.ContainsFunc(id.Spellings, contained) {
			spellings = append(spellings, text)
		}
	}
	return spellings
}
