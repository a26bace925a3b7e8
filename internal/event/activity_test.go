package event

import (
	"reflect"
	"testing"
	"time"
)

func TestActivityComesBackFromAFrame(t *testing.T) {
	for _, sent := range []Activity{
		{Outcome: ActivityFailed, AtArrival: true, TraceID: [16]byte{1}},
		{Outcome: ActivityInfo, Milestone: true},
		{Outcome: ActivityWarning, OperatorsFault: true},
		{HasLatency: true, Latency: 340 * time.Millisecond, Stages: []Stage{{[]byte("queue"), 0}, {[]byte("database"), time.Microsecond}}},
	} {
		sent.Time = 7
		for i, text := range sent.texts() {
			*text = []byte{byte('a' + i)}
		}
		var w FrameWriter
		w.Reset(365)
		w.SetOrigin(&Origin{})
		w.AppendActivity(&sent)
		var frame Frame
		if err := frame.Parse(w.Bytes()); err != nil {
			t.Fatal(err)
		}
		var read Activity
		if err := frame.DecodeActivity(frame.Records[0], &read); err != nil || !reflect.DeepEqual(read, sent) {
			t.Errorf("got %+v, %v; want %+v", read, err, sent)
		}
		if id, customer, atArrival := frame.ActivityKey(frame.Records[0]); string(id) != "a" || string(customer) != "b" || atArrival != sent.AtArrival {
			t.Errorf("got the key %q, %q, %v of %+v", id, customer, atArrival, sent)
		}
	}
}
