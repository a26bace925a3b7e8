package event

import (
	"fmt"
	"testing"
)

func TestKeep(t *testing.T) {
	var w FrameWriter
	w.Reset(30)
	const records = 200 // so that an origin's number takes two bytes
	for i := range records {
		w.SetOrigin(&Origin{Service: fmt.Append(nil, "service ", i)})
		w.AppendActivity(&Activity{Time: int64(i), ID: fmt.Append(nil, "id ", i)})
	}
	var whole, part Frame
	if err := whole.Parse(w.Bytes()); err != nil {
		t.Fatal(err)
	}
	encoded, kept := whole.Keep(func(r Record) bool { return r.Time%3 == 2 })
	if err := part.Parse(encoded); err != nil || kept != records/3 || len(part.Records) != kept || part.RetentionDays != 30 {
		t.Fatalf("kept %d, and read %d back: %v", kept, len(part.Records), err)
	}
	for i, record := range part.Records {
		id, _, _ := part.ActivityKey(record)
		got, want := fmt.Sprintf("%d, %s, %s", record.Time, id, part.Origins[record.Origin].Service), fmt.Sprintf("%d, id %[1]d, service %[1]d", 3*i+2)
		if got != want {
			t.Errorf("record %d is %s, want %s", i, got, want)
		}
	}
}
