package main

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
)

func TestRequests(t *testing.T) {
	var got atomic.Value
	s := newSession(t, func(w http.ResponseWriter, r *http.Request) {
		query, err := url.QueryUnescape(r.URL.RawQuery)
		check(err)
		got.Store(strings.TrimPrefix(r.URL.Path, "/api/v1/projects/") + " " + query)
		reply(w, 200, `{"rows":[],"next_cursor":null}`)
	})
	for args, want := range map[string]string{
		"search": "1/logs limit=100&q=",
		"search a,b c&d --project 7 --from now-1h --to 2025-01-01T00:00:00+05:30": "7/logs from=now-1h&limit=100&q=a,b c&d&to=2025-01-01T00:00:00+05:30",
		"search -http.route:/health x --sort -time --limit 5":                     "1/logs limit=5&q=-http.route:/health x&sort=-time",
		"search --signal spans status:error":                                      "1/spans limit=100&q=status:error",
		"stats --signal spans":                                                    "1/spans/stats agg=count&q=",
		"search --sort=time -- -noise":                                            "1/logs limit=100&q=-noise&sort=time",
		`stats --by a,b --by c --agg count,ratio(m:"x\,y") --agg p95(x)`:          `1/logs/stats agg=count,ratio(m:"x\,y"),p95(x)&by=a,b,c&q=`,
		"stats -level:debug --step 1m --limit 3":                                  "1/logs/stats agg=count&limit=3&q=-level:debug&step=1m",
	} {
		s.expect(outcome{0, "", "no rows match"}, strings.Fields(args)...)
		if got.Load() != want {
			t.Errorf("%s asked for %s, want %s", args, got.Load(), want)
		}
	}
}

func TestASpanIsPrintedWithItsDuration(t *testing.T) {
	s := newSession(t, func(w http.ResponseWriter, _ *http.Request) {
		reply(w, 200, `{"rows":[{"time":"2027-01-02T03:04:05Z","service":"cart","name":"GET /a","status":"error","duration_ns":12345678,"trace_id":"ab"}]}`)
	})
	s.expect(outcome{0, "2027-01-02T03:04:05.000Z ERROR cart GET /a 12.346ms trace_id=ab\n", ""}, "search", "--signal", "spans")
}

func TestAnErrorIsPrintedWithItsTitle(t *testing.T) {
	s := newSession(t, func(w http.ResponseWriter, _ *http.Request) {
		reply(w, 200, `{"rows":[{"time":"2027-01-02T03:04:05Z","service":"cart","level":"fatal","title":"KeyError: sku"}]}`)
	})
	s.expect(outcome{0, "2027-01-02T03:04:05.000Z FATAL cart KeyError: sku\n", ""}, "search", "--signal", "errors")
}

func TestSearchFollowsCursors(t *testing.T) {
	const total = 25_000
	var busy atomic.Bool
	s := newSession(t, func(w http.ResponseWriter, r *http.Request) {
		from, _ := strconv.Atoi(r.FormValue("cursor"))
		limit, _ := strconv.Atoi(r.FormValue("limit"))
		if from > 0 && busy.Swap(false) {
			w.Header().Set("Retry-After", "1")
			reply(w, 429, `{"detail":"over the quota"}`)
			return
		}
		to, cursor := min(from+min(limit, 10_000), total), "null"
		if to < total {
			cursor = fmt.Sprintf(`"%d"`, to)
		}
		reply(w, 200, `{"rows":[%s],"next_cursor":%s}`, numberedRows(from, to, ","), cursor)
	})
	s.expect(outcome{0, numberedRows(0, 10_001, "\n") + "\n", ""}, "search", "--json", "--limit", "10001")
	busy.Store(true)
	s.expect(outcome{0, numberedRows(0, total, "\n") + "\n", "over the quota; trying again in 1s"}, "search", "--json", "--limit", "0")
	if got := s.run("search"); strings.Count(got.out, "\n") != 100 || !strings.Contains(got.notes, "more rows match") {
		t.Errorf("got %+v", got)
	}
}

func numberedRows(from, to int, separator string) string {
	var rows []string
	for i := from; i < to; i++ {
		rows = append(rows, fmt.Sprintf(`{"message":"%d"}`, i))
	}
	return strings.Join(rows, separator)
}

