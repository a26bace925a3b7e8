package pipelines_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/plimsoll/plimsoll/internal/intake"
	"github.com/plimsoll/plimsoll/internal/intake/intaketest"
	"github.com/plimsoll/plimsoll/internal/intake/jsonlines"
	"github.com/plimsoll/plimsoll/internal/intake/otlp"
	"github.com/plimsoll/plimsoll/internal/pipelines"
)

// compile takes steps in YAML's flow style.
func compile(t testing.TB, text string) (*pipelines.Pipeline, error) {
	var steps []pipelines.Step
	if err := yaml.Unmarshal([]byte("["+text+"]"), &steps); err != nil {
		t.Fatal(err)
	}
	return pipelines.Compile(steps)
}

type piped struct {
	*intaketest.Harness
	t testing.TB
}

func through(t testing.TB, steps string) piped {
	t.Helper()
	h := intaketest.New(t, 0)
	jsonlines.Register(h.Mux, h.Gate)
	otlp.RegisterHTTP(h.Mux, h.Gate)
	if steps != "" {
		pipeline, err := compile(t, steps)
		if err != nil {
			t.Fatal(err)
		}
		h.Pipeline = pipeline
	}
	return piped{h, t}
}

func (p piped) send(target, mediaType string, lines ...string) piped {
	p.t.Helper()
	if reply := p.Post(target, []byte(strings.Join(lines, "\n")), "Content-Type", mediaType); reply.Code != http.StatusOK || strings.Contains(reply.Body.String(), "reason") {
		p.t.Fatalf("status %d: %s", reply.Code, reply.Body)
	}
	return p
}

func (p piped) text(lines ...string) piped { return p.send("/ingest/logs", "text/plain", lines...) }

func (p piped) json(lines ...string) piped {
	return p.send("/ingest/logs", "application/json", lines...)
}

// otlp sends one record, with a resource of pairs of names and values.
func (p piped) otlp(record string, resource ...string) piped {
	var attributes []string
	for i := 0; i < len(resource); i += 2 {
		attributes = append(attributes, fmt.Sprintf(`{"key":%q,"value":{"stringValue":%q}}`, resource[i], resource[i+1]))
	}
	return p.send("/v1/logs", "application/json",
		`{"resourceLogs":[{"resource":{"attributes":[`+strings.Join(attributes, ",")+`]},"scopeLogs":[{"logRecords":[`+record+`]}]}]}`)
}

const (
	parseJSON   = "{do: parse, format: json}"
	parseLogfmt = "{do: parse, format: logfmt}"
	parseAccess = "{do: parse, format: access}"
	parseCRI    = "{do: parse, format: cri}"
	trace       = "4bf92f3577b34da6a3ce929d0e0e4736"
	accessLine  = `10.0.0.7 - ann [02/Jan/2026:03:04:05 +0100] "GET /cart?id=7 HTTP/1.1" 200 512 "https://shop.example/" "curl/8.5"`
)

