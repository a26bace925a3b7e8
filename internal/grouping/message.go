package grouping

import (
	"strings"
	"unicode/utf8"

	"github.com/plimsoll/plimsoll/internal/opaque"
)

const (
	// One placeholder stands for every kind of value, since a short hash may happen to be a number.
	placeholder = "<*>"
	// What tells messages apart is at their start. The bound is on the result, so that the length of
	// a value does not move it.
	maxNormalised = 400
	// Text past this is not read at all.
	maxScanned = 16 << 10
)

// appendNormalised appends the headline of a message, with a placeholder for each run of values.
func appendNormalised(dst []byte, message string) []byte {
	text := headline(withoutColours(message[:min(len(message), maxScanned)]))
	start, afterValue := len(dst), -1 // afterValue is the end of a placeholder that only separators follow
	for i := 0; i < len(text) && len(dst)-start < maxNormalised; {
		size, value := tokenAt(text, i)
		switch c := text[i]; {
		case value && afterValue >= 0:
			dst = dst[:afterValue]
		case value:
			dst = append(dst, placeholder...)
			afterValue = len(dst)
		case c <= ' ':
			if len(dst) > start && dst[len(dst)-1] != ' ' {
				dst = append(dst, ' ')
			}
		default:
			dst = append(dst, text[i:i+size]...)
			if size > 1 || strings.IndexByte(",.:/-+", c) < 0 {
				afterValue = -1
			}
		}
		i += size
	}
	return dst[:min(len(dst), start+maxNormalised)]
}

// headline returns the first line, and the next if the first only leads up to it. Later lines hold
// details, such as a statement, a response or another stack.
func headline(message string) string {
	message = strings.TrimSpace(message)
	first, rest, _ := strings.Cut(message, "\n")
	if first = strings.TrimSpace(first); !hasAnySuffix(first, ":", "{", "[") {
		return first
	}
	_, after, _ := strings.Cut(strings.TrimSpace(rest), "\n")
	return strings.TrimSpace(message[:len(message)-len(after)])
}

// tokenAt returns the size of what starts at i in a message, and whether it is a value.
func tokenAt(text string, i int) (size int, value bool) {
	rest := text[i:]
	switch {
	case isAlphanumeric(rest[0]):
		return wordAt(text, i)
	case i > 0 && isAlphanumeric(text[i-1]) && rest[0] < utf8.RuneSelf:
		return 1, false
	case (rest[0] == '+' || rest[0] == '/') && base64Size(rest) > 0:
		return base64Size(rest), true
	case len(rest) > 1 && rest[0] == '-' && isDigit(rest[1]):
		return 1, true
	case len(rest) > 1 && rest[0] == '/' && (isAlphanumeric(rest[1]) || rest[1] == '.' || rest[1] == '_'):
		return addressSize(rest), true
	case rest[0] == '[' || rest[0] == ':':
		if size = hexAddressSize(rest); size > 0 {
			return size, true
		}
	}
	// Whether a value is redacted can depend on the value, as with numbers that may be a card's.
	for _, mark := range [...]string{placeholder, "[REDACTED]", "[Filtered]"} {
		if rest[0] == mark[0] && strings.HasPrefix(rest, mark) {
			return len(mark), true
		}
	}
	size = quotedSize(rest)
	return max(size, 1), size > 0
}