func TestRowsAreExactAndHarmless(t *testing.T) {
	const row = `{"time":"2025-03-04T10:00:00.123456789Z","service":"c\u001bart","level":"error","message":"a\u001b[2J` + "\u009b\u202e" +
		`\r\n\tat b\n","trace_id":"0af7","attributes":{"order":9007199254740993,"f":1.0,"s":"7","u":"é","e":"","k\u0007":"x y"}}`
	s := newSession(t, answering(200, `{"rows":[`+row+`]}`))
	s.expect(outcome{0, strings.NewReplacer("\u009b", `\u009b`, "\u202e", `\u202e`).Replace(row) + "\n", ""}, "search", "--json")
	s.expect(outcome{0, `2025-03-04T10:00:00.123Z ERROR c\u001bart a\u001b[2J\u009b\u202e\r\n\tat b ` +
		`e="" f=1.0 k\u0007="x y" order=9007199254740993 s="7" u=é trace_id=0af7` + "\n", ""}, "search")

	s.isTerminal = true
	if out := s.run("search").out; !strings.Contains(out, "\x1b[31mERROR\x1b[0m") || !strings.Contains(out, `\u001b[2J\u009b\u202e`+"\n        at b ") {
		t.Errorf("a terminal got %q", out)
	}
}

func TestSyntaxErrorHasACaret(t *testing.T) {
	s := newSession(t, answering(400, `{"detail":"this bracket is not closed","advice":"add )","position":4}`))
	for _, verb := range []string{"search", "stats", "tail"} {
		s.expect(outcome{1, "", "plimsoll: this bracket is not closed; add )\n  世界 (a\n       ^\n"}, verb, "世界", "(a")
	}
}

func TestCutOffAnswerIsAnError(t *testing.T) {
	newSession(t, answering(200, `{"rows":[{"message":"a"}`)).expect(outcome{1, "", "incomplete"}, "search")
}

func TestStats(t *testing.T) {
	rows := []string{
		`{"time":"2025-03-04T10:00:00Z","group":{"code":500,"zone":"東京"},"values":{"count":9007199254740993,"p95(x)":2.5}}`,
		`{"time":"2025-03-04T10:01:00Z","group":{"code":"500","zone":null},"values":{"count":1,"p95(x)":null}}`,
	}
	s := newSession(t, answering(200, `{"rows":[`+strings.Join(rows, ",")+`],"truncated":true,"approximate":["p95(x)"]}`))
	const notes = "more groups than these; raise --limit or narrow the search\napproximate: p95(x)\n"
	s.expect(outcome{0, "" +
		"time                  zone  code   p95(x)             count\n" +
		"2025-03-04T10:00:00Z  東京  500       2.5  9007199254740993\n" +
		"2025-03-04T10:01:00Z  null  \"500\"    null                 1\n", notes,
	}, "stats", "--by", "zone, code", "--agg", "p95(x),count", "--step", "1m")
	s.expect(outcome{0, strings.Join(rows, "\n") + "\n", notes}, "stats", "--json")
}

func TestTailReconnectsUntilRefused(t *testing.T) {
	var connections atomic.Int32
	s := newSession(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		switch connections.Add(1) {
		case 1:
			reply(w, 200, ": hello\n\nevent: row\ndata: {\"n\":1}\n\nevent: skipped\ndata: {\"requests\":3}\n\nevent: row\ndata: {\"cut")
		case 2:
			reply(w, 502, "restarting")
		case 3:
			reply(w, 200, "event: later\ndata: 1\n\nevent: row\r\n: beat\r\ndata: {\"n\":\r\ndata: 2}\r\n\r\n")
		default:
			reply(w, 401, `{"detail":"revoked"}`)
		}
	})
	const lost = "connection lost (the server closed the stream); reconnecting\n"
	s.expect(outcome{1, "{\"n\":1}\n{\"n\":2}\n", "skipped the rows of 3 requests to keep up; search finds them\n" + lost +
		"reconnected; rows that arrived meanwhile are not shown, but search finds them\n" + lost + "plimsoll: revoked\n"}, "tail", "--json")
}

func TestInterruptedTailSucceeds(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	s := newSession(t, func(_ http.ResponseWriter, r *http.Request) {
		interrupt()
		<-r.Context().Done()
	})
	s.ctx = ctx
	s.expect(outcome{}, "tail")
}
