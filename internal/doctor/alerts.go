package doctor

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/control"
)

// A finding must last this many rounds to be told, and be gone as long to be resolved, so that a restart wakes nobody.
const settlingRounds = 2

const pagePath = "/server/health"

// memory is what outlasts a restart.
type memory struct {
	Alerts  []alert            `json:"alerts,omitempty"`
	History map[string][]point `json:"history,omitempty"`

	unsaved bool // History has changed
}

// alert is a finding that has been told.
type alert struct {
	Finding  Finding `json:"finding"` // as it was then, without details
	Channels []int64 `json:"channels,omitempty"`

	goneSince time.Time
}

func (d *Doctor) recall(ctx context.Context) error {
	d.memory.History = map[string][]point{}
	body, err := d.config.Store.HealthMemory(ctx)
	if err != nil || body == "" {
		return err
	}
	if err := json.Unmarshal([]byte(body), &d.memory); err != nil {
		return fmt.Errorf("read what was known of the server's health: %w", err)
	}
	for _, a := range d.memory.Alerts {
		if slices.ContainsFunc(d.checks, func(check Check) bool { return check.Name == a.Finding.Check }) {
			d.found[a.Finding.Check] = append(d.found[a.Finding.Check], a.Finding)
		}
	}
	return nil
}

// tell brings each channel up to date with the findings that have settled. It writes only if something has changed.
func (d *Doctor) tell(ctx context.Context, now time.Time) error {
	// Half a round less, or a round that is quicker than the one that first saw it would not count.
	patience := settlingRounds*d.config.Every - d.config.Every/2
	alerts := slices.Clone(d.memory.Alerts)
	for _, check := range d.checks {
		for _, f := range d.found[check.Name] {
			isNew := !slices.ContainsFunc(alerts, func(a alert) bool { return a.Finding.isSame(f) })
			if isNew && d.results[check.Name].State != Unknown && now.Sub(f.Since) >= patience {
				alerts = append(alerts, alert{Finding: Finding{Check: f.Check, Subject: f.Subject}})
			}
		}
	}
	if len(alerts) == 0 && !d.memory.unsaved {
		return nil
	}
	channels, err := d.config.Store.HealthChannels(ctx)
	if err != nil {
		return err
	}
	t := telling{now: now, patience: patience}
	for _, channel := range channels {
		t.channels = append(t.channels, channel.ID)
	}
	next := memory{History: d.memory.History}
	for _, a := range alerts {
		if found := slices.IndexFunc(d.found[a.Finding.Check], a.Finding.isSame); found >= 0 {
			next.Alerts = append(next.Alerts, t.fire(a, d.found[a.Finding.Check][found]))
		} else if a, open := t.resolve(a, d.results[a.Finding.Check]); open {
			next.Alerts = append(next.Alerts, a)
		}
	}
	if t.changed || len(t.notices) > 0 || d.memory.unsaved {
		body, _ := json.Marshal(next) // it holds only strings, integers and times
		if err := d.config.Store.SaveHealthMemory(ctx, string(body), t.notices); err != nil {
			return err
		}
	}
	d.memory = next
	return nil
}

// telling is the notices of one round.
type telling struct {
	now      time.Time
	patience time.Duration
	channels []int64

	notices []control.HealthNotice
	changed bool
}

// fire tells of a finding those who have not heard, and everyone if it has turned critical.
func (t *telling) fire(a alert, f Finding) alert {
	f.Details = nil
	isNews := a.Finding.Severity == "" || a.Finding.Severity == Warning && f.Severity == Critical
	if isNews {
		slog.Warn("health: "+f.Summary, "check", f.Check, "severity", f.Severity, "cause", f.Cause, "remedy", f.Remedy)
		a.Finding, t.changed = f, true
	}
	for _, channel := range t.channels {
		if isNews || !slices.Contains(a.Channels, channel) {
			t.add(channel, f, control.Notice{Status: control.NoticeFiring, Summary: f.Summary, Description: f.Cause + " " + f.Remedy})
		}
	}
	for _, channel := range a.Channels {
		if !slices.Contains(t.channels, channel) {
			t.add(channel, a.Finding, closing("this channel no longer hears of the server's health"))
		}
	}
	a.Channels, a.goneSince = t.channels, time.Time{}
	return a
}

// resolve ends an alert once its finding has stayed away.
func (t *telling) resolve(a alert, check CheckResult) (_ alert, open bool) {
	if a.goneSince.IsZero() || check.State == Unknown {
		a.goneSince = t.now
	}
	if t.now.Sub(a.goneSince) < t.patience {
		return a, true
	}
	notice := control.Notice{Status: control.NoticeResolved, Summary: "No longer so: " + a.Finding.Summary}
	if check.State == Skipped {
		notice = closing("the check no longer runs")
	}
	for _, channel := range a.Channels {
		t.add(channel, a.Finding, notice)
	}
	slog.Info("health: "+notice.Summary, "check", a.Finding.Check)
	t.changed = true
	return a, false
}

func closing(reason string) control.Notice {
	return control.Notice{Status: control.NoticeResolved, Closed: true, Summary: "closed without recovery: " + reason}
}

func (t *telling) add(channel int64, f Finding, notice control.Notice) {
	notice.Name, notice.Severity, notice.Since, notice.Link = "Server health", string(f.Severity), f.Since, pagePath
	if notice.Group = map[string]string{"check": f.Check}; f.Subject != "" {
		notice.Group["subject"] = f.Subject
	}
	t.notices = append(t.notices, control.HealthNotice{Channel: channel, Notice: notice})
}
