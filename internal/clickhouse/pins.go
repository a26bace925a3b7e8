package clickhouse

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// Rows can turn up later: on a shard that was down, or from a batch that was on its way there.
const pinsInterval = time.Minute

// CheckPins refuses a pinned project that has rows at home, on a shard which its own reads do not cover. Those reads then fail.
func (c *Cluster) CheckPins(ctx context.Context) (refusal error) {
	for project, pinned := range c.pins {
		for _, left := range c.uncovered(pinned) {
			table, err := left.anyTableOf(ctx, project)
			if table != "" {
				err = fmt.Errorf("project %d has rows in %s on %s, which its pin would hide: add search=NAME to the pin's DSN, naming a cluster that also has those shards", project, table, left.Name)
				c.hide(project, err)
			}
			if !Transient(err) {
				refusal = cmp.Or(refusal, err)
			}
		}
	}
	return refusal
}

func (c *Cluster) hide(project event.ProjectID, cause error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.hidden[project] == nil && c.running.Load() {
		slog.Error("a pinned project cannot be read", "cause", cause)
	}
	c.hidden[project] = cause
}

// uncovered returns the usable shards of home that reads of another site do not reach, if that is known.
func (c *Cluster) uncovered(by *site) (shards []*Shard) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, sh := range c.home.searched {
		described := sh.describe()
		covers := func(s *server) bool { return s.id == described.ID || slices.Contains(sh.servers, s) }
		if described != nil && by.searched != nil && firstOf(by.searched, covers) == nil {
			shards = append(shards, described)
		}
	}
	return shards
}

func (a *Admin) anyTableOf(ctx context.Context, project event.ProjectID) (found string, _ error) {
	for _, table := range schema.Tables() {
		if !table.Has(schema.Project) {
			continue
		}
		s := Statement{Name: "pins"}
		s.SQL = fmt.Sprintf("SELECT 1 FROM %s WHERE project = %s LIMIT 1", table.Name, s.Parameters.Uint(uint64(project)))
		if err := a.Query(ctx, s, func(Row) error { found = table.Name; return nil }); err != nil || found != "" {
			return found, err
		}
	}
	return "", nil
}
