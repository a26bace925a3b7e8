package explore

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/limits"
)

// A page asks many questions at once, so a read waits its turn for a while before it is refused.
const maxQueueTime = 10 * time.Second

// Quotas admits reads, so that one project's flood of them slows only itself.
type Quotas struct {
	ready <-chan struct{}
	meter *limits.Meter
}

// NewQuotas admits no read until ready is closed.
func NewQuotas(ready <-chan struct{}) *Quotas { return &Quotas{ready, limits.NewMeter()} }

// Meter is for sharing with other nodes.
func (q *Quotas) Meter() *limits.Meter { return q.meter }

// admit returns once the project may read. Call done afterwards.
func (q *Quotas) admit(ctx context.Context, project control.Project) (done func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, maxQueueTime)
	defer cancel()
	select {
	case <-q.ready:
	case <-ctx.Done():
		return nil, clickhouse.ErrUnavailable
	}
	if perMinute := project.Limits.ReadsPerMinute; perMinute > 0 {
		cost := time.Minute / time.Duration(perMinute)
		if q.meter.Spend(limits.Key{Project: project.ID, Limit: int64(perMinute)}, time.Now(), cost, cost*time.Duration(perMinute-1)) > 0 {
			return nil, overQuota(cost, "make %d reads a minute (reads_per_minute)", perMinute)
		}
	}
	return q.resume(ctx, project)
}

// admitExport returns once the project may have another download under way. Call done afterwards.
func (q *Quotas) admitExport(ctx context.Context, project control.Project) (done func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, maxQueueTime)
	defer cancel()
	return q.take(ctx, project, "exports") // each holds a page in memory for as long as its download takes
}

// resume returns once a read that was admitted earlier may go on. Call done afterwards.
func (q *Quotas) resume(ctx context.Context, project control.Project) (done func(), err error) {
	return q.take(ctx, project, "reads")
}

func (q *Quotas) take(ctx context.Context, project control.Project, of string) (done func(), err error) {
	key, most := limits.Key{Project: project.ID, Name: of}, project.Limits.ConcurrentReads
	if q.meter.Hold(ctx, key, most) != nil {
		return nil, overQuota(time.Second, "run %d "+of+" at once (concurrent_reads)", most)
	}
	return func() { q.meter.Release(key) }, nil
}

func overQuota(retryAfter time.Duration, allowance string, limit int) error {
	return api.TryLater(http.StatusTooManyRequests, "read_quota", fmt.Sprintf("this project may "+allowance, limit), retryAfter)
}
