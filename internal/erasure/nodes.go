package erasure

import (
	"context"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/nodes"
	"github.com/plimsoll/plimsoll/internal/spool"
)

// Spool is those of all nodes.
type Spool interface {
	Drain(ctx context.Context) error
	Pause(ctx context.Context, signals ...event.Signal) (resume func(), err error)
	Asides(project event.ProjectID) ([]spool.Aside, error)
	FilterAsides(project event.ProjectID, filter func(rows spool.Frame, records int) (kept []byte, left int, err error)) (damaged int, err error)
	DropAsides(project event.ProjectID) error
	ClearLeftovers() (damaged int, err error)
}

const forgetCall = "erasure-forget"

// forgetting asks a node to drop what its memory has of a project's series, and to store its counts with their examples.
type forgetting struct {
	Project event.ProjectID `json:"project"`
	// Placements names a signal whose loaders are paused, and whose names of attributes are to be read again.
	Placements string `json:"placements,omitempty"`
}

func (e *eraser) forgetHere(ctx context.Context, asked forgetting) (nodes.None, error) {
	for _, src := range e.Sources {
		if src.table.Signal.String() == asked.Placements {
			src.catalog.Forget(asked.Project)
			return nodes.None{}, nil
		}
	}
	e.ForgetSeries(asked.Project)
	return nodes.None{}, e.Tally.Flush(ctx)
}

// forgetElsewhere has the other nodes do as this one does.
func (w *work) forgetElsewhere(ctx context.Context, placements string) error {
	peers, err := w.Nodes.Everyone(ctx)
	if err != nil {
		return err
	}
	return nodes.Each(peers, func(peer nodes.Peer) error {
		return w.Nodes.Tell(ctx, peer, forgetCall, forgetting{w.Project, placements})
	})
}

// forgetPlacements needs the source's loaders to be paused.
func (w *work) forgetPlacements(ctx context.Context, src Source) error {
	src.catalog.Forget(w.Project)
	return w.forgetElsewhere(ctx, src.table.Signal.String())
}
