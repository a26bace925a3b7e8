package sourcemaps

import (
	"cmp"
	"regexp"
	"slices"
	"sort"
	"strings"
)

const (
	anonymous    = "<anonymous>"
	maxNameBytes = 200
	// A name in an engine's message is in the statement that failed.
	nearbySegments = 30

	identifier = `[\p{L}_$#][\p{L}\p{N}_$]*`
)

var (
	leadingName  = regexp.MustCompile(`^(?:(?:export|default|const|let|var|class|function|async|static|get|set|public|private|protected|readonly|override)\s+|\*\s*)*(` + identifier + `)`)
	declaredName = regexp.MustCompile(`^(?:export\s+)?(?:default\s+)?(?:async\s+)?function\b\s*\*?\s*(` + identifier + `)`)
	// What precedes a function, or its parameters, that has a name in the source.
	precedingName = regexp.MustCompile(`(?:\bfunction\b\s*\*?\s*(` + identifier + `)\s*\(?|\b(?:const|let|var)\s+(` + identifier + `)\s*(?::[^=]+)?=\s*(?:async\s*)?\(?)$`)
	// The messages in which engines spell out an expression without quotes.
	engineMessage = regexp.MustCompile(`^(?:can't access property "[^"]*", )?([\w$]{1,4})(?:[.(\[]\S*)? is (?:not a function|not a constructor|not (?:async )?iterable|undefined|null)\b`)
)

// functionAt returns the source's name for the function around a position of the built file.
// The map's own name there would be that of whatever is called or thrown.
func (b *build) functionAt(p position) string {
	after := sort.Search(len(b.functions), func(i int) bool { return b.functions[i].start.compare(p) > 0 })
	for i := range slices.Backward(b.functions[:after]) {
		if f := &b.functions[i]; p.compare(f.end) < 0 {
			return clean(b.nameOf(f), maxNameBytes)
		}
	}
	return anonymous
}

func (b *build) nameOf(f *function) string {
	name, class := b.original(f.name), b.original(f.class)
	switch {
	case name == "":
		return cmp.Or(b.nameInSource(f.start), anonymous)
	case class == "":
		return name
	case name == "constructor":
		return "new " + class
	default:
		return class + "." + name
	}
}

func (b *build) original(l label) string {
	s := b.startingAt(l.at)
	if l.text == "" || s == nil {
		return l.text
	}
	if s.name >= 0 {
		return b.names[s.name]
	}
	_, text := b.sources[s.source].split(s.original)
	if found := leadingName.FindStringSubmatch(text); found != nil && found[1] != "function" && found[1] != "class" {
		return found[1]
	}
	return l.text
}

// nameInSource finds the name of a function that lost it when the minifier moved it to its only use.
func (b *build) nameInSource(start position) string {
	s := b.startingAt(start)
	if s == nil {
		return ""
	}
	before, after := b.sources[s.source].split(s.original)
	if found := declaredName.FindStringSubmatch(after); found != nil {
		return found[1]
	}
	if found := precedingName.FindStringSubmatch(before); found != nil {
		return found[1] + found[2]
	}
	return ""
}

// calledAt returns the source's name for what is called at a position, if the map has it.
func (b *build) calledAt(p position) string {
	if i := b.at(p); i >= 0 && b.segments[i].name >= 0 {
		return clean(b.names[b.segments[i].name], maxNameBytes)
	}
	return ""
}

// unminify returns the source's name for a short one that is used near a position, or else that name.
func (b *build) unminify(name string, p position) string {
	var short [len(segment{}.minified)]byte
	centre := b.at(p)
	// A segment without a minified name has zeros in its place, and may have no name at all.
	if copy(short[:], name) < len(name) || short[0] == 0 || centre < 0 {
		return name
	}
	for distance := range nearbySegments {
		for _, i := range [...]int{centre - distance, centre + distance} {
			if i >= 0 && i < len(b.segments) && b.segments[i].minified == short {
				return clean(b.names[b.segments[i].name], maxNameBytes)
			}
		}
	}
	return name
}

// unminifyMessage turns "t.pay is not a function" into "cart.pay is not a function", which the next build says too.
func (b *build) unminifyMessage(message string, p position) string {
	if !strings.Contains(message, " is ") {
		return message
	}
	found := engineMessage.FindStringSubmatchIndex(message)
	if found == nil {
		return message
	}
	return message[:found[2]] + b.unminify(message[found[2]:found[3]], p) + message[found[3]:]
}
