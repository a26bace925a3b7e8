// Package backup copies a running server to a folder or a bucket, and brings it back. docs/backup.md gives the format.
package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/bucket"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/jobs"
	"github.com/plimsoll/plimsoll/internal/nodes"
	"github.com/plimsoll/plimsoll/internal/spool"
)

// Kind names the job. It holds jobs.AllData, so nothing rewrites rows under it.
const Kind = "backup"

// What a backup has of the data folder, and where it works.
const (
	rowStoreFile  = "control.db"
	secretKeyFile = "secret-key"
	spoolDir      = "spool"
	scratchDir    = "backup.tmp"
)

// Clearing up after a failure gets this long.
const tidyPatience = 10 * time.Second

// Config is what a backup reads.
type Config struct {
	Data      string // the data folder
	Version   string
	SecretKey string
	Access    bucket.Access
	Schedule  Schedule

	Jobs    *jobs.Runner
	Store   *control.Store
	Spool   Spool
	Cluster *clickhouse.Cluster
	// Links is a folder to work in, on the file system of the embedded engine's parts. It is empty with a ClickHouse server.
	Links string
	// OpenRemote returns the content and size of a file on the S3 tier, given the local file that stands for it.
	OpenRemote func(ctx context.Context, path string) (io.ReadCloser, int64, error)
	// AwaitSpooled returns once all that has been answered is in the spool.
	AwaitSpooled func(context.Context) error
	// Accounts returns what budgets have spent, as far as the row store does not have it yet.
	Accounts func() []control.Account
}

// Spool waits for and pauses the loaders of every node, and cuts this node's own files.
type Spool interface {
	AwaitAllLoaded(ctx context.Context) error
	Pause(ctx context.Context, signals ...event.Signal) (resume func(), err error)
	Cut(rewind bool) (*spool.Cut, error)
}

func (c Config) isEmbedded() bool { return c.Links != "" }

// Order says where a backup goes.
type Order struct {
	Destination   string `json:"destination,omitempty" maxLength:"1000" doc:"An absolute path on the server's machine, or s3://BUCKET/PREFIX; by default that of the schedule."`
	Keep          int    `json:"keep,omitempty" minimum:"0" doc:"Afterwards, delete all but so many backups there. None is deleted unless this is given."`
	WithoutEvents bool   `json:"without_events,omitempty" doc:"Leave out the events of a ClickHouse server, which is backed up in another way."`
}

// Receipt is the result of the job.
type Receipt struct {
	Summary
	Destination string `json:"destination"`
	Warning     string `json:"warning,omitempty"`
}

// Backups makes backups, and remembers them.
type Backups struct {
	config Config
	ledger *ledger
}

// New checks the schedule and registers the job.
func New(config Config) (*Backups, error) {
	kept, err := openLedger(config.Data)
	if err != nil {
		return nil, err
	}
	b := &Backups{config, kept}
	if err := b.checkSchedule(); err != nil {
		return nil, err
	}
	config.Jobs.Register(jobs.Kind{Name: Kind, Title: "Back up", Cancel: jobs.AnyTime, Run: b.run, Abandon: b.abandon})
	return b, nil
}

// Share keeps what is remembered of backups in the row store too, so that whichever node leads goes on with them.
func (b *Backups) Share(ctx context.Context) error { return b.ledger.share(ctx, b.config.Store) }

// open returns the destination of an order that makes sense for this server.
func (b *Backups) open(order Order) (shelf, error) {
	to, err := openShelf(order.Destination, b.config.Access)
	folder, isFolder := to.(folderShelf)
	switch {
	case err != nil:
		return nil, err
	case isFolder && isWithin(string(folder), b.config.Data):
		return nil, errors.New("a backup inside the data folder would be lost with it")
	case b.config.isEmbedded() && order.WithoutEvents:
		return nil, errors.New("the events of the embedded ClickHouse cannot be left out, since nothing else backs them up")
	}
	return to, nil
}

// isWithin reports whether path, which need not exist, is dir or below it by whatever links.
func isWithin(path, dir string) bool {
	outer, _ := os.Stat(dir)
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			path = resolved
		}
		if info, err := os.Stat(path); err == nil && os.SameFile(info, outer) {
			return true
		}
	}
	return false
}

func (o Order) job() jobs.Order {
	return jobs.Order{Kind: Kind, Subject: o.Destination, Parameters: o, Locks: []string{jobs.AllData}}
}

