package redact

import (
	"math/bits"
	"strings"
)

const anchorLength = 4

// The bits of a scanner's hits. The shapes follow, one bit each.
const (
	hitCard = iota
	hitURL
	hitDSN
	hitBearer
	hitBasic
	hitSQL
	hitPEM
	hitJWT
	hitName
	hitShape = hitName + len(nameAnchors)
)

// Every secret name in namePatterns contains one of these.
var nameAnchors = [...]string{
	"pass", "pwd", "secr", "toke", "auth", "cook", "cred", "cv[vc]", "sig[=%]", "gnat", "key",
}

// The anchors of the phrases, in any letter case.
var phraseAnchors = [hitName]string{
	hitURL: ":[/\\][/\\]", hitDSN: "@tcp", hitBearer: "bear", hitBasic: "sic ",
	hitSQL: "iden", hitPEM: "-beg", hitJWT: "eyj",
}

// pattern gives the bytes allowed at each position.
type pattern []*byteSet

// patternOf reads literal text in which [abc] stands for any one of a, b and c.
func patternOf(source string) pattern {
	var p pattern
	for source != "" {
		members, rest := source[:1], source[1:]
		if members == "[" {
			members, rest, _ = strings.Cut(rest, "]")
		}
		p, source = append(p, setOf(members)), rest
	}
	return p
}

func (p pattern) begins(text []byte) bool {
	for i, allowed := range p {
		if i >= len(text) || !allowed[text[i]] {
			return false
		}
	}
	return true
}

func (p pattern) folded() pattern {
	for _, allowed := range p {
		for i := range len(lowerChars) {
			allowed[upperChars[i]] = allowed[lowerChars[i]]
		}
	}
	return p
}

// scanTable holds, for each byte, the anchors that allow it at each of their positions, and the
// positions of cardStart that allow it.
type scanTable struct {
	anchors [anchorLength][256]uint64
	card    [256]uint64
}

var table = newScanTable()

func newScanTable() (t scanTable) {
	for hit := hitURL; hit < hitName; hit++ {
		t.add(hit, patternOf(phraseAnchors[hit]).folded())
	}
	for i, anchor := range nameAnchors {
		t.add(hitName+i, patternOf(anchor).folded())
	}
	for i := range shapes {
		t.add(hitShape+i, shapes[i].marker)
	}
	for position, allowed := range cardStart {
		allowed.mark(&t.card, position)
	}
	return t
}

func (t *scanTable) add(hit int, p pattern) {
	for position := range anchorLength {
		allowed := anyByte
		if position < len(p) {
			allowed = p[position]
		}
		allowed.mark(&t.anchors[position], hit)
	}
}

func (s *byteSet) mark(column *[256]uint64, bit int) {
	for c, member := range s {
		if member {
			column[c] |= 1 << bit
		}
	}
}

// A shape too many for a bit of its own fails to compile here.
const _ uint64 = 1 << (hitShape + len(shapes) - 1)

// scanner matches all anchors at once, a bit for each, without a branch that depends on the text
// until one is complete.
type scanner struct {
	at int
	// The anchors whose first one, two and three bytes precede at.
	one, two, three uint64
	// Bit n says that the first n+1 positions of cardStart precede at. A text's start counts as the first.
	card uint64
}

// next advances to the end of the next anchor and returns those that end there, or zero at the end.
func (s *scanner) next(text []byte) uint64 {
	const cardComplete = 1 << (len(cardStart) - 1)
	t, one, two, three, card := &table, s.one, s.two, s.three, s.card
	for i := uint(s.at); i < uint(len(text)); i++ {
		c := text[i]
		hits := three & t.anchors[3][c]
		three = two & t.anchors[2][c]
		two = one & t.anchors[1][c]
		one = t.anchors[0][c]
		card = (card<<1 + 1) & t.card[c]
		if hits != 0 || card >= cardComplete {
			*s = scanner{int(i) + 1, one, two, three, card}
			return hits | card/cardComplete<<hitCard
		}
	}
	return 0
}

// inspect runs the rules whose anchors end at end.
func (m *masker) inspect(hits uint64, end int) {
	for start := end - anchorLength; hits != 0; hits &= hits - 1 {
		switch hit := bits.TrailingZeros64(hits); {
		case hit >= hitShape:
			m.maskShape(&shapes[hit-hitShape], start)
		case hit >= hitName:
			m.maskNamed(start)
		case hit == hitCard:
			m.maskCard(end - len(cardStart) + 1)
		case hit == hitURL:
			m.maskURLPassword(start)
		case hit == hitDSN:
			m.maskDSNPassword(start)
		case hit == hitBearer:
			m.maskBearer(start)
		case hit == hitBasic:
			m.maskBasic(end)
		case hit == hitSQL:
			m.maskIdentifiedBy(start)
		case hit == hitPEM:
			m.maskPrivateKey(start)
		case hit == hitJWT:
			m.maskJWT(start)
		}
	}
}
