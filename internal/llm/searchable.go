package llm

import (
	"bytes"

	"github.com/plimsoll/plimsoll/internal/dialect"
	"github.com/plimsoll/plimsoll/internal/redact"
	"github.com/plimsoll/plimsoll/internal/skeleton"
)

// searchable makes the text that a search sees of bodies. It keeps its memory from one to the next.
type searchable struct{ folded, text, inner []byte }

// reset makes room for the texts of so many bytes of bodies.
func (s *searchable) reset(bytes int) {
	if s.folded = s.folded[:0]; cap(s.folded) < bytes {
		s.folded = make([]byte, 0, bytes+bytes/2)
	}
}

// of is valid until the next reset.
func (s *searchable) of(request, response []byte) []byte {
	start := len(s.folded)
	s.addBody(request)
	s.addBody(response)
	return s.folded[start:]
}

func (s *searchable) addLine(text []byte) {
	s.folded = append(skeleton.AppendFolded(s.folded, text), '\n')
}

// addBody adds the strings and numbers of compact JSON, or else all of the text.
// The names of members are left out, since every call has "content" and "model".
func (s *searchable) addBody(body []byte) {
	if !looksLikeJSON(body) {
		s.addLine(body)
		return
	}
	for len(body) > 0 {
		switch end := bytes.IndexAny(body, `"{}[]:,`); {
		case end < 0:
			s.addLine(body)
			return
		case end > 0:
			if word := string(body[:end]); word != "true" && word != "false" && word != "null" {
				s.addLine(body[:end])
			}
			body = body[end:]
		case body[0] == '"':
			var written []byte
			if written, body = cutString(body); !bytes.HasPrefix(body, []byte{':'}) {
				s.addString(written)
			}
		default:
			body = body[1:]
		}
	}
}

func looksLikeJSON(text []byte) bool { return len(text) > 0 && (text[0] == '{' || text[0] == '[') }

// cutString returns what is within the JSON string that opens text, and what follows it.
func cutString(text []byte) (written, rest []byte) {
	if end := dialect.StringEnd(text, 0); end >= 0 {
		return text[1 : end-1], text[end:]
	}
	return text[1:], nil
}

// addString also undoes the escapes of JSON within the string, such as a tool's arguments. They would join an n to the word that starts a line.
func (s *searchable) addString(written []byte) {
	if s.text = redact.AppendUnescaped(s.text[:0], written); !looksLikeJSON(s.text) {
		s.addLine(s.text)
		return
	}
	s.inner = redact.AppendUnescaped(s.inner[:0], s.text)
	s.addLine(s.inner)
}
