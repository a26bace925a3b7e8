// Package logfile splits a file of logs into records of one line each, in bounded memory.
package logfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
)

// Format is how a file holds its records.
type Format string

// The formats.
const (
	Text      Format = "text"  // a message on each line
	JSONLines Format = "jsonl" // an object on each line
	JSON      Format = "json"  // an array of objects, or objects that span lines
)

// Record is one record, or the reason that a part of the file is none.
type Record struct {
	Line int    // where it begins, from 1
	Text []byte // holds no line break, and is valid only until the next record
	// Reason and Detail are set in place of Text.
	Reason, Detail string
}

// The reasons for which a record is not worth sending. They are spelled as the server's are.
const (
	Malformed = "malformed"
	TooLarge  = "record_too_large"
)

// Split hands visit each record in order. One of more than maxBytes is refused alone.
func Split(file io.Reader, format Format, maxBytes int, visit func(Record) error) error {
	s := splitter{file: bufio.NewReaderSize(file, 64<<10), maxBytes: maxBytes, visit: visit, line: 1}
	if format == JSON {
		return s.values()
	}
	return s.lines(format)
}

type splitter struct {
	file     *bufio.Reader
	maxBytes int
	visit    func(Record) error
	line     int
	text     []byte // of the current record, cut off a little past maxBytes
}

func (s *splitter) lines(format Format) error {
	for ; ; s.line++ {
		err := s.readLine()
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if len(s.text) > s.maxBytes || len(bytes.TrimSpace(s.text)) > 0 {
			if err := s.emit(s.line, format); err != nil {
				return err
			}
		}
		if err != nil {
			return nil
		}
	}
}

func (s *splitter) readLine() error {
	s.text = s.text[:0]
	for {
		part, err := s.file.ReadSlice('\n')
		if len(s.text) <= s.maxBytes+len("\r") {
			s.text = append(s.text, part...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			s.text = bytes.TrimSuffix(bytes.TrimSuffix(s.text, []byte("\n")), []byte("\r"))
			return err
		}
	}
}

func (s *splitter) emit(line int, format Format) error {
	switch {
	case len(s.text) > s.maxBytes:
		return s.refuse(line, TooLarge, fmt.Sprintf("the record is longer than %d bytes", s.maxBytes))
	case format != Text && !bytes.HasPrefix(bytes.TrimSpace(s.text), []byte("{")):
		// At the head of a request, such a line could change how the server reads the rest.
		return s.refuse(line, Malformed, "not a JSON object")
	}
	return s.visit(Record{Line: line, Text: s.text})
}

func (s *splitter) refuse(line int, reason, detail string) error {
	if line != s.line {
		detail += fmt.Sprintf(" (it runs to line %d)", s.line)
	}
	return s.visit(Record{Line: line, Reason: reason, Detail: detail})
}
