package clickhouse

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/ClickHouse/ch-go"
	"github.com/ClickHouse/ch-go/proto"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// Placement says that a project has stored values of Key in the column Place.
type Placement struct {
	Project    event.ProjectID
	Key, Place string
}

// Placements returns those of one project and signal, unless there are exactly known of them.
// They are not whole if a shard was missing.
func (w *Writer) Placements(ctx context.Context, signal event.Signal, project event.ProjectID, known int) (found []Placement, whole bool, err error) {
	s := Statement{Name: "placements"}
	p := &s.Parameters
	rows := fmt.Sprintf("FROM %s WHERE project = %s AND signal = %s", schema.PlacementsTable, p.Uint(uint64(project)), p.Text(signal.String()))
	whole = true
	// Those of a shard that is missing are missed no more than its rows.
	ctx = Partial(ctx, func([]string) bool { whole = false; return true })
	if known > 0 {
		s.SQL = "SELECT uniqExact(key, place) " + rows
		stored := 0
		if err := w.read(ctx, project, "", s, func(row Row) error { stored = int(row.Int(0)); return nil }); err != nil || stored == known {
			return nil, whole, err
		}
	}
	s.SQL = "SELECT DISTINCT key, place " + rows
	err = w.read(ctx, project, "", s, func(row Row) error {
		found = append(found, Placement{project, string(row.Text(0)), string(row.Text(1))})
		return nil
	})
	return found, whole, err
}

// AddPlacements records placements durably, on each shard that is up, since later batches take them as known. Repeating one is harmless.
func (w *Writer) AddPlacements(ctx context.Context, signal event.Signal, placements []Placement) error {
	var (
		projects              proto.ColUInt32
		signals, keys, places proto.ColStr
	)
	for _, p := range placements {
		projects.Append(uint32(p.Project))
		signals.Append(signal.String())
		keys.Append(p.Key)
		places.Append(p.Place)
	}
	input := proto.Input{{Name: "project", Data: projects}, {Name: "signal", Data: signals}, {Name: "key", Data: keys}, {Name: "place", Data: places}}
	own, others, err := w.shardsOf(ctx)
	if err != nil {
		return err
	}
	query := ch.Query{QueryID: Statement{Name: "placements"}.uniqueID(), Body: input.Into(schema.PlacementsTable), Input: input}
	if err := own.do(ctx, query); err != nil {
		return err
	}
	spare, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	for _, other := range others {
		_ = other.do(spare, query) // or else sharePlacements will
	}
	return nil
}

// A shard is emptied for days before it is removed.
const sharingInterval = time.Hour

// sharePlacements gives a shard those that were made before it joined or while it was down. Its rows rely on them, and may outlast the shards that have them.
func (c *Cluster) sharePlacements(ctx context.Context, at *site, to *server) error {
	if to.isLone {
		return nil
	}
	var pinned []int64
	for project, pin := range c.pins {
		if at == c.home || pin == at {
			pinned = append(pinned, int64(project))
		}
	}
	s, lacking := Statement{Name: "placements"}, false
	const columns = "SELECT project, signal, key, place FROM "
	absent := fmt.Sprintf("(%[1]s%[2]s.%[3]s WHERE has(%[4]s, project) = %[5]t EXCEPT DISTINCT %[1]s%[3]s)",
		columns, schema.Across(to.admin.endpoint.Database), schema.PlacementsTable, s.Parameters.Ints(pinned), at != c.home)
	s.SQL = "SELECT 1 FROM " + absent + " LIMIT 1 SETTINGS skip_unavailable_shards = 1"
	if err := to.admin.Query(ctx, s, func(Row) error { lacking = true; return nil }); err != nil || !lacking {
		return err
	}
	s.SQL = "INSERT INTO " + schema.PlacementsTable + " " + columns + absent + " SETTINGS skip_unavailable_shards = 1"
	return to.admin.Exec(ctx, s)
}

func (c *Cluster) sharePlacementsAgain(ctx context.Context) {
	for _, at := range c.sites {
		c.mu.Lock()
		usable := slices.DeleteFunc(serversOf(at.own), func(s *server) bool { return !s.isUsable() })
		c.mu.Unlock()
		for _, to := range usable {
			if err := c.sharePlacements(ctx, at, to); err != nil && ctx.Err() == nil {
				slog.Warn("could not copy the list of attributes to a shard", "address", to.address, "cause", err)
			}
		}
	}
}