func TestParsers(t *testing.T) {
	gives := func(steps, line, want string) {
		t.Helper()
		through(t, steps).text(line).WantRows(want)
	}
	fails := func(steps, line, why string) {
		t.Helper()
		gives(steps, line, fmt.Sprintf(`message(%s) attrs(plimsoll.parse_error=%q)`, line, why))
	}
	gives(parseJSON, `{"msg":"hi","level":"Warning","service":"cart","trace_id":"`+trace+`","a":{"b":9007199254740993}}`,
		`service(cart) level(warn) severity(0/Warning) trace(`+trace+`) message(hi) attrs(a.b=9007199254740993)`)
	gives(parseJSON, `{"a":1}`, `attrs(a=1)`)
	fails(parseJSON, `{"a":`, "json: invalid or cut off")
	fails(parseJSON, `{"a" 1}`, "json: invalid or cut off")
	fails(parseJSON, `[1]`, "json: not an object")

	gives(parseLogfmt, `level=info msg="said \"hi\"\tö" n=7 f=0.5 ok=true zip=007 v=1.10 q="7" big=99999999999999999999 neg=-0 none= p="C:\dir"`,
		"level(info) message(said \"hi\"\tö) "+`attrs(n=7 f=0.5 ok=true zip="007" v="1.10" q="7" big="99999999999999999999" neg="-0" none="" p="C:\\dir")`)
	fails(parseLogfmt, `just some words`, "logfmt: a word is not name=value")
	fails(parseLogfmt, `a="open`, "logfmt: a quote is not closed")
	fails(parseLogfmt, strings.Repeat("a=1 ", 2000)+"b=2", "logfmt: too many fields")

	const regex = `{do: parse, format: regex, pattern: '^(?<level>\w+) (?<user__id>\d+)(?: in (?<ms>\d+)ms)?'}`
	gives(regex, `warn 17 in 5ms`, `level(warn) message(warn 17 in 5ms) attrs(user.id=17 ms=5)`)
	gives(regex, `warn 17`, `level(warn) message(warn 17) attrs(user.id=17)`)
	fails(regex, `?`, "regex: no match")

	gives(parseAccess, accessLine, `message(`+accessLine+`) attrs(client.address="10.0.0.7" user.name="ann" http.request.method="GET" url.path="/cart" url.query="id=7" `+
		`network.protocol.version="1.1" http.response.status_code=200 http.response.body.size=512 http.request.header.referer="https://shop.example/" user_agent.original="curl/8.5")`)
	const probe = `::1 - - [02/Jan/2026:03:04:05 +0000] "\x16\x03" 400 -`
	gives(parseAccess, probe, `message(`+probe+`) attrs(client.address="::1" http.response.status_code=400)`)
	const request = ` [02/Jan/2026:03:04:05 +0000] "-" 400 -`
	for who, want := range map[string]string{
		"shop.example:443 ::1 - -": `server.address="shop.example" server.port=443 client.address="::1"`,
		"10.0.0.7, 10.0.0.8 - ann": `client.address="10.0.0.7, 10.0.0.8" user.name="ann"`,
		"::1 ident ann":            `client.address="::1" user.name="ann"`,
	} {
		gives(parseAccess, who+request, `message(`+who+request+`) attrs(`+want+` http.response.status_code=400)`)
	}
	fails(parseAccess, "web1 nginx: ::1 - -"+request, "access: not the common or the combined format")
	fails(parseAccess, `a b c [soon] "GET /" 200 1`, "access: not the common or the combined format")

	gives(parseCRI, `2026-01-02T03:04:05.1Z stderr F ERROR it broke`, `level(error) message(ERROR it broke) attrs(log.iostream="stderr")`)
	gives(parseCRI+","+parseJSON, `2026-01-02T03:04:05Z stdout F {"msg":"in","n":1}`, `message(in) attrs(log.iostream="stdout" n=1)`)
	fails(parseCRI, `today stdout F x`, "cri: not a time, a stream and a tag")
	gives("{do: parse, format: docker}", `{"log":"hi\r\n","stream":"stdout","time":"2026-01-02T03:04:05Z"}`, `message(hi) attrs(log.iostream="stdout")`)
	fails("{do: parse, format: docker}", `{"a":1}`, "docker: no member named log")

	gives(parseJSON+`, {do: parse, format: logfmt, if: "plimsoll.parse_error:*"}`, `a=1`, `attrs(a=1)`)
}

func TestParsingAField(t *testing.T) {
	through(t, "{do: parse, format: json, field: data}").
		json(`{"message":"outer","host":"a","n":1,"data":"{\"host\":\"b\",\"n\":1,\"msg\":\"inner\"}"}`, `{"message":"without"}`).
		WantRows(`message(inner) attrs(host="a" n=1 host_2="b" plimsoll.original_message="outer")`, `message(without)`)
}

func TestValuesThatShareAName(t *testing.T) {
	through(t, parseLogfmt).text(`err=first err=second`).WantRows(`attrs(err="first" err_2="second")`)
	through(t, `{do: parse, format: regex, pattern: '(?<n>a)(?<n>b)'}`).text(`ab`).WantRows(`message(ab) attrs(n="a" n_2="b")`)

	const twice = `{"d":"a=1","message":"{\"d\":\"b=2\"}"}`
	through(t, parseJSON+`, {do: drop, if: '-d:"a=1"'}`).json(twice).WantRows(`attrs(d="a=1" d_2="b=2")`)
	through(t, parseJSON+", {do: parse, format: logfmt, field: d}").json(twice).WantRows(`attrs(d="b=2" a=1)`)
}

