package tiers

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/clock"
	"github.com/plimsoll/plimsoll/internal/engine"
)

const (
	// Without inserts, only the clock makes a part due.
	idleInterval = 10 * time.Minute
	// With them, a late row may. Looking takes at most a 200th of the time.
	busyInterval, busyShare = 2 * time.Second, 200
	// A part comes back only if this share of the disk stays free.
	freeShare = 0.1
)

// keepMoving has each server that is or comes up move its parts, until ctx ends.
func (t *Tiers) keepMoving(ctx context.Context) {
	var (
		moving  sync.WaitGroup
		mu      sync.Mutex
		failing = map[server]error{}
		started = map[server]context.CancelFunc{}
	)
	defer moving.Wait()
	report := func(s server, err error) {
		mu.Lock()
		defer mu.Unlock()
		if delete(failing, s); err != nil {
			failing[s] = fmt.Errorf("%s%w", s.prefix, err)
		}
		if all := errors.Join(slices.Collect(maps.Values(failing))...); all != nil {
			t.problems.set(ofMoves, moveProblem(all))
		} else {
			t.problems.set(ofMoves)
		}
	}
	for pause := time.Duration(0); clock.Sleep(ctx, pause) == nil; pause = busyInterval {
		up := t.servers(ctx)
		for s, stop := range started {
			if !slices.Contains(up, s) {
				stop()
				delete(started, s)
			}
		}
		for _, s := range up {
			if started[s] == nil {
				own, stop := context.WithCancel(ctx)
				started[s] = stop
				moving.Go(func() { t.keepMovingOn(own, s, report); report(s, nil) })
			}
		}
	}
}

// keepMovingOn puts each part of a server where it belongs, one at a time, until ctx ends.
func (t *Tiers) keepMovingOn(ctx context.Context, s server, report func(server, error)) {
	for failures := 0; ctx.Err() == nil; {
		writes, began := t.config.Writes(), time.Now()
		parts, err := t.parts(ctx, s.Admin)
		pause := min(max(busyInterval, busyShare*time.Since(began)), time.Minute)
		ready, wait := due(parts, idleInterval)
		if len(ready) > 0 && err == nil {
			wait, err = 0, t.moveAll(ctx, s, ready)
		}
		switch {
		case err == nil:
			failures = 0
			report(s, nil)
		case ctx.Err() != nil || errors.Is(err, clickhouse.ErrUnavailable) || !t.usable(s): // others report these
			wait = 0
		default:
			failures++
			pause, wait = min(idleInterval, busyInterval<<min(failures, 10)), 0
			report(s, err)
			poke(t.doubts)
		}
		for next := time.Now().Add(wait); clock.Sleep(ctx, pause) == nil; {
			if t.usable(s) && (time.Now().After(next) || t.config.Writes() != writes) {
				break
			}
		}
	}
}

// MoveNow puts parts where they belong, without waiting for late rows. It is for when Run does not run.
func (t *Tiers) MoveNow(ctx context.Context) error {
	if settings := t.config.Settings; settings == nil || !t.config.Embedded && settings.After == Never {
		return nil
	}
	return onEach(t.servers(ctx), func(s server) error {
		if err := t.checkUsable(ctx, s); err != nil {
			return err
		}
		parts, err := t.parts(ctx, s.Admin)
		if err != nil {
			return err
		}
		return errors.Join(t.moveAll(ctx, s, slices.DeleteFunc(parts, func(p part) bool { return !p.misplaced })), t.checkUsable(ctx, s), ctx.Err())
	})
}

func (t *Tiers) checkUsable(ctx context.Context, s server) error {
	if v := t.config.Volume; v != nil {
		return wrap(errors.New("the bucket of --s3-bucket cannot be used"), v.link.check(ctx, checkLife))
	}
	if t.usable(s) {
		return nil
	}
	if err := t.verify(ctx, s); err != nil {
		return fmt.Errorf("ClickHouse cannot use the bucket of --s3-bucket: %w. %s", err, t.serverProblem(err).Remedy)
	}
	return nil
}

var errNoRoom = errors.New("the local disk has no room for what should come back from the bucket")

func moveProblem(err error) BucketProblem {
	remedy := "Check that the key may put and delete objects, and look in ClickHouse's log. Nothing is lost, and moving is tried again."
	if errors.Is(err, errNoRoom) {
		remedy = "Enlarge the disk, shorten retention, or lower --s3-after."
	}
	return BucketProblem{"moves_failing", false, fmt.Sprintf("Parts cannot be moved: %v.", err), remedy}
}

// moveAll goes on past a part that fails, so that one that is damaged holds up no other.
func (t *Tiers) moveAll(ctx context.Context, s server, parts []part) (first error) {
	const mostFailures = 5
	var moved StoredAmount
	for i, failures := 0, 0; i < len(parts) && failures < mostFailures && ctx.Err() == nil && t.usable(s); i++ {
		switch err := t.move(ctx, s.Admin, parts[i]); {
		case err == nil:
			moved.add(parts[i])
			t.lastMove.Store(new(time.Now().UTC()))
		case clickhouse.PartOvertaken(err):
		default:
			if first == nil {
				first = fmt.Errorf("%s of %s: %w", parts[i].name, parts[i].table, err)
			}
			if !errors.Is(err, errNoRoom) { // for which those on their way out make room
				failures++
			}
		}
	}
	if moved.Parts > 0 {
		slog.Info("moved parts between local disk and the bucket", "parts", moved.Parts, "size", humanize.IBytes(uint64(moved.Bytes)))
	}
	return first
}

func (t *Tiers) move(ctx context.Context, admin *clickhouse.Admin, p part) error {
	if t.config.Volume != nil {
		select {
		case t.moving <- struct{}{}:
			defer func() { <-t.moving }()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	volume := engine.BucketDisk
	if p.inBucket {
		volume = "default"
		if err := t.prepareReturn(ctx, admin, p); err != nil {
			return err
		}
	}
	s := clickhouse.Statement{Name: "tier-move"}
	s.SQL = fmt.Sprintf("ALTER TABLE `%s` MOVE PART %s TO VOLUME '%s'", p.table, s.Parameters.Text(p.name), volume)
	err := admin.Exec(ctx, s)
	if v := t.config.Volume; v != nil && err == nil {
		return flush(v.dir)
	}
	return err
}

// prepareReturn checks that there is room for a part, and has the embedded engine write it durably.
func (t *Tiers) prepareReturn(ctx context.Context, admin *clickhouse.Admin, p part) error {
	s := clickhouse.Statement{Name: "tier-room", SQL: "SELECT path, unreserved_space, total_space FROM system.disks WHERE name = 'default'"}
	return admin.Query(ctx, s, func(row clickhouse.Row) error {
		if float64(row.Int(1)-p.bytes) < freeShare*float64(row.Int(2)) {
			return errNoRoom
		}
		if t.config.Volume == nil {
			return nil
		}
		table, err := filepath.Rel(t.config.Volume.pointers, filepath.Dir(filepath.Clean(p.path)))
		staging := filepath.Join(string(row.Text(0)), table, "moving")
		if err == nil {
			err = os.MkdirAll(staging, 0o700)
		}
		_ = writeThrough(staging) // the start has warned if it cannot be done
		return err
	})
}
