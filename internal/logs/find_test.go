package logs_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/query"
)

func (s *store) find(scope query.Scope, pasted string, budget time.Duration) (explore.SignalFinds, map[string]int64) {
	finds, counts := must(s.Find(s.t.Context(), scope, query.ParseID(pasted), budget)), map[string]int64{}
	for _, field := range finds.Fields {
		counts[field.Q] = field.Count
	}
	return finds, counts
}

func TestFindAnID(t *testing.T) {
	s, now := newStore(t), time.Now()
	type values = map[string]any
	type counts = map[string]int64
	const uuid = "4bf92f35-77b3-4da6-a3ce-929d0e0e4736"
	ago := func(hours int) time.Time { return now.Add(-time.Duration(hours) * time.Hour).UTC() }
	records := []record{
		{attributes: values{"request": "req_81723", "odd \"key\"": "req_81723", "plan": "gold", "user": int64(9007199254740993), "zero": int64(0)}},
		{attributes: values{"other": "req_81723", "request": "req_817234", "user": "9007199254740993", "count": int64(7)}, message: "req_817234 and xreq_81723"},
		{attributes: values{"event": uuid, "ids": rawJSON(`["a","req_81723",42]`), "n": int64(420)}, message: "Handled REQ_81723."},
		{attributes: values{"guid": "4BF92F35-77B3-4DA6-A3CE-929D0E0E4736", "body": rawJSON(`{"a":"req_81723","b":{"c":42}}`)}},
		{attributes: values{"body": rawJSON(`{"a":"no","b":{"c":"req_81723"}}`)}, resource: values{"tenant": "gold"}, service: "gold"},
		{attributes: values{"tenant": "silver", "quoted": `it's "a\b"`}, resource: values{"tenant": "gold"}, message: "event " + uuid},
		{trace: [16]byte{0x4b, 0xf9, 0x2f, 0x35, 0x77, 0xb3, 0x4d, 0xa6, 0xa3, 0xce, 0x92, 0x9d, 0x0e, 0x0e, 0x47, 0x36}},
		{trace: [16]byte{8: 0xab, 15: 1}},
	}
	for i := range records {
		records[i].time = ago(i * 90)
	}
	s.load(1, records...)
	s.load(2, records...)

	finds := func(pasted string, want counts) {
		t.Helper()
		found, got := s.find(wholeScope(1), pasted, time.Minute)
		if !maps.Equal(got, want) || !found.Complete || found.Truncated {
			t.Errorf("%s: got %v in %+v, want %v", pasted, got, found, want)
		}
		for _, field := range found.Fields {
			rows := must(s.pages(selecting(field.Q), explore.PageRequest{Sort: "time", Limit: 100}))
			if len(rows) != int(field.Count) || !rows[0].Time.Equal(field.First) || !rows[len(rows)-1].Time.Equal(field.Last) {
				t.Errorf("%+v, but its search shows %d rows", field, len(rows))
			}
		}
	}
	finds(` "req_81723", `, counts{
		"request:req_81723": 1, `"odd \"key\"":req_81723`: 1, "other:req_81723": 1, "ids:req_81723": 1, "body.a:req_81723": 1, "body.b.c:req_81723": 1, `"req_81723"`: 1,
	})
	finds("GOLD", counts{"plan:gold": 1, "tenant:gold": 1, "service:gold": 1})
	finds("9007199254740993", counts{"user:9007199254740993": 2})
	finds("9007199254740992", counts{})
	finds("42", counts{"ids:42": 1, "body.b.c:42": 1})
	finds("0", counts{"zero:0": 1})
	finds(`it's "a\b"`, counts{`quoted:"it's \"a\\b\""`: 1})
	everyForm := counts{"event:" + uuid: 1, "guid:4BF92F35-77B3-4DA6-A3CE-929D0E0E4736": 1, `"` + uuid + `"`: 1, "trace_id:4bf92f3577b34da6a3ce929d0e0e4736": 1}
	finds(uuid, everyForm)
	finds("00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01", everyForm)
	finds("AB00000000000001", counts{"trace_id:0000000000000000ab00000000000001": 1})
	for _, absent := range []string{"a*", "%", "\\", "ß", "商品", "00000000000000000000000000000000", "99999999999999999999999"} {
		finds(absent, counts{})
	}

	t.Run("within a restriction", func(t *testing.T) {
		if _, got := s.find(query.NewScope(1, []string{"gold"}, 30*24*time.Hour, now), "req_81723", time.Minute); !maps.Equal(got, counts{"body.b.c:req_81723": 1}) {
			t.Error(got)
		}
	})

	t.Run("a key in several places, over many traces", func(t *testing.T) {
		var many []record
		for i := range 60 {
			customer := []any{"123456", int64(123456), rawJSON("[123456]")}[i%3]
			many = append(many, record{time: ago(i * 10), trace: [16]byte{1, byte(i / 2)}, attributes: values{"customer": customer}})
		}
		s.load(1, many...)
		finds("123456", counts{"customer:123456": 60})
		found, _ := s.find(wholeScope(1), "123456", time.Minute)
		field := found.Fields[0]
		if len(field.Traces) != 20 || !field.MoreTraces || field.Traces[0].TraceID[:4] != "0100" || !field.Traces[0].Time.Equal(ago(10)) || field.Traces[19].TraceID[:4] != "0113" {
			t.Errorf("%+v", field)
		}
	})

	t.Run("in too many fields", func(t *testing.T) {
		wide := values{}
		for i := range 30 {
			wide[fmt.Sprint("flag_", string(rune('A'+i)))] = "everywhere"
		}
		s.load(1, record{time: now, attributes: wide})
		if found, _ := s.find(wholeScope(1), "everywhere", time.Minute); len(found.Fields) != 20 || !found.Truncated {
			t.Errorf("%+v", found)
		}
	})

	t.Run("out of time", func(t *testing.T) {
		for _, budget := range []time.Duration{0, time.Nanosecond} {
			found, got := s.find(wholeScope(1), uuid, budget)
			if found.Complete || len(got) != 3 || got[`"`+uuid+`"`] != 0 || found.ScannedFrom.Before(now) != (budget > 0) {
				t.Errorf("with %v: %+v", budget, found)
			}
			rest, older := s.find(wholeScope(1).Before(found.ScannedFrom), uuid, time.Minute)
			if !rest.Complete || !slices.Equal(slices.Sorted(maps.Keys(older)), slices.Sorted(maps.Keys(everyForm))) {
				t.Errorf("going on: %+v", rest)
			}
		}
	})
}
