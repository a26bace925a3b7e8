package clickhouse

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// Read is Query for a SELECT, which it tries again if the connection is from before a restart.
func (a *Admin) Read(ctx context.Context, statement Statement, visit func(Row) error) error {
	delivered := false
	err := a.Query(ctx, statement, func(row Row) error {
		delivered = true
		return visit(row)
	})
	if !delivered && errors.Is(err, ErrUnavailable) {
		return a.Query(ctx, statement, visit)
	}
	return err
}

// QueryEach runs a SELECT on the local tables of each shard in turn.
func QueryEach(ctx context.Context, shards []*Shard, statement Statement, visit func(Row) error) error {
	for _, shard := range shards {
		if err := shard.Read(ctx, statement, visit); err != nil {
			return shard.Blame(err)
		}
	}
	return nil
}

// Blame names the shard in an error, unless it is a lone server.
func (s *Shard) Blame(err error) error {
	if err == nil || s.Name == "" {
		return err
	}
	return &ShardError{s.Name, err}
}

// ShardError is a failure on one shard.
type ShardError struct {
	Shard string
	Cause error
}

func (e *ShardError) Error() string { return fmt.Sprintf("shard %s: %v", e.Shard, e.Cause) }
func (e *ShardError) Unwrap() error { return e.Cause }

// CatchUp returns once the shard's Admin has the rows that any replica had of some tables.
func (s *Shard) CatchUp(ctx context.Context, tables ...string) error {
	for i := 0; s.Replicated && i < len(tables); i++ {
		// LIGHTWEIGHT waits for fetches and drops, but not for merges.
		if err := s.Exec(ctx, Statement{Name: "catch-up", SQL: "SYSTEM SYNC REPLICA " + tables[i] + " LIGHTWEIGHT"}); err != nil {
			return err
		}
	}
	return nil
}

// Address is for people. It is empty for an embedded engine that is not up by the end of ctx.
func (a *Admin) Address(ctx context.Context) string {
	address, _ := a.endpoint.Address(ctx)
	return address
}

// Heir parts the shards into that of the DSN's first server and the rest. The first finishes the batches that were
// begun on a lone server.
func (c *Cluster) Heir(ctx context.Context) (heir *Shard, others []*Shard, _ error) {
	shards, err := c.Shards(ctx)
	if err != nil {
		return nil, nil, err
	}
	c.mu.Lock()
	first := c.home.seeds[0]
	id, isUp := first.id, first.isUp()
	c.mu.Unlock()
	switch i := slices.IndexFunc(shards, func(s *Shard) bool { return s.ID == id }); {
	case i >= 0:
		heir = shards[i]
		return heir, slices.Delete(shards, i, i+1), nil
	case !isUp:
		return nil, nil, fmt.Errorf("%w: %s does not answer", ErrUnavailable, first.address)
	}
	return nil, nil, fmt.Errorf("the DSN must begin with a server of the cluster, which %s is not", first.address)
}

// HasPlaces reports whether it matters which shard has a row, as it does with regions or pins.
func (c *Cluster) HasPlaces() bool {
	return len(c.sites) > 1 || c.home.entry.Search != "" && c.home.entry.Search != c.home.entry.Cluster
}

// PartOvertaken reports whether a statement about a part failed because a merge, a mutation or a drop came first.
func PartOvertaken(err error) bool {
	exception, is := errors.AsType[*Exception](err)
	return is && (exception.Code == 232 || exception.Code == 384) // NO_SUCH_DATA_PART, PART_IS_TEMPORARILY_LOCKED
}
