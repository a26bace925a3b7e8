package app

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
	"github.com/plimsoll/plimsoll/internal/spool"
)

var errUnconfined = errors.New("the accounts do not have the row policies that Plimsoll needs")

// probe writes a row under project 0 and reads it back, and checks that each account sees what it should.
func (s *server) probe(ctx context.Context) error {
	const service = "plimsoll"
	now, id := time.Now(), rand.Uint64()
	message := fmt.Sprintf("start-up probe %d", id)
	var frame event.FrameWriter
	frame.Reset(1)
	frame.SetOrigin(&event.Origin{Service: []byte(service)})
	frame.AppendLog(&event.Log{Time: now.UnixNano(), Message: []byte(message)}, nil)
	rejections, err := s.logSink.Load(ctx, spool.Batch{ID: id, Frames: []spool.ProjectFrame{{Payload: frame.Bytes()}}})
	if err != nil {
		return fmt.Errorf("write a row: %w", err)
	}
	if len(rejections) > 0 {
		return fmt.Errorf("write a row: %s", rejections[0].Cause)
	}

	search, err := query.Parse(fmt.Sprintf("%q", message))
	if err != nil {
		return err
	}
	scope := query.NewScope(0, []string{service}, time.Minute, now)
	page, err := s.logs.Rows(ctx, explore.Selection{Scope: scope, Search: search}, explore.PageRequest{Limit: 2})
	if err != nil {
		return fmt.Errorf("read a row back: %w", err)
	}
	if len(page.Rows) != 1 || page.Rows[0].Message != message || !page.Rows[0].Time.Equal(now) {
		return fmt.Errorf("%w: the reader does not find a row as it was written", errUnconfined)
	}

	// A writer that could not see its own rows would store them again after a crash.
	stored := 0
	if err := s.storage.writer.Stored(ctx, schema.Logs, id, now.UnixNano(), now.UnixNano(), func(int) { stored++ }); err != nil {
		return fmt.Errorf("look for a batch: %w", err)
	}
	if stored != 1 {
		return fmt.Errorf("%w: the writer does not find its own row", errUnconfined)
	}

	builder := query.NewBuilder(schema.Logs, scope, nil)
	statement := builder.Statement("probe", "SELECT 1 "+builder.From(query.And{}))
	for _, foreign := range []schema.Lock{{Project: 1}, {Services: []string{"other"}}, {Customer: "someone"}} {
		leak := func(clickhouse.Row) error {
			return fmt.Errorf("%w: the reader sees rows outside its scope", errUnconfined)
		}
		if err := s.storage.reader.Read(ctx, foreign, statement, leak); err != nil {
			return err
		}
	}
	return nil
}
