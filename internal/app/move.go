package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"time"

	"github.com/plimsoll/plimsoll/internal/backup"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/doctor"
	"github.com/plimsoll/plimsoll/internal/moving"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// serverMark is the file that says that the events are in a ClickHouse server.
func (f folder) serverMark() string { return f.path("events-in-server") }

// exists is true if that cannot be told.
func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// mustMove reports whether the events have yet to move to the server. It refuses a start that would not show them all.
func (f folder) mustMove(config Config) (bool, error) {
	switch marked := exists(f.serverMark()); {
	case config.ClickHouse == "" && config.MoveEvents:
		return false, errors.New("--move-events needs --clickhouse")
	case config.ClickHouse == "" && marked:
		return false, fmt.Errorf("the events of %s are in a ClickHouse server: give --clickhouse, or delete %s to do without all that was stored there", f, f.serverMark())
	case config.ClickHouse == "" || marked || !exists(f.path("clickhouse/data")):
		return false, nil
	case !config.MoveEvents:
		return false, fmt.Errorf("%s has the events of the embedded ClickHouse: add --move-events to copy them to the server, or take that folder away to do without them", f.path("clickhouse"))
	}
	return true, nil
}

// newDeparting returns the embedded engine of a folder whose events are to move to a server, or else nil.
func newDeparting(ctx context.Context, config Config, progress io.Writer) (*storage, error) {
	if must, err := folder(config.Data).mustMove(config); !must {
		return nil, err
	}
	config.ClickHouse, config.Routing = "", Routing{}
	return newStorage(ctx, config, progress)
}

// hosting runs the embedded engine for as long as work takes, and closes the storage.
func (s *storage) hosting(ctx context.Context, work func(context.Context) error) (err error) {
	working, stop := context.WithCancel(ctx)
	hosted := make(chan error, 1)
	go func() {
		defer stop()
		hosted <- s.engine.Run(working)
	}()
	if _, err = s.engine.Address(working); err == nil {
		err = work(working)
	}
	s.close()
	stop()
	return cmp.Or(<-hosted, err)
}

// prepareStorage returns once ClickHouse is fit for use and has all the events, or ctx has ended.
// Until then nothing is loaded, so an embedded engine that they move from stays whole, and what arrives waits in the spool.
func (s *server) prepareStorage(ctx context.Context, check clickhouse.Check) error {
	move := moving.Move{Arrived: s.tiers.MoveNow}
	prepare := func(ctx context.Context) error {
		return s.storage.prepare(ctx, check, func(ctx context.Context) error {
			if err := s.settleEvents(ctx, &move); err != nil {
				return err
			}
			return s.adopt(ctx)
		})
	}
	if s.departing == nil {
		return prepare(ctx)
	}
	if err := s.departing.hosting(ctx, prepare); ctx.Err() == nil {
		return err
	}
	return nil
}

// settleEvents ties the folder to a ClickHouse server, once that has all the events.
func (s *server) settleEvents(ctx context.Context, move *moving.Move) (err error) {
	marked := exists(s.folder.serverMark())
	switch {
	case s.storage.engine != nil:
		return nil
	case s.departing != nil && !marked:
		if err = s.moveEvents(ctx, move); err != nil {
			err = fmt.Errorf("move the events: %w", err)
		}
	case !s.folder.hasLeftEvents():
		err = moving.CheckFinished(ctx, s.storage.cluster)
	}
	if err == nil && !marked {
		err = s.folder.writeLine(s.folder.serverMark(), time.Now().UTC().Format(time.RFC3339))
	}
	if err == nil && s.folder.hasLeftEvents() {
		err = moving.Finish(ctx, s.storage.cluster)
	}
	return err
}

func (s *server) moveEvents(ctx context.Context, move *moving.Move) error {
	unfinished, err := s.store.UnfinishedJobs(ctx)
	for _, job := range unfinished {
		if !job.Started.IsZero() && job.Kind != backup.Kind { // it would go on from statements and tables that stay behind
			err = fmt.Errorf("job %d (%s) is under way: start without --clickhouse, and let it end or cancel it", job.ID, job.Kind)
		}
	}
	if err != nil {
		return err
	}
	embedded := s.departing.cluster.Entry()
	if err := embedded.Migrate(ctx, schema.Migrations()); err != nil {
		return err
	}
	rows, err := move.Run(ctx, embedded, s.storage.cluster)
	if err == nil {
		slog.Info("the events have moved, and every checksum agrees", "rows", rows)
	}
	return err
}

func (f folder) hasLeftEvents() bool { return exists(f.serverMark()) && exists(f.path("clickhouse")) }

// checkLeftEvents keeps the old copy from being forgotten.
func (s *server) checkLeftEvents(context.Context) (doctor.Outcome, error) {
	if !s.folder.hasLeftEvents() {
		return doctor.Skip("there are none"), nil
	}
	return doctor.Found(doctor.Finding{
		Severity: doctor.Warning, Summary: "The data folder still has the events from before their move to the ClickHouse server.",
		Details: []string{s.folder.path("clickhouse")},
		Cause:   "They take space, and neither expiry nor erasure reaches them.",
		Remedy:  "Once the server has a backup, delete the folder `clickhouse` in the data folder, and what it had moved to S3.",
	}), nil
}
