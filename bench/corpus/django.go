package corpus

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"
)

// These make an event about 50 KB.
const (
	frameworkFrames = 14
	appFrames       = 6
	breadcrumbCount = 100 // the SDK's limit, which a worker soon reaches
	packageCount    = 140
)

// django is an application whose source and packages are fixed, and whose values are new in every event.
type django struct {
	random
	*vocabulary
	config Config

	identifiers, servers, statements []string
	framework, shared                []pythonFrame
	modules                          json.RawMessage
}

type pythonFrame struct {
	Filename    string   `json:"filename"`
	Path        string   `json:"abs_path"`
	Function    string   `json:"function"`
	Module      string   `json:"module"`
	Line        int      `json:"lineno"`
	PreContext  []string `json:"pre_context"`
	ContextLine string   `json:"context_line"`
	PostContext []string `json:"post_context"`
	Vars        object   `json:"vars,omitempty"`
	InApp       bool     `json:"in_app"`

	locals []string
}

func newDjango(config Config) *django {
	r := newRandom(config.Seed)
	d := &django{random: r, vocabulary: newVocabulary(r), config: config}
	d.identifiers = listOf(3000, func() string { return inventWord(r, 1) + "_" + inventWord(r, 1) })
	d.servers = listOf(24, func() string { return "shop-" + r.hex(5) })
	d.statements = listOf(150, d.statement)
	d.framework = listOf(60, func() pythonFrame {
		return d.frame(r, anyOf(r, []string{"django.core", "django.db", "rest_framework"}), d.name(r), false)
	})
	d.shared = listOf(400, func() pythonFrame { return d.frame(r, "shop", d.name(r), true) })
	packages := object{}
	for range packageCount {
		packages[inventWord(r, 3)] = fmt.Sprintf("%d.%d.%d", r.IntN(8), r.IntN(30), r.IntN(10))
	}
	d.modules = compactJSON(packages)
	return d
}

func (d *django) name(r random) string { return popular(r, d.identifiers) }

func (d *django) frame(r random, parent, function string, inApp bool) pythonFrame {
	module, root := parent+"."+d.name(r), "/usr/local/lib/python3.13/site-packages/"
	if inApp {
		root = "/srv/app/"
	}
	file := strings.ReplaceAll(module, ".", "/") + ".py"
	lines := listOf(11, func() string { return d.sourceLine(r) })
	return pythonFrame{
		Filename: file, Path: root + file, Function: function, Module: module, Line: 6 + r.IntN(900), InApp: inApp,
		PreContext: lines[:5], ContextLine: lines[5], PostContext: lines[6:], locals: listOf(2+r.IntN(6), func() string { return d.name(r) }),
	}
}

func (d *django) sourceLine(r random) string {
	shape := anyOf(r, []string{
		"", "try:", "except _ as exc:", "if _ is not None and _._:", "_ = self._(request, *args, **kwargs)", "return _(_, _=_)",
		"for _ in _.objects.filter(_=_):", `_ = _.get("_", None)`, "# The _ must be set before _ is called.", "def _(self, _, _=None):",
		`raise _(f"no _ for {_}")`, "_, _ = _._(_)",
	})
	line := strings.Repeat("    ", 1+r.IntN(3))
	for i, part := range strings.Split(shape, "_") {
		if i > 0 {
			line += d.name(r)
		}
		line += part
	}
	return strings.TrimRight(line, " ")
}

// stack has the same calls for every event of an issue. The last is the issue's alone.
func (d *django) stack(issue int, path string) (frames []pythonFrame) {
	site := random{rand.New(rand.NewPCG(d.config.Seed, uint64(1+issue)))}
	own := d.frame(site, "shop", IssueName(issue), true)
	if d.config.Faults.Bare {
		return []pythonFrame{own}
	}
	frames = append(frames, d.framework[site.IntN(4)*frameworkFrames:][:frameworkFrames]...)
	frames = append(append(frames, listOf(appFrames-1, func() pythonFrame { return popular(site, d.shared) })...), own)
	// Arguments are passed down, so most values are seen in more than one frame.
	values := listOf(40, d.value)
	for i := range frames {
		frames[i].Vars = object{"request": fmt.Sprintf("<WSGIRequest: POST '%s'>", path)}
		for _, local := range frames[i].locals {
			frames[i].Vars[local] = values[site.IntN(len(values))]
		}
	}
	return frames
}

