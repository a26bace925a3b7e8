package channels

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	html "html/template"
	text "text/template"

	"github.com/wneessen/go-mail"

	"github.com/plimsoll/plimsoll/internal/control"
)

const maxSubjectLength = 200

var (
	//go:embed letter.html
	htmlSource string
	//go:embed letter.txt
	textSource string

	htmlLetter = html.Must(html.New("letter").Parse(htmlSource))
	textLetter = text.Must(text.New("letter").Parse(textSource))
)

// remarkError is something to be known about a delivery that succeeded.
type remarkError struct{ error }

type letterView struct {
	Title, Project, Description string
	IsTrouble                   bool
	Groups                      []groupView
}

type groupView struct {
	Labels, Summary, Times, Link string
	Samples                      []string
}

func (m message) letterView() letterView {
	notice := m.first().Notice
	view := letterView{
		Title: m.title(), Project: m.project, Description: notice.Description,
		IsTrouble: notice.Closed || notice.Status != control.NoticeResolved && notice.Status != control.NoticeTest,
	}
	for _, d := range m.deliveries {
		group := groupView{Summary: oneLine(d.Notice.Summary), Times: timesOf(d), Link: m.link(d.Notice)}
		if len(m.deliveries) > 1 {
			group.Labels = groupOf(d.Notice)
		}
		for _, sample := range d.Notice.Samples {
			group.Samples = append(group.Samples, oneLine(sample))
		}
		view.Groups = append(view.Groups, group)
	}
	return view
}

func (c *Channels) sendEmail(ctx context.Context, ch channel, m message) error {
	if !c.config.SMTP.isSet() {
		return errNoSMTP
	}
	letter, view := mail.NewMsg(mail.WithNoDefaultUserAgent()), m.letterView()
	letter.Subject(control.Abridge(view.Title, maxSubjectLength))
	// A repeat has the same id, by which mail services drop it. One that has gained groups meanwhile has not.
	letter.SetMessageIDWithValue(fmt.Sprintf("%s.%d@plimsoll", m.first().Nonce, len(m.deliveries)))
	letter.SetGenHeader("Auto-Submitted", "auto-generated")
	if err := errors.Join(
		letter.From(c.config.SMTP.From), letter.To(ch.To...),
		letter.SetBodyTextTemplate(textLetter, view), letter.AddAlternativeHTMLTemplate(htmlLetter, view),
	); err != nil {
		return err
	}
	refused, err := c.config.SMTP.submit(ctx, letter)
	if len(refused) > 0 {
		return remarkError{errors.Join(refused...)}
	}
	return err
}
