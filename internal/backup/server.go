package backup

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/plimsoll/plimsoll/internal/bucket"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/jobs"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// A copy needs all those that it builds on, so pruning frees nothing of a chain until a new one has begun.
const longestChain = 7

const snapshotPoll = 20 * time.Millisecond

const (
	codeBadArguments       = 36
	codeInvalidConfig      = 318
	codeCannotRestoreTable = 608
)

const sharedFolderAdvice = "ClickHouse needs the folder at the same path, and in its backups.allowed_path; or else use a bucket, or leave the events out"

// serverCopy is what one BACKUP statement of a ClickHouse server wrote.
type serverCopy struct {
	Dir   string `json:"dir"`
	Files int    `json:"files"`
	Bytes int64  `json:"bytes"`

	ShardID uint32 `json:"shard_id,omitempty"`
	Shard   string `json:"shard,omitempty"`
}

// measure returns a copy with the files and bytes that are there.
func (l listing) measure(c serverCopy) serverCopy {
	c.Files, c.Bytes = 0, 0
	for name, found := range l {
		if strings.HasPrefix(name, c.Dir) {
			c.Files, c.Bytes = c.Files+1, c.Bytes+found.bytes
		}
	}
	return c
}

// shardCopying is one shard's part of a backup.
type shardCopying struct {
	*clickhouse.Shard
	operation string
	statement clickhouse.Statement
	copy      serverCopy
}

// plan adds the copies that a shard's next one builds on to the manifest.
func (t *taking) plan(shard *clickhouse.Shard, at serverShelf, present listing) (c shardCopying, err error) {
	bases := slices.DeleteFunc(slices.Clone(t.before.Copies), func(c serverCopy) bool { return c.ShardID != shard.ID })
	broken := slices.ContainsFunc(bases, func(c serverCopy) bool { return present.measure(c) != c })
	if broken || t.before.Database != t.Database || len(bases) >= longestChain {
		bases = nil
	}
	t.Copies = append(t.Copies, bases...)
	// ClickHouse writes to no folder that an earlier attempt has used.
	c = shardCopying{Shard: shard, operation: t.ID + "-" + strings.ToLower(rand.Text()[:6])}
	c.copy = serverCopy{Dir: copiesDir + c.operation + "/", ShardID: shard.ID, Shard: shard.Name}
	c.statement, err = at.statement(fmt.Sprintf("BACKUP DATABASE `%s` TO", t.Database), c.copy.Dir, bases)
	c.statement.SQL += fmt.Sprintf(", id = '%s'", c.operation)
	return c, err
}

// copyingOf names the BACKUP statements of a job, in every attempt and on every shard.
func copyingOf(run *jobs.Run) clickhouse.Long {
	return clickhouse.Long{QueryID: fmt.Sprintf("job-%d-%s", run.Job().ID, Kind)}
}

func stopCopying(ctx context.Context, run *jobs.Run, shards []*clickhouse.Shard) (err error) {
	for _, shard := range shards {
		err = cmp.Or(err, shard.Blame(shard.Stop(ctx, copyingOf(run))))
	}
	return err
}

// takeServerCopy has one replica of each shard write its tables to the destination, since their files are out of reach.
func (t *taking) takeServerCopy(ctx context.Context, present listing) error {
	shards, err := t.Cluster.Shards(ctx)
	if err != nil {
		return err
	}
	if err := stopCopying(ctx, t.run, shards); err != nil { // of an earlier attempt
		return err
	}
	t.Database, t.HasPlaces = t.Cluster.Entry().Database(), t.Cluster.HasPlaces()
	at, planned := serverShelf{t.to, t.Access.Role}, make([]shardCopying, len(shards))
	for i, shard := range shards {
		if planned[i], err = t.plan(shard, at, present); err != nil {
			return err
		}
	}
	if err := t.copyShards(ctx, at, planned); err != nil {
		return err
	}
	if _, inFolder := t.to.(folderShelf); inFolder {
		syscall.Sync() // before older backups are deleted
	}
	for _, c := range planned {
		written, err := t.to.list(ctx, c.copy.Dir)
		if err == nil && len(written) == 0 {
			err = c.Blame(fmt.Errorf("what ClickHouse wrote to %s/%s cannot be seen from here, so that address leads it elsewhere", t.to, c.copy.Dir))
		}
		if err != nil {
			return err
		}
		t.Copies = append(t.Copies, written.measure(c.copy))
	}
	return nil
}

