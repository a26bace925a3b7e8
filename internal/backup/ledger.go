package backup

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/plimsoll/plimsoll/internal/control"
)

const ledgerFile = "backups.json"

// Destination is a folder or bucket, and the backups that were last seen there, newest first.
type Destination struct {
	Address string    `json:"address"`
	Backups []Summary `json:"backups"`
	// HarmfulRule describes a lifecycle rule of its bucket that deletes or archives files.
	HarmfulRule string `json:"harmful_rule,omitempty"`
}

// ledger is what the data folder remembers of its backups.
type ledger struct {
	dir    string
	shared *control.Store // nil without other nodes

	mu    sync.Mutex
	saved entries
}

type entries struct {
	Installation string        `json:"installation"`
	Destinations []Destination `json:"destinations"` // the latest to be used comes first
}

func openLedger(dir string) (*ledger, error) {
	l, path := &ledger{dir: dir, saved: entries{Installation: rand.Text()}}, filepath.Join(dir, ledgerFile)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return l, nil
	}
	if err == nil {
		err = json.Unmarshal(text, &l.saved)
	}
	if err != nil {
		return nil, fmt.Errorf("read %s, without which backups need a new destination: %w", path, err)
	}
	return l, nil
}

func (l *ledger) read() entries {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.saved
}

// note is called by one goroutine at a time.
func (l *ledger) note(ctx context.Context, seen Destination) error {
	next := l.read()
	others := slices.DeleteFunc(slices.Clone(next.Destinations), func(d Destination) bool { return d.Address == seen.Address })
	next.Destinations = append([]Destination{seen}, others...)
	return l.save(ctx, next, l.shared)
}

// share adopts the row store's ledger. The first node gives it its own.
func (l *ledger) share(ctx context.Context, store *control.Store) error {
	adopt := func(ctx context.Context) error {
		var stored entries
		text, err := store.SharedFile(ctx, ledgerFile)
		if err == nil {
			err = json.Unmarshal([]byte(text), &stored)
		}
		if err != nil {
			return err
		}
		return l.save(ctx, stored, nil)
	}
	l.shared = store
	store.Follow(control.AboutSharedFiles, adopt)
	if err := adopt(ctx); !errors.Is(err, control.ErrNotFound) {
		return err
	}
	return l.save(ctx, l.read(), store)
}

// save writes the file, which a backup takes along, and also to store unless that is nil.
func (l *ledger) save(ctx context.Context, next entries, store *control.Store) error {
	text, err := json.Marshal(next)
	if err == nil && store != nil {
		err = store.SaveSharedFile(ctx, ledgerFile, string(text))
	}
	if err != nil {
		return err
	}
	if err := folderShelf(l.dir).put(ctx, ledgerFile, bytes.NewReader(text)); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.saved = next
	return nil
}

func (l *ledger) find(id string) (Summary, bool) {
	for _, d := range l.read().Destinations {
		if i := slices.IndexFunc(d.Backups, func(s Summary) bool { return s.ID == id && s.Damage == "" }); i >= 0 {
			return d.Backups[i], true
		}
	}
	return Summary{}, false
}

// Held returns, from memory, every destination that this server has written to. One without backups may still have
// the files of one that was interrupted.
func (b *Backups) Held() []Destination { return b.ledger.read().Destinations }

// Latest returns, from memory, the time of the newest complete backup and where it is. With a schedule, it is of that destination.
func (b *Backups) Latest() (latest time.Time, at Destination) {
	for _, d := range b.Held() {
		for _, s := range d.Backups {
			if scheduled := b.config.Schedule.Destination; s.Time.After(latest) && (scheduled == "" || scheduled == d.Address) {
				latest, at = s.Time, d
			}
		}
	}
	return latest, at
}
