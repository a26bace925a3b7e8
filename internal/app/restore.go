package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/dustin/go-humanize"

	"github.com/plimsoll/plimsoll/internal/backup"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/spool"
	"github.com/plimsoll/plimsoll/internal/tiers"
)

// restoringFile is in a data folder from the start of a restore until all of it is on disk.
const restoringFile = "restoring"

// RestoreTarget is the server's settings that say where a backup is restored to.
type RestoreTarget struct {
	Data       string `help:"The data folder, which must be empty or absent; by default the server's." placeholder:"DIR"`
	Engine     string `help:"The path of libchdb.so; by default beside the binary, or downloaded once." placeholder:"FILE"`
	ClickHouse string `name:"clickhouse" help:"The server or cluster, and empty database, for the events, if the backup is of a ClickHouse server." placeholder:"DSN"`
	Pin        Pins   `name:"clickhouse-pin" help:"The server or cluster of a project that has its own; may be repeated." sep:"none" placeholder:"PROJECT=DSN"`
	Tiers      Tiers  `embed:""`
}

// Restore makes a data folder of a backup, and returns its path. notes hears of a download of the engine.
func Restore(ctx context.Context, from *backup.Backup, target RestoreTarget, progress backup.Progress, notes io.Writer) (string, error) {
	switch {
	case from.Events == backup.AsParts && target.ClickHouse != "":
		return "", errors.New("the backup is of the embedded ClickHouse, and cannot be restored to a server: leave out --clickhouse")
	case from.Events == backup.AsServerCopy && target.ClickHouse == "":
		return "", errors.New("the backup is of a ClickHouse server: name one, and an empty database, with --clickhouse")
	}
	if _, err := target.Tiers.settings(from.Events == backup.AsParts); err != nil {
		return "", err
	}
	data, err := findFolder(target.Data)
	if err != nil {
		return "", err
	}
	if err := data.checkEmpty(); err != nil { // before the lock, which would add a file to it
		return "", err
	}
	lock, err := data.lockAny()
	if err != nil {
		return "", err
	}
	defer closeLogged(lock)
	if err := data.beginRestore(from.LocalBytes(target.Tiers.Bucket != "")); err != nil {
		return "", err
	}
	err = from.RestoreFolder(ctx, string(data))
	switch {
	case err != nil:
	case from.Events == backup.AsParts:
		err = restoreParts(ctx, from, Config{Data: string(data), Engine: target.Engine, Tiers: target.Tiers}, progress, notes)
	case from.Events == backup.AsServerCopy:
		progress("ClickHouse is restoring its tables", 0, 0)
		err = restoreServerCopy(ctx, from, Config{Data: string(data), ClickHouse: target.ClickHouse, Routing: Routing{Pin: target.Pin}, Tiers: target.Tiers})
	}
	if err != nil {
		return "", err
	}
	syscall.Sync() // far quicker than an fsync of each of a million files
	return string(data), errors.Join(os.Remove(data.path(restoringFile)), spool.SyncPath(string(data)))
}

func (f folder) isHalfRestored() bool {
	_, err := os.Stat(f.path(restoringFile))
	return err == nil
}

// restoredEntries are all that a restore may have made in a folder.
func restoredEntries() []string { return append([]string{"clickhouse"}, backup.FolderEntries...) }

func (f folder) checkEmpty() error {
	entries, err := os.ReadDir(string(f))
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	harmless := []string{"lock", "lost+found"}
	if f.isHalfRestored() {
		harmless = append(append(harmless, restoringFile), restoredEntries()...)
	}
	for _, entry := range entries {
		if !slices.Contains(harmless, entry.Name()) && !strings.HasSuffix(entry.Name(), ".partial") {
			return fmt.Errorf("%s is not empty, since it has %s: move it away, or give another --data", f, entry.Name())
		}
	}
	return err
}

// beginRestore deletes what an unfinished restore has left, but for its claim on a folder of the tier's bucket.
// Without that, nothing would ever delete the objects that it has moved there.
func (f folder) beginRestore(bytes int64) error {
	if err := f.checkEmpty(); err != nil {
		return err
	}
	claim := tiers.ClaimPaths(filepath.Join(f.path("clickhouse"), volumeFolder))
	for _, name := range restoredEntries() {
		if err := removeAllBut(f.path(name), claim); err != nil {
			return err
		}
	}
	free, _, err := spool.DiskSpace(string(f))
	if err == nil && free < uint64(bytes) {
		err = fmt.Errorf("the events need %s, and the disk of %s has %s free", humanize.IBytes(uint64(bytes)), f, humanize.IBytes(free))
	}
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(f.path(restoringFile), nil, 0o600), spool.SyncPath(string(f)))
}

// removeAllBut empties a folder that is spared.
func removeAllBut(path string, spared []string) (err error) {
	if !slices.ContainsFunc(spared, func(other string) bool { return strings.HasPrefix(other+"/", path+"/") }) {
		return os.RemoveAll(path)
	}
	entries, _ := os.ReadDir(path) // it may be a file, or absent
	for _, entry := range entries {
		err = errors.Join(err, removeAllBut(filepath.Join(path, entry.Name()), spared))
	}
	return err
}

func restoreParts(ctx context.Context, from *backup.Backup, config Config, progress backup.Progress, notes io.Writer) error {
	storage, err := newStorage(ctx, config, notes)
	if err != nil {
		return err
	}
	return storage.hosting(ctx, func(ctx context.Context) error {
		return from.RestoreParts(ctx, storage.cluster.Entry(), storage.newTiers(folder(config.Data)).MoveNow, progress)
	})
}

func restoreServerCopy(ctx context.Context, from *backup.Backup, config Config) error {
	storage, err := newStorage(ctx, config, io.Discard)
	if err != nil {
		return err
	}
	defer storage.close()
	return from.RestoreServerCopy(ctx, storage.cluster, func(ctx context.Context) error {
		// The first start makes the accounts, and tries them.
		if err := storage.cluster.Prepare(ctx, clickhouse.Check{}); err != nil {
			return err
		}
		return storage.newTiers(folder(config.Data)).MoveNow(ctx) // which gives the tables the bucket, for what their disks cannot hold
	})
}
