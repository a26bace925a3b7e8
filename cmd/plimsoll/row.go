package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"
)

const timeLayout = "2006-01-02T15:04:05.000Z"

// call is what a line shows of an LLM call.
type call struct {
	Model, Prompt, Pricing string
	Estimated              bool
	ErrorType              string      `json:"error_type"`
	Milliseconds           float64     `json:"duration_ms"`
	Cost                   json.Number `json:"cost_usd"`
	Input                  int64       `json:"input_tokens"`
	CacheRead              int64       `json:"cache_read_tokens"`
	CacheWrite             int64       `json:"cache_write_tokens"`
	Output                 int64       `json:"output_tokens"`
}

func (c call) line() string {
	words := []string{c.Model, c.Prompt, time.Duration(c.Milliseconds * 1e6).Round(time.Millisecond).String(), c.ErrorType}
	tokens := fmt.Sprintf("in=%d out=%d", c.Input+c.CacheRead+c.CacheWrite, c.Output)
	switch c.Pricing {
	case "priced":
		words = append(words, tokens, "$"+c.Cost.String())
	case "unpriced":
		words = append(words, tokens, c.Pricing)
	}
	if c.Estimated {
		words = append(words, "(estimated)")
	}
	return joinWords(words)
}

// activity is what a line shows of a customer's event.
type activity struct {
	Customer, Type, Outcome string
	Category                string      `json:"failure_category"`
	Latency                 json.Number `json:"latency_ms"`
	CorrelationID           string      `json:"correlation_id"`
	Context                 map[string]json.RawMessage
}

func (a activity) describe(message string) string {
	words := []string{a.Customer, a.Type, a.Outcome, a.Category}
	if a.Latency != "" {
		words = append(words, a.Latency.String()+"ms")
	}
	if words = append(words, message); a.CorrelationID != "" {
		words = append(words, "correlation_id="+a.CorrelationID)
	}
	return joinWords(words)
}

func joinWords(words []string) string {
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " ")
}

// printRow writes a row of any signal as the server sent it, or for people.
func (c *console) printRow(encoded json.RawMessage, asJSON bool) error {
	if asJSON {
		return c.printJSON(encoded)
	}
	var row struct {
		Time                    time.Time
		Service, Level, Message string
		TraceID                 string `json:"trace_id"`
		Attributes              map[string]json.RawMessage

		Name, Status, Title string
		Duration            *time.Duration `json:"duration_ns"`
		call
		activity
	}
	if err := json.Unmarshal(encoded, &row); err != nil {
		return fmt.Errorf("the server sent an unreadable row: %w", err)
	}
	if row.Duration != nil {
		row.Message = row.Name + " " + row.Duration.Round(time.Microsecond).String()
		row.Level = strings.TrimPrefix(row.Status, "unset")
	}
	if row.Pricing != "" {
		row.Message, row.Level = row.line(), row.Status
	}
	if row.Outcome != "" {
		row.Message, row.Attributes = row.describe(row.Message), row.Context
	}
	parts := []string{
		c.paint(dim, row.Time.UTC().Format(timeLayout)),
		c.paint(levelColour(row.Level), fmt.Sprintf("%-5s", printable(strings.ToUpper(cmp.Or(row.Level, "-"))))),
		c.paint(cyan, printable(cmp.Or(row.Service, "-"))),
		c.message(cmp.Or(row.Message, row.Title)),
	}
	for _, name := range slices.Sorted(maps.Keys(row.Attributes)) {
		parts = append(parts, c.paint(dim, printable(name)+"=")+showValue(row.Attributes[name]))
	}
	if row.TraceID != "" {
		parts = append(parts, c.paint(dim, "trace_id=")+printable(row.TraceID))
	}
	return c.print(strings.Join(parts, " "))
}

// message keeps a stack trace's lines on a terminal, indented so that none can pass for a row.
// Elsewhere a row is one line, for grep and wc.
func (c *console) message(text string) string {
	text = strings.TrimRight(text, "\r\n")
	if !c.outIsTerminal {
		return printable(text)
	}
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\t", "    ").Replace(text), "\n")
	for i, line := range lines {
		lines[i] = printable(line)
	}
	return strings.Join(lines, "\n    ")
}

func levelColour(level string) string {
	switch level {
	case "error", "fatal", "timeout", "refused":
		return red
	case "warn":
		return yellow
	case "info":
		return green
	}
	return ""
}

// showValue returns a JSON value as it is, but for the quotes of a string that is clear without them.
func showValue(value json.RawMessage) string {
	bare := bytes.Trim(value, `"`)
	if len(bare) == len(value)-2 && len(bare) > 0 && !bytes.ContainsAny(bare, ` \=`) && !json.Valid(bare) {
		return printable(string(bare))
	}
	return printable(string(value))
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

func byteSize(bytes int64) string { return humanize.IBytes(uint64(bytes)) }

// printTabbed aligns the cells of lines that have tabs between them.
func printTabbed(c *console, lines []string) error {
	table := tabwriter.NewWriter(c.out, 0, 0, 2, ' ', 0)
	_, err := fmt.Fprintln(table, strings.Join(lines, "\n"))
	return cmp.Or(err, table.Flush())
}
