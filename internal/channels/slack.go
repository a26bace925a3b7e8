package channels

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/plimsoll/plimsoll/internal/control"
)

// Slack refuses a message with a longer text in any block.
const (
	maxSlackHeader = 150
	maxSlackText   = 3000
)

// Of groups that share a message, each gets this much, and its link has the rest.
const maxSlackGroupText = 400

type slackText struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	Emoji    *bool  `json:"emoji,omitempty"`
	Verbatim bool   `json:"verbatim,omitempty"`
}

type slackBlock struct {
	Type     string       `json:"type"`
	Text     *slackText   `json:"text,omitempty"`
	Elements []*slackText `json:"elements,omitempty"`
}

type slackMessage struct {
	Text     string       `json:"text"` // for notifications
	Markdown bool         `json:"mrkdwn"`
	Unfurl   bool         `json:"unfurl_links"`
	Blocks   []slackBlock `json:"blocks"`
}

var slackEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// plain is text in which Slack finds no mention, link, format or emoji.
func plain(text string, limit int) *slackText {
	escaped := control.Abridge(slackEscapes.Replace(text), limit)
	if last := strings.LastIndexByte(escaped, '&'); last > strings.LastIndexByte(escaped, ';') { // the cut fell in an escape
		escaped = escaped[:last] + "…"
	}
	return &slackText{Type: "plain_text", Text: escaped, Emoji: new(false)}
}

func (m message) slackBody() slackMessage {
	blocks := []slackBlock{{Type: "header", Text: plain(m.title(), maxSlackHeader)}}
	section := func(text string, limit int) {
		if strings.TrimSpace(text) != "" {
			blocks = append(blocks, slackBlock{Type: "section", Text: plain(text, limit)})
		}
	}
	section(m.first().Notice.Description, maxSlackText)
	for _, d := range m.deliveries {
		lines, limit := []string{oneLine(d.Notice.Summary)}, maxSlackText
		if len(m.deliveries) > 1 {
			lines[0], limit = groupOf(d.Notice)+": "+lines[0], maxSlackGroupText
		}
		for _, sample := range d.Notice.Samples {
			lines = append(lines, "• "+oneLine(sample))
		}
		section(strings.Join(lines, "\n"), limit)
		blocks = append(blocks, slackBlock{Type: "context", Elements: []*slackText{m.slackLink(d.Notice), plain(m.project+" · "+timesOf(d), maxSlackText)}})
	}
	return slackMessage{Text: plain(m.title()+": "+oneLine(m.first().Notice.Summary), maxSlackGroupText).Text, Blocks: blocks}
}

func (m message) slackLink(notice control.Notice) *slackText {
	link := "<" + slackEscapes.Replace(strings.ReplaceAll(m.link(notice), "|", "%7C")) + "|Open in Plimsoll>"
	if len(link) > maxSlackText && notice.Link != "" {
		return m.slackLink(control.Notice{})
	}
	return &slackText{Type: "mrkdwn", Text: link, Verbatim: true}
}

func (c *Channels) sendSlack(ctx context.Context, ch channel, m message) error {
	return c.postValue(ctx, ch.URL, m.slackBody())
}

func (c *Channels) postValue(ctx context.Context, address string, value any) error {
	body, err := json.Marshal(value)
	if err != nil {
		return hopelessError{err}
	}
	return c.post(ctx, address, nil, body)
}
