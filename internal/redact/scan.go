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
	hitOracle
	hitBearer
	hitBasic
	hitSQL
	hitPEM
	hitJWT
	hitColour // has no rule, but makes Text look behind the colour codes
	hitOctal  // the same for rsyslog's escapes
	hitName
	hitShape = hitName + len(nameAnchors)
)

// Every secret name in namePatterns contains one of these.
var nameAnchors = [...]string{
	"pass", "pwd", "secr", "toke", "auth", "cook", "cred", "cv[vc]", "sig[=%]", "gnat", "key",
}

// The anchors of the phrases, in any letter case.
var phraseAnchors = [hitName]string{
	hitURL: ":[/\\][/\\]", hitDSN: "@tcp", hitOracle: "hin:", hitBearer: "bear", hitBasic: "sic ",
	hitSQL: "iden", hitPEM: "-beg", hitJWT: "eyj", hitColour: "\x1b[[]", hitOctal: "#0[13][1235]",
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
	for c := range t.card {
		t.card[c] = cardCarry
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

const (
	cardComplete = 1 << (len(cardStart) - 1)
	// Every byte allows these bits, so that a card completed within a step of four still shows after it.
	cardCarry = 0b1110 * cardComplete
)

// next advances to the end of the next anchor and returns those that end there, or zero at the end.
func (s *scanner) next(text []byte) uint64 {
	first, second, third, fourth := &table.anchors[0], &table.anchors[1], &table.anchors[2], &table.anchors[3]
	cards := &table.card
	i, one, two, three, card := uint(s.at), s.one, s.two, s.three, s.card
	// Four steps of the loop below at once, for as long as nothing ends among them.
	for ; i+4 <= uint(len(text)); i += 4 {
		step := (*[4]byte)(text[i : i+4])
		a, b, c, d := step[0], step[1], step[2], step[3]
		hits := three&fourth[a] | two&third[a]&fourth[b] | one&second[a]&third[b]&fourth[c] | first[a]&second[b]&third[c]&fourth[d]
		nextCard := (card<<4 + 0b1111) & (cards[a]<<3 + 0b111) & (cards[b]<<2 + 0b11) & (cards[c]<<1 + 1) & cards[d]
		if hits != 0 || nextCard >= cardComplete {
			break
		}
		one, two, three, card = first[d], first[c]&second[d], first[b]&second[c]&third[d], nextCard
	}
	for ; i < uint(len(text)); i++ {
		c := text[i]
		hits := three & fourth[c]
		one, two, three, card = first[c], one&second[c], two&third[c], (card<<1+1)&cards[c]
		if hits != 0 || card >= cardComplete {
			*s = scanner{int(i) + 1, one, two, three, card &^ cardComplete}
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
			m.maskURLCredentials(start)
		case hit == hitDSN:
			m.maskDSNPassword(start)
		case hit == hitOracle:
			m.maskOraclePassword(end)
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
