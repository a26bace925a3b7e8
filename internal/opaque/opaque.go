// Package opaque tells words that a machine made from those that a person chose.
//
// The stored fingerprints of errors depend on its answers, so they never change. A caller that wants
// more or fewer words taken for ids adds rules of its own.
package opaque

// Spelling describes a word by its pieces: numbers, and letters up to the next capital.
type Spelling struct {
	Size, Digits, Upper int // characters
	Numbers             int
	Unspeakable         int // pieces of letters without a vowel, and runs of six consonants

	hex, pieces int
}

// Ordinary is a quick test for most words: it reports that one is too short, or too plainly in
// lower case, to be worth spelling.
func Ordinary[T string | []byte](word T) bool {
	if len(word) < 4 {
		return true
	}
	for i := range len(word) {
		if c := word[i]; c-'g' >= 20 && (c-'a' >= 6 || len(word) >= 16) {
			return false
		}
	}
	return true
}

// Spell describes a word of letters and digits. All that is not ASCII is taken for vowels.
func Spell[T string | []byte](word T) Spelling {
	s := Spelling{Size: len(word)}
	for i := 0; i < len(word); s.pieces++ {
		start := i
		for i < len(word) && word[i]-'0' < 10 {
			i++
		}
		if i > start {
			s.Digits, s.hex, s.Numbers = s.Digits+i-start, s.hex+i-start, s.Numbers+1
			continue
		}
		for i < len(word) && word[i]-'A' < 26 {
			i, s.Upper = i+1, s.Upper+1
		}
		for i < len(word) && word[i]-'A' >= 26 && word[i]-'0' >= 10 {
			i++
		}
		addLetters(&s, word[start:i])
	}
	return s
}

func addLetters[T string | []byte](s *Spelling, piece T) {
	consonants := 0
	for i := range len(piece) {
		c := piece[i] | 0x20
		if c-'a' < 6 {
			s.hex++
		}
		if c == 'a' || c == 'e' || c == 'i' || c == 'o' || c == 'u' || c == 'y' || c > 'z' {
			consonants = 0
		} else if consonants++; consonants == 6 {
			s.Unspeakable++
		}
	}
	if consonants == len(piece) {
		s.Unspeakable++
	}
}

// Choppy reports whether the pieces are shorter than the words in camel case, which average three letters or more.
func (s Spelling) Choppy() bool { return s.Size*10 < s.pieces*26 }

// Random reports whether the word is a hash or a run of random letters. One that follows an
// underscore, as in cus_NffrFeUfNV2Hib, is prefixed and needs less evidence.
func (s Spelling) Random(prefixed bool) bool {
	return s.hex == s.Size && (s.Size >= 16 || s.Size >= 6 && s.Digits > 0) ||
		prefixed && s.Size >= 14 && s.Upper > 0 && s.Size*10 < s.pieces*35 && s.Unspeakable > 0 ||
		s.Digits == 0 && s.Size >= 10 && s.Choppy() && s.Unspeakable >= 3
}
