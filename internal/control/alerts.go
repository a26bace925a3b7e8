package control

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/control/internal/rows"
)

// Each alert keeps this many of its changes, so one that flaps pushes out only its own.
const keptAlertChanges = 2000

// AlertUpdate is what an evaluation did to an alert. Its JSON is read only by package alerts.
type AlertUpdate struct {
	Alert    Definition
	Webhook  string
	Standing string   // JSON; empty if the alert has been deleted
	Changes  []string // JSON, for its history
	Notices  []Notice
}

// AlertChange is an entry of an alert's history.
type AlertChange struct {
	ID    int64
	Alert int64
	Name  string // the alert's
	Body  string // JSON
}

// AlertStandings returns the last Standing of each alert, also of one that has been deleted since.
func (s *Store) AlertStandings(ctx context.Context) (map[int64]string, error) {
	stored, err := s.read.AlertStandings(ctx)
	standings := map[int64]string{}
	for _, row := range stored {
		standings[row.AlertID] = row.Body
	}
	return standings, err
}

// UpdateAlerts commits changes of state together with their deliveries, so that each is told once whenever the server dies.
func (s *Store) UpdateAlerts(ctx context.Context, updates []AlertUpdate) error {
	if len(updates) == 0 {
		return nil
	}
	ctx = context.WithoutCancel(ctx) // or the driver starts a goroutine for each statement
	return s.write(ctx, func(q *rows.Queries) error {
		for _, update := range updates {
			if err := update.save(ctx, q); err != nil {
				return err
			}
			if len(update.Notices) == 0 {
				continue
			}
			if err := s.enqueue(ctx, q, update.Alert, update.Webhook, update.Notices...); err != nil {
				return err
			}
		}
		return nil
	})
}

func (u AlertUpdate) save(ctx context.Context, q *rows.Queries) error {
	id, project := u.Alert.ID, int64(u.Alert.Project)
	if u.Standing == "" {
		return cmp.Or(
			q.DeleteAlertStanding(ctx, id),
			q.PruneAlertHistory(ctx, rows.PruneAlertHistoryParams{AlertID: id}),
			q.DeleteSilencesOfAlert(ctx, rows.DeleteSilencesOfAlertParams{ProjectID: project, AlertID: id}),
		)
	}
	if err := q.SaveAlertStanding(ctx, rows.SaveAlertStandingParams{AlertID: id, Body: u.Standing}); err != nil || len(u.Changes) == 0 {
		return err
	}
	last, err := q.ReserveIDs(ctx, rows.ReserveIDsParams{Name: "alert_history", Count: int64(len(u.Changes))})
	for i := 0; err == nil && i < len(u.Changes); i++ {
		err = q.AddAlertHistory(ctx, rows.AddAlertHistoryParams{ID: last - int64(len(u.Changes)-1-i), ProjectID: project, AlertID: id, Body: u.Changes[i]})
	}
	if err != nil {
		return err
	}
	return q.PruneAlertHistory(ctx, rows.PruneAlertHistoryParams{AlertID: id, Kept: keptAlertChanges})
}

// AlertHistory returns the latest changes before an id, of one alert, or with 0 of all that someone sees.
func (s *Store) AlertHistory(ctx context.Context, by Author, alert, before int64, limit int32) (changes []AlertChange, err error) {
	alerts := make([]Definition, 1)
	if alert == 0 {
		alerts, err = s.Definitions(ctx, by, Alert)
	} else {
		alerts[0], err = s.Definition(ctx, by, Alert, alert)
	}
	if err != nil {
		return nil, err
	}
	names := map[int64]string{}
	for _, d := range alerts {
		names[d.ID] = d.Name
	}
	var stored []rows.AlertHistory
	if alert == 0 && by.Services == nil {
		stored, err = s.read.HistoryOfProject(ctx, rows.HistoryOfProjectParams{ProjectID: int64(by.Project), ID: before, Limit: limit})
	} else {
		stored, err = s.historyOf(ctx, alerts, before, limit)
	}
	for _, row := range stored {
		if name, exists := names[row.AlertID]; exists {
			changes = append(changes, AlertChange{row.ID, row.AlertID, name, row.Body})
		}
	}
	return changes, err
}

func (s *Store) historyOf(ctx context.Context, alerts []Definition, before int64, limit int32) (latest []rows.AlertHistory, _ error) {
	for _, d := range alerts {
		more, err := s.read.HistoryOfAlert(ctx, rows.HistoryOfAlertParams{AlertID: d.ID, ID: before, Limit: limit})
		if err != nil {
			return nil, err
		}
		latest = append(latest, more...)
		slices.SortFunc(latest, func(a, b rows.AlertHistory) int { return cmp.Compare(b.ID, a.ID) })
		latest = latest[:min(len(latest), int(limit))]
	}
	return latest, nil
}

// AlertProgress returns what SetAlertProgress was last given, or the zero time.
func (s *Store) AlertProgress(ctx context.Context) (time.Time, error) {
	seconds, err := s.read.AlertProgress(ctx)
	return fromUnix(seconds), err
}

// SetAlertProgress notes that all that was due by a time has been evaluated.
func (s *Store) SetAlertProgress(ctx context.Context, through time.Time) error {
	return s.write(ctx, func(q *rows.Queries) error { return q.SetAlertProgress(ctx, toUnix(through)) })
}
