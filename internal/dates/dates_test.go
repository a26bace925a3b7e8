package dates

import (
	"errors"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func fullReader() Reader {
	return Reader{Reference: time.Date(2027, 1, 5, 0, 0, 0, 0, time.UTC), Order: DayFirst}
}

func TestSpellings(t *testing.T) {
	for want, spellings := range map[string]string{
		"2027-01-02T10:00:00Z": "2027-01-02T10:00:00Z|2027-01-02t10:00:00z|2027-01-02 10:00|2027/1/2 10:00:00|2027.01.02 10:00:00 UTC|" +
			"2027-01-02T15:30:00+05:30|2027-01-02 02:00:00 -0800|2027-01-02 13:00:00+03|2027-01-02 19:00:00 +0900 JST m=+0.1|" +
			"2027-01-02T11:00:00+01:00[Europe/Paris]|20270102T100000Z|270102 100000|02/Jan/2027:10:00:00 +0000|Sat, 02 Jan 2027 10:00:00 GMT|" +
			"Jan  2 10:00:00|Sat Jan  2 10:00:00 2027|Sat Jan 2 10:00:00 UTC 2027|Sat Jan 02 2027 11:00:00 GMT+0100 (Central European Time)|" +
			"January 2nd 2027, 10:00:00|2 JANUARY 2027 at 10:00|02-Jan-27 10:00|2027-Jan-02 10:00:00|2/1/2027 10:00:00\u202fAM|02.01.27, 10:00|" +
			"1798884000|1798884000000|1.798884e9| 2027-01-02_10-00-00 ",
		"2027-01-02T22:00:00.25Z": "2027-01-02T22:00:00.25Z|2027-01-02 22:00:00,250|Jan 2, 2027 @ 22:00:00.250|I0102 22:00:00.250000|" +
			"01-02 22:00:00.250|20270102-22:0:0:250|2027-01-02-22.00.00.250000|Sat Jan 02 22:00:00.250000 2027|Jan 2, 2027 10:00:00.25 p.m.|1798927200.25",
		"2027-01-02T00:30:00Z": "Jan 2, 2027 12:30 AM",
		"2026-12-31T23:00:00Z": "Dec 31 23:00:00",
		"2024-02-29T10:00:00Z": "Feb 29 10:00:00",
		"": "|2027-01-02|10:00:00|12.5|-1798884000|2027-02-30T10:00:00Z|2027-01-02T24:00:00Z|2027-01-02 10:00:00 PST|01/13/2027 10:00|" +
			"2027-01-02 10:00:00 started|Janet 2 10:00:00|1.2.3 10:00|10.0.12.1",
	} {
		for text := range strings.SplitSeq(spellings, "|") {
			if at, ok := fullReader().Parse([]byte(text)); ok != (want != "") || (ok && at.Format(time.RFC3339Nano) != want) {
				t.Errorf("%q: got %v, %v; want %q", text, at, ok, want)
			}
		}
	}
}

func TestTheZeroReaderGuessesNothing(t *testing.T) {
	for text, want := range map[string]error{"31/01/2027 10:00": ErrOrder, "Jan 2 10:00:00": ErrNoYear, "2027-01-02 10:00:00 CST": ErrZone} {
		stamp, _ := Scan([]byte(text))
		if _, err := (Reader{}).Time(stamp); !errors.Is(err, want) {
			t.Errorf("%q: got %v, want %v", text, err, want)
		}
	}
}

func TestOrders(t *testing.T) {
	for text, want := range map[string]Order{
		"01/02/2027": DayFirst | MonthFirst, "13/02/2027": DayFirst, "2/13/27": MonthFirst, "01.02.2027": DayFirst,
		"17/06/09": DayFirst | YearFirst, "2027/01/02": 0,
	} {
		if stamp, ok := Scan([]byte(text)); !ok || stamp.Orders() != want {
			t.Errorf("%q: got %b, %v; want %b", text, stamp.Orders(), ok, want)
		}
	}
}

func TestZones(t *testing.T) {
	zone, err := time.LoadLocation("America/New_York")
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]string{
		"2026-07-01 10:00:00": "14:00", "2026-07-01 10:00:00Z": "10:00", "2026-11-01 01:30:00 EDT": "05:30", "2026-11-01 01:30:00 EST": "06:30",
	} {
		if at, _ := (Reader{Zone: zone}).Parse([]byte(text)); at.Format("15:04") != want {
			t.Errorf("%q: got %v, want %s", text, at, want)
		}
	}
}

