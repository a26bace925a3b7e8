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
		current = quota{limits, semaphore.NewWeighted(int64(limits.ConcurrentReads)), rate.NewLimiter(rate.Inf, 0)}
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
	if quota.running.Acquire(ctx, 1) != nil {
		return nil, overQuota(time.Second, "run %d reads at once (concurrent_reads)", quota.limits.ConcurrentReads)
	}
	return func() { quota.running.Release(1) }, nil
}

func overQuota(retryAfter time.Duration, allowance string, limit int) error {
	problem := api.NewProblem(http.StatusTooManyRequests, "read_quota", fmt.Sprintf("this project may "+allowance, limit))
	problem.RetryAfter = retryAfter
	return problem
}
