// Package tiers moves older parts to an S3 bucket, and keeps recent data working while that is away.
package tiers

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/plimsoll/plimsoll/internal/bucket"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/clock"
	"github.com/plimsoll/plimsoll/internal/engine"
)

// Settings are what the operator chose.
type Settings struct {
	Location    bucket.Location
	URL, Region string
	// Bucket is nil if only a ClickHouse server has a key to it.
	Bucket     *bucket.Bucket
	After      Age
	CacheBytes int64
	TakeOver   string
}

// Config connects Tiers.
type Config struct {
	Settings *Settings // nil without a bucket
	Embedded bool
	Volume   *Volume // nil unless the embedded engine has a bucket
	// VolumeDir is the folder of the Volume, or of one that there was before the events moved to a server.
	VolumeDir string
	Cluster   *clickhouse.Cluster
	// Writes changes whenever rows may have been inserted.
	Writes func() int64
	// Instructions is the file for the configuration that a ClickHouse server lacks.
	Instructions string
}

// Tiers looks after the bucket.
type Tiers struct {
	config   Config
	disk     string
	problems *problems
	moving   chan struct{} // held through each move of the embedded engine
	held     chan struct{} // says that late rows were set aside
	holding  bool          // Holding has been at work
	lastMove atomic.Pointer[time.Time]

	// verified says of each ClickHouse server that has been looked at whether its configuration is right.
	verified sync.Map
	doubts   chan struct{}
}

// New starts nothing.
func New(config Config) *Tiers {
	t := &Tiers{
		config: config, disk: serverDisk, problems: &problems{},
		moving: make(chan struct{}, 1), held: make(chan struct{}, 1), doubts: make(chan struct{}, 1),
	}
	if config.Volume != nil {
		t.disk, t.problems = engine.BucketDisk, config.Volume.problems
	}
	return t
}

// Run moves parts and watches the bucket until ctx ends. ClickHouse must be ready.
func (t *Tiers) Run(ctx context.Context) {
	if t.config.Settings == nil {
		return
	}
	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() { t.watchRules(ctx) })
	if t.config.Volume != nil {
		running.Go(func() { t.keepTidy(ctx) })
	} else {
		running.Go(func() { t.keepVerifying(ctx) })
	}
	t.keepMoving(ctx)
}

// server is a replica of a shard. Each moves its own copies of parts.
type server struct {
	*clickhouse.Admin
	prefix string // of its errors; empty for a lone server
}

// servers returns those that are up.
func (t *Tiers) servers(ctx context.Context) (all []server) {
	shards, _ := t.config.Cluster.Reachable(ctx)
	for _, shard := range shards {
		for _, replica := range shard.Replicas {
			if all = append(all, server{Admin: replica}); shard.Name != "" {
				all[len(all)-1].prefix = replica.Address(ctx) + ": "
			}
		}
	}
	return all
}

// onEach runs work on all servers at once, and joins their errors.
func onEach(servers []server, work func(server) error) error {
	var working sync.WaitGroup
	failures := make([]error, len(servers))
	for i, s := range servers {
		working.Go(func() {
			if err := work(s); err != nil {
				failures[i] = fmt.Errorf("%s%w", s.prefix, err)
			}
		})
	}
	working.Wait()
	return errors.Join(failures...)
}

// usable reports whether a server's parts may be moved.
func (t *Tiers) usable(s server) bool {
	if v := t.config.Volume; v != nil {
		return v.link.state() == nil
	}
	verified, known := t.verified.Load(s.Admin)
	if !known { // it is new to the cluster, or was down
		poke(t.doubts)
	}
	return verified == true
}

// Problems returns what is wrong now, from memory.
func (t *Tiers) Problems() []BucketProblem { return t.problems.all() }

func (t *Tiers) watchRules(ctx context.Context) {
	b := t.config.Settings.Bucket
	if b == nil {
		t.problems.set(ofRules, unreadRules(t.config.Settings.Location, "only ClickHouse has a key to it"))
		return
	}
	for next := time.Duration(0); clock.Sleep(ctx, next) == nil; {
		if next = recheckInterval; t.config.Volume != nil && isAway(t.config.Volume.link.check(ctx, time.Hour)) {
			continue
		}
		asking, cancel := context.WithTimeout(ctx, time.Minute)
		found, err := ruleProblems(asking, b)
		cancel()
		if next = time.Minute; err == nil {
			next = time.Hour
			t.problems.set(ofRules, found...)
		}
	}
}

// A start leaves the disk and the bucket to more urgent work for this long.
const firstTidy = 10 * time.Minute

// keepTidy tidies each day, and when there is a reason.
func (t *Tiers) keepTidy(ctx context.Context) {
	v := t.config.Volume
	for next := firstTidy; ; {
		select {
		case <-time.After(next):
		case <-v.untidy:
		case <-ctx.Done():
			return
		}
		began := time.Now()
		switch err := t.tidy(ctx); {
		case err == nil && len(v.problems.of(ofObjects)) == 0:
			next = day
		case err == nil: // to see the objects come back
			next = firstTidy
		case errors.Is(err, errChanging) || errors.Is(err, clickhouse.ErrUnavailable) || v.link.state() != nil:
			next = 0
		case ctx.Err() == nil:
			next = time.Hour
			slog.Warn("could not look for objects that no part uses; trying again in an hour", "cause", err)
		}
		if v.link.state() == nil {
			_ = clock.Sleep(ctx, 10*time.Since(began)) // it reads every pointer, so it gets a tenth of the time
		}
		for clock.Sleep(ctx, recheckInterval) == nil && v.link.state() != nil {
			continue
		}
	}
}

// SettleGrant is what Settle needs of the embedded engine.
const SettleGrant = "SYSTEM DROP FILESYSTEM CACHE ON *.*"

// Settle returns once the bucket and its cache hold nothing of the parts that ClickHouse has removed.
// A ClickHouse server sees to that by itself.
func (t *Tiers) Settle(ctx context.Context) error {
	if t.config.Volume == nil {
		return nil
	}
	select {
	case t.moving <- struct{}{}:
		defer func() { <-t.moving }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := t.config.Cluster.Entry().Exec(ctx, clickhouse.Statement{Name: "tier-settle", SQL: "SYSTEM DROP FILESYSTEM CACHE"}); err != nil {
		return err
	}
	for clock.Sleep(ctx, clockStep) == nil { // first too, so that no earlier upload counts as under way
		if err := t.tidy(ctx); !errors.Is(err, errChanging) {
			return wrap(clickhouse.ErrBucket, err)
		}
	}
	return ctx.Err()
}

func wrap(kind, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", kind, err)
}

// Open returns the content and size of a file of a part in the bucket, given the path of the local file that stands for it.
func (t *Tiers) Open(ctx context.Context, pointer string) (io.ReadCloser, int64, error) {
	if t.config.Volume == nil {
		return nil, 0, fmt.Errorf("%s is in a bucket, and this server has none", pointer)
	}
	return t.config.Volume.open(ctx, pointer)
}