func (b *Backups) run(ctx context.Context, run *jobs.Run) error {
	var order Order
	if err := run.Load(&order, nil); err != nil {
		return err
	}
	if err := b.tidy(); err != nil {
		return err
	}
	id := fmt.Sprintf("%s-%d", run.Job().Created.UTC().Format(idTime), run.Job().ID)
	// A restored row store has the very job that backed it up as still running.
	if done, found := b.ledger.find(id); found {
		return run.SetResult(Receipt{Summary: done, Destination: order.Destination})
	}
	receipt, err := b.backUp(ctx, run, order, id)
	switch {
	case err == nil:
		return run.SetResult(receipt)
	case ctx.Err() != nil || clickhouse.Transient(err) && !errors.Is(err, clickhouse.ErrDiskFull):
		return err
	case nodes.Trouble(err) != nil || errors.Is(err, control.ErrAway):
		return err
	case errors.Is(err, errPartGone): // it has left the S3 tier since the cut
		return jobs.Again(err)
	}
	return jobs.Fail("%s", err) // only operators see it
}

func (b *Backups) abandon(ctx context.Context, run *jobs.Run) error {
	if run.Job().Started.IsZero() { // the scratch folder may be another backup's
		return nil
	}
	if !b.config.isEmbedded() {
		shards, _ := b.config.Cluster.Reachable(ctx)
		_ = stopCopying(ctx, run, shards) // one that goes on only writes files that the next backup prunes
	}
	return b.tidy()
}

func (b *Backups) backUp(ctx context.Context, run *jobs.Run, order Order, id string) (Receipt, error) {
	receipt := Receipt{Destination: order.Destination}
	to, err := b.open(order)
	if err != nil {
		return receipt, err
	}
	earlier, err := readManifests(ctx, to)
	if err != nil {
		return receipt, err
	}
	t := taking{Config: b.config, run: run, to: to, meter: &meter{report: run.Progress}}
	seen := Destination{Address: to.String(), Backups: summaries(earlier), HarmfulRule: harmfulRule(ctx, to)}
	if t.Installation, err = b.claim(ctx, seen, earlier); err != nil {
		return receipt, err
	}
	stop, err := announce(ctx, to, id)
	if err != nil {
		return receipt, err
	}
	defer stop()
	if i := slices.IndexFunc(earlier, func(m manifest) bool { return m.Damage == "" }); i >= 0 {
		t.before = earlier[i]
	}
	if i := slices.IndexFunc(earlier, func(m manifest) bool { return m.ID == id && m.Damage == "" }); i >= 0 {
		t.manifest = earlier[i]
	} else if err := b.withScratch(func() error { return t.take(ctx, id, order.WithoutEvents) }); err != nil {
		return receipt, err
	}

	t.meter.begin("Deleting what no backup needs")
	var warnings []string
	if seen.HarmfulRule != "" {
		warnings = append(warnings, seen.HarmfulRule+", but even the newest backup needs files of any age")
	}
	if err := prune(ctx, to, id, order.Keep); err != nil {
		warnings = append(warnings, "older files were not all deleted: "+err.Error())
	}
	if receipt.Summary, receipt.Warning = t.Summary, strings.Join(warnings, "; "); receipt.Warning != "" {
		slog.Warn("a backup is complete, with a warning", "destination", to.String(), "warning", receipt.Warning)
	}
	remaining, err := readManifests(ctx, to)
	if err != nil {
		return receipt, err
	}
	seen.Backups = summaries(remaining)
	return receipt, b.ledger.note(ctx, seen)
}

// claim returns the server's installation, unless the destination has another's backups, which pruning would delete.
// From then on the destination may hold events, so it is noted.
func (b *Backups) claim(ctx context.Context, to Destination, earlier []manifest) (string, error) {
	installation := b.ledger.read().Installation
	if i := slices.IndexFunc(earlier, func(m manifest) bool { return m.Damage == "" && m.Installation != installation }); i >= 0 {
		return "", fmt.Errorf("%s has the backups of another Plimsoll, such as %s: restore one of those, or give another destination", to.Address, earlier[i].ID)
	}
	return installation, b.ledger.note(ctx, to)
}

// withScratch gives work an empty scratch folder.
func (b *Backups) withScratch(work func() error) error {
	if err := os.MkdirAll(filepath.Join(b.config.Data, scratchDir), 0o700); err != nil {
		return err
	}
	return errors.Join(work(), b.tidy())
}

func (b *Backups) tidy() error {
	return errors.Join(os.RemoveAll(b.config.Links), os.RemoveAll(filepath.Join(b.config.Data, scratchDir)))
}
