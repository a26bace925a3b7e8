package redact

// quote opens a value. In JSON that was itself put in a string, backslashes precede it.
type quote struct {
	mark    byte
	escapes int
}

// openQuote reads the quote at i, if any, and returns where its content starts.
func (m *masker) openQuote(i int) (int, quote) {
	text := m.near(i)
	i += prefixLength(text[i:], "some(", "b", "u", "n", "e") // Rust's Some("x"), Python's b'x', SQL's N'x' and E'x'
	mark := backslashes.skip(text, i)
	if !quotes[m.at(mark)] {
		return 0, quote{}
	}
	return mark + 1, quote{m.at(mark), mark - i}
}

// end returns where the content that begins at start ends: at the closing quote, or else with its line.
func (q quote) end(text []byte, start int) int {
	run := 0 // of backslashes
	for i := start; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			run++
			continue
		case c == '\n' || c == '\r':
			return i
		case c != q.mark:
		case run == 0 && c == '\'' && byteAt(text, i+1) == c: // SQL doubles it
			i++
		case run < q.escapes:
			return i - run
		case run%(2*q.escapes+2) == q.escapes:
			return i - q.escapes
		}
		run = 0
	}
	return len(text)
}

var (
	parameterBytes = setOf(alphanumericChars + "_-.[]%")
	afterValue     = setOf(spaceChars + quoteChars + `,;:&.)]}>\`)
	escapedEnds    = setOf(quoteChars + "nrt")
)

// bareEnd returns the end of an unquoted value. Passwords hold punctuation, so that ends a value only
// where what follows shows it to be a delimiter.
func bareEnd(text []byte, start int) int {
	depth := 0
	for i := start; i < len(text); i++ {
		switch c := text[i]; c {
		case 0, ' ', '\t', '\r', '\n':
			return i
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			if depth--; depth < 0 && afterValue[byteAt(text, i+1)] {
				return i
			}
		case '"', '\'', '`':
			if afterValue[byteAt(text, i+1)] {
				return i
			}
		case '&', ',', ';':
			if (depth <= 0 || text[start] != '{') && beginsNextField(text, i+1) {
				return i
			}
		case ':':
			if i > start && blanks[byteAt(text, i+1)] {
				return i
			}
		case '<':
			if byteAt(text, i+1) == '/' {
				return i
			}
		case '\\':
			next := backslashes.skip(text, i)
			if escapedEnds[byteAt(text, next)] || hasPrefix(text[next:], "u0026") {
				return i
			}
			i = next - 1
		}
	}
	return len(text)
}

func beginsNextField(text []byte, i int) bool {
	if next := byteAt(text, i); spaces[next] || quotes[next] || next == '\\' {
		return true
	}
	if hasPrefix(text[i:], "amp;") {
		return true
	}
	if text[i-1] == ';' && uppers[text[i]] && byteAt(text, labelBytes.skip(text, i)) == '=' {
		return true // a connection string's Connect Timeout=30
	}
	end := parameterBytes.skip(text, i)
	// The padding of base64 is no parameter.
	return end > i && (byteAt(text, end) == ':' || byteAt(text, end) == '=' && byteAt(text, end+1) != '=')
}
