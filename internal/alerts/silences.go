package alerts

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/explore"
)

// A silence that nobody remembers hides trouble. For longer, a rule is paused, which its state shows.
const longestSilence = 366 * day

// SilenceDraft is what a caller says of a silence.
type SilenceDraft struct {
	Alert   int64             `json:"alert,omitempty" doc:"By default, every alert."`
	Group   map[string]string `json:"group,omitempty" maxProperties:"32" doc:"Only the groups that have all of these values."`
	From    string            `json:"from,omitempty" doc:"RFC 3339, or such as now+1h. By default now."`
	Until   string            `json:"until" doc:"RFC 3339, or such as now+2h."`
	Comment string            `json:"comment,omitempty" maxLength:"2000"`
}

// Silence keeps alerts from notifying. They are still evaluated.
type Silence struct {
	ID      int64             `json:"id"`
	Alert   int64             `json:"alert,omitempty"`
	Group   map[string]string `json:"group"`
	From    time.Time         `json:"from"`
	Until   time.Time         `json:"until"`
	Author  string            `json:"author"`
	Comment string            `json:"comment"`
}

type silenceCreation struct {
	api.InProject
	Body SilenceDraft
}

// silences are those of a project that have not ended.
type silences []control.Silence

// until returns when the last of the silences that now cover a group ends, or the zero time.
func (all silences) until(alert int64, labels map[string]string) (end time.Time) {
	for _, s := range all {
		covers := (s.Alert == 0 || s.Alert == alert) && !s.From.After(time.Now())
		for name, value := range s.Labels {
			own, has := labels[name]
			covers = covers && has && own == value
		}
		if covers && s.Until.After(end) {
			end = s.Until
		}
	}
	return end
}

func showSilence(s control.Silence) Silence {
	return Silence{s.ID, s.Alert, orEmpty(s.Labels), s.From, s.Until, s.Author, s.Comment}
}

func (d SilenceDraft) parse(now time.Time) (s control.Silence, err error) {
	s = control.Silence{Alert: d.Alert, Labels: d.Group, Comment: d.Comment}
	if s.From, err = parseTime("from", cmp.Or(d.From, "now"), now); err != nil {
		return s, err
	}
	if s.Until, err = parseTime("until", d.Until, now); err != nil {
		return s, err
	}
	for name, value := range d.Group {
		if len(name)+len(value) > 8*maxLabelLength {
			return s, control.Refuse("group", "no group has a name or a value this long")
		}
	}
	switch {
	case !s.Until.After(now) || !s.Until.After(s.From):
		return s, control.Refuse("until", "it must be in the future, and after from")
	case s.Until.Sub(now) > longestSilence:
		return s, control.Refuse("until", "a silence ends within a year; pause the alert instead")
	}
	return s, nil
}

func parseTime(field, text string, now time.Time) (time.Time, error) {
	t, err := explore.ParseTime(field, text, now)
	if err != nil {
		return t, control.Refuse(field, "%q is not a time; try 2027-01-02T15:04:05Z, now or now+2h", text)
	}
	return t.Truncate(time.Second).UTC(), nil
}

func (a *Alerts) listSilences(ctx context.Context, _ *api.InProject) (*api.Reply[api.ListOf[Silence]], error) {
	all, err := a.Store.Silences(ctx, api.AuthorFrom(ctx))
	return api.Answer(api.ShowAll(all, showSilence), err)
}

func (a *Alerts) createSilence(ctx context.Context, in *silenceCreation) (*api.Reply[Silence], error) {
	silence, err := in.Body.parse(time.Now())
	if err == nil {
		silence, err = a.Store.AddSilence(ctx, writerFrom(ctx), silence)
	}
	target := "every alert"
	if silence.Alert != 0 {
		target = fmt.Sprint("alert ", silence.Alert)
	}
	api.Describe(ctx, target, "until "+silence.Until.Format(time.RFC3339))
	return api.Answer(showSilence(silence), err)
}

func (a *Alerts) deleteSilence(ctx context.Context, in *byID) (*struct{}, error) {
	return nil, api.Explain(a.Store.DeleteSilence(ctx, writerFrom(ctx), in.ID))
}
