package waterfall

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"
)

// parse reads spans such as "b<a cart client 10-90 database=pg failed": id, parent, service, kind and milliseconds.
func parse(t *testing.T, lines string) (spans []Span) {
	t.Helper()
	for line := range strings.SplitSeq(lines, ";") {
		words := strings.Fields(line)
		span := Span{Label: Label{Service: words[1], Kind: words[2]}, Failed: slices.Contains(words, "failed")}
		span.ID, span.Parent, _ = strings.Cut(words[0], "<")
		var from, to float64
		if _, err := fmt.Sscanf(words[3], "%f-%f", &from, &to); err != nil {
			t.Fatalf("%s: %v", line, err)
		}
		span.Start = time.Unix(1e9, int64(math.Round(from*1e6)))
		span.Duration = time.Duration(math.Round((to - from) * 1e6))
		if len(words) > 4 {
			span.Category, span.Peer, _ = strings.Cut(words[4], "=")
		}
		spans = append(spans, span)
	}
	return spans
}

func ms(ns int64) float64 { return float64(ns) / 1e6 }

func joined[T any](items []T, text func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return strings.Join(texts, ", ")
}

func TestTree(t *testing.T) {
	for _, c := range []struct{ name, spans, want string }{
		{"siblings by time", "c<a s internal 5-6; a s server 0-9; d<b s internal 7-8; b<a s internal 1-2", "a, .b, ..d, .c"},
		{"several roots", "b s server 5-6; a s server 0-1; c<b s internal 5-6", "a, b, .c"},
		{"orphans stay together", "a<x s internal 0-1; b<y s internal 1-2; c<x s internal 2-3", "x missing, .a, .c, y missing, .b"},
		{"a true root is first", "b<x t server 0-1; a s server 5-9", "a, x missing, .b"},
		{"its own parent", "a<a s server 0-9; b<a s internal 1-2", "a cycle, .b"},
		{"a cycle", "b<a s internal 2-8; c<b s internal 3-7; a<c s internal 1-9", "a cycle, .b, ..c"},
		{"a tail into a cycle", "t<b s internal 0-1; a<b s internal 1-9; b<a s internal 2-8", "a cycle, .b, ..t"},
		{"two cycles", "a<b s internal 0-1; b<a s internal 1-2; c<d s internal 2-3; d<c s internal 3-4", "a cycle, .b, c cycle, .d"},
		{"a shared id", "a s server 0-9; b<a s client 1-8; b<a t server 2-7; c<b t internal 3-4; d<b s internal 1.5-2", "a, .b, ..d, ..b shared, ...c"},
		{"a shared root", "a t server 1-8; a s client 0-9", "a, .a shared"},
		{"a shared id that names itself", "a s client 0-9; a<a t server 1-8", "a, .a shared"},
		{"an id used twice", "a s server 0-9; b<a s internal 1-2; b<a s client 3-4; c<b s internal 1-2", "a, .b, ..c, .b"},

		{"a clock behind", "a s client 50-90; b<a t server 20-50; c<b t internal 25-30", "a, .b -30, ..c"},
		{"a clock ahead", "a s client 0-40; b<a t server 30-60", "a, .b +20"},
		{"a long server after its client", "a s client 0-10; b<a t server 30-60", "a, .b +20"},
		{"two hosts of one service", "a s client 10-40; b<a s server 0-20", "a, .b -10"},
		{"a consumer before its producer", "a s producer 10-11; b<a t consumer 0-5", "a, .b -10"},
		{"rounded clocks", "a s client 0.9-10; b<a t server 0-8", "a, .b"},
		{"early within a service", "a s internal 10-20; b<a s internal 0-15", "a, .b"},
		{"a late consumer", "a s producer 0-1; b<a t consumer 50-90", "a, .b"},
		{"work left running", "a s server 0-10; b<a s internal 5-90", "a, .b"},
		{"a server that goes on after answering", "a s client 0-10; b<a t server 1-90", "a, .b"},
		{"a client that gave up", "a s client 0-50 failed; b<a t server 30-70", "a, .b"},
	} {
		got := joined(Analyse(parse(t, c.spans)).Rows, func(bar Bar) string {
			text := strings.TrimSpace(strings.Repeat(".", bar.Depth) + bar.SpanID + " " + string(bar.Oddity))
			if bar.Skew != 0 {
				text += fmt.Sprintf(" %+g", ms(bar.Skew))
			}
			return text
		})
		if got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
		}
	}
}

