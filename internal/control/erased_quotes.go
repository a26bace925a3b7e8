package control

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/plimsoll/plimsoll/internal/control/internal/rows"
	"github.com/plimsoll/plimsoll/internal/event"
)

// Quotes reports whether what an alert said of a group has something of erased events.
type Quotes func(group map[string]string, summary string) bool

const quotesPerPage = 1000

// ForgetAlertHistory deletes the changes of a project's alerts that quote, and returns how many.
func (s *Store) ForgetAlertHistory(ctx context.Context, project event.ProjectID, quotes Quotes) (deleted int64, err error) {
	for before := int64(math.MaxInt64); before > 0 && err == nil; {
		err = s.write(ctx, func(q *rows.Queries) error {
			page, err := q.HistoryOfProject(ctx, rows.HistoryOfProjectParams{ProjectID: int64(project), ID: before, Limit: quotesPerPage})
			before = 0
			for _, row := range page {
				var change Notice // which names its group and summary alike
				if before, err = row.ID, errors.Join(err, json.Unmarshal([]byte(row.Body), &change)); quotes(change.Group, change.Summary) {
					deleted, err = deleted+1, errors.Join(err, q.DeleteAlertChange(ctx, row.ID))
				}
			}
			return err
		})
	}
	return deleted, err
}

// ForgetDeliveries takes the sample lines out of a project's notices, and deletes those that quote unless they are waiting.
func (s *Store) ForgetDeliveries(ctx context.Context, project event.ProjectID, quotes Quotes) (deleted, waiting int64, err error) {
	forget := func(q *rows.Queries, row rows.Delivery) error {
		var notice Notice
		if err := json.Unmarshal([]byte(row.Notice), &notice); err != nil {
			return err
		}
		if quotes(notice.Group, notice.Summary) {
			gone, err := q.DeleteFinishedDelivery(ctx, row.ID)
			if deleted, waiting = deleted+gone, waiting+1-gone; err != nil {
				return err
			}
		}
		if notice.Samples == nil {
			return nil
		}
		notice.Samples = nil
		text, err := json.Marshal(notice)
		return errors.Join(err, q.RewordDelivery(ctx, rows.RewordDeliveryParams{ID: row.ID, Notice: string(text)}))
	}
	for before := int64(math.MaxInt64); before > 0 && err == nil; {
		err = s.write(ctx, func(q *rows.Queries) error {
			page, err := q.DeliveriesBefore(ctx, rows.DeliveriesBeforeParams{ProjectID: int64(project), BeforeID: before, Most: quotesPerPage})
			before = 0
			for _, row := range page {
				before, err = row.ID, errors.Join(err, forget(q, row))
			}
			return err
		})
	}
	return deleted, waiting, err
}

// ForgetExamples empties a project's examples of refused records, which quote their senders, and deletes the counts of
// the dropped context keys that pass a test.
func (t *Tally) ForgetExamples(ctx context.Context, project event.ProjectID, erased func(key string) bool) error {
	if err := t.Flush(ctx); err != nil {
		return err
	}
	return t.store.write(ctx, func(q *rows.Queries) error {
		names, err := q.DroppedKeyNames(ctx, rows.DroppedKeyNamesParams{ProjectID: int64(project), Signal: contextSignal})
		for _, name := range names {
			if erased(name) {
				err = errors.Join(err, q.DeleteDroppedKey(ctx, rows.DeleteDroppedKeyParams{ProjectID: int64(project), Signal: contextSignal, Reason: name}))
			}
		}
		return errors.Join(err, q.ClearIntakeExamples(ctx, int64(project)))
	})
}

// Written names what people wrote in a project, such as "dashboard 3", whose text passes a test.
func (s *Store) Written(ctx context.Context, project event.ProjectID, test func(text string) bool) (names []string, err error) {
	stored, err := s.read.WrittenTexts(ctx, int64(project))
	for _, row := range stored {
		if test(row.Text) {
			names = append(names, fmt.Sprint(row.Kind, " ", row.ID))
		}
	}
	return slices.Compact(names), err
}

// CustomerType is a customer's events of one type, in any environment.
type CustomerType struct{ Customer, Type string }

// NotifiedTypes returns those of a project that have an incident or a notification.
func (s *Store) NotifiedTypes(ctx context.Context, project event.ProjectID) (map[CustomerType]bool, error) {
	stored, err := s.read.NotifiedTypes(ctx, int64(project))
	types := map[CustomerType]bool{}
	for _, row := range stored {
		types[CustomerType(row)] = true
	}
	return types, err
}

// DeleteIncidents deletes those of some types with their notifications, and returns the number of the latter.
func (s *Store) DeleteIncidents(ctx context.Context, project event.ProjectID, types map[CustomerType]bool) (int64, error) {
	return writeValue(ctx, s, func(q *rows.Queries) (notifications int64, err error) {
		environments, err := q.NotifiedEnvironments(ctx, int64(project))
		for of := range types {
			for i := 0; err == nil && i < len(environments); i++ {
				incident := rows.DeleteIncidentParams{ProjectID: int64(project), Environment: environments[i], Customer: of.Customer, Type: of.Type}
				deleted, failure := q.DeleteNotificationsOfType(ctx, rows.DeleteNotificationsOfTypeParams(incident))
				notifications, err = notifications+deleted, errors.Join(failure, q.DeleteIncident(ctx, incident))
			}
		}
		return notifications, errors.Join(err, q.NoteDeletedIncidents(ctx))
	})
}

// DeleteDebugModes ends a customer's, in every environment.
func (s *Store) DeleteDebugModes(ctx context.Context, project event.ProjectID, customer string) error {
	return s.writeAbout(ctx, AboutDebugModes, func(q *rows.Queries) error {
		return q.DeleteDebugModesOfCustomer(ctx, rows.DeleteDebugModesOfCustomerParams{ProjectID: int64(project), Customer: customer})
	})
}

const erasedName = "(erased)"

// UnnameCustomer takes a customer's name out of the audit log, or with "" every customer's. Who did what, and when, stays.
func (s *Store) UnnameCustomer(ctx context.Context, project event.ProjectID, customer string) error {
	const ofBudget = "for the customer "
	return s.write(ctx, func(q *rows.Queries) error {
		entries, err := q.AuditOfCustomers(ctx, int64(project))
		for _, e := range entries {
			switch before, name, found := strings.Cut(e.Detail, ofBudget); {
			case strings.HasPrefix(e.Action, "customer_") && (customer == "" || e.Target == customer):
				e.Target = erasedName
			case found && (customer == "" || name == strconv.Quote(customer)):
				e.Detail = before + ofBudget + erasedName
			default:
				continue
			}
			err = errors.Join(err, q.RewordAuditEntry(ctx, rows.RewordAuditEntryParams{ID: e.ID, Target: e.Target, Detail: e.Detail}))
		}
		return err
	})
}
