package customers

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
)

const (
	// A failure that is older when it is loaded is history, and no news.
	newsworthy = time.Hour
	// A failure this soon after a recovery is a relapse. Its incident must then go without failures for a while,
	// which doubles with each further relapse.
	relapseWindow     = time.Hour
	minHold, maxHold  = 15 * time.Minute, 4 * time.Hour
	abandonedIncident = 30 * 24 * time.Hour // since its last failure, which the feed then no longer shows

	// These bound memory and the row store against a product that puts ids in its types or customers.
	maxIncidentsOfCustomer, maxIncidentsOfProject = 50, 100_000
)

// incidents turns failures and successes into notifications. Memory is as the row store was at a revision, and changes
// that another node has overtaken are made again.
type incidents struct {
	store *control.Store

	mu         sync.Mutex
	revision   int64  // -1 until they are read
	head       uint64 // the stream id of the last event that was counted
	ofCustomer map[control.Customer][]control.Incident
	inProject  map[event.ProjectID]int
	successes  *successes
	outdated   bool // another node's incident lacks a success that this one loaded
}

func newIncidents(store *control.Store) *incidents {
	return &incidents{
		store: store, revision: -1, ofCustomer: map[control.Customer][]control.Incident{}, inProject: map[event.ProjectID]int{}, successes: newSuccesses(),
	}
}

// refresh reads what has changed, and returns the Portal as it was just before. It reports whether advance is due.
func (all *incidents) refresh(ctx context.Context) (_ control.Portal, due bool, _ error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	portal, err := all.refreshLocked(ctx)
	return portal, all.outdated, err
}

func (all *incidents) refreshLocked(ctx context.Context) (control.Portal, error) {
	portal, err := all.store.Portal(ctx)
	if err != nil {
		return portal, err
	}
	if all.head = portal.StreamHead; portal.Revision == all.revision {
		return portal, nil
	}
	since := all.revision
	if portal.DeletedIn > since {
		since = -1
	}
	changed, err := all.store.Incidents(ctx, since)
	if err != nil {
		return portal, err
	}
	if since < 0 {
		clear(all.ofCustomer)
		clear(all.inProject)
	}
	for _, i := range changed {
		list := all.ofCustomer[i.Customer]
		if at := slices.IndexFunc(list, func(other control.Incident) bool { return other.Type == i.Type }); at >= 0 {
			list[at] = i
		} else {
			all.ofCustomer[i.Customer] = append(list, i)
			all.inProject[i.Customer.Project]++
		}
		all.outdated = all.outdated || all.lacksSuccess(i)
	}
	all.revision = portal.Revision
	return portal, nil
}

func (all *incidents) lacksSuccess(i control.Incident) bool {
	return i.RecoveredAt == 0 && all.successes.last(i) > max(i.SucceededAt, i.FailedAt)
}

// changeLocked commits what edit does to a draft, unless it returns false.
func (all *incidents) changeLocked(ctx context.Context, now time.Time, edit func(*draft) bool) (control.Advance, error) {
	for {
		d := &draft{all, now, map[control.Customer][]control.Incident{}, map[event.ProjectID]int{}, control.IncidentChanges{Revision: all.revision}}
		if !edit(d) {
			return control.Advance{}, nil
		}
		advance, err := d.commit(ctx)
		if !errors.Is(err, control.ErrIncidentsChanged) {
			return advance, err
		}
		if _, err := all.refreshLocked(ctx); err != nil {
			return control.Advance{}, err
		}
	}
}

// count applies a batch, and returns those of its events that it had not counted before.
// Recoveries are decided only at its end, so that its failures and successes make one incident.
func (all *incidents) count(ctx context.Context, reserved control.Detour, events []event.StoredActivity, now time.Time) ([]event.StoredActivity, control.Advance, error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	advance, err := all.changeLocked(ctx, now, func(d *draft) bool {
		counted := all.head
		if d.changes.Reserved = reserved; reserved.First != 0 {
			counted = min(counted, reserved.First-1)
		}
		events = after(events, counted)
		for i := range events {
			switch e := &events[i]; e.Outcome {
			case event.ActivityFailed:
				d.failed(e)
			case event.ActivitySucceeded:
				d.succeeded(e)
			}
			d.changes.LastEvent = events[i].StreamID
		}
		return len(events) > 0 || reserved.First != 0
	})
	return events, advance, err
}

// advance recovers the incidents that have held for long enough, and forgets those that no longer matter.
func (all *incidents) advance(ctx context.Context, now time.Time) error {
	all.mu.Lock()
	defer all.mu.Unlock()
	_, err := all.changeLocked(ctx, now, func(d *draft) bool {
		for customer, list := range all.ofCustomer {
			for at, i := range list {
				if all.lacksSuccess(i) {
					d.edit(customer)[at].SucceededAt = all.successes.last(i)
				} else if hasRecovered(i, now) || isObsolete(i, now) {
					d.edit(customer)
				}
			}
		}
		return len(d.edited) > 0
	})
	all.outdated = all.outdated && err != nil
	return err
}

func hasRecovered(i control.Incident, now time.Time) bool {
	return i.RecoveredAt == 0 && i.SucceededAt > i.FailedAt && (i.Hold == 0 || since(i.FailedAt, now) >= i.Hold)
}

