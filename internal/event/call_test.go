package event

import (
	"reflect"
	"testing"
)

func TestCallAndBodyComeBackFromAFrame(t *testing.T) {
	tokens := Tokens{1, 2, 3, 1 << 40, 5, true, []Count{{"web_searches", 2}}}
	call := Call{
		Time: 7, AtArrival: true, Duration: 8, FirstToken: 9, ID: [16]byte{1}, TraceID: [16]byte{2}, SpanID: [8]byte{3}, ParentID: [8]byte{4},
		Witness: BySpan, Key: 10, Status: CallTimedOut, HTTPStatus: 504, Streamed: true,
		Usage:      Usage{Estimated, tokens, []Term{{"service_tier", "flex"}}, []Portion{{"advisor", tokens}}},
		Attributes: []Attribute{{[]byte("team"), StringValue([]byte("search"))}},
	}
	for i, text := range call.texts() {
		*text = string(rune('a' + i))
	}
	body := Body{Time: 7, Call: call.ID, Dialect: "openai-chat", Request: []byte("{}"), Response: []byte("[]"), Cut: true}

	var w FrameWriter
	w.Reset(30)
	w.SetOrigin(&Origin{})
	w.AppendCall(&call, w.Keys(call.Attributes))
	w.AppendBody(&body)
	var frame Frame
	if err := frame.Parse(w.Bytes()); err != nil {
		t.Fatal(err)
	}
	var read Call
	if _, err := frame.DecodeCall(frame.Records[0], &read, nil); err != nil || !reflect.DeepEqual(read, call) || !frame.Records[0].Failure {
		t.Errorf("got %+v, %v; want %+v", read, err, call)
	}
	if read, err := frame.DecodeBody(frame.Records[1]); err != nil || !reflect.DeepEqual(read, body) {
		t.Errorf("got %+v, %v; want %+v", read, err, body)
	}
}

func TestMoneyIsExact(t *testing.T) {
	for text, want := range map[string]string{"0": "0", "1200": "1200", "0.0006075": "0.0006075", "1e-12": "0.000000000001", "2.50": "2.5", "9e6": "9000000"} {
		if amount, err := ParseMoney(text); err != nil || amount.String() != want {
			t.Errorf("%s: got %v, %v; want %s", text, amount, err, want)
		}
	}
	for _, text := range []string{"", "-1", "1e-13", "9000000.01", "1e99", "1/2", `"1"`, "null"} {
		if amount, err := ParseMoney(text); err == nil {
			t.Errorf("%s: got %v; want an error", text, amount)
		}
	}
}
