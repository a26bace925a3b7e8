package app

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/plimsoll/plimsoll/internal/bucket"
	"github.com/plimsoll/plimsoll/internal/engine"
	"github.com/plimsoll/plimsoll/internal/schema"
	"github.com/plimsoll/plimsoll/internal/tiers"
)

// Tiers is the settings of the bucket that older data moves to.
type Tiers struct {
	Bucket   string        `name:"s3-bucket" help:"Move older data to this bucket, given as s3://NAME/PREFIX." placeholder:"URL"`
	After    tiers.Age     `name:"s3-after" help:"How long after its end a day moves to the bucket; never brings all back." default:"7d" placeholder:"AGE"`
	Cache    Size          `name:"s3-cache" help:"The local disk for what was last read from the bucket." default:"4GiB" placeholder:"SIZE"`
	Access   bucket.Access `embed:"" prefix:"s3-"`
	TakeOver string        `name:"s3-take-over" help:"Make a moved or copied data folder the owner of its objects, with the code that its log gives." placeholder:"CODE"`
}

// ClickHouse caches pieces of up to 32 MiB.
const leastCache = 64 << 20

// settings returns nil without a bucket.
func (t Tiers) settings(embedded bool) (*tiers.Settings, error) {
	if t.Bucket == "" {
		return nil, nil
	}
	if t.Cache < leastCache {
		return nil, errors.New("--s3-cache must be at least 64MiB")
	}
	location, err := bucket.Parse(t.Bucket)
	if err != nil {
		return nil, fmt.Errorf("--s3-bucket: %w", err)
	}
	address, err := t.Access.URL(location)
	if err != nil {
		return nil, fmt.Errorf("--s3-endpoint and --s3-region: %w", err)
	}
	settings := &tiers.Settings{Location: location, URL: address.String(), Region: t.Access.Region, After: t.After, CacheBytes: int64(t.Cache), TakeOver: t.TakeOver}
	if settings.Bucket, err = bucket.Open(t.Bucket, t.Access); err != nil && (embedded || !errors.Is(err, bucket.ErrNoCredentials)) {
		return nil, fmt.Errorf("--s3-access-key, --s3-secret-key and --s3-role: %w", err)
	}
	return settings, nil
}

// volumeFolder is in the engine's.
const volumeFolder = "s3"

// addBucket gives the embedded engine its bucket, if there is one.
func (s *storage) addBucket(config *engine.Config, admin *schema.Role) (err error) {
	dir := filepath.Join(config.Dir, volumeFolder)
	if s.tiering == nil {
		return tiers.RefuseIfInUse(dir)
	}
	if s.volume, err = tiers.OpenVolume(dir, *s.tiering); err == nil {
		config.Bucket, admin.Grants = s.volume.ForEngine(), append(admin.Grants, tiers.SettleGrant)
	}
	return err
}

func (s *storage) newTiers(data folder) *tiers.Tiers {
	return tiers.New(tiers.Config{
		Settings: s.tiering, Embedded: s.engine != nil, Volume: s.volume,
		VolumeDir: filepath.Join(data.path("clickhouse"), volumeFolder), Cluster: s.cluster, Writes: s.writer.Queries, Instructions: data.path("clickhouse-storage.xml"),
	})
}

func (s *server) wireTiers() {
	s.tiers.Register(s.api, s.ready)
	s.whenReady = append(s.whenReady, s.nodes.Leading(s.tiers.Run), func(ctx context.Context) { s.tiers.Release(ctx, s.spool, s.store) })
}