func isObsolete(i control.Incident, now time.Time) bool {
	if i.RecoveredAt == 0 {
		return since(i.FailedAt, now) > abandonedIncident
	}
	return since(i.RecoveredAt, now) > relapseWindow+newsworthy
}

func since(nanoseconds int64, now time.Time) time.Duration { return now.Sub(time.Unix(0, nanoseconds)) }

// draft is changes that memory does not have until the row store does.
type draft struct {
	all     *incidents
	now     time.Time
	edited  map[control.Customer][]control.Incident
	added   map[event.ProjectID]int
	changes control.IncidentChanges
}

// edit returns the draft's own copy of a customer's incidents.
func (d *draft) edit(c control.Customer) []control.Incident {
	list, found := d.edited[c]
	if !found {
		list = slices.Clone(d.all.ofCustomer[c])
		d.edited[c] = list
	}
	return list
}

// find returns the incident of an event's type, to be changed, or nil.
func (d *draft) find(e *event.StoredActivity) *control.Incident {
	// Most events are successes of customers that have none. Spelled out, the key costs them no allocation.
	if d.all.ofCustomer[control.Customer{Project: e.Project, Environment: e.Environment, Name: string(e.Customer)}] == nil &&
		d.edited[control.Customer{Project: e.Project, Environment: e.Environment, Name: string(e.Customer)}] == nil {
		return nil
	}
	list := d.edit(customerOf(e))
	if at := slices.IndexFunc(list, func(i control.Incident) bool { return i.Type == string(e.Type) }); at >= 0 {
		return &list[at]
	}
	return nil
}

func (d *draft) succeeded(e *event.StoredActivity) {
	d.all.successes.note(e, d.now)
	if i := d.find(e); i != nil && i.RecoveredAt == 0 {
		i.SucceededAt = max(i.SucceededAt, e.Time)
	}
}

func (d *draft) failed(e *event.StoredActivity) {
	switch i := d.find(e); {
	case i != nil && i.RecoveredAt == 0:
		i.FailedAt = max(i.FailedAt, e.Time)
	case since(e.Time, d.now) > newsworthy, i != nil && e.Time < i.SucceededAt: // or a late report of what is over
	case i == nil:
		d.add(e)
	case time.Duration(e.Time-i.RecoveredAt) < relapseWindow:
		*i = d.begin(e, min(max(2*i.Hold, minHold), maxHold))
	default:
		*i = d.begin(e, 0)
	}
}

func (d *draft) add(e *event.StoredActivity) {
	customer := customerOf(e)
	_, exists := d.all.store.Project(e.Project) // the spool may be older than the row store
	if exists && d.all.inProject[e.Project]+d.added[e.Project] < maxIncidentsOfProject && len(d.edit(customer)) < maxIncidentsOfCustomer {
		d.edited[customer] = append(d.edited[customer], d.begin(e, 0))
		d.added[e.Project]++
	}
}

func (d *draft) begin(e *event.StoredActivity, hold time.Duration) control.Incident {
	c := customerOf(e)
	c.Environment = strings.Clone(c.Environment)
	i := control.Incident{
		Customer: c, Type: string(e.Type), Service: strings.Clone(e.Service), Category: string(e.Category),
		FailedAt: e.Time, Hold: hold,
	}
	i.SucceededAt = d.all.successes.last(i)
	d.notify(control.OfIncident, i, e.Time)
	return i
}

func (d *draft) notify(kind string, i control.Incident, at int64) {
	d.changes.Notifications = append(d.changes.Notifications, control.Notification{
		Customer: i.Customer, Kind: kind, Time: time.Unix(0, at), Type: i.Type, Service: i.Service, Category: i.Category,
	})
}

// settle notes what has changed of a customer's incidents, and returns those that remain.
func (d *draft) settle(customer control.Customer) (remaining []control.Incident) {
	for _, i := range d.edited[customer] {
		if hasRecovered(i, d.now) {
			i.RecoveredAt = max(i.SucceededAt, i.FailedAt+int64(i.Hold))
			d.notify(control.OfRecovery, i, i.RecoveredAt)
		}
		if isObsolete(i, d.now) {
			d.changes.Forgotten = append(d.changes.Forgotten, i)
			continue
		}
		if remaining = append(remaining, i); !slices.Contains(d.all.ofCustomer[customer], i) {
			d.changes.Saved = append(d.changes.Saved, i)
		}
	}
	return remaining
}

func (d *draft) commit(ctx context.Context) (control.Advance, error) {
	for customer := range d.edited {
		d.edited[customer] = d.settle(customer)
	}
	slices.SortStableFunc(d.changes.Notifications, func(a, b control.Notification) int { return a.Time.Compare(b.Time) })
	advance, err := d.all.store.ChangeIncidents(ctx, d.changes)
	if err != nil {
		return advance, err
	}
	d.all.head, d.all.revision = advance.To, advance.Revision
	for customer, list := range d.edited {
		d.all.inProject[customer.Project] += len(list) - len(d.all.ofCustomer[customer])
		if delete(d.all.ofCustomer, customer); len(list) > 0 {
			d.all.ofCustomer[list[0].Customer] = list
		}
	}
	return advance, nil
}

// after returns those of the events, which are in order, whose stream ids are above one.
func after(events []event.StoredActivity, streamID uint64) []event.StoredActivity {
	first, _ := slices.BinarySearchFunc(events, streamID+1, func(e event.StoredActivity, id uint64) int { return cmp.Compare(e.StreamID, id) })
	return events[first:]
}
