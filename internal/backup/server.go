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

	"github.com/plimsoll/plimsoll/internal/bucket"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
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

// takeServerCopy has the server write its tables to the destination, since their files are out of reach.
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
	dir, at := copiesDir+operation+"/", serverShelf{t.to, t.Access.Role}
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
	if err = t.run.Exec(copying, []*clickhouse.Shard{{Admin: t.Admin, Replicas: []*clickhouse.Admin{t.Admin}}}, "", statement); err != nil {
		err = cmp.Or(context.Cause(copying), err)
		stop(err)
	}
	stopWatching()
	if watcher.Wait(); err != nil || saved != nil {
		return cmp.Or(at.explain(err), context.Cause(copying), saved)
	}
	written, err := t.to.list(ctx, dir)
	if err == nil && len(written) == 0 {
		err = fmt.Errorf("what ClickHouse wrote to %s/%s cannot be seen from here, so that address leads it elsewhere", t.to, dir)
	}
	if _, inFolder := t.to.(folderShelf); inFolder {
		syscall.Sync() // before older backups are deleted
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
