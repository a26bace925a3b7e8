package redact

import (
	"encoding/binary"
	"encoding/hex"
	"math/bits"
	"slices"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/plimsoll/plimsoll/internal/event"
)

// jsonString is a string of JSON that anyone may have written.
type jsonString struct {
	written, content []byte // without its quotes
	open             bool   // the text ended first
	respelled        bool   // event.AppendJSONString would write it otherwise
}

// skipUnescaped returns the first position from i on of a byte that a JSON string must escape. It reads eight at a time.
func skipUnescaped(text []byte, i int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; i+8 <= len(text); i += 8 {
		word := binary.LittleEndian.Uint64(text[i:])
		// Flipping one bit makes the quote the only byte besides the control characters that is below 0x21.
		if found := ((word ^ ones*0x02 - ones*0x21) | (word ^ ones*'\\' - ones)) &^ word & highs; found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(text) && text[i] >= ' ' && text[i] != '"' && text[i] != '\\' {
		i++
	}
	return i
}

var (
	shortEscapes  = [256]byte{'"': '"', '\\': '\\', 'n': '\n', 'r': '\r', 't': '\t'}
	escapeLetters = [256]byte{'"': '"', '\\': '\\', '\n': 'n', '\r': 'r', '\t': 't'}
)

// readString reads the string whose opening quote precedes text. Content that has escapes is appended to scratch.
func readString(text []byte, scratch *[]byte) (s jsonString, ok bool) {
	i := skipUnescaped(text, 0)
	if i == len(text) || text[i] == '"' {
		return jsonString{written: text[:i], content: text[:i], open: i == len(text)}, true
	}
	base := len(*scratch)
	out := append(*scratch, text[:i]...)
	for i < len(text) && text[i] != '"' {
		if text[i] != '\\' {
			return s, false
		}
		if c := shortEscapes[byteAt(text, i+1)]; c != 0 {
			out, i = append(out, c), i+2
		} else if char, size := readEscape(text[i:]); size > 0 {
			out, i, s.respelled = utf8.AppendRune(out, char), i+size, true
		} else if len(text)-i < len(`\u0000`) && !slices.Contains(text[i:], '"') {
			i = len(text)
		} else {
			return s, false
		}
		if byteAt(text, i) != '\\' {
			end := skipUnescaped(text, i)
			out, i = append(out, text[i:end]...), end
		}
	}
	*scratch = out
	s.written, s.content, s.open = text[:i], out[base:], i == len(text)
	return s, true
}

// readEscape reads an escape other than the shortEscapes. Half of a surrogate pair is not a character.
func readEscape(text []byte) (char rune, size int) {
	const unitSize = len(`\u0000`)
	switch byteAt(text, 1) {
	case '/':
		return '/', 2
	case 'b':
		return '\b', 2
	case 'f':
		return '\f', 2
	}
	unit := func(text []byte) rune {
		var pair [2]byte
		if len(text) < unitSize || !hasPrefix(text, `\u`) {
			return -1
		}
		if _, err := hex.Decode(pair[:], text[2:unitSize]); err != nil {
			return -1
		}
		return rune(binary.BigEndian.Uint16(pair[:]))
	}
	if char = unit(text); char < 0 {
		return 0, 0
	}
	if utf16.IsSurrogate(char) {
		if char = utf16.DecodeRune(char, unit(text[unitSize:])); char != utf8.RuneError {
			return char, 2 * unitSize
		}
	}
	return char, unitSize
}

// appendQuoted is event.AppendJSONString, made quicker for long text.
func appendQuoted(dst, text []byte) []byte {
	dst = append(dst, '"')
	for {
		end := skipUnescaped(text, 0)
		if dst = append(dst, text[:end]...); end == len(text) {
			return append(dst, '"')
		}
		if letter := escapeLetters[text[end]]; letter != 0 {
			dst, text = append(dst, '\\', letter), text[end+1:]
			continue
		}
		var room [len(`"\u0000"`)]byte
		quoted := event.AppendJSONString(room[:0], text[end:end+1])
		dst, text = append(dst, quoted[1:len(quoted)-1]...), text[end+1:]
	}
}
