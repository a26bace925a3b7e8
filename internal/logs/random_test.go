package logs_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
)

// Few enough that they meet often, and chosen to sit on the edges of every shortcut in storage.
var (
	words = []string{
		"connection", "Connection", "refused", "reconnection", "connection1", "by", "a", "peer", "dead", "deadbeef", "added", "base64",
		"42", "420", "5ms", "0xff", "sha256", "a1b2c3", "3f2b6c1e-beef-4a7d-9c11-0123456789ab", "10.0.0.42", "can't", "100%", "a_b", `C:\temp`,
		"é1", "café", "CAFÉ", "ΟΔΟΣ", "οδος", "5µs", "连接被拒绝", "拒绝", "\u212Aelvin", "kelvin", "5\u212A", "5k", "*", `"q"`, "\x01", "\x02", "\x03", "\x00", "31m", "mpeer",
	}
	separators = []string{" ", " ", " ", " ", "", "-", "_", ": ", "/", "\n", "—", "“", "é", "\x01", "\x1b[31m", " \x1b[m"}
	keys       = []string{"a", "b", "user.id", "zone", "trace_id", "m", "m.n", `odd "key"\`, "ключ"}
	values     = []any{
		"", "eu", "EU", "eu-west", "7", "007", "7.5", "true", "null", "u123456", "it's 100%_\\", "two\nlines", "\x1f\u2028/", `say "hi"`, strings.Repeat("long ", 20),
		"3f2b6c1e-beef-4a7d-9c11-0123456789ab", "3F2B6C1E-BEEF-4A7D-9C11-0123456789AB", "00000000-0000-0000-0000-000000000000", "9007199254740993",
		int64(0), int64(7), int64(-7), int64(500), int64(9007199254740992), int64(9007199254740993), int64(math.MinInt64), int64(math.MaxInt64),
		0.0, 7.0, 7.5, -0.25, 499.5, true, false,
		rawJSON("null"), rawJSON(`["eu",7,"\u001f` + "\u2028" + `/"]`), rawJSON(`[]`), rawJSON(`{"n":7}`), rawJSON(`{"n":"eu","o":{"p":1}}`), rawJSON("18446744073709551615"),
	}
	services = []string{"cart", "checkout", "check'out", ""}
	levels   = []string{"info", "info", "error", "fatal", ""}
	traces   = [][16]byte{{}, {}, {1, 2, 3}, {15: 0xab}}
)

type generator struct {
	*rand.Rand
	end       time.Time
	templates []string
	records   []record
}

func pick[T any](g *generator, from []T) T { return from[g.IntN(len(from))] }

func newGenerator(seed uint64) *generator {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0)), end: time.Now().Truncate(time.Hour)}
	for range 8 {
		g.templates = append(g.templates, g.text(1+g.IntN(3))+" "+string(star)+" "+g.text(g.IntN(3)))
	}
	return g
}

func (g *generator) text(length int) (text string) {
	for i := range length {
		if i > 0 {
			text += pick(g, separators)
		}
		text += pick(g, words)
	}
	return text
}

// time is often on the edge of a minute, and often the same as another.
func (g *generator) time() time.Time {
	minutes := time.Duration(g.IntN(pick(g, []int{3, 60, 3000}))) * time.Minute
	return g.end.Add(-minutes + pick(g, []time.Duration{0, -1, 1, time.Duration(g.Int64N(int64(time.Minute)))}) - time.Minute)
}

// record has a common skeleton, a common one but for a word, or free text.
func (g *generator) record() record {
	r := record{
		time: g.time(), service: pick(g, services), level: pick(g, levels), trace: pick(g, traces),
		attributes: map[string]any{"row": int64(len(g.records))}, resource: map[string]any{},
	}
	filler := pick(g, []string{"42", "a1b2c3", pick(g, words), "name" + string(rune('a'+g.IntN(26))) + string(rune('a'+g.IntN(26)))})
	if r.message = strings.Replace(pick(g, g.templates), string(star), filler, 1); g.IntN(4) == 0 {
		r.message = g.text(g.IntN(6))
	}
	for range g.IntN(5) {
		r.attributes[pick(g, keys)] = pick(g, values)
	}
	for range g.IntN(3) {
		r.resource[pick(g, keys[:4])] = pick(g, values)
	}
	if g.IntN(20) == 0 { // more than there are slots
		for range 60 {
			r.attributes[fmt.Sprint("wide", g.IntN(80))] = pick(g, values)
		}
	}
	g.records = append(g.records, r)
	return r
}

func (g *generator) field() string {
	return pick(g, slices.Concat(keys, keys, []string{"service", "level", "row", "absent", "wide1", "wide2"}))
}

func quoted(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text) + `"`
}

var special = regexp.MustCompile(`[\\*:()"~<>\[ -]`)

func unquoted(pattern []rune) string {
	return strings.ReplaceAll(special.ReplaceAllString(string(pattern), `\$0`), string(star), "*")
}

// excerpt returns a piece of a stored message, cut anywhere, or else fresh words.
func (g *generator) excerpt() []rune {
	message := []rune(pick(g, g.records).message)
	if len(message) == 0 || g.IntN(2) == 0 {
		return []rune(g.text(1 + g.IntN(4)/3))
	}
	start := g.IntN(len(message))
	if g.IntN(2) == 0 {
		start = len([]rune(string(message[:start])[:strings.LastIndex(string(message[:start]), " ")+1]))
	}
	return message[start:min(len(message), start+1+g.IntN(20))]
}

func (g *generator) withStars(text []rune) []rune {
	text = slices.DeleteFunc(slices.Clone(text), func(r rune) bool { return r != ' ' && unicode.IsSpace(r) })
	if len(text) == 0 {
		text = []rune("x")
	}
	for range 1 + g.IntN(2) {
		text = slices.Insert(text, pick(g, []int{0, len(text), g.IntN(len(text))}), star)
	}
	return text
}

func (g *generator) messageTerm() search {
	pattern := g.excerpt()
	switch g.IntN(5) {
	case 0:
		source := pick(g, []string{"", "(?i)", "^"}) + regexp.QuoteMeta(string(pattern)) + pick(g, []string{"", `.*\d+`, "|peer", "?", "$"})
		compiled := regexp.MustCompile(source)
		return search{`message:~"` + strings.ReplaceAll(source, `"`, `\"`) + `"`, func(r record) bool { return compiled.MatchString(r.message) }}
	case 1, 2:
		pattern = g.withStars(pattern)
		return search{"message:" + unquoted(pattern), func(r record) bool { return hasWords(r.message, pattern) }}
	}
	if g.IntN(3) == 0 {
		pattern = []rune(strings.ToUpper(string(pattern)))
	}
	return search{quoted(string(pattern)), func(r record) bool { return hasWords(r.message, pattern) }}
}

func (g *generator) fieldTerm() search {
	field, literal := g.field(), fmt.Sprint(pick(g, values))
	if own := map[string][]string{"service": services, "level": levels, "trace_id": {"010203" + strings.Repeat("0", 26), literal}}[field]; own != nil {
		literal = pick(g, own)
	}
	term := func(syntax string, test func(value any) bool) search {
		return search{quoted(field) + ":" + syntax, func(r record) bool {
			value, found := r.lookUp(field)
			return found && test(value)
		}}
	}
	switch g.IntN(6) {
	case 0:
		return term("*", func(value any) bool { return value != "" || field != "service" && field != "level" })
	case 1:
		pattern := g.withStars([]rune(literal))
		return term(unquoted(pattern), func(value any) bool {
			_, isFloat := value.(float64)
			var elements []any
			if raw, isRaw := value.(rawJSON); isRaw {
				_ = json.Unmarshal([]byte(raw), &elements)
			}
			return !isFloat && glob(pattern, []rune(fmt.Sprint(value))) || slices.ContainsFunc(elements, func(element any) bool {
				text, isText := element.(string)
				return isText && glob(pattern, []rune(text))
			})
		})
	case 2:
		operator := pick(g, []string{"<", "<=", ">", ">="})
		bound := pick(g, []string{"0", "7", "7.5", "-0.25", "500", "9007199254740992", "9223372036854775808"})
		return term(operator+bound, func(value any) bool {
			have, isNumber := numberOf(value)
			want, _ := numberOf(bound)
			return isNumber && strings.Contains(operator, []string{"<", "=", ">"}[have.Cmp(want)+1])
		})
	}
	return term(quoted(literal), func(value any) bool { return equal(value, literal) })
}

func (g *generator) search(depth int) search {
	switch choice := g.IntN(10); {
	case depth > 0 && choice < 2:
		a, b := g.search(depth-1), g.search(depth-1)
		return search{"(" + a.text + " OR " + b.text + ")", func(r record) bool { return a.matches(r) || b.matches(r) }}
	case depth > 0 && choice < 3:
		a, b := g.search(depth-1), g.search(depth-1)
		return search{"(" + a.text + " " + b.text + ")", func(r record) bool { return a.matches(r) && b.matches(r) }}
	case depth > 0 && choice < 4:
		a := g.search(depth - 1)
		return search{"-(" + a.text + ")", func(r record) bool { return !a.matches(r) }}
	case choice < 7:
		return g.messageTerm()
	}
	return g.fieldTerm()
}
