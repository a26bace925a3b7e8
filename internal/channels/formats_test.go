package channels

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/plimsoll/plimsoll/internal/control"
)

func noticeOf(status control.NoticeStatus, service string) control.Notice {
	return control.Notice{Status: status, Group: map[string]string{"service": service}, Summary: "count was 12", Link: "/projects/1/logs?from=1&to=2"}
}

func TestAWebhookGetsTheWholeNotice(t *testing.T) {
	f := newFixture(t)
	hook := newReceiver(t, nil)
	f.saveChannel(Draft{Name: "hook", Kind: webhook, URL: hook.url, Secret: new("sixteen or more bytes")}, nil)
	notice, at := noticeOf(firing, "cart"), time.Date(2027, 1, 2, 3, 0, 0, 0, time.FixedZone("", 3600))
	notice.Value, notice.Threshold, notice.From, notice.To, notice.Samples = new(12.0), new(math.Inf(1)), at, at.Add(time.Minute), []string{"\"}\n\x00<b>"}
	f.enqueue(alertTo(7, "hook"), "", notice)
	f.start()
	f.waitEmpty()
	got, d := hook.requests()[0], f.log()[0]
	equal(t, "the signature", got.header.Get(signatureHeader), sign([]byte("sixteen or more bytes"), d.Nonce, got.header.Get(timestampHeader), []byte(got.body)))
	var want map[string]any
	check(t, json.Unmarshal(fmt.Appendf(nil, `{"id":%q,"status":"firing","closed":false,"time":%q,"title":"[Firing] Errors (service=cart)",
		"project":{"id":1,"name":"default"},"alert":{"id":7,"name":"Errors"},"key":%q,"group":{"service":"cart"},"severity":"error",
		"summary":"count was 12","description":"","value":12,"threshold":null,"from":"2027-01-02T02:00:00Z","to":"2027-01-02T02:01:00Z","since":null,
		"samples":["\"}\n\u0000<b>"],"link":"https://plimsoll.example/projects/1/logs?from=1&to=2"}`, d.Nonce, d.Created.Format(time.RFC3339), f.keyOf(d)), &want))
	equal(t, "the body", bodiesOf[map[string]any](t, hook)[0], want)
}

func TestPagerDutyResolvesTheIncidentOfTheSameGroup(t *testing.T) {
	f := newFixture(t)
	events := newReceiver(t, nil)
	f.saveChannel(Draft{Name: "pager", Kind: pagerDuty, URL: events.url, RoutingKey: routingKey}, nil)
	grave := noticeOf(firing, "cart")
	grave.Severity = "critical"
	f.enqueue(alertTo(1, "pager"), "", grave, noticeOf(control.NoticeNoData, "shop"), noticeOf(resolved, "cart"))
	f.start()
	f.waitEmpty()
	got := bodiesOf[pagerDutyEvent](t, events)
	equal(t, "the actions", fmt.Sprint(got[0].Action, " ", got[1].Action, " ", got[2].Action), "trigger trigger resolve")
	equal(t, "which keys are the first's", []bool{got[1].Key == got[0].Key, got[2].Key == got[0].Key}, []bool{false, true})
	equal(t, "the first", []string{got[0].RoutingKey, got[0].Payload.Summary, got[0].Payload.Severity, got[0].Payload.Source, got[0].ClientURL},
		[]string{routingKey, "[Firing] Errors (service=cart): count was 12", "critical", "default", "https://plimsoll.example/projects/1/logs?from=1&to=2"})
}

func TestGroupsThatChangeTogetherShareASlackMessage(t *testing.T) {
	f := newFixture(t)
	chat := newReceiver(t, nil)
	f.saveChannel(Draft{Name: "chat", Kind: slack, URL: chat.url}, nil)
	var notices []control.Notice
	for i := range 12 {
		notices = append(notices, noticeOf(firing, fmt.Sprint("s", i)))
	}
	closed := noticeOf(resolved, "s1")
	closed.Closed = true
	f.enqueue(alertTo(1, "chat"), "", append(notices, noticeOf(resolved, "s0"), closed)...)
	f.start()
	f.waitEmpty()
	var titles []string
	for _, body := range bodiesOf[slackMessage](t, chat) {
		titles = append(titles, body.Blocks[0].Text.Text)
	}
	equal(t, "the titles", titles, []string{"[Firing] Errors (10 groups)", "[Firing] Errors (2 groups)", "[Resolved] Errors (service=s0)", "[Closed] Errors (service=s1)"})
	contains(t, "the second message", chat.requests()[1].body, "service=s10: count was 12", "service=s11: count was 12")
}

func TestTextStaysTextInSlackAndWithinItsLimits(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"<!channel>", "<https://a.example|b>", "&", "&amp;", ";", "\n", "é", "*a*", " ", strings.Repeat("<", 700)})
	text := rapid.Map(rapid.SliceOfN(pieces, 0, 12), func(parts []string) string { return strings.Join(parts, "") })
	unescape := strings.NewReplacer("&amp;", "", "&lt;", "", "&gt;", "")
	rapid.Check(t, func(t *rapid.T) {
		d := control.NewDelivery(1, control.Notice{
			Status: firing, Name: text.Draw(t, "name"), Summary: text.Draw(t, "summary"), Description: text.Draw(t, "description"),
			Group: map[string]string{"a": text.Draw(t, "group")}, Samples: rapid.SliceOfN(text, 0, 6).Draw(t, "samples"), Link: "/" + text.Draw(t, "link"),
		})
		body := message{slices.Repeat([]control.Delivery{d}, rapid.SampledFrom([]int{1, groupsInMessage[slack]}).Draw(t, "groups")), text.Draw(t, "project"), "https://p.example", ""}.slackBody()
		verify := func(text *slackText, limit int) {
			inner := text.Text
			if text.Type == "mrkdwn" {
				inner = strings.TrimSuffix(strings.TrimPrefix(inner, "<https://p.example"), "|Open in Plimsoll>")
			}
			if length := utf8.RuneCountInString(text.Text); length == 0 || length > limit || strings.ContainsAny(unescape.Replace(inner), "<>&") {
				t.Fatalf("a text of %d characters: %s", length, text.Text)
			}
		}
		verify(&slackText{Text: body.Text}, maxSlackText)
		verify(body.Blocks[0].Text, maxSlackHeader)
		for _, block := range body.Blocks[1:] {
			for _, text := range append(block.Elements, block.Text) {
				if text != nil {
					verify(text, maxSlackText)
				}
			}
		}
	})
}

func TestTextStaysTextInALetter(t *testing.T) {
	const hostile = "<script>x</script>\r\nBcc: other@example.com\u202e"
	notice := noticeOf(firing, hostile)
	notice.Summary, notice.Samples = hostile, []string{hostile}
	view := message{[]control.Delivery{control.NewDelivery(1, notice)}, "shop", "https://p.example", ""}.letterView()
	var text, html strings.Builder
	check(t, textLetter.Execute(&text, view))
	check(t, htmlLetter.Execute(&html, view))
	equal(t, "copies on one line in the text", strings.Count(text.String(), "<script>x</script> Bcc: other@example.com"), 3)
	equal(t, "escaped copies in the HTML", strings.Count(html.String(), "&lt;script&gt;x&lt;/script&gt; Bcc"), 3)
	equal(t, "a control character anywhere", strings.ContainsAny(view.Title+text.String()+html.String(), "\r\u202e"), false)
	contains(t, "the HTML", html.String(), `href="https://p.example/projects/1/logs?from=1&amp;to=2"`)
}
