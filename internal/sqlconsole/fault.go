package sqlconsole

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// fault is a mistake in a user's SQL.
type fault struct {
	cause string
	// It is at this byte, counted from 1, or else where near first stands.
	position int
	near     string
}

// in returns the problem of the fault in the text that has it.
func (f *fault) in(sql string) *api.Problem {
	problem := api.NewProblem(http.StatusBadRequest, "invalid_sql", f.cause)
	offset := min(f.position, len(sql)+1) - 1
	if offset < 0 {
		offset = indexOfWord(sql, f.near)
	}
	if offset >= 0 {
		before := sql[:offset]
		line, column := strings.Count(before, "\n")+1, utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:])+1
		position := utf8.RuneCountInString(before) + 1
		problem.Detail, problem.Position = fmt.Sprintf("line %d, column %d: %s", line, column, f.cause), &position
	}
	return problem
}

// indexOfWord passes over strings and comments, and returns -1 if the word is nowhere else.
func indexOfWord(sql, word string) int {
	pattern, err := regexp.Compile(`(?is)'(?:[^'\\]|\\.)*'|--[^\n]*|/\*.*?\*/|\b(` + regexp.QuoteMeta(word) + `)\b`)
	if word == "" || err != nil {
		return -1
	}
	for _, match := range pattern.FindAllStringSubmatchIndex(sql, -1) {
		if match[2] >= 0 {
			return match[2]
		}
	}
	return -1
}

// The codes of ClickHouse's ErrorCodes.cpp that get words of our own.
const (
	codeUnknownTable    = 60
	codeSyntax          = 62
	codeUnknownDatabase = 81
	codeDenied          = 497
)

const (
	maxCauseBytes = 500
	// A longer list of what was expected is every keyword, and no help.
	maxExpectedBytes = 100
)

var (
	syntaxPattern = regexp.MustCompile(`(?s)^(?:([^:]*): )?Syntax error(?: \((.*?)\))?: failed at position (\d+) \((.*?)\)(?: \(line \d+, col \d+\))?: `)
	expected      = regexp.MustCompile(`\. (Expected one of: |Expected |Unmatched parenthes)([^\n]*?)(: In scope |$)`)
	sender        = regexp.MustCompile(`^(?:DB::Exception: |Received from \S+ )+`)
	// What follows these quotes the views, or the query as it was rewritten.
	internals  = regexp.MustCompile(`(?s)[.:,]? [Ii]n (?:scope|query) .*|: [Ww]hile (?:executing|processing|converting|reading) .*`)
	hint       = regexp.MustCompile(`Maybe you meant: [^.]*$`)
	quotedName = regexp.MustCompile("[`']([^`']+)[`']")
	qualifier  = regexp.MustCompile(`__table\d+\.|\w+\.(?:` + strings.Join(viewNames(), "|") + `)\.`)
)

// explain turns what ClickHouse says of a user's SQL into a problem. The failures that any read can have pass.
func explain(err error, sql string) error {
	exception, isException := errors.AsType[*clickhouse.Exception](err)
	if !isException || clickhouse.Transient(err) || errors.Is(err, clickhouse.ErrDamaged) || errors.Is(err, clickhouse.ErrDenied) && exception.Code != codeDenied {
		return err
	}
	message := sender.ReplaceAllString(exception.Message, "")
	if found := syntaxPattern.FindStringSubmatch(message); found != nil && exception.Code == codeSyntax {
		return syntaxFault(message, found[1]+found[2], found[3], found[4]).in(sql)
	}
	f := &fault{cause: qualifier.ReplaceAllString(internals.ReplaceAllString(message, ""), "")}
	if name := quotedName.FindStringSubmatch(f.cause); name != nil {
		f.near = name[1]
	}
	if len(f.cause) > maxCauseBytes {
		f.cause = strings.ToValidUTF8(f.cause[:maxCauseBytes], "") + "…"
	}
	if meant := hint.FindString(message); meant != "" && !strings.Contains(f.cause, meant) {
		f.cause += ". " + meant
	}
	switch exception.Code {
	case codeUnknownTable, codeUnknownDatabase, codeDenied:
		f.cause = onlyViews()
	}
	return f.in(sql)
}

func syntaxFault(message, reason, position, found string) *fault {
	f := &fault{cause: "syntax error at " + found}
	f.position, _ = strconv.Atoi(position)
	switch wanted := expected.FindStringSubmatch(message); {
	case strings.HasPrefix(reason, "Multi-statements"):
		f.cause = "run one statement at a time"
	case strings.HasSuffix(reason, "is not closed"):
		f.cause = reason
	case wanted != nil && strings.HasPrefix(wanted[1], "Unmatched"):
		f.cause = "this bracket has no partner"
	case wanted != nil && len(wanted[2]) <= maxExpectedBytes:
		f.cause += "; expected " + wanted[2]
	}
	return f
}

func onlyViews() string { return "only these can be read: " + strings.Join(viewNames(), ", ") }

func viewNames() (names []string) {
	for _, view := range schema.Views() {
		names = append(names, view.Name)
	}
	return names
}
