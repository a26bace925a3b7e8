package alerts

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
)

// A restart of ClickHouse, or one slow query, should wake nobody.
const failureTolerance = 5 * time.Minute

// failureGroup keeps the notices of a failure apart from those of the rule's own groups.
var failureGroup = map[string]string{"state": string(QueryFailed)}

// audience is who hears of a rule. It is stored, so that they can be told when the rule is gone.
type audience struct {
	Project  event.ProjectID `json:"project"`
	Name     string          `json:"name"`
	Services []string        `json:"services"`
	Severity string          `json:"severity,omitempty"`
	Channels []string        `json:"channels,omitempty"`
	Webhook  string          `json:"webhook,omitempty"`
}

func (r *rule) audience() audience {
	return audience{r.definition.Project, r.definition.Name, r.definition.Services, r.Severity, r.definition.Channels, r.Webhook}
}

func (a audience) key() string { return fmt.Sprintf("%d %q %q", a.Project, a.Channels, a.Webhook) }

// without returns those who are not in another audience.
func (a audience) without(other audience) audience {
	a.Channels = slices.DeleteFunc(slices.Clone(a.Channels), func(name string) bool { return slices.Contains(other.Channels, name) })
	if a.Webhook == other.Webhook {
		a.Webhook = ""
	}
	return a
}

// update returns what stores a standing and tells the audience. A nil standing deletes the alert's.
func (a audience) update(alert int64, s *standing, changes []Change, notices []control.Notice) control.AlertUpdate {
	update := control.AlertUpdate{
		Alert:   control.Definition{ID: alert, Project: a.Project, Name: a.Name, Services: a.Services, Channels: a.Channels},
		Webhook: a.Webhook, Notices: notices,
	}
	if s != nil {
		update.Standing = encode(s)
	}
	for _, change := range changes {
		update.Changes = append(update.Changes, encode(change))
	}
	return update
}

func thisSecond() time.Time { return floor(time.Now(), time.Second) }

func encode(value any) string {
	text, _ := json.Marshal(value) // every number is finite
	return string(text)
}

// due returns the notice that a group's audience has yet to get, if any.
func (r *rule) due(g group, at time.Time) control.NoticeStatus {
	var wanted control.NoticeStatus
	switch {
	case g.State == Firing:
		wanted = control.NoticeFiring
	case g.State == NoData && r.NotifyNoData:
		wanted = control.NoticeNoData
	case g.State != NoData && g.Told != "":
		return control.NoticeResolved
	}
	if wanted == g.Told && (r.repeat == 0 || at.Sub(g.ToldAt) < r.repeat) {
		return ""
	}
	return wanted
}

// telling is a notice and its group.
type telling struct {
	notice control.Notice
	group  group
}

// tell marks the groups whose notices it returns. A silence holds back all but the end of what has been told.
func (r *rule) tell(groups map[string]group, at time.Time, silenced func(labels map[string]string) bool) []telling {
	var ended, goingOn []telling
	for _, key := range sortedKeys(groups) {
		g := groups[key]
		status := r.due(g, at)
		if status == "" || status != control.NoticeResolved && silenced(r.silenceable(g.Labels)) {
			continue
		}
		if told := (telling{r.notice(status, g, at), g}); status == control.NoticeResolved {
			ended, g.Told, g.ToldAt = append(ended, told), "", time.Time{}
		} else {
			goingOn, g.Told, g.ToldAt = append(goingOn, told), status, at
		}
		groups[key] = g
	}
	// An issue that was resolved and has regressed since the last evaluation has two groups with the same labels, so endings go first.
	return append(ended, goingOn...)
}

func (r *rule) notice(status control.NoticeStatus, g group, at time.Time) control.Notice {
	notice := control.Notice{
		Status: status, Group: g.Labels, Severity: r.Severity, Summary: r.summary(g), Description: r.Description,
		Value: g.Value, Threshold: r.thresholdOf(g), Since: g.Began, Link: r.link(g, at),
	}
	if notice.From, notice.To = r.rangeOf(at); g.State == Closed {
		notice.Closed, notice.Summary = true, "closed without recovery: "+notice.Summary
	}
	return notice
}

func (r *rule) change(m move, at time.Time) Change {
	return Change{
		Time: thisSecond(), WindowEnd: at, Group: orEmpty(m.group.Labels), State: m.to, Previous: m.from,
		Value: m.group.Value, Summary: r.summary(m.group), Link: r.link(m.group, at),
	}
}

func (s standing) failureNotice(alert int64, status control.NoticeStatus, summary string) control.Notice {
	return control.Notice{
		Status: status, Group: failureGroup, Severity: s.Audience.Severity, Summary: summary, Since: s.Failure.Since, Link: pageOf(s.Audience.Project, alert),
	}
}

// closing returns what ends all of a standing's trouble, for a reason other than recovery.
func (s standing) closing(alert int64, reason string) (changes []Change, notices []control.Notice) {
	now, link := thisSecond(), pageOf(s.Audience.Project, alert)
	summary := "closed without recovery: " + reason
	for _, key := range sortedKeys(s.Groups) {
		g := s.Groups[key]
		if g.isOpen() {
			changes = append(changes, Change{Time: now, Group: orEmpty(g.Labels), State: Closed, Previous: g.State, Summary: reason, Link: link})
		}
		if g.Told != "" {
			notices = append(notices, control.Notice{Status: control.NoticeResolved, Group: g.Labels, Severity: s.Audience.Severity, Summary: summary, Since: g.Began, Link: link})
		}
	}
	if s.Failure.Cause != "" {
		changes = append(changes, Change{Time: now, Group: orEmpty(nil), State: Closed, Previous: QueryFailed, Summary: reason, Link: link})
	}
	if s.Failure.Told {
		notices = append(notices, s.failureNotice(alert, control.NoticeResolved, summary))
	}
	for i := range notices {
		notices[i].Closed = true
	}
	return changes, notices
}