func TestParsedTimes(t *testing.T) {
	if rows := through(t, parseAccess).text(accessLine).Rows(); !rows[0].Time.Equal(time.Date(2026, 1, 2, 2, 4, 5, 0, time.UTC)) {
		t.Errorf("the time is %v", rows[0].Time)
	}
	p := through(t, parseLogfmt)
	p.Project.Retention.LogsDays = 1
	rows := p.text("time=2001-01-01T00:00:00Z msg=old").WantRows(`message(old) attrs(plimsoll.original_time="2001-01-01T00:00:00Z")`)
	if time.Since(rows[0].Time) > time.Hour {
		t.Errorf("the time is %v", rows[0].Time)
	}
}

func TestTheZoneOfParsedTimes(t *testing.T) {
	gives := func(zone, record, want string) {
		t.Helper()
		rows := through(t, "{do: parse, format: logfmt, zone: '"+zone+"'}").json(record).Rows()
		if got := rows[0].Time.UTC().Format(time.DateTime); got != want {
			t.Errorf("%s in %s is at %s, want %s", record, zone, got, want)
		}
	}
	gives("Europe/Berlin", `{"msg":"time=2025-07-01T12:00:00"}`, "2025-07-01 10:00:00")
	gives("Europe/Berlin", `{"msg":"time=2025-07-01T12:00:00Z"}`, "2025-07-01 12:00:00")
	gives("+05:30", `{"msg":"time=2025-07-01T12:00:00"}`, "2025-07-01 06:30:00")
	gives("Europe/Berlin", `{"ts":"2025-10-26T00:30:02Z","msg":"time=2025-10-26T02:30:00"}`, "2025-10-26 00:30:00")
	gives("Europe/Berlin", `{"ts":"2025-10-26T01:30:02Z","msg":"time=2025-10-26T02:30:00"}`, "2025-10-26 01:30:00")
}

func TestPartialLines(t *testing.T) {
	const at = "2026-01-02T03:04:05Z "
	p := through(t, parseCRI+","+parseJSON).text(
		at+`stdout P {"msg":"lo`, at+`stderr F {"msg":"between"}`, at+`stdout P ng","pass`, at+`stdout F word":"hunter2"}`, at+`stderr P {"msg":`)
	p.WantRows(`message(between) attrs(log.iostream="stderr")`, `message(long) attrs(log.iostream="stdout" password="[REDACTED]")`,
		`message({"msg":) attrs(log.iostream="stderr" plimsoll.partial=true plimsoll.parse_error="json: invalid or cut off")`)
	p.WantCounts(map[string]int{"accepted": 5})

	through(t, parseCRI).json(`{"log":"`+at+`stdout P a","file":"1"}`, `{"log":"`+at+`stdout F b","file":"2"}`, `{"log":"`+at+`stdout F c","file":"1"}`).
		WantRows(`message(b) attrs(file="2" log.iostream="stdout")`, `message(ac) attrs(file="1" log.iostream="stdout")`)
	through(t, "{do: parse, format: docker}").text(`{"log":"a"}`, `{"log":"b\n"}`).WantRows(`message(ab)`)

	endless := make([]string, 200)
	for i := range endless {
		endless[i] = at + "stdout P " + strings.Repeat("x", 16<<10)
	}
	total := 0
	for _, row := range through(t, parseCRI).text(endless...).Rows() {
		if total += len(row.Message); len(row.Message) > intake.MaxRecordBytes {
			t.Errorf("a line has grown to %d bytes", len(row.Message))
		}
	}
	if total != 200*16<<10 {
		t.Errorf("%d bytes were stored", total)
	}
}

