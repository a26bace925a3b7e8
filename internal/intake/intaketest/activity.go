package intaketest

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/plimsoll/plimsoll/internal/event"
)

// Activity is a stored activity.
type Activity struct {
	event.Activity
	// Text shows the parts that it has, except its id and time.
	Text string
}

// Activities is Rows for activities.
func (h *Harness) Activities() (all []Activity) {
	h.t.Helper()
	h.take(event.Activities, func(frame *event.Frame, record event.Record) error {
		var a event.Activity
		err := frame.DecodeActivity(record, &a)
		all = append(all, Activity{a, h.activityText(&a, &frame.Origins[record.Origin])})
		return err
	})
	return all
}

// WantActivities checks the texts of Activities, and returns them.
func (h *Harness) WantActivities(want ...string) []Activity {
	h.t.Helper()
	all := h.Activities()
	var got []string
	for _, a := range all {
		got = append(got, a.Text)
	}
	if !slices.Equal(got, want) {
		h.t.Errorf("stored\n\t%.2000s\nwant\n\t%.2000s", strings.Join(got, "\n\t"), strings.Join(want, "\n\t"))
	}
	return all
}

func (h *Harness) activityText(a *event.Activity, origin *event.Origin) string {
	text := fmt.Sprintf("%s %s", a.Customer, a.Outcome)
	add := func(has bool, format string, values ...any) {
		if has {
			text += " " + fmt.Sprintf(format, values...)
		}
	}
	add(len(a.Category) > 0, "%s/%s", a.Category, a.Level())
	add(len(a.Type) > 0, "type(%s)", a.Type)
	add(a.Milestone, "milestone")
	add(a.HasLatency, "%v", a.Latency)
	for _, stage := range a.Stages {
		add(true, "%s=%v", stage.Name, stage.Duration)
	}
	add(len(a.CorrelationID) > 0, "correlation(%s)", a.CorrelationID)
	add(len(a.Context) > 0, "context(%s)", h.object(a.Context))
	rest := h.row(&event.Log{Message: a.Message, TraceID: a.TraceID}, origin).String()
	add(rest != "", "%s", rest)
	if !utf8.ValidString(text) || len(a.ID) == 0 {
		h.t.Errorf("%q is not UTF-8, or has no id", text)
	}
	return text
}
