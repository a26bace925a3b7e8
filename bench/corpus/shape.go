package corpus

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// shape is one logging statement in one service's code.
type shape struct {
	level      Level
	parts      []string // literal text and the names of variables, alternating
	attributes []Attribute
	stacks     []string
}

// repertoire is everything that a service can log, most frequent first.
type repertoire struct {
	summary, freeText                              *shape
	steps, details, warnings, errors, housekeeping []*shape
}

func newRepertoire(r random, spec serviceSpec) repertoire {
	a := author{random: r, spec: spec, nouns: strings.Fields(spec.nouns), language: language(r.IntN(languageCount))}
	if spec.kind == daemon {
		return repertoire{housekeeping: append(append(a.shapes(Info, daemonTemplates, 9),
			a.shapes(Warn, daemonWarningTemplates, 2)...), a.shapes(Error, daemonErrorTemplates, 1)...)}
	}
	all := repertoire{
		summary:      a.shapes(Info, summaryTemplates(spec.kind), 1)[0],
		errors:       a.shapes(Error, errorTemplates, 4),
		housekeeping: a.shapes(Info, housekeepingTemplates, 3),
	}
	if spec.kind == proxy {
		return all
	}
	all.freeText = a.shape(Info, "{prose}")
	all.steps = a.shapes(Info, stepTemplates, 7)
	all.details = a.shapes(Debug, detailTemplates, 3)
	// Every service meets timeouts and broken connections, since they come from shared libraries.
	all.warnings = append(a.shapes(Warn, warningTemplates, 2), a.shape(Warn, retryTemplate))
	all.errors = append(all.errors, a.shape(Error, resetTemplate))
	for _, failure := range someOf(r, all.errors, 2) {
		failure.stacks = listOf(4, a.stack)
	}
	return all
}

// author turns general templates into one service's own statements.
type author struct {
	random
	spec     serviceSpec
	nouns    []string
	language language
}

func (a author) shapes(level Level, templates string, count int) []*shape {
	var shapes []*shape
	for _, template := range someOf(a.random, strings.Split(strings.TrimSpace(templates), "\n"), count) {
		shapes = append(shapes, a.shape(level, template))
	}
	return shapes
}

func (a author) shape(level Level, template string) *shape {
	nouns := someOf(a.random, a.nouns, 2)
	template = strings.NewReplacer("<noun>", nouns[0], "<Noun>", capitalized(nouns[0]), "<other>", nouns[1],
		"<service>", a.spec.name, "<peer>", anyOf(a.random, serviceSpecs()).name).Replace(template)
	stream := "stdout"
	if level == Error {
		stream = "stderr"
	}
	return &shape{
		level:      level,
		parts:      strings.Split(strings.ReplaceAll(template, "}", "{"), "{"),
		attributes: []Attribute{{"log.iostream", stream}, {"logger", a.spec.name + "." + nouns[0] + "." + a.layer()}},
	}
}

func (a author) layer() string {
	return anyOf(a.random, []string{"handler", "store", "client", "cache", "manager", "mapper"})
}

func (t *traffic) render(text []byte, parts []string, k *task) []byte {
	for i, part := range parts {
		if i%2 == 1 {
			part = t.variable(part, k)
		}
		text = append(text, part...)
	}
	return text
}

// variable gives the value of a name in braces: one of the task's own, or a fresh one.
func (t *traffic) variable(name string, k *task) string {
	switch name {
	case "id":
		return k.entity
	case "request":
		return k.requestID
	case "method":
		return k.route.method
	case "target":
		return k.route.pattern
	case "path":
		return k.path()
	case "status":
		return strconv.FormatInt(k.status, 10)
	case "took":
		return strconv.FormatFloat(k.millis, 'f', 1, 64)
	case "client":
		return k.client
	case "user":
		if k.user == nil {
			return "guest"
		}
		return k.user.name
	default:
		return t.freshNumber(name)
	}
}

func (t *traffic) freshNumber(name string) string {
	switch name {
	case "few":
		return strconv.Itoa(1 + t.zipf(5))
	case "n":
		return strconv.Itoa(1 + t.zipf(500))
	case "big":
		return strconv.Itoa(t.IntN(90_000_000))
	case "bytes":
		return strconv.Itoa(int(t.logNormal(4000, 1.5)))
	case "ms":
		return strconv.Itoa(int(t.logNormal(40, 1.2)))
	case "duration":
		return time.Duration(t.logNormal(2e7, 1.6)).Round(time.Microsecond).String()
	case "amount":
		return strconv.FormatFloat(t.logNormal(35, 1), 'f', 2, 64)
	case "ratio":
		return strconv.FormatFloat(t.Float64(), 'f', 3, 64)
	case "port":
		return strconv.Itoa(32768 + t.IntN(28000))
	default:
		return t.freshText(name)
	}
}

func (t *traffic) freshText(name string) string {
	switch name {
	case "uuid":
		return t.uuid()
	case "hex":
		return t.hex(6)
	case "ref":
		return t.text("0123456789ABCDEFGHJKMNPQRSTVWXYZ", 10)
	case "ip":
		return popular(t.random, t.peers)
	case "host":
		return popular(t.random, t.hosts)
	case "agent":
		return popular(t.random, t.agents)
	case "word":
		return popular(t.random, t.words)
	case "file":
		return "/var/lib/data/" + popular(t.random, t.words[200:260]) + "/" + t.hex(4) + anyOf(t.random, []string{".json", ".csv", ".tmp"})
	case "prose":
		return t.prose()
	}
	if !strings.Contains(name, "|") {
		panic(fmt.Sprintf("a template names the unknown variable %q", name))
	}
	return popular(t.random, strings.Split(name, "|"))
}

// prose is text that people typed, such as a review or a support ticket.
func (t *traffic) prose() string {
	words := listOf(4+int(min(80, t.logNormal(12, 0.6))), func() string {
		word := popular(t.random, t.words)
		if !t.chance(0.08) {
			return word
		}
		return word + anyOf(t.random, []string{",", ".", "!", "?"})
	})
	return strings.Join(words, " ")
}
