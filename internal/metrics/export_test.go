package metrics

import (
	"context"

	"github.com/prometheus/prometheus/storage"

	"github.com/plimsoll/plimsoll/internal/event"
)

// LeaveRoom makes a querier hold all but some bytes of what it may.
func LeaveRoom(q storage.Querier, bytes int64) { q.(*querier).held.Store(maxQueryBytes - bytes) }

// StepAround takes one step of a refill, and calls meanwhile when that has read its samples and not yet taken them in.
func (f *Refiller) StepAround(ctx context.Context, project event.ProjectID, meanwhile func()) error {
	e, err := f.read(ctx, project)
	if err == nil {
		meanwhile()
		f.sink.recent.takeIn(e)
	}
	return err
}
