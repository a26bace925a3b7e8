package explore

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
)

// A page asks many questions at once, so a read waits its turn for a while before it is refused.
const maxQueueTime = 10 * time.Second

// Quotas admits reads, so that one project's flood of them slows only itself.
type Quotas struct {
	ready <-chan struct{}

	mu       sync.Mutex
	projects map[event.ProjectID]quota
}

type quota struct {
	limits  control.Limits
	running *semaphore.Weighted
	exports *semaphore.Weighted // each holds a page in memory for as long as its download takes
	rate    *rate.Limiter
}

// NewQuotas admits no read until ready is closed.
func NewQuotas(ready <-chan struct{}) *Quotas {
	return &Quotas{ready: ready, projects: map[event.ProjectID]quota{}}
}

func (q *Quotas) of(project control.Project) quota {
	q.mu.Lock()
	defer q.mu.Unlock()
	current, limits := q.projects[project.ID], project.Limits
	if current.running == nil || current.limits != limits {
		slots := int64(limits.ConcurrentReads)
		current = quota{limits, semaphore.NewWeighted(slots), semaphore.NewWeighted(slots), rate.NewLimiter(rate.Inf, 0)}
		if limits.ReadsPerMinute > 0 {
			current.rate = rate.NewLimiter(rate.Limit(limits.ReadsPerMinute)/60, limits.ReadsPerMinute)
		}
		q.projects[project.ID] = current
	}
	return current
}

// admit returns once the project may read. Call done afterwards.
func (q *Quotas) admit(ctx context.Context, project control.Project) (done func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, maxQueueTime)
	defer cancel()
	select {
	case <-q.ready:
	case <-ctx.Done():
		return nil, clickhouse.ErrUnavailable
	}
	quota := q.of(project)
	if !quota.rate.Allow() {
		return nil, overQuota(time.Minute/time.Duration(quota.limits.ReadsPerMinute), "make %d reads a minute (reads_per_minute)", quota.limits.ReadsPerMinute)
	}
	return quota.take(ctx, quota.running, "reads")
}

// admitExport returns once the project may have another download under way. Call done afterwards.
func (q *Quotas) admitExport(ctx context.Context, project control.Project) (done func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, maxQueueTime)
	defer cancel()
	quota := q.of(project)
	return quota.take(ctx, quota.exports, "exports")
}

// resume returns once a read that was admitted earlier may go on. Call done afterwards.
func (q *Quotas) resume(ctx context.Context, project control.Project) (done func(), err error) {
	quota := q.of(project)
	return quota.take(ctx, quota.running, "reads")
}

func (q quota) take(ctx context.Context, slots *semaphore.Weighted, of string) (done func(), err error) {
	if slots.Acquire(ctx, 1) != nil {
		return nil, overQuota(time.Second, "run %d "+of+" at once (concurrent_reads)", q.limits.ConcurrentReads)
	}
	return func() { slots.Release(1) }, nil
}

func overQuota(retryAfter time.Duration, allowance string, limit int) error {
	return api.TryLater(http.StatusTooManyRequests, "read_quota", fmt.Sprintf("this project may "+allowance, limit), retryAfter)
}
