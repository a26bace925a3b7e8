package dates

import (
	"regexp"
	"testing"
	"time"
)

func FuzzSpellings(f *testing.F) {
	for _, text := range []string{
		"2027-01-02T10:00:00.25Z", "2027-01-02T15:30:00+05:30", "2027-01-02 19:00:00 +0900 JST m=+0.1", "20270102T100000Z", "1.798884e9",
		"[02/Jan/2027:10:00:00 +0000] GET", "Sat Jan  2 10:00:00 2027", "January 2nd 2027, 10:00 p.m.", "02.01.27, 10:00", "\x1b[32mI0102 22:00:00.250000",
	} {
		f.Add(text)
	}
	rfc3339 := regexp.MustCompile(`^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,30})?(Z|[-+]\d\d:\d\d)$`)
	f.Fuzz(func(t *testing.T, text string) {
		r := fullReader()
		got, ok := r.Parse([]byte(text))
		if want, err := time.Parse(time.RFC3339Nano, text); err == nil && rfc3339.MatchString(text) && (!ok || !got.Equal(want)) {
			t.Errorf("got %v, %t; want %v", got, ok, want)
		}
		if short, isUTC := parseUTC([]byte(text)); isUTC {
			if long, length, _ := r.Leading([]byte(text)); !long.Equal(short) || length != len(text) {
				t.Errorf("the short cut gives %v, and the scanner %v from %d bytes", short, long, length)
			}
		}
		const within = 64
		if stamp, start, end, found := Find([]byte(text), within); found && (!stamp.HasClock || start >= min(end, within) || end > len(text)) {
			t.Errorf("found %+v from %d to %d", stamp, start, end)
		}
	})
}
