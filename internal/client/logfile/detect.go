package logfile

import (
	"bytes"
	"errors"
	"io"
	"regexp"
)

const sampleLines = 20

var (
	// Text often begins with a bracket too, as in "[main] started". An array may follow a title line.
	arrayStart  = regexp.MustCompile(`^\s*(([^{\[\s].*\n\s*)?\[\s*\{\s*["}]|\[\s*\]\s*$)`)
	spreadStart = regexp.MustCompile(`^\s*\{[ \t\r]*\n\s*"`)
	objectStart = regexp.MustCompile(`^\s*\{\s*["}]`)
)

// Detect returns the format of a file that begins with head.
func Detect(head []byte) (Format, error) {
	if isBinary(head) {
		return "", errors.New("this is not a text file; decompress it or save it as UTF-8 first, or give --format")
	}
	if arrayStart.Match(head) || spreadStart.Match(head) {
		return JSON, nil
	}
	// A program's JSON lines may follow a banner, or a line that was cut in half.
	lines, objects := 0, 0
	for line := range bytes.Lines(head) {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		lines++
		if objectStart.Match(line) {
			objects++
		}
		if lines == objects || lines == sampleLines {
			break
		}
	}
	if objects > 0 && 2*objects >= lines {
		return JSONLines, nil
	}
	return Text, nil
}

// isBinary tells compressed data, in which a byte in ten is a control character, from text with a stray one.
func isBinary(head []byte) bool {
	controls := 0
	for _, c := range head {
		if c < ' ' && !bytes.ContainsRune([]byte("\t\n\r\x1b"), rune(c)) {
			controls++
		}
	}
	return controls > 1 && 20*controls > len(head)
}

// WithLineFeeds returns file, which begins with head, with its lines ending in line feeds if they end in
// carriage returns alone. In any other file, a carriage return is part of its line.
func WithLineFeeds(file io.Reader, head []byte) io.Reader {
	if bytes.ContainsRune(head, '\n') || !bytes.ContainsRune(bytes.TrimSpace(head), '\r') {
		return file
	}
	return returnsAsFeeds{file}
}

type returnsAsFeeds struct{ io.Reader }

func (r returnsAsFeeds) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	copy(p, bytes.ReplaceAll(p[:n], []byte("\r"), []byte("\n")))
	return n, err
}
