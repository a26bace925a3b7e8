package exports

import (
	"context"
	"os"
	"sync"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/jobs"
	"github.com/plimsoll/plimsoll/internal/nodes"
)

// A file stays on the node that led when it was written.
const (
	sizeCall     = "export-size"
	removeCall   = "export-remove"
	peerPatience = 3 * time.Second
)

// named is the file of a job, or without one all of a project's.
type named struct {
	Project event.ProjectID `json:"project"`
	Job     int64           `json:"job,omitempty"`
}

func (e *Exports) answerPeers() {
	nodes.Handle(e.nodes, sizeCall, func(_ context.Context, file named) (int64, error) {
		return e.sizeOf(jobs.Job{Project: file.Project, ID: file.Job}), nil
	})
	nodes.Handle(e.nodes, removeCall, func(_ context.Context, asked named) (int, error) { return e.removeHere(asked) })
}

// sizeOf returns -1 for a file that is not on this node.
func (e *Exports) sizeOf(job jobs.Job) int64 {
	info, err := os.Stat(e.path(job))
	if err != nil {
		return -1
	}
	return info.Size()
}

// holder finds the peer that has the whole file of a job. One that began it, and then lost the lead, has only a part.
func (e *Exports) holder(ctx context.Context, job jobs.Job, done Result) (_ nodes.Peer, found bool) {
	ctx, cancel := context.WithTimeout(ctx, peerPatience)
	defer cancel()
	for _, peer := range e.nodes.Peers() {
		if size, err := nodes.Call[int64](ctx, e.nodes, peer, sizeCall, named{job.Project, job.ID}); err == nil && size == done.Bytes {
			return peer, true
		}
	}
	return nodes.Peer{}, false
}

func (e *Exports) removeHere(asked named) (removed int, err error) {
	files, err := e.files()
	for _, file := range files {
		if file.Project == asked.Project && (asked.Job == 0 || asked.Job == file.ID) && err == nil {
			removed, err = removed+1, e.remove(file)
		}
	}
	return removed, err
}

// removeElsewhere passes over the nodes that are down, which delete at their start the files whose jobs are gone.
func (e *Exports) removeElsewhere(ctx context.Context, asked named) (removed int, err error) {
	var counting sync.Mutex
	err = nodes.Each(e.nodes.Peers(), func(peer nodes.Peer) error {
		count, err := nodes.Call[int](ctx, e.nodes, peer, removeCall, asked)
		counting.Lock()
		defer counting.Unlock()
		removed += count
		return err
	})
	return removed, err
}
