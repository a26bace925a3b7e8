package syslog

import (
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/intake/intaketest"
)

const peer = "192.0.2.1"

// stored returns the row of a line that arrives at a time, from a sender an hour east of UTC.
func stored(t *testing.T, line string, arrival time.Time) intaketest.Row {
	t.Helper()
	h := intaketest.New(t, 0)
	w := newWriter(Config{Gate: h.Gate, Project: 1, Zone: time.FixedZone("CET", 3600)})
	w.store(t.Context(), []message{{text: []byte(line), sender: netip.MustParseAddr("::ffff:" + peer), arrival: arrival}})
	rows := h.Rows()
	if len(rows) != 1 {
		t.Fatalf("%q gave %d rows", line, len(rows))
	}
	return rows[0]
}

// reader checks lines that arrive on 4 March 2025 at 12:00 UTC. want is time|host|app|level|attributes|message.
func reader(t *testing.T) func(line, want string) {
	return func(line, want string) {
		t.Helper()
		row := stored(t, line, time.Date(2025, 3, 4, 12, 0, 0, 0, time.UTC))
		host := strings.TrimSuffix(strings.TrimPrefix(row.Resource, `host.name="`), `" network.peer.address="`+peer+`"`)
		at := strings.TrimPrefix(row.Time.Format("2006-01-02 15:04:05.999999"), "2025-03-04 ")
		attributes := strings.TrimSpace(strings.TrimPrefix(row.Attributes, `syslog.facility="user"`))
		if got := strings.Join([]string{at, host, row.Service, row.Level, attributes, row.Message}, "|"); got != want {
			t.Errorf("%.200s\n got %.300s\nwant %.300s", line, got, want)
		}
	}
}

func TestRFC5424(t *testing.T) {
	reads := reader(t)
	reads(`<14>1 2025-03-04T10:00:00+05:30 web1 shop - - - ready`, `04:30:00|web1|shop|info||ready`)
	reads("<163>1 2025-03-04T10:00:00.000003Z h a 42 ID7 - \uFEFFé [x]", `10:00:00.000003|h|a|error|syslog.facility="local4" process.pid=42 syslog.msgid="ID7"|é [x]`)
	reads(`<14>1 - h a - - -  from rsyslog`, `12:00:00|h|a|info||from rsyslog`)
	reads(`<12>1 - - - - - -`, `12:00:00|192.0.2.1||warn||`)
	reads(`<8>1 - h a - - [a@1 k="q\"\]\\\n" e=""][b][o ip="1" ip="2"] [x] y`, `12:00:00|h|a|fatal|a@1.k="q\"]\\\\n" a@1.e="" b=true o.ip="1" o.ip_2="2"|[x] y`)
	reads(`<14>1 - h a - - [a@1 password="hunter2hunter2"] x`, `12:00:00|h|a|info|a@1.password="[REDACTED]"|x`)
	reads(`<14>1 2025-03-04T10:00:00+00:00 host app web.3 - State changed`, `10:00:00|host|app|info|syslog.procid="web.3"|State changed`)
}

func TestRFC3164(t *testing.T) {
	reads := reader(t)
	reads(`<14>Mar  4 10:00:00 web1 postfix/smtpd[7]: a: b`, `09:00:00|web1|postfix/smtpd|info|process.pid=7|a: b`)
	reads(`<14>Mar 4 10:00:00 web1 kernel: [ 1.5] up`, `09:00:00|web1|kernel|info||[ 1.5] up`)
	reads(`<14>2025-03-04T10:00:00.25-02:00 web1 cron[7] ran`, `12:00:00.25|web1|cron|info|process.pid=7|ran`)
	reads(`<14>Mar  4 10:00:00 dropbear[7]: in`, `09:00:00|192.0.2.1|dropbear|info|process.pid=7|in`)
	reads(`<14>Mar  4 10:00:00 root: in`, `09:00:00|192.0.2.1|root|info||in`)
	reads(`<14>Mar  4 10:00:00 2001:db8::1 a: x`, `09:00:00|2001:db8::1|a|info||x`)
	reads(`<14>Mar  4 10:00:00 10.0.0.1 no tag here`, `09:00:00|10.0.0.1||info||no tag here`)
	reads(`<14>Mar  4 10:00:00 fw CEF:0|a b`, `09:00:00|fw||info||CEF:0|a b`)
	reads(`<14>Mar  4 10:00:00 alone`, `09:00:00|192.0.2.1||info||alone`)
	reads(`<14>shop[7]: x`, `12:00:00|192.0.2.1|shop|info|process.pid=7|x`)
	for _, text := range []string{`error: disk full`, `2025-03-04 10:00:00,123 INFO up`, `shop: 2025-03-04 10:00:00 up`, `date=2025-03-04 devname="fw"`, `I0304 10:00:00.1 1 up`} {
		reads(`<14>`+text, `12:00:00|192.0.2.1||info||`+text)
	}
}

