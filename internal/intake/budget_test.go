package intake

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
)

// flood takes all that requests of size can get for a project.
func flood(t *testing.T, b *budget, project event.ProjectID, size int) (leases []*lease) {
	for {
		l := &lease{budget: b, ctx: t.Context(), project: project}
		if refusal := l.grow(size); refusal != nil {
			if refusal.RetryAfter == 0 {
				t.Errorf("%v is not retryable", refusal)
			}
			return leases
		}
		leases = append(leases, l)
	}
}

func TestFloodsLeaveRoomForOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBudget()
		large, small := flood(t, b, 1, 4<<20), flood(t, b, 1, 1<<20)
		second, third := flood(t, b, 2, 1<<20), flood(t, b, 3, 1<<20)
		if len(large) != 44 || len(small) != 16 || len(second) != 48 || len(third) != 12 {
			t.Errorf("granted %d large and %d small requests, then %d and %d to other projects", len(large), len(small), len(second), len(third))
		}
	})
}

func TestRequestWaitsBrieflyForMemory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, start := newBudget(), time.Now()
		held := flood(t, b, 1, maxRequestMemory)
		if waited := time.Since(start); len(held) != 1 || waited != memoryWait {
			t.Fatalf("granted %d of the largest requests, and refused the next after %v", len(held), waited)
		}
		if refusal := held[0].grow(1); refusal == nil || refusal.RetryAfter != 0 {
			t.Errorf("a request that can never fit got %+v", refusal)
		}
		time.AfterFunc(memoryWait/2, held[0].end)
		next := &lease{budget: b, ctx: t.Context(), project: 1}
		if _, refusal := next.buffer(MaxBodyBytes); refusal != nil {
			t.Errorf("refused although memory was freed: %v", refusal)
		}
		if next.end(); b.free != memoryBudgetBytes {
			t.Errorf("%d bytes were not returned", memoryBudgetBytes-b.free)
		}
	})
}