func TestRenameRemoveAndMask(t *testing.T) {
	gives := func(steps, line, want string) {
		t.Helper()
		through(t, steps).json(line).WantRows(want)
	}
	gives("{do: rename, field: a, to: b}", `{"a":1,"ab":2}`, `attrs(ab=2 b=1)`)
	gives("{do: rename, field: a, to: b}", `{"a":1,"b":2}`, `attrs(b=2 b_2=1)`)
	gives("{do: rename, field: sev, to: level}, {do: rename, field: who, to: service}", `{"sev":"error","who":"cart"}`, `service(cart) level(error)`)
	gives("{do: rename, field: message, to: text}", `{"message":"hi"}`, `attrs(text="hi")`)
	gives("{do: rename, field: 'k8s.labels.*', to: 'label.*'}", `{"k8s":{"labels":{"a":1,"b":2}}}`, `attrs(label.a=1 label.b=2)`)
	gives("{do: rename, field: 'cart.<id>', to: cart}", `{"cart":{"17":3,"total":9,"18":3}}`, `attrs(cart.total=9 cart.key="17" cart=3 cart.key_2="18" cart_2=3)`)

	gives("{do: remove, fields: [user, 'tmp_*']}", `{"message":"m","user":{"a":1},"username":2,"tmp_x":3}`, `message(m) attrs(username=2)`)
	gives("{do: remove, fields: [message, trace_id]}", `{"message":"m","trace_id":"`+trace+`","a":1}`, `attrs(a=1)`)
	gives("{do: remove, fields: [users.email]}", `{"users":[{"email":"e","id":1},{"email":"f"}]}`, `attrs(users:=[{"id":1},{}])`)

	gives("{do: mask, fields: [phone, user]}", `{"phone":5550100,"user":{"a":[1]},"n":1}`, `attrs(phone="[REDACTED]" user.a="[REDACTED]" n=1)`)
	gives(`{do: mask, pattern: '\w+@\w+'}`, `{"message":"a@b and c@d","service":"e@f","list":["g@h",{"i@j":1}],"k@l":1,"m@n":2}`,
		`service([REDACTED]) message([REDACTED] and [REDACTED]) attrs(list:=["[REDACTED]",{"[REDACTED]":1}] [REDACTED]=1 [REDACTED]_2=2)`)
	gives(`{do: mask, fields: [message], pattern: 'pin (?<pin>\d+)'}`, `{"message":"pin 1234 set","note":"pin 1"}`, `message(pin [REDACTED] set) attrs(note="pin 1")`)
	gives(`{do: mask, pattern: x}`, `{"message":"`+strings.Repeat("x ", 300)+`end"}`, `message(`+strings.Repeat("[REDACTED] ", 255)+`[REDACTED])`)
}

func TestMaskReachesTheTextThatAFieldCameFrom(t *testing.T) {
	for _, steps := range []string{
		parseAccess + ", {do: mask, fields: [client.address]}",
		parseAccess + ", {do: rename, field: client.address, to: ip}, {do: rename, field: message, to: raw}, {do: mask, fields: [ip]}",
		parseAccess + `, {do: mask, fields: [client.address], pattern: '\.0\.7$'}`,
	} {
		if row := through(t, steps).text(accessLine).Rows()[0].String(); strings.Contains(row, ".0.7") || !strings.Contains(row, "GET /cart") {
			t.Errorf("%s stored %s", steps, row)
		}
	}
}

