package event

import (
	"bytes"
	"encoding/hex"
	"reflect"
	"testing"
)

var sampleError = Error{
	Time: 1750000000000000001, AtArrival: true, ID: [16]byte{7}, TraceID: [16]byte{1}, SpanID: [8]byte{2},
	Level: []byte("error"), Release: []byte("1.2"), User: []byte("u"), Details: []byte("{}"),
	Attributes: []Attribute{{[]byte("k"), StringValue([]byte("v"))}},
	Fault: Fault{
		Platform: "go", Message: "no 1", Template: "no %d", Transaction: "/pay", Fingerprint: []string{"a", ""},
		Frames: []StackFrame{{Function: "main", InApp: OfVendor}},
		Exceptions: []Exception{
			{Type: "Cause", Synthetic: true},
			{Type: "T", Value: "V", Module: "M", Unhandled: true, Frames: []StackFrame{{
				Function: "f", Module: "m", Package: "p", Filename: "n", Path: "/n", Line: 300, Column: 4, Source: "s", InApp: OfApp, DebugID: "d",
			}}},
		},
	},
}

// errorVersion1 is sampleError as spools hold it. Every later version must read it.
const errorVersion1 = "011e02046361727400000001016b03000100ef64ba3f49188b0000000c07000000000000000000000000000000010000000000000000000000000000" +
	"000200000000000000056572726f7203312e3201754c00000002676f046e6f2031056e6f202564042f7061790201610001046d61696e00000000000000000202010543617573" +
	"650000000201540156014d010166016d0170016e022f6e01730164ac020401027b7d000176"

func sampleErrorFrame() []byte {
	var w FrameWriter
	w.Reset(30)
	w.SetOrigin(&Origin{Service: []byte("cart")})
	w.AppendError(&sampleError, w.Keys(sampleError.Attributes))
	return w.Bytes()
}

func TestErrorVersion1(t *testing.T) {
	if written := hex.EncodeToString(sampleErrorFrame()); written != errorVersion1 {
		t.Fatalf("the format has changed to %s", written)
	}
	var (
		frame Frame
		read  Error
	)
	if err := frame.Parse(sampleErrorFrame()); err != nil {
		t.Fatal(err)
	}
	if _, err := frame.DecodeError(frame.Records[0], &read, nil); err != nil || !reflect.DeepEqual(read, sampleError) {
		t.Errorf("read %+v, %v", read, err)
	}
	if id, atArrival := frame.ErrorID(frame.Records[0]); id != sampleError.ID || !atArrival {
		t.Errorf("the id is %x, at arrival %v", id, atArrival)
	}
}

func TestRecurringStretchesFollowTheDetails(t *testing.T) {
	var (
		w     FrameWriter
		frame Frame
		read  Error
	)
	w.Reset(30)
	w.SetOrigin(&Origin{})
	w.AppendError(&Error{Details: []byte("[\xff,2,\xff]"), Recurring: [][]byte{[]byte("1"), []byte("33")}}, nil)
	if !bytes.Contains(w.Bytes(), []byte("\x07[\xff,2,\xff]\x02\x011\x0233")) {
		t.Errorf("the format has changed to %q", w.Bytes())
	}
	if err := frame.Parse(w.Bytes()); err != nil {
		t.Fatal(err)
	}
	if _, err := frame.DecodeError(frame.Records[0], &read, nil); err != nil || string(read.WholeDetails()) != "[1,2,33]" {
		t.Errorf("read %q, %v", read.WholeDetails(), err)
	}
}

func FuzzErrorFrame(f *testing.F) {
	for at := range sampleErrorFrame() {
		damaged := sampleErrorFrame()
		damaged[at] ^= 0x55
		f.Add(damaged)
	}
	f.Fuzz(func(t *testing.T, encoded []byte) {
		var frame Frame
		if frame.Parse(encoded) != nil {
			return
		}
		for _, record := range frame.Records {
			var read Error
			_, err := frame.DecodeError(record, &read, nil)
			if id, _ := frame.ErrorID(record); err == nil && id != read.ID {
				t.Errorf("%+v has the id %x", read, id)
			}
		}
	})
}
