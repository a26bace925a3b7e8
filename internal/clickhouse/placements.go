package clickhouse

import (
	"context"
	"fmt"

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
		_ = other.do(spare, query) // its copy matters only to an answer that says that it is partial
	}
	return nil
}
