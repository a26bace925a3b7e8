package clickhouse

import (
	"maps"
	"slices"

	"github.com/plimsoll/plimsoll/internal/event"
)

// Spanning returns projects whose reads together cover every shard. It leaves out one whose shards another's reads cover.
func (c *Cluster) Spanning() []event.ProjectID {
	projects := append([]event.ProjectID{0}, slices.Sorted(maps.Keys(c.pins))...) // 0 is never pinned
	if len(c.pins) == 0 {
		return projects
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	slices.SortStableFunc(projects, func(a, b event.ProjectID) int { return len(c.siteFor(b).searched) - len(c.siteFor(a).searched) })
	covered := map[uint32]bool{}
	return slices.DeleteFunc(projects, func(project event.ProjectID) bool {
		redundant := true
		for _, sh := range c.siteFor(project).searched {
			if first := sh.usable(); first == nil { // so that its read fails
				redundant = false
			} else if !covered[first.id] {
				covered[first.id], redundant = true, false
			}
		}
		return redundant
	})
}
