package control

import (
	"context"
	"encoding/json"
	"time"

	"github.com/plimsoll/plimsoll/internal/control/internal/rows"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/pricing"
)

// PriceOverride is a project's own price for a model.
type PriceOverride struct {
	ID      int64 // set by the store
	Project event.ProjectID
	pricing.Override
	Author  string
	Updated time.Time // set by the store
}

// PriceOverrides returns those of all projects.
func (s *Store) PriceOverrides(ctx context.Context) ([]PriceOverride, error) {
	stored, err := s.read.PriceOverrides(ctx)
	if err != nil {
		return nil, err
	}
	return convertAll(stored, func(row rows.PriceOverride) (PriceOverride, error) {
		o := PriceOverride{
			ID: row.ID, Project: event.ProjectID(row.ProjectID), Author: row.Author, Updated: fromUnix(row.UpdatedAt),
			Override: pricing.Override{Provider: row.Provider, Model: row.Model, From: fromUnix(row.StartsAt)},
		}
		err := json.Unmarshal([]byte(row.Rates), &o.Rates)
		return o, err
	})
}

// SavePriceOverride saves o in the place of the project's override with its ID, or if that is 0 under a new one.
// It returns o as it will be read back.
func (s *Store) SavePriceOverride(ctx context.Context, o PriceOverride) (PriceOverride, error) {
	o.From, o.Updated = fromUnix(toUnix(o.From)), now()
	return writeValueAbout(ctx, s, AboutPrices, func(q *rows.Queries) (PriceOverride, error) {
		rates, err := json.Marshal(o.Rates)
		if err != nil {
			return o, err
		}
		if o.ID == 0 {
			o.ID, err = nextID(ctx, q, "price_overrides")
		} else {
			err = q.DeletePriceOverride(ctx, rows.DeletePriceOverrideParams{ProjectID: int64(o.Project), ID: o.ID})
		}
		if err != nil {
			return o, err
		}
		return o, q.CreatePriceOverride(ctx, rows.CreatePriceOverrideParams{
			ID: o.ID, ProjectID: int64(o.Project), Provider: o.Provider, Model: o.Model, StartsAt: toUnix(o.From),
			Rates: string(rates), Author: o.Author, UpdatedAt: o.Updated.Unix(),
		})
	})
}

// DeletePriceOverride deletes an override, if the project has it.
func (s *Store) DeletePriceOverride(ctx context.Context, project event.ProjectID, id int64) error {
	return s.writeAbout(ctx, AboutPrices, func(q *rows.Queries) error {
		return q.DeletePriceOverride(ctx, rows.DeletePriceOverrideParams{ProjectID: int64(project), ID: id})
	})
}
