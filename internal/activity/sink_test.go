package activity_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/activity"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/load"
	"github.com/plimsoll/plimsoll/internal/schema"
)

var errCrash = errors.New("crash")

// crashing loses the answer to one insert.
type crashing struct {
	load.Writer
	left int
}

func (c *crashing) Insert(ctx context.Context, batch uint64, block *clickhouse.Block) error {
	err := c.Writer.Insert(ctx, batch, block)
	if c.left--; err == nil && c.left == 0 {
		return errCrash
	}
	return err
}

func (p *project) streamOrder(batch uint64) string {
	return p.Text(p.t, fmt.Sprintf(`SELECT arrayStringConcat(arraySort((_, s) -> s, groupArray(concat(id, '@', stream_id)), groupArray(stream_id)), ' ')
		FROM activity_events WHERE batch = %d`, batch))
}

func testCrashes(shared *project) {
	now := time.Now()
	for step := 1; step <= 5; step++ { // two months of rows, the feed, the rollups and the ids
		p := shared.newProject(shared.t)
		p.load(p.frame(did("a", now, event.ActivityFailed)))
		batch := p.next(p.frame(did("a", now, event.ActivityFailed), did("b", now, event.ActivityInfo), did("c", now.Add(-40*day), event.ActivityFailed)))
		if _, err := activity.NewSink(&crashing{p.Writer, step}, p.catalog, p).Load(p.t.Context(), batch); !errors.Is(err, errCrash) {
			p.t.Fatalf("step %d ended with %v", step, err)
		}
		batch.Resumed = true
		p.same("the rejections", must(p.sink.Load(p.t.Context(), batch)), "[]")
		p.same("what the listener heard", p.told, p.streamOrder(batch.ID))
		p.load(p.frame(did("b", now, event.ActivityInfo), did("c", now, event.ActivityInfo)))
		p.wantStored("a b c")
		p.same("the feed's rows", p.Text(p.t, fmt.Sprintf(`SELECT [count(), countIf((id, stream_id) IN (SELECT id, stream_id FROM activity_events WHERE failure))]
			FROM activity_feed WHERE project = %d`, p.id)), "[2,2]")
	}
}

func testRepeats(p *project) {
	now, other := time.Now(), p.newProject(p.t)
	first := p.frame(did("a", now, event.ActivityFailed), did("a", now.Add(-time.Hour), event.ActivitySucceeded), did("A", now, event.ActivityInfo))
	p.load(first, other.frame(did("a", now, event.ActivityInfo)))
	p.load(first, p.frame(did("a", now.Add(-90*day), event.ActivityInfo), of("globex", did("A", now, event.ActivityInfo))))
	p.same("what the listener heard", p.told, "")
	p.wantStored("A a")
	other.wantStored("a")
	p.same("the first copy to arrive", idsOf(must(p.Feed(p.t.Context(), p.acme(), false, "", 0)).Rows), "a")

	dead := p.next(p.frame(did("half", now, event.ActivityFailed)))
	_, err := activity.NewSink(&crashing{p.Writer, 1}, p.catalog, p).Load(p.t.Context(), dead)
	p.same("a node's last batch", errors.Is(err, errCrash), true)
	p.unfinished = []event.Stretch{p.numbered}
	p.load(p.frame(did("half", now, event.ActivityFailed)))
	p.unfinished, dead.Resumed = nil, true
	must(p.sink.Load(p.t.Context(), dead))
	p.wantStored("A a half")
}

// refusing refuses the blocks of a number of events, as a constraint on the table would.
type refusing struct {
	load.Writer
	sizes []int
}

func (r *refusing) Insert(ctx context.Context, batch uint64, block *clickhouse.Block) error {
	if block.Table() == schema.Activity && len(r.sizes) > 0 && r.sizes[0] == block.Rows {
		r.sizes = r.sizes[1:]
		return &clickhouse.Exception{Code: 469}
	}
	return r.Writer.Insert(ctx, batch, block)
}

func testRefusal(p *project) {
	at := time.Now().Truncate(day).Add(-time.Hour)
	batch := p.next(p.frame(did("a", at, event.ActivityFailed), did("b", at.Add(1), event.ActivityFailed)))
	rejections := must(activity.NewSink(&refusing{p.Writer, []int{2, 1}}, p.catalog, p).Load(p.t.Context(), batch))
	p.wantStored("b")
	batch.Resumed = true // and now it would be taken
	again := must(p.sink.Load(p.t.Context(), batch))
	p.wantStored("b")
	if len(rejections) != 1 || len(again) != 1 || !strings.HasPrefix(p.told, "b@") || strings.Contains(p.told, " ") {
		p.t.Fatalf("it set aside %v and then %v, and told of %s", rejections, again, p.told)
	}
	p.load(again[0].ProjectFrame)
	p.wantStored("a b")
}

func testStreamIDs(p *project) {
	ahead := time.Now().Add(time.Hour).UnixMicro()
	p.Exec(p.t, fmt.Sprintf("INSERT INTO activity_events (project, minute, stream_id) VALUES (%d, now(), %d)", p.id, ahead))
	p.load(p.frame(did("a", time.Now(), event.ActivityInfo)))
	if _, streamID, _ := strings.Cut(p.told, "@"); streamID <= fmt.Sprint(ahead) {
		p.t.Errorf("%s is not after %d", p.told, ahead)
	}
}
