package app

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/plimsoll/plimsoll/internal/spool"
)

// folder is the data folder. docs/storage.md describes what is in it.
type folder string

func (f folder) path(name string) string { return filepath.Join(string(f), name) }

// lock is lockAny for a folder that is fit to be served.
func (f folder) lock() (*flock.Flock, error) {
	lock, err := f.lockAny()
	if err == nil && f.isHalfRestored() {
		return nil, errors.Join(fmt.Errorf("the restore into %s did not finish: run plimsoll restore again", f), lock.Close())
	}
	return lock, err
}

// lockAny creates the folder and keeps other servers out of it until the lock is closed.
func (f folder) lockAny() (*flock.Flock, error) {
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return nil, fmt.Errorf("cannot make the data folder: %w", err)
	}
	lock := flock.New(f.path("lock"))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("cannot use the data folder: %w", err)
	}
	if !locked {
		return nil, fmt.Errorf("another Plimsoll is already using %s: stop it, or give a different --data", f)
	}
	return lock, nil
}

func (f folder) rowStore() string { return f.path("control.db") }

// origin is the file in which a server notes its address, for the links that Recover makes.
func (f folder) origin() string { return f.path("url") }

func (f folder) ballast() string { return f.path("ballast") }

// What SQLite and the engine write in order to start.
const startingBytes = 2 << 20

// makeRoom gives the ballast back on a full disk, so that the server can start and expiry can run.
func (f folder) makeRoom() error {
	free, _, err := spool.DiskSpace(string(f))
	if err != nil || free >= startingBytes || os.Remove(f.ballast()) == nil {
		return err
	}
	return fmt.Errorf("the disk that holds %s is full: free a few megabytes and start again", f)
}

// secretKey returns the folder's key, which it generates the first time.
func (f folder) secretKey() (string, error) { return f.randomText("secret-key") }

// randomText returns what a file of the folder holds, which it generates the first time.
func (f folder) randomText(name string) (string, error) {
	path := f.path(name)
	stored, err := os.ReadFile(path)
	if key := strings.TrimSpace(string(stored)); key != "" || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return key, err
	}
	key := rand.Text() + rand.Text()
	// What is encrypted under a key must not reach the disk before the key does.
	return key, f.writeLine(path, key)
}

// writeLine returns once the file is on disk.
func (f folder) writeLine(path string, value any) error {
	if err := os.WriteFile(path, fmt.Appendln(nil, value), 0o600); err != nil {
		return err
	}
	return errors.Join(spool.SyncPath(path), spool.SyncPath(string(f)))
}
