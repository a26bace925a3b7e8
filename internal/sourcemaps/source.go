package sourcemaps

import (
	"path"
	"regexp"
	"strings"
	"unicode/utf16"

	"github.com/plimsoll/plimsoll/internal/redact"
)

// A longer line is itself minified, or data. Nothing is looked for in it, and only a part is read.
const longLine = 2000

var (
	// A bundler's own scheme, with the name of the package or of the layer.
	bundlerPrefix = regexp.MustCompile(`^(?:webpack(?:-internal)?://[^/]*/(?:[^/.][^/]*/\./)?|(?:turbopack|rollup|vite|ng)://+(?:\[project\]/)?|file://)`)
	vendorPath    = regexp.MustCompile(`(?:^|/)(?:node_modules|bower_components|\.yarn|\.pnpm)/|^\(?webpack\)?/(?:bootstrap|runtime|buildin|universalModuleDefinition)|^\x00|^\[turbopack\]`)
	privateKey    = regexp.MustCompile(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----.*?-----END [A-Z ]*PRIVATE KEY[A-Z ]*-----`)
	keyMaterial   = regexp.MustCompile(`[A-Za-z0-9+/]{16,}=*|[A-Za-z0-9+/]+=+`)
)

// source is an original file.
type source struct {
	name   string
	vendor bool
	text   string
	lines  []int32 // where each begins in text; none if the map does not have the text
}

// newSource names a file alike wherever the build's output lay, since the name decides issues.
func newSource(root, name string) source {
	if root != "" && !strings.Contains(name, "://") && !strings.HasPrefix(name, "/") {
		name = strings.TrimSuffix(root, "/") + "/" + name
	}
	name = bundlerPrefix.ReplaceAllString(withoutQuery(strings.ReplaceAll(name, `\`, "/")), "")
	if !strings.Contains(name, "://") && name != "" {
		name = path.Clean(name)
	}
	for strings.HasPrefix(name, "../") {
		name = name[len("../"):]
	}
	return source{name: clean(name, maxURLBytes), vendor: vendorPath.MatchString(name)}
}

func (s *source) setText(text string) {
	if text == "" {
		return
	}
	// A line from the middle of a key could not be told for one later.
	if strings.Contains(text, "PRIVATE KEY") {
		text = privateKey.ReplaceAllStringFunc(text, func(key string) string { return keyMaterial.ReplaceAllString(key, redact.Mask) })
	}
	s.text, s.lines = text, make([]int32, 0, strings.Count(text, "\n")+1)
	start := 0
	for line := range strings.Lines(text) {
		s.lines, start = append(s.lines, int32(start)), start+len(line)
	}
}

// line returns the text of a line, which is empty if there is none.
func (s *source) line(number int32) string {
	if int(number) >= len(s.lines) {
		return ""
	}
	end := len(s.text)
	if int(number)+1 < len(s.lines) {
		end = int(s.lines[number+1])
	}
	return strings.TrimRight(s.text[s.lines[number]:end], "\r\n")
}

// split returns a line's text before a position and from it on.
func (s *source) split(p position) (before, after string) {
	line := s.line(p.line)
	if len(line) > longLine {
		return "", ""
	}
	units := 0
	for i, r := range line {
		if units >= int(p.column) {
			return line[:i], line[i:]
		}
		units += utf16.RuneLen(r)
	}
	return line, ""
}

// excerpt returns the lines from first to last that the file has, fit to be stored.
func (s *source) excerpt(first, last int) (lines []string) {
	for number := max(first, 0); number <= last && number < len(s.lines); number++ {
		lines = append(lines, clean(s.line(int32(number)), contextLineBytes))
	}
	return lines
}

// clean redacts text from a map, and cuts it afterwards, since half a secret may not be recognised.
func clean(text string, maxBytes int) string {
	var scratch []byte
	masked := redact.Code([]byte(strings.ToValidUTF8(text[:min(len(text), maxBytes+longLine)], "\ufffd")), &scratch)
	if len(masked) <= maxBytes && len(text) <= maxBytes+longLine {
		return string(masked)
	}
	return strings.ToValidUTF8(string(masked[:min(len(masked), maxBytes)]), "") + "…"
}
