package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/jobs"
	"github.com/plimsoll/plimsoll/internal/schema"
	"github.com/plimsoll/plimsoll/internal/spool"
)

const (
	// A batch that takes longer is stuck, and the jobs behind the backup should not wait with it.
	loaderPatience = 10 * time.Minute
	// Nothing new can be searched during the cut. It normally takes well under a second.
	longestCut = 2 * time.Minute
)

var (
	errLoaderStuck = errors.New("the spool is not being loaded, so no consistent backup can be made; plimsoll doctor says why")
	errCutTooLong  = fmt.Errorf("ClickHouse did not fix the backup's parts within %v, and loading cannot wait longer", longestCut)
)

// taking is one attempt at a backup.
type taking struct {
	Config
	manifest
	run    *jobs.Run
	to     shelf
	before manifest // the latest sound one at the destination, if any
	meter  *meter
}

func (t *taking) take(ctx context.Context, id string, withoutEvents bool) error {
	t.Summary = Summary{ID: id, Job: t.run.Job().ID, Version: t.Version}
	present, err := listAll(ctx, t.to)
	if err != nil {
		return err
	}
	var parts []part
	switch {
	case t.isEmbedded():
		t.Events, t.Schema = AsParts, len(schema.Migrations())
		parts, err = t.takeParts(ctx, present)
	case withoutEvents:
		t.Events = WithoutEvents
		err = t.takeFolderAlone(ctx)
	default:
		t.Events, t.Schema = AsServerCopy, len(schema.Migrations())
		err = t.takeServerCopy(ctx, present)
	}
	if err != nil {
		return err
	}
	now, err := listAll(ctx, t.to)
	if err == nil {
		err = t.checkPresent(parts, now)
	}
	if err != nil {
		return err
	}
	for _, f := range t.files(parts) {
		if t.Bytes += f.Bytes; present[f.Name].bytes != f.Bytes {
			t.NewBytes += f.Bytes
		}
	}
	for _, c := range t.Copies {
		if t.Bytes += c.Bytes; present.measure(c) != c {
			t.NewBytes += c.Bytes
		}
	}
	t.Finished = time.Now().UTC()
	return t.write(ctx, t.to)
}

func (t *taking) takeParts(ctx context.Context, present listing) (parts []part, err error) {
	copier, err := newPartCopier(ctx, t, present)
	if err != nil {
		return nil, err
	}
	t.meter.begin("Copying events")
	if err := copier.copyAhead(ctx); err != nil {
		return nil, err
	}
	c, err := t.cut(ctx)
	if err != nil {
		return nil, err
	}
	defer c.close()
	limited, cancel := context.WithTimeoutCause(ctx, longestCut, errCutTooLong)
	defer cancel()
	all, lacking, err := copier.cut(limited)
	if c.resume(); err != nil {
		return nil, cmp.Or(context.Cause(limited), err)
	}
	if err := t.saveFolder(ctx, c); err != nil {
		return nil, err
	}
	t.meter.begin("Copying the latest events")
	if err := inParallel(ctx, lacking, copier.copy); err != nil {
		return nil, err
	}
	for _, p := range all {
		parts = append(parts, p.part)
	}
	t.Parts, err = writeParts(ctx, t.to, t.ID, parts)
	return parts, err
}

// takeFolderAlone leaves the spool's entries out, since a ClickHouse that lives on would get them twice.
func (t *taking) takeFolderAlone(ctx context.Context) error {
	c, err := t.cut(ctx)
	if err != nil {
		return err
	}
	defer c.close()
	c.resume()
	return t.saveFolder(ctx, c)
}

// cut is the data folder at one moment. Until resume, the loaders add nothing to ClickHouse.
type cut struct {
	resume   func()
	spool    *spool.Cut
	accounts []control.Account
	rowStore *control.Cut
}

func (t *taking) cut(ctx context.Context) (c *cut, err error) {
	t.meter.begin("Waiting for the batches that are being loaded")
	t.Time, c = time.Now().UTC(), &cut{}
	if c.resume, err = t.pause(ctx); err != nil {
		return nil, err
	}
	// The row store comes after the spool, so that it knows every project that has an entry.
	if c.spool, err = t.Spool.Cut(t.Events != WithoutEvents); err != nil {
		c.resume()
		return nil, err
	}
	c.accounts = t.Accounts()
	if c.rowStore, err = t.Store.Cut(ctx); err != nil {
		c.resume()
		return nil, errors.Join(err, c.spool.Close())
	}
	return c, nil
}

func (t *taking) pause(ctx context.Context) (resume func(), err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, loaderPatience, errLoaderStuck)
	defer cancel()
	var goOn func()
	if err = t.AwaitSpooled(ctx); err == nil && t.Events == WithoutEvents {
		err = t.Spool.AwaitAllLoaded(ctx)
	}
	if err == nil {
		goOn, err = t.Spool.Pause(ctx)
	}
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	began := time.Now()
	return sync.OnceFunc(func() {
		goOn()
		slog.Info("loading goes on after a backup's cut", "backup", t.ID, "paused", time.Since(began).Round(time.Millisecond))
	}), nil
}

func (c *cut) close() {
	c.resume()
	_, _ = c.spool.Close(), c.rowStore.Close() // both were only read
}

func (t *taking) saveFolder(ctx context.Context, c *cut) (err error) {
	rowStore := filepath.Join(t.Data, scratchDir, rowStoreFile)
	if err := errors.Join(c.rowStore.CopyTo(ctx, rowStore), c.rowStore.Close()); err != nil {
		return err
	}
	if err := t.amend(ctx, rowStore, c.accounts); err != nil {
		return err
	}
	// A key that was given is the operator's to keep, perhaps on purpose apart from the backups.
	generated, _ := os.ReadFile(filepath.Join(t.Data, secretKeyFile))
	t.HasSecretKey = strings.TrimSpace(string(generated)) == t.SecretKey
	t.meter.begin("Copying the row store and the spool")
	t.Folder, err = writeArchive(ctx, t.to, backupsDir+t.ID+"/folder.tar.zst", func(int64) {}, func(a archive) error {
		err := cmp.Or(a.addFile(rowStoreFile, rowStore), a.addFile(ledgerFile, filepath.Join(t.Data, ledgerFile)))
		if t.HasSecretKey && err == nil {
			err = a.addFile(secretKeyFile, filepath.Join(t.Data, secretKeyFile))
		}
		for _, f := range c.spool.Files {
			if err == nil {
				err = a.add(spoolDir+"/"+f.Name, f.Size(), f)
			}
		}
		return err
	})
	return errors.Join(err, c.spool.Close())
}

// amend gives the copy of the row store what the server had only in memory.
func (t *taking) amend(ctx context.Context, path string, accounts []control.Account) error {
	store, err := control.Open(ctx, path)
	if err != nil {
		return err
	}
	if err = store.SaveAccounts(ctx, accounts); err == nil && t.Events == WithoutEvents {
		err = store.AdoptAgain(ctx) // or a project made since would lose its id, and its rows, to a new one
	}
	return errors.Join(err, store.Close())
}
