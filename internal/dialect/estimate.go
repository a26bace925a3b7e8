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
	each := [...]weight{lower: 5, upper: 20, digit: 30, blank: 1, newline: 0, symbol: 20, alphabetic: 25, syllabic: 35, ideograph: 75, emoji: 150}
	begins := [...]weight{lower: 80, upper: 20, digit: 110, blank: 0, newline: 50, symbol: 55, alphabetic: 30, emoji: 0}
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

// ceiling is the most tokens that a text can be. No token is less than a byte, and a tokenizer leaves no
// two small letters, or a space and one, as two tokens, so at least one in three such pairs is joined.
func ceiling(text []byte) weight {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	within := func(word uint64, low, high byte) uint64 { // the top bit of each byte that is
		ascii := word &^ highs
		return (ascii + ones*uint64(0x80-low)) &^ (ascii + ones*uint64(0x7f-high)) &^ word & highs
	}
	var pairs uint64
	for rest := text; len(rest) > 8; rest = rest[8:] {
		first, second := binary.LittleEndian.Uint64(rest), binary.LittleEndian.Uint64(rest[1:])
		pairs += ((within(first, 'a', 'z') | within(first, ' ', ' ')) & within(second, 'a', 'z')) >> 7 * ones >> 56
	}
	return weight(uint64(len(text))-pairs/3) * token
}
