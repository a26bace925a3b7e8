package explore

import (
	"encoding/base64"
	"errors"
	"reflect"
	"testing"
	"time"
)

func FuzzCursorsAndRowIDs(f *testing.F) {
	f.Add("", []byte(`{"s":"-time","t":5,"b":6,"p":7}`))
	f.Add(`"a b"`, []byte(`{"s":"a b","t":5,"r":1,"f":0.5,"i":-1,"x":"YQ=="}`))
	f.Add("-", make([]byte, 8+8+4))
	f.Fuzz(func(t *testing.T, sort string, content []byte) {
		text := base64.RawURLEncoding.EncodeToString(content)
		if p, ok := parseRowID(text); ok && p.rowID() != text {
			t.Errorf("the id %s came back as %s", text, p.rowID())
		}
		o, err := parseOrder(sort, text)
		if err != nil || o.after == nil {
			return
		}
		o.after.Text = append([]byte(nil), o.after.Text...) // nil if it is empty
		if again, err := parseOrder(sort, o.cursorAt(*o.after)); err != nil || !reflect.DeepEqual(again, o) {
			t.Errorf("the cursor %+v came back as %+v, %v", o.after, again.after, err)
		}
	})
}

func FuzzTimesStepsAndAggregates(f *testing.F) {
	for _, text := range []string{"now-15m", "now 2w", "2027-01-02 15:04:05 01:00", "1d", "p99.9(took)", `sum("a b")`, "ratio(level:error)"} {
		f.Add(text)
	}
	now := time.Date(2027, 1, 10, 12, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, text string) {
		_, timeErr := ParseTime("from", text, now)
		step, stepErr := ParseStep(text)
		aggregate, aggregateErr := ParseAggregate(text)
		for _, err := range []error{timeErr, stepErr, aggregateErr} {
			if err != nil && !errors.As(err, new(InvalidError)) {
				t.Errorf("%v does not blame the request", err)
			}
		}
		if ago, err := ParseTime("from", "now-"+text, now); stepErr == nil && (err != nil || now.Sub(ago) != step) {
			t.Errorf("a step of %v before now is %v, %v", step, ago, err)
		}
		if aggregateErr == nil && (aggregate.level < 0 || aggregate.level > 100) {
			t.Errorf("read %+v", aggregate)
		}
	})
}