// value is a variable as the SDK shows it.
func (d *django) value() any {
	switch r := d.random; r.IntN(8) {
	case 0:
		return anyOf(r, []string{"None", "True", "False"})
	case 1:
		return strconv.Itoa(entityID(r))
	case 2:
		return "UUID('" + r.uuid() + "')"
	case 3:
		return "'" + d.sentence(2+r.IntN(12)) + "'"
	case 4:
		return listOf(1+r.IntN(8), func() string { return fmt.Sprintf("<OrderLine: %d>", entityID(r)) })
	case 5:
		return object{"id": strconv.Itoa(entityID(r)), "owner": "'" + d.anyUser(r).name + "'", "total": fmt.Sprintf("Decimal('%.2f')", r.logNormal(40, 1)), "note": "'" + d.sentence(6) + "'"}
	default:
		return fmt.Sprintf("<shop.%s.%s object at 0x7f%s>", d.name(r), d.name(r), r.hex(5))
	}
}

func (d *django) sentence(words int) string {
	return strings.Join(listOf(words, func() string { return popular(d.random, d.words) }), " ")
}

func (d *django) statement() string {
	table := `"shop_` + d.name(d.random) + `"`
	columns := listOf(1+d.IntN(5), func() string { return table + `."` + d.name(d.random) + `"` })
	return fmt.Sprintf("SELECT %s FROM %s WHERE %s = %%s LIMIT 21", strings.Join(columns, ", "), table, columns[0])
}

func (d *django) breadcrumbs(until time.Time) []object {
	r, at := d.random, until.Add(-breadcrumbCount*20*time.Millisecond)
	return listOf(breadcrumbCount, func() object {
		at = at.Add(r.within(20 * time.Millisecond))
		crumb := object{"timestamp": pythonTime(at), "type": "default", "data": object{}}
		switch kind := r.IntN(10); {
		case kind < 5:
			crumb["category"], crumb["message"] = "query", popular(r, d.statements)
		case kind < 7:
			key := fmt.Sprintf("%s:%d", d.name(r), entityID(r))
			crumb["type"], crumb["category"], crumb["message"] = "redis", "redis", "GET '"+key+"'"
			crumb["data"] = object{"redis.command": "GET", "redis.key": key, "db.operation": "GET"}
		case kind < 8:
			crumb["type"], crumb["category"] = "http", "httplib"
			crumb["data"] = object{"http.method": "GET", "url": "https://" + popular(r, d.hosts) + "/v1/items/" + r.uuid(), "http.response.status_code": 200, "reason": "OK"}
		default:
			crumb["type"], crumb["category"], crumb["level"] = "log", "shop."+d.name(r), "info"
			crumb["message"] = fmt.Sprintf("%s %d for %s in %.1f ms", d.name(r), entityID(r), d.anyUser(r).id, r.logNormal(12, 1))
		}
		return crumb
	})
}

// request has a cookie and a token, so that redaction has something to change in every event.
func (d *django) request(path string, who *user) object {
	r := d.random
	return object{
		"url": "https://shop.example.com" + path, "method": "POST", "query_string": fmt.Sprintf("page=%d&expand=%s", 1+r.zipf(50), d.name(r)),
		"env":     object{"SERVER_NAME": "0.0.0.0", "SERVER_PORT": "8000", "REMOTE_ADDR": who.address},
		"cookies": object{"sessionid": r.hex(16), "locale": "en-GB"},
		"headers": object{
			"Host": "shop.example.com", "User-Agent": popular(r, d.agents), "Accept": "application/json", "Accept-Encoding": "gzip, deflate, br",
			"Content-Type": "application/json", "Authorization": "Bearer " + r.hex(20), "X-Request-Id": r.uuid(), "X-Forwarded-For": who.address,
		},
		"data": object{"note": d.sentence(20), "lines": listOf(1+r.IntN(6), func() object { return object{"sku": entityID(r), "quantity": 1 + r.zipf(9)} })},
	}
}