func TestMaskReachesTextThatWasNotParsed(t *testing.T) {
	masks := func(steps, line, want string) {
		t.Helper()
		if got := through(t, steps).text(line).Rows()[0].Message; got != strings.ReplaceAll(want, "#", "[REDACTED]") {
			t.Errorf("%s stored %s, want %s", steps, got, want)
		}
	}
	const mask = ", {do: mask, fields: [email, user.phone, 'home.*']}"
	masks(parseJSON+mask, `{"user":{"phone": 5550100,"n":NaN},"email":"a \"b","home":{"c":[1]},"z":1}`, `{"user":{"phone": #"n":NaN},"email":"#","home":#,"z":1}`)
	masks(parseJSON+mask, `{"n":1,"email":"cut of`, `{"n":1,"email":"#`)
	masks(parseJSON+mask, `INFO {'email': 'a b'} "{\"email\":\"c d\"}" end`, `INFO {'email': '#'} "{\"email\":\"#\"}" end`)
	masks(parseLogfmt+mask+mask, `sent email=a@b voicemail=on email= n=1`, `sent email=# voicemail=on email= n=1`)
	masks(parseLogfmt+", {do: mask, fields: [email], pattern: '^[^@]+'}", `sent email=a@b`, `sent email=#@b`)
	masks(parseAccess+", {do: mask, fields: [client.address]}",
		`10:00:00 [error] std::deque v1.2.3, client: 10.0.0.7, peer:10.0.0.8:443 [2001:db8::1]:80`, `10:00:00 [error] std::deque v1.2.3, client: #, peer:#:443 [#]:80`)
	masks(`{do: parse, format: regex, pattern: '(?<p>\{.*)'}, {do: parse, format: json, field: p}`+mask, `INFO {"email":"j\u00f6rg"}`, `INFO {"email":"#"}`)

	through(t, "{do: parse, format: json, field: a}, {do: rename, field: a, to: b}"+mask).json(`{"a":"email=a@b"}`).
		WantRows(`attrs(plimsoll.parse_error="json: not an object" b="email=[REDACTED]")`)
	through(t, "{do: rename, field: a, to: message}, {do: mask, fields: [message], pattern: '\\d+'}").json(`{"a":"x","message":"pin 1"}`).
		WantRows(`message(x) attrs(plimsoll.original_message="pin [REDACTED]")`)
}

func TestResourcesAndMaps(t *testing.T) {
	const record = `{"body":{"kvlistValue":{"values":[{"key":"email","value":{"stringValue":"e"}}]}},` +
		`"attributes":[{"key":"user","value":{"kvlistValue":{"values":[{"key":"email","value":{"stringValue":"e"}},{"key":"id","value":{"intValue":"7"}}]}}}]}`
	p := through(t, `{do: mask, fields: [email, user.email, host.ip], if: "user.id:7 zone:eu"}, {do: rename, field: pod, to: service}, {do: rename, field: zone, to: region}`)
	p.otlp(record, "host.ip", "10.0.0.1", "zone", "eu", "pod", "cart").otlp(record, "host.ip", "10.0.0.2", "zone", "us").WantRows(
		`service(cart) message({"email":"[REDACTED]"}) attrs(user:={"email":"[REDACTED]","id":7}) resource(host.ip="[REDACTED]" pod="cart" region="eu")`,
		`message({"email":"e"}) attrs(user:={"email":"e","id":7}) resource(host.ip="10.0.0.2" region="us")`)
}

func TestNoStepGetsASecretPastRedaction(t *testing.T) {
	hides := func(steps, line, secret string) {
		t.Helper()
		rows := through(t, steps).json(line).Rows()
		if row := rows[0].String(); strings.Contains(row, secret) || !strings.Contains(row, "[REDACTED]") {
			t.Errorf("%s stored %s", steps, row)
		}
	}
	hides("{do: rename, field: password, to: p}", `{"password":"hunter2"}`, "hunter2")
	hides("{do: rename, field: password, to: message}", `{"password":123456}`, "123456")
	hides("{do: rename, field: p, to: password}", `{"p":"hunter2"}`, "hunter2")
	hides("{do: rename, field: 'secrets.*', to: '*'}", `{"secrets":{"db":"hunter2"}}`, "hunter2")
	hides("{do: rename, field: note, to: order_id}", `{"note":"4111111111111111"}`, "4111111111111111")
	hides(`{do: parse, format: regex, pattern: 'password=(?<p>\w+)'}`, `{"message":"user=x password=hunter2 ok"}`, "hunter2")
	hides(`{do: parse, format: regex, pattern: 'password=...(?<message>.*)'}`, `{"message":"password=hunter2 token=abcdef123"}`, "ter2")
	hides(`{do: parse, format: regex, field: password, pattern: '(?<p>.+)'}`, `{"password":"hunter2"}`, "hunter2")
	hides(`{do: parse, format: json, field: password}`, `{"password":"{\"p\":\"hunter2\"}"}`, "hunter2")
	hides(parseJSON+", {do: rename, field: pwd, to: p}", `{"message":"{\"pwd\":123456}"}`, "123456")
	hides(parseLogfmt, `{"message":"paid=4111111111111111"}`, "4111111111111111")
	hides(parseAccess, `{"message":"h - - [02/Jan/2026:03:04:05 +0000] \"GET /?sig=abcdef123456 HTTP/1.1\" 200 1"}`, "abcdef123456")
	hides("{do: mask, pattern: 'password='}", `{"message":"password=hunter2"}`, "hunter2")
	hides("{do: mask, pattern: pass}", `{"password":"hunter2"}`, "hunter2")
	hides("{do: mask, pattern: pass}", `{"list":[{"password":"hunter2"}]}`, "hunter2")
}

