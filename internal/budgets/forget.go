package budgets

import (
	"context"
	"errors"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
)

// Forget deletes the budgets that name a customer, or with "" all of a project's.
func (b *Budgets) Forget(ctx context.Context, project event.ProjectID, customer string) (deleted int64, _ error) {
	if err := b.refresh(ctx); err != nil {
		return 0, err
	}
	b.mu.Lock()
	all := b.ofProjectLocked(project)
	b.mu.Unlock()
	for _, one := range all {
		if customer != "" && one.Customer != customer {
			continue
		}
		if _, err := b.remove(ctx, project, one.ID); err != nil && !errors.Is(err, control.ErrNotFound) {
			return deleted, err
		}
		deleted++
	}
	return deleted, nil
}
