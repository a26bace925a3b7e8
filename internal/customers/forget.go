package customers

import (
	"context"
	"maps"
	"time"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
)

// ForgetEvents drops what any node holds for a project's streams, which then ask ClickHouse.
func (p *Portal) ForgetEvents(project event.ProjectID) {
	if p.hub.forgetEvents(project); p.others != nil {
		p.others.forgetEvents(project)
	}
}

// forgetEvents also has the streams look at their tokens again, since the project may be gone.
func (h *hub) forgetEvents(project event.ProjectID) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for customer, c := range h.channels {
		if customer.Project == project {
			c.dropWhile(func(*heldEvent) bool { return true })
			c.wake()
		}
	}
}

// ForgetIncidents deletes those of some types with their notifications, and returns the number of the latter.
func (p *Portal) ForgetIncidents(ctx context.Context, project event.ProjectID, types map[control.CustomerType]bool) (int64, error) {
	notifications, err := p.store.DeleteIncidents(ctx, project, types)
	if err == nil {
		_, _, err = p.incidents.refresh(ctx)
	}
	return notifications, err
}

// ForgetDebugModes ends a customer's, in every environment.
func (p *Portal) ForgetDebugModes(ctx context.Context, project event.ProjectID, customer string) error {
	p.debug.setting.Lock()
	defer p.debug.setting.Unlock()
	if err := p.store.DeleteDebugModes(ctx, project, customer); err != nil {
		return err
	}
	p.debug.mu.Lock()
	defer p.debug.mu.Unlock()
	maps.DeleteFunc(p.debug.ends, func(c control.Customer, _ time.Time) bool { return c.Project == project && c.Name == customer })
	return nil
}

// ForgetProject follows its deletion from the row store, and ends its streams.
func (p *Portal) ForgetProject(project event.ProjectID) {
	p.ForgetEvents(project)
	p.incidents.mu.Lock()
	defer p.incidents.mu.Unlock()
	maps.DeleteFunc(p.incidents.ofCustomer, func(c control.Customer, _ []control.Incident) bool { return c.Project == project })
	delete(p.incidents.inProject, project)
}