func TestFind(t *testing.T) {
	for _, marked := range []string{
		"[«2027-01-02 10:00:00,000»] INFO up", `10.0.0.1 - - [«02/Jan/2027:10:00:00 +0000»] "GET /"`, "«Jan  2 10:00:00» pm-1 sshd[1]: up",
		"«2027-01-02 10:00:00» GET /", "«2027-01-02 10:00:00» -10 degrees", "«2027-01-02 13:00:00 +03» [7] LOG", "«1798884000.000» 5 TCP_MISS",
		"1:M «02 Jan 2027 10:00:00.000» * Ready", "«E0102 10:00:00.000000» 1 a.go:1] no", "«2027-01-02T10:00:00.000+0000»: 1.2: [GC",
		"api.log.1.2026-05-16_13:53:08 «2027-01-02 10:00:00.000» 7 INFO",
		"\tat a.B.c(B.java:10)", "4111111111 is no time", "due on 2027-01-02",
	} {
		line := strings.NewReplacer("«", "", "»", "").Replace(marked)
		got := line
		if stamp, start, end, ok := Find([]byte(line), 64); ok {
			got = line[:start] + "«" + line[start:end] + "»" + line[end:]
			if at, err := fullReader().Time(stamp); err != nil || at.Unix() != 1798884000 {
				t.Errorf("%q: got %v, %v", line, at, err)
			}
		}
		if got != marked {
			t.Errorf("got %s, want %s", got, marked)
		}
	}
	if _, length, ok := fullReader().Leading([]byte("Jan  2 10:00:00 host")); !ok || length != 15 {
		t.Errorf("got a length of %d, %v", length, ok)
	}
}

func TestAgreesWithTheStandardLibrary(t *testing.T) {
	layouts := []string{
		time.RFC3339Nano, "2006-01-02T15:04:05,000Z0700", "2006-01-02 15:04:05.999999 Z07:00", "2006-01-02 15:04:05 -0700 MST",
		time.DateTime, "2006/01/02 15:04:05", "02/Jan/2006:15:04:05 -0700", time.RFC1123Z, time.ANSIC, time.RubyDate, "Jan 2, 2006 3:04:05 PM",
	}
	rapid.Check(t, func(t *rapid.T) {
		zone := time.FixedZone("", 900*rapid.IntRange(-48, 56).Draw(t, "quarters"))
		layout := rapid.SampledFrom(layouts).Draw(t, "layout")
		text := time.Unix(0, rapid.Int64Range(1e15, 4e18).Draw(t, "time")).In(zone).Format(layout)
		want, err := time.Parse(layout, text)
		if got, ok := (Reader{}).Parse([]byte(text)); err == nil && (!ok || !got.Equal(want)) {
			t.Fatalf("%q: got %v, want %v", text, got, want)
		}
		Find([]byte(text[:rapid.IntRange(0, len(text)).Draw(t, "cut")]), len(text)) // must not panic
	})
}

func TestParseAllocatesNothing(t *testing.T) {
	for _, text := range [][]byte{[]byte("2027-01-02T10:00:00.123Z"), []byte("Sat Jan 2 10:00:00 CET 2027"), []byte("1798884000")} {
		if n := testing.AllocsPerRun(10, func() { fullReader().Parse(text) }); n != 0 {
			t.Errorf("%s: %v allocations", text, n)
		}
	}
}

func BenchmarkParse(b *testing.B) {
	for name, text := range map[string][]byte{"utc": []byte("2027-01-02T10:00:00.123456Z"), "offset": []byte("2027-01-02T10:00:00.123+01:00")} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Reader{}.Parse(text)
			}
		})
	}
}
