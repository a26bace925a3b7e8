package sqlconsole

import (
	"regexp"
	"strings"
	"testing"
)

// outsideQuotes is a plain reading of SQL, which leaves a space for each quoted part. It is false if one is left open.
func outsideQuotes(sql string) (string, bool) {
	var outside []byte
	var quote byte
	for i := 0; i < len(sql); i++ {
		switch c := sql[i]; {
		case quote == 0 && (c == '\'' || c == '`'):
			quote, outside = c, append(outside, ' ')
		case quote == 0:
			outside = append(outside, c)
		case c == '\\':
			i++
		case c == quote:
			quote = 0
		}
	}
	return string(outside), quote == 0
}

func FuzzScreenMissesNothingOutsideQuotes(f *testing.F) {
	for _, sql := range []string{
		"SELECT count() FROM logs WHERE `a\\`b` = 'it\\'s -- SETTINGS' AND time > {from:DateTime64(9, 'Europe/Paris')}",
		"SELECT * FROM (SELECT 1 SETTINGS max_threads = 9)", "SELECT * FROM system.tables", "SELECT * FROM url('a')",
		"SELECT {a:String /* ' */}", "SELECT format('{}', 1), arrayReduce('sum', [1]) # a",
	} {
		f.Add(sql)
	}
	parameter := regexp.MustCompile(`\{\w+:[\w\s(),=]*\}`)
	forbidden := regexp.MustCompile(`\b(SETTINGS|EXPLAIN|file)\b|\bsystem\.|\burl\(|--|/\*|//|[#$"{]`)
	f.Fuzz(func(t *testing.T, sql string) {
		tokens := tokenise(sql)
		if screen(tokens, map[string]bool{"url": true, "format": true}, "pieces") != nil {
			return
		}
		outside, isClosed := outsideQuotes(sql)
		if found := forbidden.FindString(parameter.ReplaceAllString(outside, " ")); !isClosed || found != "" {
			t.Errorf("passed with %q; its quotes are closed: %t", found, isClosed)
		}
		for _, token := range tokens {
			if !strings.HasPrefix(sql[token.offset:], token.text) {
				t.Errorf("%q is not at %d", token.text, token.offset)
			}
		}
	})
}
