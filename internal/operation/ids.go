package operation

import "bytes"

// isID reports whether text, which may be several words joined by punctuation, holds an id.
func isID(text []byte) bool {
	var previous []byte
	for i := 0; i < len(text); {
		size := lead(text[i:], isAlphanumeric)
		if size == 0 {
			if text[i] == '%' {
				i += 2
			}
			i++
			continue
		}
		word := text[i : i+size]
		switch {
		case isNumber(word):
			if !takesNumber(previous) {
				return true
			}
		case isOpaque(word, i > 0 && text[i-1] == '_'):
			return true
		}
		previous, i = word, i+size
	}
	return false
}

// isPlainID is a quick test for most ids: numbers, and words that are dense with digits, as UUIDs are.
func isPlainID(text []byte) bool {
	digits := 0
	for _, c := range text {
		if isDigit(c) {
			digits++
		} else if !isLetter(c) && c != '-' && c != '_' {
			return false
		}
	}
	return digits == len(text) || digits >= 6
}

// takesNumber reports whether a number after the word is part of a name, as in utf-8 and us-east-1.
func takesNumber(word []byte) bool {
	return isAny(word, "utf", "sha", "iso", "rfc", "http", "oauth", "base", "tls", "aes", "pkcs", "ed", "gpt",
		"east", "west", "north", "south", "central", "northeast", "northwest", "southeast", "southwest")
}

// isOpaque reports whether a word of letters and digits was made by a machine. One that follows
// an underscore, as in cus_NffrFeUfNV2Hib, needs less evidence.
func isOpaque(word []byte, prefixed bool) bool {
	if len(word) < 4 || lead(word, func(c byte) bool { return c-'g' < 20 || c-'a' < 6 && len(word) < 16 }) == len(word) {
		return false
	}
	s := spell(word)
	size := len(word)
	choppy := size*10 < s.pieces*26 // the words in camel case average three letters or more
	switch {
	case s.hex == size && (size >= 16 || size >= 6 && s.digits > 0):
		return true
	case prefixed && size >= 14 && s.upper > 0 && size*10 < s.pieces*35 && s.unspeakable > 0:
		return true
	case s.digits == 0:
		return size >= 10 && choppy && s.unspeakable >= 3
	case isVersion(word):
		return false
	case s.digits >= 3:
		return !takesNumber(word[:lead(word, isLetter)]) && !isAny(word, "x509", "h264", "h265")
	case s.upper+s.digits == size:
		return size >= 8 || size >= 6 && s.numbers > 1
	}
	return size >= 8 && choppy || s.numbers > 1 && (size >= 12 || size >= 6 && s.upper == 0) || size >= 12 && s.unspeakable >= 3
}

// spelling describes a word by its pieces: numbers, and letters up to the next capital.
type spelling struct {
	digits, upper, hex int // characters
	pieces, numbers    int
	unspeakable        int // pieces of letters without a vowel, and runs of six consonants
}

func spell(word []byte) (s spelling) {
	for len(word) > 0 {
		size := lead(word, isDigit)
		if size > 0 {
			s.digits, s.hex, s.numbers = s.digits+size, s.hex+size, s.numbers+1
		} else {
			size = lead(word, isUpper)
			s.upper += size
			size += lead(word[size:], func(c byte) bool { return isLetter(c) && !isUpper(c) })
			s.addLetters(word[:size])
		}
		s.pieces, word = s.pieces+1, word[size:]
	}
	return s
}

func (s *spelling) addLetters(piece []byte) {
	consonants := 0
	for _, c := range piece {
		if isHex(c) {
			s.hex++
		}
		switch c |= 0x20; {
		case c == 'a', c == 'e', c == 'i', c == 'o', c == 'u', c == 'y', c > 'z':
			consonants = 0
		default:
			if consonants++; consonants == 6 {
				s.unspeakable++
			}
		}
	}
	if consonants == len(piece) {
		s.unspeakable++
	}
}

// isVersion reports whether text is like v1, v2.1 or v1beta2.
func isVersion(text []byte) bool {
	if len(text) < 2 || text[0]|0x20 != 'v' || !isDigit(text[1]) {
		return false
	}
	number := lead(text[1:], func(c byte) bool { return isDigit(c) || c == '.' })
	rest := text[1+number:]
	stage := lead(rest, isLetter)
	return number <= 4 && (len(rest) == 0 || isAny(rest[:stage], "alpha", "beta", "rc") && len(rest) <= stage+2)
}

func isEmail(text []byte) bool {
	at := bytes.IndexByte(text, '@')
	if at < 0 {
		at = bytes.Index(text, []byte("%40"))
	}
	return at > 0 && bytes.IndexByte(text[at:], '.') > 0 && !hasPrefix(text[at:], "@2x.") && !hasPrefix(text[at:], "@3x.")
}
