package skeleton

import (
	"unicode"
	"unicode/utf8"
)

// AppendFolded appends text in one letter case, with a BreakMark on each side of a character beyond ASCII that is
// no part of a word. ClickHouse's tokens are then its words, in any script. The result is only for searching.
func AppendFolded(dst, text []byte) []byte {
	for i := 0; i < len(text); {
		if c := text[i]; c < utf8.RuneSelf {
			dst, i = append(dst, foldedASCII[c]), i+1
			continue
		}
		r, size := utf8.DecodeRune(text[i:])
		if i += size; InWord(r) {
			dst = utf8.AppendRune(dst, fold(r))
		} else {
			dst = append(utf8.AppendRune(append(dst, BreakMark), fold(r)), BreakMark)
		}
	}
	return dst
}

var foldedASCII = func() (folded [utf8.RuneSelf]byte) {
	for c := range folded {
		if folded[c] = byte(unicode.ToLower(rune(c))); c <= BreakMark {
			folded[c] = ' '
		}
	}
	return folded
}()

// fold returns one rune for all the cases of a letter beyond ASCII. As in a search of logs, none of them is ASCII.
func fold(r rune) rune {
	chosen := r
	for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
		chosen = max(chosen, other)
	}
	return chosen
}