func TestConditions(t *testing.T) {
	const line = `{"message":"GET /healthz OK","level":"Warning","service":"cart","http":{"status":503},"path":"/a/b","tags":["x"],"trace_id":"` + trace + `"}`
	for search, matches := range map[string]bool{
		"healthz": true, "health": false, `"get /healthz"`: true, "level:warn": true, "level:>=error": false, "service:cart -level:info": true,
		"http.status:>=500": true, "http.status:<503": false, "http.status:503": true, "path:/a/*": true, "tags:x": true,
		"absent:*": false, "-absent:1": true, "trace_id:" + trace: true, "span_id:*": false,
	} {
		p := through(t, fmt.Sprintf("{do: drop, if: %q}", search)).json(line)
		if dropped := len(p.Rows()) == 0; dropped != matches {
			t.Errorf("%s: dropped is %v", search, dropped)
		} else if dropped {
			p.WantCounts(map[string]int{"accepted": 1, "dropped": 1})
		}
	}
}

func TestSampling(t *testing.T) {
	var lines []string
	for i := range 6000 {
		lines = append(lines, fmt.Sprintf(`{"message":"traced","trace_id":"%032x"}`, i%2000+1), `{"message":"same","trace_id":"00000000000000000000000000000000"}`)
	}
	p := through(t, "{do: sample, percent: 25}")
	rows := p.json(lines[:5000]...).json(lines[5000:]...).Rows()
	p.WantCounts(map[string]int{"accepted": len(lines), "sampled_out": len(lines) - len(rows)})
	byTrace := map[string]int{}
	for _, row := range rows {
		byTrace[row.TraceID]++
	}
	if untraced, traces := byTrace[""], len(byTrace)-1; untraced < 1250 || untraced > 1750 || traces < 420 || traces > 580 {
		t.Errorf("kept %d of 6000 lines without a trace, and %d of 2000 traces", untraced, traces)
	}
	for id, kept := range byTrace {
		if id != "" && kept != 3 {
			t.Errorf("the trace %s has %d of its 3 lines", id, kept)
		}
	}
}

func TestMistakesNameTheStep(t *testing.T) {
	for step, want := range map[string]string{
		"{do: explode}":                             `do must be parse, rename, remove, mask, drop or sample, not "explode"`,
		"{do: parse, format: xml}":                  "format must be json",
		"{do: parse, format: json, pattern: x}":     "only the format regex takes a pattern",
		"{do: parse, format: regex, pattern: '(a'}": "missing closing )",
		"{do: parse, format: regex, pattern: a}":    "no named group",
		"{do: parse, format: json, zone: Berlin}":   `"Berlin" is not a time zone`,
		"{do: drop}":                          "needs a condition",
		"{do: drop, if: 'a:1', fields: [a]}":  "drop does not take fields",
		"{do: drop, if: '(a'}":                "in the condition, column 1",
		"{do: sample}":                        "above 0",
		"{do: sample, percent: .nan}":         "above 0",
		"{do: mask}":                          "name the fields",
		"{do: mask, pattern: 'a*'}":           "matches empty text",
		"{do: remove, fields: ['*.*']}":       "only one *",
		"{do: rename, field: a, to: '*'}":     "the old one has none",
		"{do: rename, field: service, to: a}": "cannot be renamed",
	} {
		if _, err := compile(t, parseJSON+","+step); !strings.HasPrefix(fmt.Sprint(err), "step 2: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %s", step, err, want)
		}
	}
}

