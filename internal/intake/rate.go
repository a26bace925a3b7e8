package intake

import (
	"sync"
	"time"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
)

// rates holds each project to its ingest rate, with a burst of one second. A request passes
// whenever the project is not in debt, so that one larger than the burst can pass too.
type rates struct {
	mu       sync.Mutex
	balances map[event.ProjectID]balance
}

type balance struct {
	bytes float64
	at    time.Time
}

func (r *rates) spend(project *control.Project, bytes int) *Refusal {
	limit := project.Limits.IngestBytesPerSecond
	if limit <= 0 {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	now, rate, last := time.Now(), float64(limit), r.balances[project.ID]
	available := min(rate, last.bytes+now.Sub(last.at).Seconds()*rate)
	if available < 0 {
		return rateLimited(limit, time.Duration(-available/rate*float64(time.Second)))
	}
	r.balances[project.ID] = balance{available - float64(bytes), now}
	return nil
}

// owe adds to what a request that has passed has spent.
func (r *rates) owe(project event.ProjectID, bytes int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if last, limited := r.balances[project]; limited {
		r.balances[project] = balance{last.bytes - float64(bytes), last.at}
	}
}
