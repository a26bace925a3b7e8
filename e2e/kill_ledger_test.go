package e2e

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

const (
	sendersPerProject = 2
	requestInterval   = 30 * time.Millisecond // of each sender; the loader must keep up between kills
	daysPerRequest    = 3                     // so that every batch has several partitions
	rowsPerRequest    = 20 * daysPerRequest
	requestsPerName   = 50 // after which an attribute gets a new name
	groupsPerRead     = 10_000
)

type outcome int

const (
	unanswered outcome = iota // it may have been stored, but only whole
	acknowledged
	refused
)

// ledger sends numbered requests to a project, never the same twice, and notes what became of each.
type ledger struct {
	t       *testing.T
	project *harness.Project
	began   time.Time
	stop    func()

	mu       sync.Mutex
	outcomes []outcome
}

func newLedger(t *testing.T, project *harness.Project) *ledger {
	ctx, cancel := context.WithCancel(t.Context())
	var senders sync.WaitGroup
	l := &ledger{t: t, project: project, began: time.Now(), stop: func() { cancel(); senders.Wait() }}
	t.Cleanup(l.stop)
	for range sendersPerProject {
		senders.Go(func() {
			for tick := time.Tick(requestInterval); ctx.Err() == nil; <-tick {
				l.send()
			}
		})
	}
	return l
}

func (l *ledger) send() {
	l.mu.Lock()
	request := len(l.outcomes)
	l.outcomes = append(l.outcomes, unanswered)
	l.mu.Unlock()

	rows := make([]string, rowsPerRequest)
	for row := range rows {
		rows[row] = fmt.Sprintf(`{"time":%q,"service":"service-%d","message":"row %d of request %d","request":%[4]d,"row":%[3]d,%[5]q:1}`,
			stamp(l.timeOf(request, row)), row%4, row, request, attributeOf(request))
	}
	reply, err := l.project.Try(l.project.Ingestion(rows...))

	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case reply.Status == http.StatusOK:
		l.outcomes[request] = acknowledged
	case errors.Is(err, harness.ErrDown):
		l.outcomes[request] = refused
	case err == nil:
		l.t.Errorf("request %d got status %d: %s", request, reply.Status, reply.Body)
	}
}

func (l *ledger) timeOf(request, row int) time.Time {
	return l.began.Add(time.Duration(request)*time.Millisecond - time.Duration(row%daysPerRequest)*day)
}

func attributeOf(request int) string { return fmt.Sprint("extra_", request/requestsPerName) }

// audit compares what is stored with what was promised.
func (l *ledger) audit() {
	perDay, perAttribute, requests, storedUnanswered := map[string]int{}, map[string]int{}, map[outcome]int{}, 0
	for request, stored := range l.storedRequests() {
		result := l.outcomes[request]
		requests[result]++
		switch {
		case !stored && result == acknowledged:
			l.t.Errorf("project %d: request %d was acknowledged and is lost", l.project.ID, request)
		case stored && result == refused:
			l.t.Errorf("project %d: request %d is stored but was never sent", l.project.ID, request)
		case stored && result == unanswered:
			storedUnanswered++
		}
		for row := 0; stored && row < rowsPerRequest; row++ {
			perDay[l.timeOf(request, row).UTC().Format(time.DateOnly)]++
			perAttribute[attributeOf(request)]++
		}
	}
	l.t.Logf("project %d: %d rows in %d acknowledged requests; %d requests got no answer, and %d of them are stored",
		l.project.ID, requests[acknowledged]*rowsPerRequest, requests[acknowledged], requests[unanswered], storedUnanswered)
	if requests[acknowledged] == 0 {
		l.t.Errorf("project %d: nothing was acknowledged", l.project.ID)
	}
	equal(l.t, "the histogram", l.histogram(), perDay)
	l.auditAttributes(perAttribute)
}

// storedRequests says which requests are there, each of which must be whole and there once.
func (l *ledger) storedRequests() []bool {
	whole := map[string]int{"count": rowsPerRequest, "distinct(row)": rowsPerRequest, "sum(row)": rowsPerRequest * (rowsPerRequest - 1) / 2}
	stored := make([]bool, len(l.outcomes))
	for first := 0; first < len(stored); first += groupsPerRead {
		search := fmt.Sprintf("q=request:>=%d request:<%d", first, first+groupsPerRead)
		for _, group := range l.project.Stats(search, "by=request", "agg=count,distinct(row),sum(row)") {
			var request int
			harness.Decode(l.t, harness.JSON(group.Group["request"]), &request)
			stored[request] = true
			equal(l.t, fmt.Sprintf("project %d, request %d", l.project.ID, request), group.Values, whole)
		}
	}
	return stored
}

func (l *ledger) histogram() map[string]int {
	perDay := map[string]int{}
	for _, bucket := range l.project.Stats("step=1m") {
		if count := bucket.Values["count"]; count > 0 {
			perDay[bucket.Time.Format(time.DateOnly)] += count
		}
	}
	return perDay
}

// auditAttributes shows that no kill came between an attribute's values and the record of where they are.
// The first names are those that can still get a column of their own.
func (l *ledger) auditAttributes(want map[string]int) {
	const namesSearched = 40
	for request := 0; request < min(len(l.outcomes), namesSearched*requestsPerName); request += requestsPerName {
		name := attributeOf(request)
		equal(l.t, "rows with "+name, l.project.Count("q="+name+":1"), want[name])
	}
	listed, truncated := suggestions(l.project, "/logs/fields", "contains=extra_", "limit=10000")
	equal(l.t, "the list of attributes is cut off", truncated, false)
	equal(l.t, "rows with each attribute", listed, want)
}
