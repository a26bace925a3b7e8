package control

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/control/internal/rows"
)

// The list is sent whole, and tested against every notice.
const maxSilences = 1000

// Silence keeps alerts from notifying for a while.
type Silence struct {
	ID          int64
	Alert       int64             // 0 for all of the project's
	Labels      map[string]string // those that a group must have
	From, Until time.Time
	Author      string
	Comment     string
}

// Silences lists those that have not ended, of the alerts that someone sees. One of every alert is for who sees every service.
func (s *Store) Silences(ctx context.Context, by Author) ([]Silence, error) {
	return readSilences(ctx, s.read, by)
}

// AddSilence returns it with its id and author.
func (s *Store) AddSilence(ctx context.Context, by Author, silence Silence) (Silence, error) {
	return writeValue(ctx, s, func(q *rows.Queries) (Silence, error) {
		if err := checkSilenced(ctx, q, by, silence.Alert); err != nil {
			return silence, err
		}
		if err := q.DeleteEndedSilences(ctx, rows.DeleteEndedSilencesParams{ProjectID: int64(by.Project), EndsAt: now().Unix()}); err != nil {
			return silence, err
		}
		all, err := readSilences(ctx, q, Author{Project: by.Project})
		if err != nil {
			return silence, err
		}
		if len(all) >= maxSilences {
			return silence, invalid("a project may have %d silences; end one first", maxSilences)
		}
		if silence.ID, err = nextID(ctx, q, "silences"); err != nil {
			return silence, err
		}
		silence.Author, silence.Comment = by.Name, storable(silence.Comment)
		labels, _ := json.Marshal(silence.Labels) // strings never fail
		return silence, q.AddSilence(ctx, rows.AddSilenceParams{
			ID: silence.ID, ProjectID: int64(by.Project), AlertID: silence.Alert, Labels: string(labels),
			StartsAt: silence.From.Unix(), EndsAt: silence.Until.Unix(), Author: silence.Author, Comment: silence.Comment,
		})
	})
}

// DeleteSilence returns ErrNotFound for one that has ended, or that someone does not see.
func (s *Store) DeleteSilence(ctx context.Context, by Author, id int64) error {
	return s.write(ctx, func(q *rows.Queries) error {
		all, err := readSilences(ctx, q, by)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(all, func(silence Silence) bool { return silence.ID == id }) {
			return ErrNotFound
		}
		return q.DeleteSilence(ctx, id)
	})
}

func checkSilenced(ctx context.Context, q *rows.Queries, by Author, alert int64) error {
	if alert == 0 {
		if by.Services != nil {
			return InField("alert", invalid("your access is restricted to some services, so name the alert to silence"))
		}
		return nil
	}
	_, err := readDefinition(ctx, q, by, Alert, alert)
	if errors.Is(err, ErrNotFound) {
		return InField("alert", invalid("the project has no alert with the id %d", alert))
	}
	return err
}

func readSilences(ctx context.Context, q *rows.Queries, by Author) ([]Silence, error) {
	stored, err := q.Silences(ctx, rows.SilencesParams{ProjectID: int64(by.Project), EndsAt: now().Unix()})
	if err == nil && by.Services != nil {
		var seen []Definition
		seen, err = readDefinitions(ctx, q, by, Alert)
		stored = slices.DeleteFunc(stored, func(row rows.Silence) bool {
			return !slices.ContainsFunc(seen, func(d Definition) bool { return d.ID == row.AlertID })
		})
	}
	if err != nil {
		return nil, err
	}
	return convertAll(stored, func(row rows.Silence) (Silence, error) {
		silence := Silence{ID: row.ID, Alert: row.AlertID, From: fromUnix(row.StartsAt), Until: fromUnix(row.EndsAt), Author: row.Author, Comment: row.Comment}
		err := json.Unmarshal([]byte(row.Labels), &silence.Labels)
		return silence, err
	})
}
