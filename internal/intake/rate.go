package intake

import (
	"time"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/limits"
)

// Meter is that of the projects' ingest rates, for sharing with other nodes.
func (g *Gate) Meter() *limits.Meter { return g.rates }

// spend holds a project to its ingest rate, with a burst of one second. A request passes
// whenever the project has some of that left, so that one larger than the burst can pass too.
func (g *Gate) spend(project *control.Project, bytes int) *Refusal {
	key, cost := ingestCost(project, bytes)
	if key.Limit <= 0 {
		return nil
	}
	if wait := g.rates.Spend(key, time.Now(), cost, time.Second); wait > 0 {
		return rateLimited(key.Limit, wait)
	}
	return nil
}

// owe adds to what a request that has passed has spent.
func (g *Gate) owe(id event.ProjectID, bytes int) {
	project, _ := g.config.Keys.Project(id)
	if key, cost := ingestCost(&project, bytes); key.Limit > 0 {
		g.rates.Owe(key, time.Now(), cost)
	}
}

func ingestCost(project *control.Project, bytes int) (limits.Key, time.Duration) {
	limit := project.Limits.IngestBytesPerSecond
	return limits.Key{Project: project.ID, Limit: limit}, time.Duration(bytes) * time.Second / time.Duration(max(limit, 1))
}
