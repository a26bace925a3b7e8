package sqlconsole

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// token is a piece of SQL as ClickHouse's formatter writes it, which has no comments and one way to quote.
type token struct {
	text string
	// name is that of an identifier or keyword, without its quotes.
	name   string
	offset int
}

var tokenPattern = regexp.MustCompile(strings.Join([]string{
	`(?s)'(?:[^'\\]|\\.)*'`,
	"`(?:[^`\\\\]|\\\\.)*`",
	`\{\w+:(?:[\w\s(),=]|'[\w/+-]*')*\}`, // the formatter leaves a parameter's type as it was typed, comments and all
	`\w+|--|/\*|//|\S`,
}, "|"))

// strays could begin a comment or a quote, after which ClickHouse would read other tokens than we do.
var strays = []string{"--", "/*", "//", "#", "$", `"`, "'", "`", "{"}

func tokenise(formatted string) []token {
	var tokens []token
	for _, place := range tokenPattern.FindAllStringIndex(formatted, -1) {
		text := formatted[place[0]:place[1]]
		t := token{text: text, offset: place[0]}
		if first := text[0]; first == '`' || first == '_' || first|0x20-'a' < 26 {
			t.name = strings.Trim(text, "`")
		}
		tokens = append(tokens, t)
	}
	return tokens
}

func textAt(tokens []token, i int) string {
	if i < 0 || i >= len(tokens) {
		return ""
	}
	return tokens[i].text
}

// parameter returns the two halves of {name:Type}.
func (t token) parameter() (name, sqlType string, isParameter bool) {
	name, sqlType, isParameter = strings.Cut(strings.Trim(t.text, "{}"), ":")
	return name, strings.TrimSpace(sqlType), isParameter && t.text[0] == '{'
}

// serverFunctions tell of the server, reach beyond it or run the SQL in a string. A function can be applied by its name alone.
var serverFunctions = []string{
	"file", "structuretocapnprotoschema", "structuretoprotobufschema",
	"getserversetting", "getmergetreesetting", "getmacro", "getserverport", "getclienthttpheader", "showcertificate",
	"filesystemavailable", "filesystemcapacity", "filesystemunreserved", "hascolumnintable", "catboostevaluate", "generateserialid", "logtrace",
	"joinget", "joingetornull", "aigenerate", "aiclassify", "aiextract", "aitranslate", "aiembed",
}

// serverFacts take no argument, so only a call runs them, and an alias may have such a name.
var serverFacts = []string{"hostname", "fqdn", "fullhostname", "displayname", "tcpport", "getoskernelversion", "serveruuid"}

// aggregators take an aggregate function in a string, and would run any SQL among its parameters.
var aggregators = []string{"arrayreduce", "arrayreduceinranges", "initializeaggregation"}

var (
	plainAggregate = regexp.MustCompile(`^'\w+(\([0-9., ]*\))?'$`)
	formatPattern  = regexp.MustCompile(`^'.*\{[0-9]*\}`)
)

// screen returns the first thing in a formatted query that is not allowed. It reads tokens and not ClickHouse's tree,
// which leaves some expressions out. Grants keep projects apart without it, but a subquery's SETTINGS would lift the limits.
func screen(tokens []token, tableFunctions map[string]bool, pieces string) *fault {
	at := func(i int) string { return textAt(tokens, i) }
	for i, t := range tokens {
		name := strings.ToLower(t.name)
		database, _, isDotted := strings.Cut(name, ".")
		_, sqlType, isParameter := t.parameter()
		// The function of this name has a pattern where the table function has the name of a format.
		isFormatting := name == "format" && formatPattern.MatchString(at(i+2)) && at(i+3) == ","
		switch {
		case t.text == "SETTINGS":
			return &fault{near: t.text, cause: "SETTINGS is not allowed"}
		case t.text == "EXPLAIN", name == "viewexplain":
			return &fault{near: "EXPLAIN", cause: "EXPLAIN is not allowed"}
		case t.text == "INTO" && at(i+1) == "OUTFILE", t.text == "PARALLEL" && at(i+1) == "WITH":
			return &fault{near: t.text, cause: t.text + " " + at(i+1) + " is not allowed"}
		case (database == "system" || database == "information_schema") && (isDotted || at(i+1) == "."):
			return &fault{near: database, cause: "system tables are not allowed"}
		case tableFunctions[name] && at(i+1) == "(" && !isFormatting:
			return &fault{near: t.name, cause: t.name + " is a table function, and those are not allowed"}
		case slices.Contains(serverFunctions, name), slices.Contains(serverFacts, name) && at(i+1) == "(":
			return &fault{near: t.name, cause: t.name + " is the name of a function that is not allowed"}
		case slices.Contains(aggregators, name) && (at(i+1) != "(" || !plainAggregate.MatchString(at(i+2)) || at(i+3) != ","):
			return &fault{near: t.name, cause: t.name + " needs a plain name first, such as 'sum' or 'quantile(0.9)'"}
		case database == "default" && (isDotted || at(i+1) == "." && strings.HasPrefix(at(i+2), "`")): // the embedded engine takes it for a file
			return &fault{near: database, cause: onlyViews()}
		case strings.EqualFold(database, pieces) && (isDotted || at(i+1) == "."): // they are confined too, but each has one shard's rows or counts some twice
			return &fault{near: database, cause: onlyViews()}
		case isParameter && strings.Contains(strings.ToLower(sqlType), "identifier"):
			return &fault{near: "Identifier", cause: "a parameter can be a value, but not a name"}
		case slices.Contains(strays, t.text), t.text[0] >= utf8.RuneSelf:
			return &fault{near: t.text, cause: t.text + " cannot be used here"}
		}
	}
	return nil
}

// verb returns the keyword that says what kind of statement it is.
func verb(tokens []token) string {
	for _, t := range tokens {
		if t.text != "(" {
			return t.text
		}
	}
	return ""
}

func isSelect(tokens []token) bool { return verb(tokens) == "SELECT" || verb(tokens) == "WITH" }

// asksCatalogue is true of the statements with which SQL tools list what they may read.
func asksCatalogue(tokens []token) bool {
	if verb(tokens) == "SHOW" && len(tokens) > 1 {
		return slices.Contains([]string{"DATABASES", "TABLES", "COLUMNS"}, tokens[1].text)
	}
	return verb(tokens) == "DESCRIBE" || verb(tokens) == "EXISTS"
}
