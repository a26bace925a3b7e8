package explore

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/plimsoll/plimsoll/internal/query"
)

const (
	csvType       = "text/csv"
	jsonLinesType = "application/x-ndjson"

	// More than a record may have attributes.
	maxColumns = 2000
	// Without it, Excel reads a file in the system's legacy encoding.
	byteOrderMark = "\uFEFF"
)

// fileFormat is how an export is written.
type fileFormat[Row any] struct {
	mediaType string
	head      []byte
	writeRow  func(*bufio.Writer, found[Row]) error
}

func jsonLines[Row any]() fileFormat[Row] {
	return fileFormat[Row]{mediaType: jsonLinesType, writeRow: func(w *bufio.Writer, f found[Row]) error {
		encoder := json.NewEncoder(w)
		encoder.SetEscapeHTML(false)
		return encoder.Encode(f.row)
	}}
}

// csvFile has the columns in a list, or if there are none the usual ones.
func csvFile[Row query.Record](list string, usual []string) (fileFormat[Row], error) {
	columns := SplitList(list)
	if len(columns) > maxColumns {
		return fileFormat[Row]{}, InvalidError(fmt.Sprintf("columns takes at most %d fields", maxColumns))
	}
	if len(columns) == 0 {
		columns = usual
	}
	fields := make([]string, len(columns))
	for i, column := range columns {
		fields[i] = unquoteField(column)
	}
	var line []byte
	return fileFormat[Row]{mediaType: csvType, head: CSVHead(fields), writeRow: func(w *bufio.Writer, f found[Row]) error {
		line = line[:0]
		for i, column := range columns {
			line = append(appendCell(line, f, column, fields[i]), ',')
		}
		line = endLine(line)
		_, err := w.Write(line)
		return err
	}}, nil
}

// CSVHead returns the start of a file with some columns.
func CSVHead(columns []string) []byte {
	head := []byte(byteOrderMark)
	for _, column := range columns {
		head = append(appendTextCell(head, column), ',')
	}
	return endLine(head)
}

// AppendCSVLine adds a line of several values, of which a spreadsheet will run none.
func AppendCSVLine(file []byte, values []Value) []byte {
	for _, value := range values {
		file = append(appendValueCell(file, value), ',')
	}
	return endLine(file)
}

// endLine replaces the last comma. A line of one empty cell gets quotes, since readers skip blank lines.
func endLine(line []byte) []byte {
	if line = line[:len(line)-1]; len(line) == 0 {
		line = append(line, `""`...)
	}
	return append(line, "\r\n"...)
}

// appendCell takes a column as it was written, since in quotes time and resource are fields like any other.
func appendCell[Row query.Record](line []byte, f found[Row], column, field string) []byte {
	if column == "time" {
		return time.Unix(0, f.place.Time).UTC().AppendFormat(line, time.RFC3339Nano)
	}
	if i := slices.Index([]string{"attributes", "resource", "scope"}, column); i >= 0 {
		object, _ := Object(f.row.Objects()[i]).MarshalJSON() // which cannot fail
		return appendTextCell(line, string(bytes.ReplaceAll(object, []byte{'\n'}, nil)))
	}
	return appendValueCell(line, query.ValueOf(f.row, field))
}

func appendValueCell(line []byte, value Value) []byte {
	switch {
	case len(value) == 0:
		return line
	case value[0] == '"':
		return appendTextCell(line, unquote(value))
	case value[0] == '[' || value[0] == '{':
		return appendTextCell(line, string(value))
	default:
		return append(line, value...)
	}
}

// appendTextCell puts an apostrophe before what a spreadsheet would run as a formula. Unlike package
// csv it always quotes, since spreadsheets may also split at semicolons and tabs.
func appendTextCell(line []byte, text string) []byte {
	line = append(line, '"')
	first, _ := utf8.DecodeRuneInString(strings.TrimLeftFunc(text, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) }))
	if strings.ContainsRune("=+-@＝＋－＠", first) || strings.IndexAny(text, "\t\r") == 0 {
		if _, isNumber := query.Float(text); !isNumber {
			line = append(line, '\'')
		}
	}
	return append(append(line, strings.ReplaceAll(text, `"`, `""`)...), '"')
}