// The harness checks that each row is one that storage can take.
func TestAnyStepsOnDamagedLines(t *testing.T) {
	steps := []string{
		parseJSON, parseLogfmt, parseAccess, parseCRI, "{do: parse, format: docker}", "{do: parse, format: json, field: a}",
		`{do: parse, format: regex, pattern: '(?<a>.{3})(?<msg>.*)'}`, "{do: rename, field: '*', to: all}", "{do: rename, field: a, to: message}",
		"{do: rename, field: message, to: a}", "{do: rename, field: '*', to: 'x.*', if: 'a:*'}", "{do: remove, fields: ['*.b']}",
		"{do: mask, fields: [a, list.b, client]}", `{do: mask, pattern: '[a"]|(?<n>\d)'}`, "{do: mask, fields: ['*'], pattern: .}",
	}
	samples := []string{
		accessLine, `{"a":"{\"b\":1}","list":[{"b":"é\n"},[],{}],"password":"x y","n":null}`, `a=1 token=abc123def456 q="\u00e9 \x" pwd=[REDACTED]`,
		`2026-01-02T03:04:05Z stdout P {"a":`, `2026-01-02T03:04:05Z stdout F 1}`, `{"log":"a=1\n","stream":"stderr"}`, "\x1b[1mpassword\x1b[0m=\x1b[2mx\xff",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 400 {
		chosen, lines := make([]string, 1+random.IntN(5)), make([]string, 20)
		for i := range chosen {
			chosen[i] = steps[random.IntN(len(steps))]
		}
		for i := range lines {
			sample := samples[random.IntN(len(samples))]
			cut := 1 + random.IntN(len(sample))
			lines[i] = sample[:cut] + sample[min(len(sample), cut+random.IntN(3)*random.IntN(9)):]
		}
		p := through(t, strings.Join(chosen, ",")).text(lines...)
		p.WantCounts(map[string]int{"accepted": len(lines)})
		joins := slices.Contains(chosen, parseCRI) || slices.Contains(chosen, "{do: parse, format: docker}")
		if rows := p.Rows(); !joins && len(rows) != len(lines) {
			t.Fatalf("%v stored %d of %q", chosen, len(rows), lines)
		}
	}
}

// workloads are steps, and a message that all of them work on.
var workloads = []struct {
	name, steps, message string
	allocates            bool
}{
	{"none", "", accessLine, false},
	{"condition on a field", "{do: drop, if: 'status:>=500 OR path:/healthz OR level:debug'}", accessLine, false},
	{"condition on a word", "{do: drop, if: healthz}", accessLine, false},
	{"sample", "{do: sample, percent: 99}", accessLine, false},
	{"rename, remove and mask", "{do: rename, field: path, to: url.path}, {do: remove, fields: [status]}, {do: mask, fields: [email]}", accessLine, false},
	{"mask addresses", `{do: mask, pattern: '[\w.]+@[\w.]+'}`, accessLine, true},
	{"mask without a literal", `{do: mask, pattern: '\d{9}'}`, accessLine, false},
	{"json", parseJSON, `{"time":"2026-01-02T03:04:05Z","level":"info","msg":"served the cart","user":{"id":17},"took_ms":12.5,"route":"/cart"}`, false},
	{"logfmt", parseLogfmt, `time=2026-01-02T03:04:05Z level=info msg="served the cart" user.id=17 took_ms=12.5 route=/cart`, false},
	{"access", parseAccess, accessLine, false},
	{"cri", parseCRI, `2026-01-02T03:04:05.123456789Z stdout F INFO served the cart to user 17 in 12.5 ms`, false},
	{"regex", `{do: parse, format: regex, pattern: '^(?<level>\w+) served (?<what>.+) to user (?<user>\d+) in (?<ms>[\d.]+) ms'}`, `INFO served the cart to user 17 in 12.5 ms`, true},
}

const perRequest = 1000
