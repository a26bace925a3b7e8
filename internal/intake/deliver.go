package intake

import (
	"context"
	"net/http"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/spool"
)

// noKey is what the records of a source are tallied under.
const noKey control.KeyID = 0

// ErrUnknownProject refuses a Delivery for now, since the project may yet be created.
var ErrUnknownProject = &Refusal{"unknown_project", "the project does not exist", http.StatusNotFound, retryPause}

// Delivery is what a source has read for the project that the server's settings give it.
type Delivery struct {
	Project event.ProjectID
	// Bytes is the size of the records as they were sent. It counts against the project's rate.
	Bytes int
	// Fill hands the records to a batch. If it returns a refusal, nothing is stored.
	Fill func(*Batch) *Refusal
	// Marks commit with the records, and alone if none is accepted.
	Marks spool.Marks
	// Replayed keeps records that are not news out of the live tail, and from being counted as errors again.
	Replayed bool
}

// Deliver is Admit for a source of logs, which holds its records already and has no key.
//
// Records that are refused alone are tallied. A refusal of the whole is not, because the source still has
// the records: it delivers them again after a Passing one, and otherwise splits them or calls Lost.
func (g *Gate) Deliver(ctx context.Context, delivery *Delivery) (Receipt, *Refusal) {
	project, known := g.config.Keys.Project(delivery.Project)
	switch {
	case !known:
		return Receipt{}, ErrUnknownProject
	case delivery.Bytes > MaxBodyBytes:
		return Receipt{}, errBodyTooLarge
	}
	memory := &lease{budget: g.budget, ctx: ctx, project: project.ID}
	defer memory.end()
	receipt, refusal := g.accept(memory, noKey, &project, event.Logs, delivery)
	if refusal != nil {
		return Receipt{}, refusal
	}
	return receipt, nil
}

// Lost tallies records that a source has given up on, for the project's owner to see.
func (g *Gate) Lost(project event.ProjectID, records int, cause *Refusal) {
	g.config.Tally.Refused(project, noKey, event.Logs, cause.Reason, records, cause.Detail)
}