// copyShards keeps the loaders paused until every shard has fixed its parts.
func (t *taking) copyShards(ctx context.Context, at serverShelf, planned []shardCopying) error {
	c, err := t.cut(ctx)
	if err != nil {
		return err
	}
	defer c.close()
	t.meter.begin("ClickHouse is copying its tables")
	group, ctx := errgroup.WithContext(ctx)
	var fixing sync.WaitGroup
	for _, one := range planned {
		fixing.Add(1)
		group.Go(func() error { return one.Blame(at.explain(one.run(ctx, copyingOf(t.run), sync.OnceFunc(fixing.Done)))) })
	}
	group.Go(func() error {
		fixing.Wait()
		c.resume()
		return t.saveFolder(ctx, c)
	})
	return group.Wait()
}

// run calls fixed once new rows can no longer enter the copy, or it has failed.
func (c shardCopying) run(ctx context.Context, long clickhouse.Long, fixed func()) error {
	defer fixed()
	copying, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	tooLong := time.AfterFunc(longestCut, func() { stop(errCutTooLong) })
	defer tooLong.Stop()
	if err := c.CatchUp(copying, schema.TableNames()...); err != nil {
		return cmp.Or(context.Cause(copying), err)
	}
	var watcher sync.WaitGroup
	defer watcher.Wait()
	watching, stopWatching := context.WithCancel(copying)
	defer stopWatching()
	watcher.Go(func() {
		if err := c.awaitSnapshot(watching); err == nil {
			tooLong.Stop()
			fixed()
		} else if watching.Err() == nil {
			stop(err)
		}
	})
	if err := c.RunLong(copying, long, c.statement, func(clickhouse.Sighting) {}); err != nil {
		return cmp.Or(context.Cause(copying), err)
	}
	return nil
}

// awaitSnapshot returns once ClickHouse has written a file, which it does only when it holds on to every part.
func (c shardCopying) awaitSnapshot(ctx context.Context) error {
	statement := clickhouse.Statement{Name: "backup"}
	statement.SQL = "SELECT 1 FROM system.backups WHERE num_files > 0 AND id = " + statement.Parameters.Text(c.operation)
	for begun, tick := false, time.Tick(snapshotPoll); !begun; {
		if err := c.Query(ctx, statement, func(clickhouse.Row) error { begun = true; return nil }); err != nil {
			return err
		}
		if !begun {
			<-tick
		}
	}
	return nil
}

// serverShelf is a destination as a ClickHouse server reaches it: a bucket, or a folder that both have at one path.
type serverShelf struct {
	shelf
	role bool // the server signs in to the bucket with its own
}

// statement completes a BACKUP or RESTORE up to its last setting.
func (s serverShelf) statement(start, dir string, bases []serverCopy) (clickhouse.Statement, error) {
	statement := clickhouse.Statement{Name: "backup"}
	p := &statement.Parameters
	locate := func(dir, login string) string {
		if b, inBucket := s.shelf.(bucketShelf); inBucket {
			return fmt.Sprintf("S3(%s%s)", p.Text(b.URL(dir)), login)
		}
		return fmt.Sprintf("File(%s)", p.Text(s.String()+"/"+dir))
	}
	key, err := s.key()
	if err != nil {
		return statement, err
	}
	login := ""
	if key.ID != "" {
		login = fmt.Sprintf(", %s, %s", p.Text(key.ID), p.Text(key.Secret))
	}
	// With this setting, no key is written into a copy as part of its base's address.
	statement.SQL = fmt.Sprintf("%s %s SETTINGS use_same_s3_credentials_for_base_backup = %t", start, locate(dir, login), login != "")
	if len(bases) > 0 {
		statement.SQL += ", base_backup = " + locate(bases[len(bases)-1].Dir, "")
	}
	return statement, nil
}

// key is empty if the server needs none from us.
func (s serverShelf) key() (key bucket.Key, err error) {
	if b, inBucket := s.shelf.(bucketShelf); inBucket && !s.role {
		key, err = b.Key()
	}
	if key.Token != "" {
		err = errors.New("ClickHouse cannot back up with a temporary key: give a lasting one, or --backup-role")
	}
	return key, err
}

func (s serverShelf) explain(err error) error {
	exception, fromServer := errors.AsType[*clickhouse.Exception](err)
	if !fromServer {
		return err
	}
	if key, _ := s.key(); key.Secret != "" {
		exception.Message = strings.ReplaceAll(exception.Message, key.Secret, "[hidden]")
	}
	switch _, inFolder := s.shelf.(folderShelf); {
	case errors.Is(err, clickhouse.ErrDenied):
		return fmt.Errorf("the account of --clickhouse needs READ, WRITE ON S3, or ON FILE for a folder, and SELECT ON system.backups (%w)", err)
	case inFolder && (exception.Code == codeBadArguments || exception.Code == codeInvalidConfig):
		return fmt.Errorf("%s (%w)", sharedFolderAdvice, err)
	case exception.Code == codeCannotRestoreTable:
		return fmt.Errorf("the database must be empty: drop it, or name another in --clickhouse (%w)", err)
	}
	return err
}
