package customers

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
)

// ForgetEvents drops what is held for a project's streams, which then ask ClickHouse.
func (p *Portal) ForgetEvents(project event.ProjectID) {
	p.hub.mu.Lock()
	defer p.hub.mu.Unlock()
	for customer, c := range p.hub.channels {
		if customer.Project == project {
			c.dropWhile(func(*heldEvent) bool { return true })
		}
	}
}

// ForgetIncidents deletes those of some types with their notifications, and returns the number of the latter.
func (p *Portal) ForgetIncidents(ctx context.Context, project event.ProjectID, types map[control.CustomerType]bool) (int64, error) {
	p.incidents.mu.Lock()
	defer p.incidents.mu.Unlock()
	notifications, err := p.store.DeleteIncidents(ctx, project, types)
	if err == nil {
		p.incidents.forgetLocked(project, func(i control.Incident) bool {
			return types[control.CustomerType{Customer: i.Customer.Name, Type: i.Type}]
		})
	}
	return notifications, err
}

func (all *incidents) forgetLocked(project event.ProjectID, goes func(control.Incident) bool) {
	for customer, list := range all.ofCustomer {
		if customer.Project != project {
			continue
		}
		left := slices.DeleteFunc(list, goes)
		all.inProject[project] -= len(list) - len(left)
		if all.ofCustomer[customer] = left; len(left) == 0 {
			delete(all.ofCustomer, customer)
		}
	}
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
	p.hub.wakeProject(project)
	p.incidents.mu.Lock()
	defer p.incidents.mu.Unlock()
	p.incidents.forgetLocked(project, func(control.Incident) bool { return true })
}
