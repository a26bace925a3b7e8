package query

import (
	"slices"
	"testing"
)

func TestPastedIDs(t *testing.T) {
	const trace, uuid, span = "4bf92f3577b34da6a3ce929d0e0e4736", "4bf92f35-77b3-4da6-a3ce-929d0e0e4736", "00f067aa0ba902b7"
	reads := func(text, wantTrace, wantSpan string, pastes ...string) {
		t.Helper()
		for _, pasted := range pastes {
			id := ParseID(pasted)
			if id.Text != text || id.Trace != wantTrace || id.Span != wantSpan || !slices.Contains(id.Spellings, text) {
				t.Errorf("%q is read as %+v", pasted, id)
			}
		}
	}
	reads(trace, trace, "", trace, " \""+trace+"\",\n", "“"+trace+"”", "\u200b"+trace, "4BF92F3577B34DA6A3CE929D0E0E4736", "0x"+trace, trace[:20]+"\n "+trace[20:])
	reads(uuid, trace, "", uuid, "{4BF92F35-77B3-4DA6-A3CE-929D0E0E4736}")
	reads(span, "0000000000000000"+span, "", span, "["+span+"]")
	reads(trace, trace, span, "00-"+trace+"-"+span+"-01", "traceparent: 00-"+trace+"-"+span+"-01", `"traceparent":"00-`+trace+"-"+span+`-00"`,
		trace+"-"+span+"-1", "uber-trace-id: "+trace+":"+span+":0:1")
	reads("1-4bf92f35-77b34da6a3ce929d0e0e4736", trace, "", "Root=1-4bf92f35-77b34da6a3ce929d0e0e4736;Sampled=1")
	reads("cus_Nf3x", "", "", "cus_Nf3x", "'cus_Nf3x'.", "`cus_Nf3x`")
	reads("1042", "", "", "#1042")
	reads("user:ann lee", "", "", "user:ann lee")
	reads("", "", "", "", ` "" `)
}
