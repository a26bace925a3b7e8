package dialect

import "encoding/binary"

// weight is an estimate in hundredths of a token.
type weight int64

const token weight = 100

func (w weight) tokens() int64 { return int64((w + token - 1) / token) }

// class is a kind of character that tokenizers treat alike.
type class uint8

const (
	lower class = iota
	upper
	digit
	blank
	newline
	symbol
	alphabetic // of two bytes: accented Latin, Greek, Cyrillic, Hebrew, Arabic
	syllabic   // of three bytes, below CJK: Indic scripts, Thai, and signs
	ideograph  // of three bytes: Chinese, Japanese, Korean
	emoji      // of four bytes
)

func classOf(first byte) class {
	switch {
	case first-'a' < 26:
		return lower
	case first == ' ' || first == '\t':
		return blank
	case first-'A' < 26:
		return upper
	case first-'0' < 10:
		return digit
	case first < ' ':
		return newline
	case first < 0x80:
		return symbol
	case first < 0xe0:
		return alphabetic
	case first < 0xe2:
		return syllabic
	case first < 0xf0:
		return ideograph
	}
	return emoji
}

// weigh estimates the tokens of a text: so much for each character, and so much more for one that begins
// a run of its class. The weights are fitted to o200k_base on prose in many languages, code and JSON.
func weigh(text []byte) (w weight) {
	each := [...]weight{lower: 9, upper: 15, digit: 30, blank: 10, newline: 5, symbol: 21, alphabetic: 12, syllabic: 38, ideograph: 76, emoji: 224}
	begins := [...]weight{lower: 52, upper: 54, digit: 131, newline: 54, symbol: 46, alphabetic: 116, emoji: 0}
	before := blank
	for _, c := range text {
		if c&0xc0 == 0x80 {
			continue
		}
		class := classOf(c)
		if w += each[class]; class != before {
			w += begins[class]
		}
		before = class
	}
	return w
}

// ceiling is the most tokens that a text can be. No token is less than a byte. And every pair of the
// commonest small letters, or of a space and one, is a token, so byte-pair encoding joins at least one
// such pair in three. It takes eight bytes at a time, since a budget has the caller wait for it.
func ceiling(text []byte) weight {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	var pairs, before uint64
	for rest := text; len(rest) >= 8; rest = rest[8:] {
		word := binary.LittleEndian.Uint64(rest)
		within := func(low, high uint64) uint64 { // the top bit of each byte that is
			return (word&^highs + ones*(0x80-low)) &^ (word&^highs + ones*(0x7f-high)) &^ word & highs
		}
		letters := within('a', 'i') | within('l', 'p') | within('r', 'u')
		firsts := letters | within(' ', ' ')
		pairs += (letters & (firsts<<8 | before>>56)) >> 7 * ones >> 56
		before = firsts
	}
	return weight(uint64(len(text))-pairs/3) * token
}
