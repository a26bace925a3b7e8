package channels

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/plimsoll/plimsoll/internal/control"
)

// message is one or more notices of an alert, all of one heading, as they are sent together.
type message struct {
	deliveries []control.Delivery
	project    string // its name
	origin     string
	key        string // of the first
}

var statusWords = map[control.NoticeStatus]string{
	control.NoticeFiring: "Firing", control.NoticeResolved: "Resolved", control.NoticeNoData: "No data",
	control.NoticeQueryFailed: "Query failed", control.NoticeTest: "Test",
}

// headingOf does not let a reader of subjects take a pause, or a day without data, for a recovery.
func headingOf(notice control.Notice) string {
	if notice.Closed {
		return "Closed"
	}
	return statusWords[notice.Status]
}

func (m message) first() control.Delivery { return m.deliveries[0] }

// title is one line, such as "[Firing] Errors (service=cart)".
func (m message) title() string {
	notice := m.first().Notice
	title := fmt.Sprintf("[%s] %s", headingOf(notice), notice.Name)
	if len(m.deliveries) > 1 {
		return fmt.Sprintf("%s (%d groups)", title, len(m.deliveries))
	}
	if len(notice.Group) > 0 {
		return fmt.Sprintf("%s (%s)", title, groupOf(notice))
	}
	return title
}

func (m message) link(notice control.Notice) string { return m.origin + notice.Link }

// groupOf is one line, such as "env=prod, service=cart".
func groupOf(notice control.Notice) string {
	var labels []string
	for _, name := range slices.Sorted(maps.Keys(notice.Group)) {
		labels = append(labels, name+"="+control.Abridge(notice.Group[name], 100))
	}
	return oneLine(strings.Join(labels, ", "))
}

// timesOf says when, since a notice that had to be retried arrives late.
func timesOf(d control.Delivery) string {
	const layout = "2 Jan 15:04:05 UTC"
	stamp := func(t time.Time) string { return t.UTC().Format(layout) }
	switch since := d.Notice.Since; {
	case since.IsZero() || d.Created.Sub(since) < time.Second:
		return "At " + stamp(d.Created)
	case d.Notice.Status == control.NoticeResolved:
		return fmt.Sprintf("From %s to %s", stamp(since), stamp(d.Created))
	default:
		return "Since " + stamp(since)
	}
}

// oneLine keeps an event's text from passing for lines of the message, or from turning them round.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
	}), " ")
}
