package event

import (
	"encoding/hex"
	"encoding/json"
	"math"
	"reflect"
	"testing"
)

var (
	sampleOrigin = Origin{[]byte("cart"), []byte("prod"), AppendObject(nil, []Attribute{{[]byte("pod"), IntValue(1)}}), Object{}}
	sampleLog    = Log{
		Time: 1750000000000000001, Level: []byte("error"), Message: []byte("hi"), TraceID: [16]byte{1}, SpanID: [8]byte{2},
		SeverityNumber: 18, SeverityText: []byte("E2"),
		Attributes: []Attribute{
			{[]byte("s"), StringValue([]byte{})}, {[]byte("i"), IntValue(math.MinInt64)}, {[]byte("f"), FloatValue(0.5)},
			{[]byte("b"), BoolValue(true)}, {[]byte("j"), JSONValue([]byte("[]"))},
		},
	}
)

// version1 is sampleLog as spools hold it. Every later version must read it.
const version1 = "011e0204636172740470726f640b7b0a22706f64223a310a7d0001017301016901016601016201016a03000100ef64ba3f4918420000000f01000000" +
	"000000000000000000000000020000000000000012024532056572726f72026869000009ffffffffffffffffff0112000000000000e03f1b0224025b5d"

func sampleFrame() []byte {
	var w FrameWriter
	w.Reset(30)
	w.SetOrigin(&sampleOrigin)
	var keys []KeyID
	for _, a := range sampleLog.Attributes {
		keys = append(keys, w.Key(a.Key))
	}
	w.AppendLog(&sampleLog, keys)
	return w.Bytes()
}

func TestVersion1(t *testing.T) {
	if written := hex.EncodeToString(sampleFrame()); written != version1 {
		t.Fatalf("the format has changed to %s", written)
	}
	var (
		frame Frame
		log   Log
	)
	if err := frame.Parse(sampleFrame()); err != nil {
		t.Fatal(err)
	}
	_, err := frame.DecodeLog(frame.Records[0], &log, nil)
	if err != nil || !reflect.DeepEqual(log, sampleLog) || !reflect.DeepEqual(frame.Origins[0], sampleOrigin) || frame.RetentionDays != 30 || !frame.Records[0].Failure {
		t.Errorf("read %+v from %+v, %v", log, frame, err)
	}
}

func FuzzLogFrame(f *testing.F) {
	for whole, size := sampleFrame(), 0; size <= len(whole); size += 5 {
		f.Add(whole[:size])
	}
	f.Fuzz(func(t *testing.T, encoded []byte) {
		var frame Frame
		if frame.Parse(encoded) != nil {
			return
		}
		for _, record := range frame.Records {
			var log Log
			if keys, err := frame.DecodeLog(record, &log, nil); err == nil && len(keys) != len(log.Attributes) || int(record.Origin) >= len(frame.Origins) {
				t.Errorf("%+v has the keys %v", log, keys)
			}
		}
	})
}

func TestJSONSpelling(t *testing.T) {
	for want, value := range map[string]Value{
		`"<é>\"\\\n\u001f"`: StringValue([]byte("<é>\"\\\n\x1f")),
		`9007199254740993`:  IntValue(9007199254740993),
		`7.0`:               FloatValue(7),
		`1e+21`:             FloatValue(1e21),
		`"-Infinity"`:       FloatValue(math.Inf(-1)),
		`false`:             BoolValue(false),
	} {
		object := AppendObject(nil, []Attribute{{[]byte("a\":\\"), value}})
		got := map[string]string{}
		for key, value := range object.Members() {
			got[string(key)] = string(value)
		}
		if !reflect.DeepEqual(got, map[string]string{`"a\":\\"`: want}) || !json.Valid(object) {
			t.Errorf("%s has the members %q, want %s", object, got, want)
		}
	}
}
