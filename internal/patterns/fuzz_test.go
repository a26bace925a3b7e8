package patterns

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/plimsoll/plimsoll/internal/skeleton"
)

func FuzzTemplateAgreesWithItsRegexp(f *testing.F) {
	f.Add("user <*> left", "\x1b[1;31muser\x1b[m ana left")
	f.Add("got <#>", "got worker7")
	f.Add(`<...> said "<...>"`, `ana bo said "x y"`)
	f.Add("name=<*> <...> ok", strings.Join(awkward, ""))
	blank := regexp.MustCompile(BlankPattern)
	f.Fuzz(func(t *testing.T, source, message string) {
		template := Parse(source)
		got := template.Matches(message)
		if !utf8.ValidString(source) || !utf8.ValidString(message) {
			return
		}
		shape := clip(skeleton.Shape([]byte(message)))
		if want := regexp.MustCompile(template.Regexp()).MatchString(" " + strings.ReplaceAll(blank.ReplaceAllString(string(shape), " "), "\x03", "")); got != want {
			t.Errorf("the matcher says %t, and %q says %t", got, template.Regexp(), want)
		}
	})
}
