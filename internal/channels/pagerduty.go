package channels

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/control"
)

const (
	pagerDutyEvents = "https://events.pagerduty.com/v2/enqueue"
	// PagerDuty takes 1,024, and this many characters fit whether it counts them or bytes.
	maxPagerDutySummary = 256
)

type pagerDutyEvent struct {
	RoutingKey string            `json:"routing_key"`
	Action     string            `json:"event_action"`
	Key        string            `json:"dedup_key"`
	Payload    *pagerDutyPayload `json:"payload,omitempty"`
	Client     string            `json:"client,omitempty"`
	ClientURL  string            `json:"client_url,omitempty"`
}

type pagerDutyPayload struct {
	Summary   string      `json:"summary"`
	Source    string      `json:"source"`
	Severity  string      `json:"severity"`
	Timestamp time.Time   `json:"timestamp"`
	Component string      `json:"component,omitempty"`
	Details   webhookBody `json:"custom_details"`
}

// sendPagerDuty opens or resolves an incident. A test does both, so that it leaves none open.
func (c *Channels) sendPagerDuty(ctx context.Context, ch channel, m message) error {
	details, address := m.webhookBody(), cmp.Or(ch.Endpoint, pagerDutyEvents)
	resolve := pagerDutyEvent{RoutingKey: ch.RoutingKey, Action: "resolve", Key: details.Key}
	if details.Status == control.NoticeResolved {
		return c.postValue(ctx, address, resolve)
	}
	trigger := resolve
	trigger.Action, trigger.Client, trigger.ClientURL = "trigger", "Plimsoll", details.Link
	trigger.Payload = &pagerDutyPayload{
		Summary: control.Abridge(details.Title+": "+oneLine(details.Summary), maxPagerDutySummary), Source: m.project, Severity: "error",
		Timestamp: details.Time, Component: control.Abridge(details.Group["service"], maxPagerDutySummary), Details: details,
	}
	if slices.Contains([]string{"critical", "warning", "info"}, details.Severity) {
		trigger.Payload.Severity = details.Severity
	}
	if err := c.postValue(ctx, address, trigger); err != nil || details.Status != control.NoticeTest {
		return err
	}
	return c.postValue(ctx, address, resolve)
}
