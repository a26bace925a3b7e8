package redact

import (
	"bytes"
	"slices"
)

// A prompt mixes source code, where what follows a secret's name is mostly an expression, with settings and
// prose, where it is the secret. So a value stays only if it, or what is around it, shows that it is code.

var (
	variableNameBytes = setOf(alphanumericChars + "_.?")
	operandMarks      = setOf("&*!(")
	typeNames         = wordsOf(`str string bytes bool boolean int number any optional dict list object unknown secretstr`)
	receivers         = wordsOf(`self this cls os process config settings options opts args kwargs params props req request env ctx`)
	declarers         = wordsOf(`const let var val final`)
)

// maskPrompt is Text for a prompt. It goes by paragraphs, since a secret or a colour code has all of its text read again.
func maskPrompt(text []byte, scratch *[]byte) []byte {
	base, copied := len(*scratch), 0
	for start, end := 0, 0; start < len(text); start = end {
		end = paragraphsEnd(text, start)
		working := len(*scratch)
		masked := maskAll(text[start:end], scratch, asPrompt)
		if bytes.Equal(masked, text[start:end]) {
			*scratch = (*scratch)[:working]
			continue
		}
		*scratch = slices.Insert((*scratch)[:working+len(masked)], working, text[copied:start]...)
		copied = end
	}
	if copied == 0 {
		return text
	}
	*scratch = append(*scratch, text[copied:]...)
	return (*scratch)[base:]
}

// paragraphsEnd returns a place a few kilobytes after start that no secret reaches across.
func paragraphsEnd(text []byte, start int) int {
	const least = 4 << 10
	if len(text)-start <= least {
		return len(text)
	}
	gap := bytes.Index(text[start+least:], []byte("\n\n"))
	if gap < 0 || bytes.Contains(text[start:start+least+gap], []byte("PRIVATE KEY")) { // which may have an empty line
		return len(text)
	}
	return start + least + gap + 1
}

// isComputed reports whether the unquoted value at start is source code, given what the text is taken for.
func (m *masker) isComputed(p pair, start int) bool {
	return m.how == asCode && m.isCode(p, start) || m.how == asPrompt && m.isCodeInPrompt(p, start)
}

// isTemplate reports whether a program supplies the quoted value from start to end.
func (m *masker) isTemplate(start, end int) bool {
	if m.how == asPrompt && m.at(start) == '$' && letters[m.at(start+1)] { // a password may begin so too
		return hintsAtSecret(m.text[start:nameBytes.skip(m.near(start), start+1)]) && m.isFilledIn(start, end)
	}
	return m.how != asText && m.isFilledIn(start, end)
}

func hintsAtSecret(identifier []byte) bool {
	return containsAnyFold(identifier, "pass", "pwd", "secret", "token", "auth", "cookie", "cred", "key", "sig")
}

func (m *masker) isCodeInPrompt(p pair, start int) bool {
	text := m.near(start)
	if start >= len(text) {
		return false
	}
	if filled := m.skipScheme(p.rule, start+prefixLength(text[start:], `f"`, "f'"), len(text)); m.at(filled) != '%' && m.isTemplate(filled, len(text)) {
		return true
	}
	first := start
	if p.link == spaced {
		first = operandMarks.skip(text, start)
	}
	end := variableNameBytes.skip(text, first)
	identifier := bytes.TrimRight(text[first:end], ".?")
	switch after := text[first+len(identifier):]; {
	case len(identifier) == 0 || digits[identifier[0]] || digits.any(identifier) && looksRandom(identifier):
		return false
	case opensArguments(after), m.isAssignment(p):
		return true
	case digits.any(identifier), len(after) > 0 && !spaces[after[0]] && !afterVariable[after[0]]:
		return false
	default:
		return m.isOperandInPrompt(p, identifier, after)
	}
}

var afterVariable = setOf(",;:)]}.")

// opensArguments reports whether text begins with the brackets of a call or an index.
func opensArguments(text []byte) bool {
	line, _, isWhole := bytes.Cut(text, []byte{'\n'})
	return prefixLength(line, "(", "[") > 0 && (bytes.ContainsAny(line, ")]") || isWhole && len(line) <= len("({\r"))
}

// isAssignment reports whether the name is that of a variable or a field: token := x, const token = x, self.token = x.
func (m *masker) isAssignment(p pair) bool {
	owner, _, isField := bytes.Cut(m.text[p.nameStart:min(p.nameEnd, p.nameStart+window)], []byte{'.'})
	wordEnd := max(0, p.nameStart-1)
	return p.link == spaced && (hasPrefix(m.text[p.nameEnd:], " :=") || isField && (string(owner) == "self" || string(owner) == "this") ||
		declarers.has(m.text[letters.skipBack(m.text, wordEnd, wordEnd-window):wordEnd]))
}

// isOperandInPrompt judges an identifier without digits by its spelling and by what comes after it.
func (m *masker) isOperandInPrompt(p pair, identifier, after []byte) bool {
	name := m.text[max(p.nameStart, p.nameEnd-maxNameLength):p.nameEnd]
	isLabel := m.at(p.nameEnd) == ':'
	inCode := p.link == spaced || prefixLength(after, ",", ")", "}", " }", " |", " =", " +", " ??", ":\n") > 0 || isLabel && hasPrefix(after, ";") ||
		hasPrefix(after, "\n") && hasPrefix(m.text[max(0, p.nameStart-2):], ", ")
	owner, field, isField := bytes.Cut(identifier, []byte{'.'})
	switch {
	case isLabel && typeNames.has(identifier):
		return true
	case isField:
		return receivers.has(owner) || hintsAtSecret(field) && (inCode || quotes[m.at(p.nameEnd)])
	case quotes[m.at(p.nameEnd)] && inCode: // JSON would have quoted it
		return true
	case !inCode || !hintsAtSecret(identifier):
		return false
	case p.rule < passwordOrDirectory && uppers.any(identifier), bytes.IndexByte(identifier, '_') >= 0:
		return true
	}
	return len(identifier) <= len(name) && bytes.EqualFold(name[len(name)-len(identifier):], identifier) ||
		lowers[identifier[0]] && bytes.HasSuffix(identifier, []byte("Password"))
}
