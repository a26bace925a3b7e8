package nodes

import (
	"context"
	"encoding/gob"
	"errors"
	"io"
	"slices"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/spool"
)

const (
	asidesCall    = "asides-list"
	replayCall    = "asides-replay"
	dropCall      = "asides-drop"
	filterCall    = "asides-filter"
	leftoversCall = "spool-clear-leftovers"
)

// asideFilter is that of spool.Spool.FilterAsides.
type asideFilter = func(rows spool.Frame, records int) (kept []byte, left int, err error)

// sifted is each message of a filterCall: a frame, what is left of that, or at the end the count of damaged files.
type sifted struct {
	Rows    spool.Frame
	Records int
	Done    bool
	Damaged int
}

func (s Spools) answerAsides() {
	own := s.Spool
	Handle(s.nodes, asidesCall, func(_ context.Context, project event.ProjectID) ([]spool.Aside, error) { return own.Asides(project) })
	Handle(s.nodes, replayCall, func(_ context.Context, project event.ProjectID) (int, error) { return own.Replay(project) })
	Handle(s.nodes, dropCall, func(_ context.Context, project event.ProjectID) (None, error) { return None{}, own.DropAsides(project) })
	Handle(s.nodes, leftoversCall, func(context.Context, None) (int, error) { return own.ClearLeftovers() })
	s.nodes.HandleStream(filterCall, func(_ context.Context, in io.Reader, out io.Writer) error {
		var project event.ProjectID
		from, to := gob.NewDecoder(in), gob.NewEncoder(out)
		if err := from.Decode(&project); err != nil {
			return err
		}
		damaged, err := own.FilterAsides(project, func(rows spool.Frame, records int) ([]byte, int, error) {
			var left sifted
			err := to.Encode(sifted{Rows: rows, Records: records})
			if err == nil {
				err = from.Decode(&left)
			}
			return left.Rows.Payload, left.Records, err
		})
		if err != nil {
			return err
		}
		return to.Encode(sifted{Done: true, Damaged: damaged})
	})
}

// visit calls each live peer in turn, also if it then fails for one that is down.
func (s Spools) visit(call func(context.Context, Peer) error) error {
	_, err := s.nodes.Everyone(s.nodes.serving)
	if !s.strict { // the list is fresh all the same, so one that has just left is not called
		err = nil
	}
	for _, peer := range s.nodes.Peers() {
		err = errors.Join(err, call(s.nodes.serving, peer))
	}
	return err
}

// sum adds what peers answer to a count of this node's.
func (s Spools) sum(name string, question any, own func() (int, error)) (int, error) {
	total, err := own()
	failure := s.visit(func(ctx context.Context, peer Peer) error {
		count, err := Call[int](ctx, s.nodes, peer, name, question)
		total += count
		return err
	})
	return total, errors.Join(err, failure)
}

// Asides lists what any node has set aside for a project, oldest first.
func (s Spools) Asides(project event.ProjectID) ([]spool.Aside, error) {
	all, err := s.Spool.Asides(project)
	failure := s.visit(func(ctx context.Context, peer Peer) error {
		more, err := Call[[]spool.Aside](ctx, s.nodes, peer, asidesCall, project)
		all = append(all, more...)
		slices.SortStableFunc(all, func(a, b spool.Aside) int { return a.Time.Compare(b.Time) })
		return err
	})
	return all, errors.Join(err, failure)
}

// Replay is spool.Spool.Replay on every node.
func (s Spools) Replay(project event.ProjectID) (records int, err error) {
	return s.sum(replayCall, project, func() (int, error) { return s.Spool.Replay(project) })
}

// ClearLeftovers is spool.Spool.ClearLeftovers on every node.
func (s Spools) ClearLeftovers() (damaged int, err error) {
	return s.sum(leftoversCall, None{}, s.Spool.ClearLeftovers)
}

// DropAsides is spool.Spool.DropAsides on every node.
func (s Spools) DropAsides(project event.ProjectID) error {
	return errors.Join(s.Spool.DropAsides(project), s.visit(func(ctx context.Context, peer Peer) error { return s.nodes.Tell(ctx, peer, dropCall, project) }))
}

// FilterAsides is spool.Spool.FilterAsides for the files of every node. filter runs here, for one frame at a time.
func (s Spools) FilterAsides(project event.ProjectID, filter asideFilter) (damaged int, err error) {
	if damaged, err = s.Spool.FilterAsides(project, filter); err != nil {
		return damaged, err
	}
	err = s.visit(func(ctx context.Context, peer Peer) error {
		more, err := s.filterAt(ctx, peer, project, filter)
		damaged += more
		return err
	})
	return damaged, err
}

func (s Spools) filterAt(ctx context.Context, peer Peer, project event.ProjectID, filter asideFilter) (damaged int, _ error) {
	questions, ask := io.Pipe()
	defer func() { _ = ask.Close() }()
	stream, err := s.nodes.Stream(ctx, peer, filterCall, questions)
	if err != nil {
		return 0, err
	}
	defer func() { _ = stream.Close() }()
	from, to := gob.NewDecoder(stream), gob.NewEncoder(ask)
	for _ = to.Encode(project); ; { // the next read tells why a write has failed
		var next sifted
		if err := from.Decode(&next); err != nil || next.Done {
			return next.Damaged, err
		}
		kept, left, err := filter(next.Rows, next.Records)
		if err != nil {
			return 0, err
		}
		_ = to.Encode(sifted{Rows: spool.Frame{Payload: kept}, Records: left})
	}
}
