package activity

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
)

const (
	// No customer's read goes further back among rows than this.
	rawWindow = 30 * day

	defaultPage, largestPage = 50, 200
	mostMissed               = 500
)

// Feed returns a page of a customer's failures, warnings and milestones, or of all their events, newest first.
// A limit of 0 is the default.
func (r *Reads) Feed(ctx context.Context, viewer event.Viewer, all bool, cursor string, limit int) (page event.CustomerFeed, err error) {
	scope, err := r.rawScope(viewer)
	if err != nil {
		return page, err
	}
	var last place
	if cursor != "" {
		if last, err = parseCursor(cursor); err != nil {
			return page, err
		}
		scope = scope.Before(time.Unix(0, last.time).Add(1))
	}
	b, after := query.NewBuilder(tableOf(all), scope, nil), "1"
	if cursor != "" {
		after = fmt.Sprintf("(time < %s OR stream_id < %s)", b.Time(last.time), b.Uint(last.streamID))
	}
	limit = min(cmp.Or(max(limit, 0), defaultPage), largestPage)
	sql := selectEvents("stream_id", b.From(query.And{}, after), "minute DESC, time DESC, stream_id DESC", limit+1)
	if page.Rows, err = r.events(ctx, scope, b.Statement("feed", sql)); err != nil {
		return event.CustomerFeed{}, err
	}
	if len(page.Rows) > limit {
		page.Rows = page.Rows[:limit]
		page.NextCursor = place{page.Rows[limit-1].Time.UnixNano(), page.Rows[limit-1].StreamID}.cursor()
	}
	return page, nil
}

// Since returns the first of the events in some stretches of the stream, with their ids there, and whether more follow.
func (r *Reads) Since(ctx context.Context, viewer event.Viewer, all bool, stretches []event.Stretch) (events []event.CustomerEvent, more bool, err error) {
	scope, err := r.rawScope(viewer)
	if err != nil {
		return nil, false, err
	}
	b := query.NewBuilder(tableOf(all), scope, nil)
	within, place := make([]string, len(stretches)), []string{"stream_id"}
	for i, s := range stretches {
		within[i] = inStretch(s, b.Uint)
		if s.Shift != 0 {
			place = append(place, fmt.Sprintf("if(%s, %s, 0)", within[i], b.Uint(s.Shift)))
		}
	}
	from, id := b.From(query.And{}, "("+strings.Join(within, " OR ")+")"), strings.Join(place, " + ")
	sql := selectEvents(id, from, id, mostMissed+1) + " SETTINGS use_skip_indexes = 1"
	ctx = clickhouse.Partial(ctx, nil) // the stream would pass a missing shard's events for good
	if events, err = r.events(ctx, scope, b.Statement("since", sql)); err != nil {
		return nil, false, err
	}
	return events[:min(len(events), mostMissed)], len(events) > mostMissed, nil
}

func (r *Reads) rawScope(viewer event.Viewer) (query.Scope, error) {
	now := time.Now()
	scope, err := r.scope(viewer, now)
	return scope.Since(now.Add(time.Minute - rawWindow).Truncate(time.Minute)), err
}

func tableOf(all bool) *schema.Table {
	if all {
		return schema.Activity
	}
	return schema.ActivityFeed
}

func selectEvents(id, from, order string, limit int) string {
	return fmt.Sprintf("SELECT %s, other_attributes, %s %s ORDER BY %s LIMIT %d", id, schema.Names(schema.Shown...), from, order, limit)
}

func (r *Reads) events(ctx context.Context, scope query.Scope, statement clickhouse.Statement) ([]event.CustomerEvent, error) {
	events, settings := []event.CustomerEvent{}, r.projects.ActivitySettings(scope.Lock().Project)
	err := r.read(ctx, scope, statement, func(row clickhouse.Row) error {
		events = append(events, show(readShown(row.From(2), row.Text(1)), uint64(row.Int(0)), settings))
		return nil
	})
	return events, err
}

// place is where a page of a feed ended.
type place struct {
	time     int64
	streamID uint64
}

func (p place) cursor() string {
	return base64.RawURLEncoding.EncodeToString(binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, uint64(p.time)), p.streamID))
}

func parseCursor(cursor string) (place, error) {
	decoded, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil || len(decoded) != 16 || int64(binary.BigEndian.Uint64(decoded)) < 0 {
		return place{}, invalid("the cursor is not the next_cursor of a page")
	}
	return place{int64(binary.BigEndian.Uint64(decoded)), binary.BigEndian.Uint64(decoded[8:])}, nil
}
