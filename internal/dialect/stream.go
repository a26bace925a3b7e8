package dialect

import "bytes"

// framer finds the events of a stream in pieces of any size.
type framer interface {
	write(p []byte)
	// end hands on a last event that is whole but was not closed.
	end()
}

// sse frames server-sent events. A line that is no field counts as data, since Gemini sends errors so.
type sse struct {
	data *document
	emit func(isError bool)

	head    []byte // the start of the line, until it is clear what the line is
	line    lineKind
	lines   int // of data, in this event
	isError bool
	afterCR bool
}

type lineKind uint8

const (
	undecided lineKind = iota
	dataLine
	otherLine
)

const headSize = len("event: error") + 1

func (s *sse) write(p []byte) {
	for len(p) > 0 {
		if s.afterCR && p[0] == '\n' {
			p, s.afterCR = p[1:], false
			continue
		}
		end := lineEnd(p)
		s.add(p[:end])
		if s.afterCR = false; end == len(p) {
			return
		}
		s.endLine()
		s.afterCR, p = p[end] == '\r', p[end+1:]
	}
}

// lineEnd returns the place of the first CR or LF, or the length. It looks a window ahead at a time, so
// that a stream which has only one of the two is not searched to its end for each line.
func lineEnd(p []byte) int {
	for at := 0; at < len(p); at += 1024 {
		window := p[at:min(at+1024, len(p))]
		lf := bytes.IndexByte(window, '\n')
		if lf >= 0 {
			window = window[:lf]
		}
		if cr := bytes.IndexByte(window, '\r'); cr >= 0 {
			return at + cr
		}
		if lf >= 0 {
			return at + lf
		}
	}
	return len(p)
}

func (s *sse) add(p []byte) {
	if s.line == undecided {
		n := min(len(p), headSize-len(s.head))
		if s.head, p = append(s.head, p[:n]...), p[n:]; len(s.head) == headSize {
			s.decide()
		}
	}
	if s.line == dataLine {
		s.data.write(p)
	}
}

func (s *sse) decide() {
	head := bytes.TrimPrefix(s.head, []byte("\ufeff"))
	name, rest, isField := bytes.Cut(head, []byte(":"))
	if s.lines == 1 && parse(s.data.kept).isWhole() { // the empty line between events was left out
		s.dispatch()
	}
	switch field := string(name); {
	case isField && field == "event":
		s.line, s.isError = otherLine, string(bytes.TrimSpace(rest)) == "error"
		return
	case isField && (field == "" || field == "id" || field == "retry"):
		s.line = otherLine
		return
	case isField && field == "data":
		head = rest
	}
	if s.lines > 0 {
		s.data.write([]byte{'\n'})
	}
	s.line, s.lines = dataLine, s.lines+1
	s.data.write(head)
}

func (s *sse) endLine() {
	switch {
	case len(s.head) == 0:
		s.dispatch()
	case s.line == undecided:
		s.decide()
	}
	s.head, s.line = s.head[:0], undecided
}

func (s *sse) dispatch() {
	if s.lines > 0 {
		s.emit(s.isError)
	}
	s.data.reset()
	s.lines, s.isError = 0, false
}

func (s *sse) end() {
	s.endLine()
	if last := parse(s.data.kept); last.isWhole() || string(last) == done {
		s.dispatch()
	}
}

// elements frames the objects of a JSON array, which is how Gemini streams without alt=sse.
type elements struct {
	data *document
	emit func(isError bool)

	depth             int
	inString, escaped bool
}

func (e *elements) write(p []byte) {
	start := 0
	for i, c := range p {
		switch {
		case e.escaped:
			e.escaped = false
		case e.inString:
			e.inString, e.escaped = c != '"', c == '\\'
		case c == '"':
			e.inString = true
		case c == '{':
			if e.depth++; e.depth == 1 {
				start = i
			}
		case c == '}' && e.depth > 0:
			if e.depth--; e.depth == 0 {
				e.data.write(p[start : i+1])
				e.emit(false)
				e.data.reset()
			}
		}
	}
	if e.depth > 0 {
		e.data.write(p[start:])
	}
}

func (e *elements) end() {}