func TestCriticalPathAndAccount(t *testing.T) {
	for _, c := range []struct{ name, spans, path, account string }{
		{"one span", "a s server 0-10", "a 10", "service s 10"},
		{"no time at all", "a s server 5-5; b<a s internal 5-5", "", ""},
		{
			"steps in turn", "a s server 0-100; b<a s client 10-40 database=pg; c<a s client 40-90 call=stripe",
			"a 10, b 30, c 50, a 10", "call stripe 50, database pg 30, service s 20",
		},
		{
			"the slower of two", "a s server 0-100; b<a s client 10-40 database=pg; c<a s client 10-95 database=redis",
			"a 10, c 85, a 5", "database redis 85, service s 15",
		},
		{
			"a chain beside a long call", "a s server 0-100; b<a s internal 0-95; c<a s internal 0-50; d<a s internal 50-100",
			"c 50, d 50", "service s 100",
		},
		{
			"steps that overlap by rounding", "a s server 0-100; b<a s client 0-50.5 database=pg; c<a s internal 50-100",
			"b 50, c 50", "database pg 50, service s 50",
		},
		{
			"a call to a traced service", "a s server 0-100; b<a s client 5-95 call=t; c<b t server 10-90",
			"a 5, b 5, c 80, b 5, a 5", "service t 80, network 10, service s 10",
		},
		{
			"a driver's request", "a s client 0-100 database=elasticsearch; b<a s client 10-90 call=es1",
			"a 10, b 80, a 10", "database elasticsearch 100",
		},
		{
			"a queue", "a s server 0-30; b<a s producer 10-12 queue=orders; c<b t consumer 60-100",
			"a 10, b 2, before c 48, c 40", "queue orders 50, service t 40, service s 10",
		},
		{
			"a consumer without its producer", "a s server 0-10; c<x t consumer 60-100 request=orders",
			"a 10, before c 50, c 40", "queue orders 50, service t 40, service s 10",
		},
		{
			"a consumer that nobody waits for", "a s server 0-100; b<a s producer 10-12 queue=orders; c<b t consumer 11-60",
			"a 10, b 2, a 88", "service s 98, queue orders 2",
		},
		{
			"work left running", "a s server 0-100; b<a s internal 0-50; c<b s client 10-80 call=audit; d<b s client 20-40 database=pg",
			"b 20, d 20, b 10, a 50", "service s 80, database pg 20",
		},
		{
			"a timeout", "a s server 0-100; b<a s client 0-50 call=t failed; c<b t server 5-90; d<c t client 10-85 database=pg",
			"b 5, c 5, d 40, a 50", "service s 50, database pg 40, network 5, service t 5",
		},
		{"two roots", "a s server 0-10; b t server 30-60", "a 10, before b 20, b 30", "service t 30, untraced 20, service s 10"},
		{
			"a missing parent", "a<x s internal 0-10; b<x s client 15-40 database=pg",
			"a 10, before b 5, b 25", "database pg 25, service s 10, untraced 5",
		},
		{"a clock far ahead", "a s client 0-40 call=t; b<a t server 500-530", "a 40, before b 460, b 30", "skew 500, service t 30"},
		{"a clock far behind", "a s client 500-540 call=t; b<a t server 0-30", "b 30, before a 470, a 40", "skew 510, service t 30"},
		{
			"a server that its clock takes off the path", "a s server 0-100; b<a s client 60-90 call=t; c<b t server 10-30",
			"a 60, b 30, a 10", "service s 70, service t 30",
		},
	} {
		got := Analyse(parse(t, c.spans))
		path := joined(got.CriticalPath, func(s Segment) string {
			return fmt.Sprintf("%s%s %g", map[bool]string{true: "before "}[s.Waiting], got.Rows[s.Row].SpanID, ms(s.Duration))
		})
		account := joined(got.Account, func(p Part) string {
			return fmt.Sprintf("%s %g", strings.TrimSpace(p.Kind+" "+p.Name), ms(p.Duration))
		})
		if path != c.path || account != c.account {
			t.Errorf("%s:\n got %s; %s\nwant %s; %s", c.name, path, account, c.path, c.account)
		}
	}
}
