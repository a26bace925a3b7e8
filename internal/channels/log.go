package channels

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/control"
)

type delivery struct {
	ID          int64                 `json:"id"`
	AlertID     int64                 `json:"alert_id" doc:"0 for a test."`
	Alert       string                `json:"alert"`
	ChannelID   int64                 `json:"channel_id" doc:"0 for an alert's own webhook."`
	Destination string                `json:"destination" doc:"The channel's name, or the scheme and host of that webhook."`
	Status      control.NoticeStatus  `json:"status" enum:"firing,resolved,no_data,query_failed,test"`
	Group       map[string]string     `json:"group,omitempty"`
	Summary     string                `json:"summary"`
	State       control.DeliveryState `json:"state" enum:"waiting,delivered,failed"`
	Attempts    int64                 `json:"attempts"`
	Problem     string                `json:"problem,omitempty" doc:"What went wrong in the last attempt. A delivered e-mail has one if some recipients were refused."`
	Created     time.Time             `json:"created"`
	Tried       time.Time             `json:"tried,omitzero" required:"false"`
	NextAttempt time.Time             `json:"next_attempt,omitzero" required:"false"`
}

type deliveryPage struct {
	Rows       []delivery `json:"rows" nullable:"false"`
	NextCursor string     `json:"next_cursor,omitempty"`
}

type deliverySearch struct {
	api.InProject
	Channel int64 `query:"channel" doc:"Only those to the channel of this id."`
	Alert   int64 `query:"alert" doc:"Only those of the alert of this id."`
	Limit   int   `query:"limit" default:"100" minimum:"1" maximum:"1000"`
	Cursor  int64 `query:"cursor" minimum:"0"`
}

func showDelivery(d control.Delivery) delivery {
	return delivery{
		ID: d.ID, AlertID: d.Alert, Alert: d.Notice.Name, ChannelID: d.Channel, Destination: shownDestination(d),
		Status: d.Notice.Status, Group: d.Notice.Group, Summary: d.Notice.Summary,
		State: d.State, Attempts: d.Attempts, Problem: d.Problem, Created: d.Created, Tried: d.Tried, NextAttempt: d.Due,
	}
}

func shownDestination(d control.Delivery) string {
	if d.Channel == 0 {
		return originOf(d.Destination)
	}
	return d.Destination
}

func (c *Channels) listDeliveries(ctx context.Context, in *deliverySearch) (*api.Reply[deliveryPage], error) {
	found, err := c.store.Deliveries(ctx, api.AuthorFrom(ctx), control.Queue{Alert: in.Alert, Channel: in.Channel}, in.Cursor, in.Limit+1)
	var page deliveryPage
	if len(found) > in.Limit {
		found = found[:in.Limit]
		page.NextCursor = strconv.FormatInt(found[in.Limit-1].ID, 10)
	}
	page.Rows = api.ShowAll(found, showDelivery).Rows
	return api.Answer(page, err)
}

// test sends a notice past the outbox, once, so that whoever pressed the button hears how it went.
func (c *Channels) test(ctx context.Context, in *oneChannel) (*api.Reply[delivery], error) {
	by := api.AuthorFrom(ctx)
	definition, err := c.store.Definition(ctx, by, control.Channel, in.ID)
	if err != nil {
		return nil, api.Explain(err)
	}
	ch, err := c.open(definition)
	if err != nil {
		return nil, err
	}
	d := control.NewDelivery(by.Project, control.Notice{
		Status: control.NoticeTest, Name: definition.Name, Severity: "info", Link: fmt.Sprintf("/projects/%d/alerts", by.Project),
		Summary: by.Name + " is testing this channel. Nothing is wrong.",
	})
	d.Channel, d.Destination, d.Attempts = definition.ID, definition.Name, 1
	tried := []control.Delivery{d}
	failure := c.send(ctx, ch, tried)
	d.Attempt = outcomeOf(failure, ch, tried, time.Now().Truncate(time.Second))
	api.Describe(ctx, definition.Name, string(d.State))
	d, err = c.store.LogDelivery(ctx, d)
	return api.Answer(showDelivery(d), err)
}