// wordAt reads letters and digits with the punctuation that joins them, as in a UUID, a host or a file name.
func wordAt(text string, i int) (size int, value bool) {
	rest := text[i:]
	word := strings.TrimRight(rest[:lead(rest, isInWord)], "-.@+%$")
	after := rest[len(word):]
	switch {
	case strings.HasPrefix(after, "://"), len(word) == 1 && strings.HasPrefix(after, `:\`):
		return addressSize(rest), true
	case isAny(word, "b", "u") && strings.HasPrefix(after, "'"): // Python's b'…'
		size = quotedSize(after)
		return len(word) + size, size > 0
	case strings.HasPrefix(after, ":"):
		if size = hexAddressSize(rest); size > 0 {
			return size, true
		}
		if port := lead(after[1:], isDigit); port >= 2 && word[0] >= 'a' && !isAlphanumericAt(after, 1+port) {
			return len(word) + 1 + port, true
		}
	}
	if size = base64Size(rest); size > len(word) {
		return size, true
	}
	return len(word), isValue(word) || isHostOrEmail(word) || isInDate(word, text[:i], after)
}

// quotedSize returns the size of the quoted string that text starts with, or 0. One that was cut off runs to the end.
func quotedSize(text string) int {
	opening, size := utf8.DecodeRuneInString(text)
	var closing string
	switch opening {
	case '"', '\'':
		closing = text[:1]
	case '`':
		closing = "`'" // Ruby ends with an apostrophe
	case '“', '„':
		closing = "”“"
	case '‘':
		closing = "’"
	case '«':
		closing = "»"
	case '「':
		closing = "」"
	default:
		return 0
	}
	for {
		at := strings.IndexAny(text[size:], closing)
		if at < 0 {
			return len(text)
		}
		escaped := (at-len(strings.TrimRight(text[size:size+at], `\`)))%2 == 1
		found, width := utf8.DecodeRuneInString(text[size+at:])
		size += at + width
		if apostrophe := found == '\'' && isAlphanumericAt(text, size); !escaped && !apostrophe {
			return size
		}
	}
}

// isValue reports whether a word has a digit or looks random. Constants such as ERR_HTTP2_CANCEL are names.
func isValue(word string) bool {
	constant := strings.Contains(word, "_") && strings.ToUpper(word) == word
	for i := 0; i < len(word); i++ {
		piece := word[i : i+lead(word[i:], isAlphanumeric)]
		if at := strings.IndexAny(piece, digits); at == 0 || at > 0 && !constant {
			return true
		}
		if !opaque.Ordinary(piece) && opaque.Spell(piece).Random(i > 0 && word[i-1] == '_') {
			return true
		}
		i += len(piece)
	}
	return false
}

func isHostOrEmail(word string) bool {
	_, last, dotted := cutLast(word, ".")
	return dotted && (strings.Contains(word, "@") ||
		isAny(last, "com", "net", "org", "io", "dev", "co", "uk", "de", "cloud", "local", "internal", "svc", "lan", "example"))
}

// isInDate reports whether word is a day, a month or a zone beside the numbers of a date.
func isInDate(word, before, after string) bool {
	if isAny(word, "AM", "PM", "UTC", "GMT") {
		return len(before) > 1 && isDigit(before[len(before)-2])
	}
	if !isCalendarName(word) {
		return false
	}
	after = strings.TrimLeft(after, ", /")
	return after != "" && (isDigit(after[0]) || isCalendarName(after[:lead(after, isAlphanumeric)]))
}

func isCalendarName(word string) bool {
	const names = " January February March April May June July August September October November December " +
		"Monday Tuesday Wednesday Thursday Friday Saturday Sunday "
	if len(word) < 3 || word[0] < 'A' || word[0] > 'Z' {
		return false
	}
	at := strings.Index(names, word)
	return at > 0 && (len(word) == 3 || names[at+len(word)] == ' ')
}

// addressSize returns the size of the URL or path that text starts with, without the punctuation after it.
func addressSize(text string) int {
	size := lead(text, func(c byte) bool { return c > ' ' && c != '"' && c != '\'' && c != '<' && c != '>' })
	return max(len(strings.TrimRight(text[:size], ".,:;)]}")), 1)
}

// hexAddressSize returns the size of the IPv6 or MAC address that text starts with, or 0.
func hexAddressSize(text string) int {
	const longest = 48
	inner, bracketed := strings.CutPrefix(text, "[")
	address := inner[:lead(inner[:min(len(inner), longest)], func(c byte) bool { return isDigit(c) || (c|0x20)-'a' < 6 || c == ':' })]
	switch {
	case strings.Count(address, ":") < 2 || isAlphanumericAt(inner, len(address)):
		return 0
	case bracketed && strings.HasPrefix(inner[len(address):], "]") && (strings.Contains(address, "::") || strings.Count(address, ":") == 7):
		return len(address) + len("[]")
	case bracketed || !strings.ContainsAny(address, digits):
		return 0
	}
	return len(strings.TrimRight(address, ":"))
}

// base64Size returns the size of the padded Base64 that text starts with, or 0.
func base64Size(text string) int {
	const shortest, longest = 16, 128
	size := lead(text[:min(len(text), longest)], func(c byte) bool { return isAlphanumeric(c) || c == '+' || c == '/' })
	padded := size + lead(text[size:], func(c byte) bool { return c == '=' })
	if padded == size || padded < shortest || padded%4 != 0 || padded < len(text) && text[padded] > ' ' && text[padded] != ',' {
		return 0
	}
	return padded
}

func isInWord(c byte) bool {
	return isAlphanumeric(c) || c == '_' || c == '-' || c == '.' || c == '@' || c == '+' || c == '%' || c == '$'
}
