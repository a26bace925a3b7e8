package customers

import (
	"context"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
)

const maxNotificationsShown = 100

type customerNotification struct {
	ID              int64              `json:"id"`
	Kind            string             `json:"kind" enum:"incident,recovery"`
	Time            time.Time          `json:"time"`
	Type            string             `json:"type"`
	FailureCategory string             `json:"failure_category" doc:"Of the incident's first failure."`
	Explanation     *event.Explanation `json:"explanation,omitempty" doc:"A recovery has none."`
	State           string             `json:"state" enum:"created,seen,dismissed"`
}

func (p *Portal) listNotifications(ctx context.Context, _ *struct{}) (*api.Reply[api.ListOf[customerNotification]], error) {
	return answer(ctx, func(v visitor) (api.ListOf[customerNotification], error) {
		project, _ := p.store.Project(v.customer.Project)
		kept := p.now().Add(-project.Retention.Of(event.Activities))
		stored, err := p.store.Notifications(ctx, v.customer, maxNotificationsShown)
		stored = slices.DeleteFunc(stored, func(n control.Notification) bool {
			return n.Time.Before(kept) || v.services != nil && !slices.Contains(v.services, n.Service)
		})
		return api.ShowAll(stored, p.showNotification), err
	})
}

func (p *Portal) showNotification(n control.Notification) customerNotification {
	shown := customerNotification{ID: n.Number, Kind: n.Kind, Time: n.Time, Type: n.Type, FailureCategory: n.Category, State: n.State}
	if n.Kind == control.OfIncident {
		shown.Explanation = new(p.reads.Explain(n.Customer.Project, n.Category))
	}
	return shown
}

type ownNotification struct {
	ID int64 `path:"id"`
}

func (p *Portal) mark(state string) func(context.Context, *ownNotification) (*struct{}, error) {
	return func(ctx context.Context, in *ownNotification) (*struct{}, error) {
		v := visitorFrom(ctx)
		return nil, api.Explain(v.allowance.inTurn(ctx, func() error { return p.store.MarkNotification(ctx, v.customer, in.ID, state) }))
	}
}
