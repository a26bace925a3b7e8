package app

import (
	"context"
	"time"

	"github.com/plimsoll/plimsoll/internal/backup"
	"github.com/plimsoll/plimsoll/internal/bucket"
)

// Backups is the schedule of backups, and the key to their buckets.
type Backups struct {
	To            string        `name:"backup-to" help:"A folder or s3://BUCKET/PREFIX to back up to regularly; off by default." placeholder:"DEST"`
	Every         time.Duration `name:"backup-every" help:"How often that is." default:"24h" placeholder:"DURATION"`
	Keep          int           `name:"backup-keep" help:"How many backups stay there; 0 keeps all." default:"7" placeholder:"N"`
	WithoutEvents bool          `name:"backup-without-events" help:"Leave the events of a ClickHouse server out of them."`
	Access        bucket.Access `embed:"" prefix:"backup-"`
}

func (s *server) wireBackups(ctx context.Context, config Config) (err error) {
	settings, links := config.Backups, ""
	if s.storage.engine != nil {
		links = s.folder.path("clickhouse/data/backup.tmp")
	}
	s.backups, err = backup.New(backup.Config{
		Data: config.Data, Version: s.version, SecretKey: config.SecretKey, Access: settings.Access,
		Schedule: backup.Schedule{Order: backup.Order{Destination: settings.To, Keep: settings.Keep, WithoutEvents: settings.WithoutEvents}, Every: settings.Every},
		Jobs:     s.jobs, Store: s.store, Spool: s.spools.Live(), Cluster: s.storage.cluster, Links: links,
		OpenRemote:   s.tiers.Open,
		AwaitSpooled: s.awaitBackable, Accounts: s.budgets.Settled,
	})
	if err == nil && s.nodes.Shared() {
		err = s.backups.Share(ctx)
	}
	if err != nil {
		return err
	}
	s.backups.Register(s.api)
	s.whenReady = append(s.whenReady, s.nodes.Leading(s.backups.RunSchedule))
	return nil
}

// awaitBackable returns once all that has been answered is in this node's spool or in ClickHouse, which are what a backup copies.
func (s *server) awaitBackable(ctx context.Context) error {
	if err := s.proxy.AwaitRecorded(ctx); err != nil || len(s.nodes.Peers()) == 0 {
		return err
	}
	return s.spools.Live().AwaitAllLoaded(ctx)
}
