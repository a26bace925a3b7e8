package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	"github.com/mattn/go-isatty"
)

// console is where a verb reads and writes. Results go to out, and everything else to notes.
type console struct {
	in                             io.Reader
	out                            *bufio.Writer // keeps a write's error for Flush to return
	notes                          io.Writer
	outIsTerminal, notesIsTerminal bool
	colour                         bool
	showsProgress                  bool
}

func standardConsole() *console {
	c := &console{
		in: os.Stdin, out: bufio.NewWriter(os.Stdout), notes: os.Stderr,
		outIsTerminal: isatty.IsTerminal(os.Stdout.Fd()), notesIsTerminal: isatty.IsTerminal(os.Stderr.Fd()),
	}
	c.colour = c.outIsTerminal && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	return c
}

const (
	eraseLine = "\r\x1b[K"

	dim    = "2"
	red    = "31"
	green  = "32"
	yellow = "33"
	cyan   = "36"
)

func (c *console) paint(colour, text string) string {
	if !c.colour || colour == "" {
		return text
	}
	return "\x1b[" + colour + "m" + text + "\x1b[0m"
}

// print writes a line of results, in which all foreign text must have been made printable.
func (c *console) print(line string) error {
	c.endProgress()
	_, err := c.out.WriteString(line + "\n")
	return err
}

// printJSON writes a value on one line. Escaping what a terminal would obey leaves the value the same.
func (c *console) printJSON(value []byte) error {
	var compact bytes.Buffer
	if err := json.Compact(&compact, value); err != nil {
		return fmt.Errorf("the server sent invalid JSON: %w", err)
	}
	return c.print(printable(compact.String()))
}

// note tells the user one line, after the results so far.
func (c *console) note(format string, args ...any) {
	c.endProgress()
	_ = c.out.Flush() // the last Flush reports it
	c.writeNotes(printable(fmt.Sprintf(format, args...)) + "\n")
}

// progress shows a line on a terminal until the next output replaces it.
func (c *console) progress(format string, args ...any) {
	if c.notesIsTerminal {
		c.showsProgress = true
		c.writeNotes(eraseLine + printable(fmt.Sprintf(format, args...)))
	}
}

func (c *console) endProgress() {
	if c.showsProgress {
		c.showsProgress = false
		c.writeNotes(eraseLine)
	}
}

func (c *console) writeNotes(text string) {
	_, _ = io.WriteString(c.notes, text) // there is nowhere left to report a failure
}

// printable spells out, as JSON does, the characters that would command a terminal or reorder a line.
func printable(text string) string {
	var safe strings.Builder
	safe.Grow(len(text))
	for _, r := range text {
		switch {
		case r >= ' ' && r <= '~':
			safe.WriteByte(byte(r))
		case r == '\n':
			safe.WriteString(`\n`)
		case r == '\r':
			safe.WriteString(`\r`)
		case r == '\t':
			safe.WriteString(`\t`)
		case unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp):
			fmt.Fprintf(&safe, `\u%04x`, r)
		default:
			safe.WriteRune(r)
		}
	}
	return safe.String()
}
