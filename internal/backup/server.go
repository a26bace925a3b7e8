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
	"time"

	"github.com/plimsoll/plimsoll/internal/bucket"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
)

// A copy needs all those that it builds on, so pruning frees nothing of a chain until a new one has begun.
const longestChain = 7

const snapshotPoll = 20 * time.Millisecond

// serverCopy is what one BACKUP statement of a ClickHouse server wrote.
type serverCopy struct {
	Dir   string `json:"dir"`
	Files int    `json:"files"`
	Bytes int64  `json:"bytes"`
}

func (l listing) measure(dir string) serverCopy {
	c := serverCopy{Dir: dir}
	for name, found := range l {
		if strings.HasPrefix(name, dir) {
			c.Files, c.Bytes = c.Files+1, c.Bytes+found.bytes
		}
	}
	return c
}

// takeServerCopy has the server write its tables to the bucket, since their files are out of reach.
func (t *taking) takeServerCopy(ctx context.Context, present listing) error {
	if err := t.Admin.Query(ctx, clickhouse.Statement{Name: "backup", SQL: "SELECT currentDatabase()"}, func(row clickhouse.Row) error {
		t.Database = string(row.Text(0))
		return nil
	}); err != nil {
		return err
	}
	whole := !slices.ContainsFunc(t.before.Copies, func(c serverCopy) bool { return present.measure(c.Dir) != c })
	if whole && t.before.Database == t.Database && len(t.before.Copies) < longestChain {
		t.Copies = slices.Clone(t.before.Copies)
	}
	// ClickHouse writes to no folder that an earlier attempt has used.
	operation := t.ID + "-" + strings.ToLower(rand.Text()[:6])
	dir, at := copiesDir+operation+"/", serverShelf{t.to.(bucketShelf).Bucket, t.Access}
	statement, err := at.statement(fmt.Sprintf("BACKUP DATABASE `%s` TO", t.Database), dir, t.Copies)
	if err != nil {
		return err
	}
	statement.SQL += fmt.Sprintf(", id = '%s'", operation)

	c, err := t.cut(ctx)
	if err != nil {
		return err
	}
	defer c.close()
	t.meter.begin("ClickHouse is copying its tables")
	copying, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	watching, stopWatching := context.WithCancel(copying)
	var (
		watcher sync.WaitGroup
		saved   error
	)
	watcher.Go(func() {
		if err := t.awaitSnapshot(watching, operation); err != nil && watching.Err() == nil {
			stop(err)
			return
		}
		if c.resume(); copying.Err() == nil {
			saved = t.saveFolder(copying, c)
		}
	})
	if err = t.run.Exec(copying, "", statement); err != nil {
		err = cmp.Or(context.Cause(copying), err)
		stop(err)
	}
	stopWatching()
	if watcher.Wait(); err != nil || saved != nil {
		return cmp.Or(at.explain(err), context.Cause(copying), saved)
	}
	written, err := t.to.list(ctx, dir)
	if err == nil && len(written) == 0 {
		err = fmt.Errorf("what ClickHouse wrote to %s cannot be seen from here; does that address lead both to the same service?", at.URL(dir))
	}
	t.Copies = append(t.Copies, written.measure(dir))
	return err
}

// awaitSnapshot returns once ClickHouse has written a file, which it does only when it holds on to every part.
func (t *taking) awaitSnapshot(ctx context.Context, operation string) error {
	ctx, cancel := context.WithTimeoutCause(ctx, longestCut, errCutTooLong)
	defer cancel()
	statement := clickhouse.Statement{Name: "backup"}
	statement.SQL = "SELECT 1 FROM system.backups WHERE num_files > 0 AND id = " + statement.Parameters.Text(operation)
	for begun, tick := false, time.Tick(snapshotPoll); !begun; {
		if err := t.Admin.Query(ctx, statement, func(clickhouse.Row) error { begun = true; return nil }); err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
		if !begun {
			<-tick
		}
	}
	return nil
}

// serverShelf is a bucket as a ClickHouse server reaches it.
type serverShelf struct {
	*bucket.Bucket
	access bucket.Access
}

// statement completes a BACKUP or RESTORE up to its last setting. A role is left to the server, whose own it then uses.
func (s serverShelf) statement(start, dir string, bases []serverCopy) (clickhouse.Statement, error) {
	statement := clickhouse.Statement{Name: "backup"}
	p, login := &statement.Parameters, ""
	if !s.access.Role {
		key, err := s.Key()
		if err != nil {
			return statement, err
		}
		if key.Token != "" {
			return statement, errors.New("ClickHouse cannot back up with a temporary key: give a lasting one, or --backup-role")
		}
		login = fmt.Sprintf(", %s, %s", p.Text(key.ID), p.Text(key.Secret))
	}
	// With this setting, no key is written into a copy as part of its base's address.
	statement.SQL = fmt.Sprintf("%s S3(%s%s) SETTINGS use_same_s3_credentials_for_base_backup = %t", start, p.Text(s.URL(dir)), login, !s.access.Role)
	if len(bases) > 0 {
		statement.SQL += fmt.Sprintf(", base_backup = S3(%s)", p.Text(s.URL(bases[len(bases)-1].Dir)))
	}
	return statement, nil
}

func (s serverShelf) explain(err error) error {
	if exception, is := errors.AsType[*clickhouse.Exception](err); is && !s.access.Role {
		if key, failure := s.Key(); failure == nil {
			exception.Message = strings.ReplaceAll(exception.Message, key.Secret, "[hidden]")
		}
	}
	if errors.Is(err, clickhouse.ErrDenied) {
		return fmt.Errorf("the account of --clickhouse needs GRANT READ, WRITE ON S3 and GRANT SELECT ON system.backups (%w)", err)
	}
	return err
}
