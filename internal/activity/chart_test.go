package activity

import (
	"strings"
	"testing"
	"time"
)

func TestBucketsFollowTheViewersClock(t *testing.T) {
	for _, c := range []struct{ zone, now, step, want string }{
		{"Asia/Kathmandu", "2025-03-04T00:20:00Z", "hour", "04 04:00+05:45, 04 05:00+05:45, 04 06:00+05:45, 04 07:00+05:45"},
		{"Europe/Paris", "2025-10-26T02:00:00Z", "hour", "26 02:00+02:00, 26 02:00+01:00, 26 03:00+01:00, 26 04:00+01:00"},
		{"Europe/Paris", "2025-03-30T01:59:00Z", "hour", "30 00:00+01:00, 30 01:00+01:00, 30 03:00+02:00, 30 04:00+02:00"},
		{"Australia/Lord_Howe", "2025-10-04T16:00:00Z", "hour", "05 01:00+10:30, 05 02:30+11:00, 05 03:00+11:00, 05 04:00+11:00"},
		{"America/Santiago", "2025-09-08T12:00:00Z", "day", "06 00:00-04:00, 07 01:00-03:00, 08 00:00-03:00, 09 00:00-03:00"},
		{"America/Havana", "2025-11-03T04:59:00Z", "day", "31 00:00-04:00, 01 00:00-04:00, 02 00:00-04:00, 03 00:00-05:00"},
	} {
		zone, err := time.LoadLocation(c.zone)
		if err != nil {
			t.Fatal(err)
		}
		now, _ := time.Parse(time.RFC3339, c.now)
		starts, end := chart{c.step, 3}.buckets(now.In(zone))
		var got []string
		for _, at := range append(starts, end) {
			got = append(got, at.Format("02 15:04Z07:00"))
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s at %s: got %q, want %s", c.zone, c.now, got, c.want)
		}
	}
}