func TestTheNameOfASecretIsNoTag(t *testing.T) {
	reads := reader(t)
	reads(`<14>Mar  4 10:00:00 web1 password: x`, `09:00:00|web1||info||password: [REDACTED]`)
	reads(`<14>Mar  4 10:00:00 api_key: "a b" set`, `09:00:00|192.0.2.1||info||api_key: "[REDACTED]" set`)
	reads(`<14>Mar  4 10:00:00 web1 Cookie: a=b`, `09:00:00|web1||info||Cookie: a=[REDACTED]`)
	reads(`<14>Mar  4 10:00:00 web1 passwd: password updated successfully`, `09:00:00|web1|passwd|info||password updated successfully`)
	reads(`<14>Mar  4 10:00:00 web1 auth: sent token=abc123`, `09:00:00|web1|auth|info||sent token=[REDACTED]`)
	reads(`<14>Mar  4 10:00:00 web1 passwd[7]: done2`, `09:00:00|web1|passwd|info|process.pid=7|done2`)
}

func TestCisco(t *testing.T) {
	reads := reader(t)
	const text, rest = `%SYS-5-CONFIG_I: done`, `syslog.msgid="SYS-5-CONFIG_I"|%SYS-5-CONFIG_I: done`
	reads(`<13>52: r1: Mar  4 10:00:00.123 UTC: `+text, `10:00:00.123|r1||info|syslog.sequence="52" `+rest)
	reads(`<13>52: 000017: .Mar  4 10:00:00 CET: `+text, `09:00:00|192.0.2.1||info|syslog.sequence="000017" `+rest)
	reads(`<13>52: *Mar  1 00:00:46: `+text, `12:00:00|192.0.2.1||info|syslog.timestamp="*Mar  1 00:00:46" syslog.sequence="52" `+rest)
	reads(`<13>r1: Mar  4 10:00:00 CST: `+text, `12:00:00|r1||info|syslog.timestamp="Mar  4 10:00:00 CST" `+rest)
	reads(`<13>: 2025 Mar  4 10:00:00 UTC: `+text, `10:00:00|192.0.2.1||info|`+rest)
	reads(`<13>Mar 04 2025 10:00:00 asa1 : `+text, `09:00:00|asa1||info|`+rest)
	reads(`<13>Mar 04 2025 10:00:00: `+text, `09:00:00|192.0.2.1||info|`+rest)
	reads(`<13>`+text, `12:00:00|192.0.2.1||info|`+rest)
}

func TestWhatCannotBeReadIsKept(t *testing.T) {
	reads := reader(t)
	marked := func(fault string) string { return `plimsoll.parse_error="` + fault + `"|` }
	reads(`ERROR no header`, `12:00:00|192.0.2.1||error|`+marked(noPriority)+`ERROR no header`)
	for _, line := range []string{`<`, `<>x`, `<192>x`, `<0014>x`, `<14`} {
		reads(line, `12:00:00|192.0.2.1|||`+marked(noPriority)+line)
	}
	for _, line := range []string{`<14>1 soon h a - - - x`, `<14>1 - h`, `<14>1 1741082400.5 MX84 flows src=a dst=b`} {
		reads(line, `12:00:00|192.0.2.1||info|`+marked(badHeader)+line)
	}
	for _, data := range []string{`[`, `[a k="v"][b k=v] x`, `[a k="v\"] x`, `[a k="v" x`, `[a` + strings.Repeat(` k=""`, 2000) + `]`} {
		reads(`<14>1 - h a - - `+data, `12:00:00|h|a|info|`+marked(badData)+data)
	}
}

func TestTheYearAroundNewYear(t *testing.T) {
	newYear := time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)
	late := stored(t, `<14>Dec 31 23:59:59 h a: x`, newYear.Add(time.Minute))
	ahead := stored(t, `<14>Jan  1 00:30:00 h a: x`, newYear.Add(-30*time.Minute))
	if !late.Time.Equal(newYear.Add(-time.Hour-time.Second)) || !ahead.Time.Equal(newYear.Add(-30*time.Minute)) {
		t.Errorf("stored at %v and %v", late.Time, ahead.Time)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`<14>1 2025-03-04T10:00:00Z h a 1 m [a k="v\""] x`)
	f.Add(`<13>52: r1: *Mar  4 10:00:00.123 UTC: %A-5-B: x`)
	f.Add(`<14>Mar  4 10:00:00 h a[7]: x`)
	f.Fuzz(func(t *testing.T, line string) {
		var p parser
		if p.parse([]byte(line), time.Now()); !strings.HasSuffix(line, string(p.text)) {
			t.Errorf("the text %q is not the end of the line", p.text)
		}
	})
}

func TestRsyslogsEscapesHideNoSecret(t *testing.T) {
	reads := func(text, want string) {
		t.Helper()
		reader(t)("<14>1 - h a - - - "+text, "12:00:00|h|a|info||"+want)
	}
	reads("invoice #0123#012paid", "invoice #0123#012paid")
	reads("invoice #0123#0124111111111111111", "invoice #0123#012[REDACTED]")
	reads("#033[36mpassword#033[0m=hunter2 x", "#033[36mpassword#033[0m=[REDACTED] x")
	reads("GET /#015#012Cookie: sid=a1b2c3d4e5", "GET /#015#012Cookie: sid=[REDACTED]")
	reads("-----BEGIN PRIVATE KEY-----"+strings.Repeat("#012"+strings.Repeat("MIIE", 16), 3)+"#012-----END PRIVATE KEY-----",
		"-----BEGIN PRIVATE KEY-----#012[REDACTED]#012-----END PRIVATE KEY-----")
}
