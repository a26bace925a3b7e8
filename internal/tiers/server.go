package tiers

import (
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/template"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/engine"
)

// What a ClickHouse server's configuration must name.
const serverPolicy, serverDisk = "plimsoll", "plimsoll_s3"

// serverFolder is where a server's objects go, under the prefix.
const serverFolder = "server"

//go:embed server.xml.tmpl
var serverTemplate string

// serverConfiguration holds no secret: ClickHouse takes its key from its own environment.
func serverConfiguration(settings Settings) string {
	var text strings.Builder
	_ = template.Must(template.New("").Parse(serverTemplate)).Execute(&text, map[string]any{ // which a builder cannot fail
		"Policy": serverPolicy, "Disk": serverDisk, "Volume": engine.BucketDisk,
		"Endpoint": settings.URL + serverFolder + "/", "Region": settings.Region, "CacheBytes": settings.CacheBytes,
	})
	return text.String()
}

const (
	verifyTimeout  = time.Minute
	verifyInterval = time.Hour
)

// keepVerifying checks each ClickHouse server's configuration at the start, every hour, and when a move has failed.
func (t *Tiers) keepVerifying(ctx context.Context) {
	for pause := busyInterval; ; {
		next := verifyInterval
		err := onEach(t.servers(ctx), func(s server) error { return t.verify(ctx, s) })
		if err == nil {
			pause = busyInterval
			t.problems.set(ofLink)
		} else if next, pause = pause, min(2*pause, time.Minute); ctx.Err() == nil && !errors.Is(err, clickhouse.ErrUnavailable) {
			t.problems.set(ofLink, t.serverProblem(err))
		}
		select {
		case <-time.After(next):
		case <-t.doubts:
		case <-ctx.Done():
			return
		}
	}
}

func (t *Tiers) serverProblem(err error) BucketProblem {
	switch {
	case errors.Is(err, clickhouse.ErrBucket) || errors.Is(err, clickhouse.ErrTimeout):
		return BucketProblem{"unreachable", true, fmt.Sprintf("ClickHouse cannot use the bucket: %v.", err),
			"Check the S3 service, and the endpoint and key in ClickHouse's configuration and environment."}
	case errors.Is(err, clickhouse.ErrDenied):
		return BucketProblem{"misconfigured", false, fmt.Sprintf("Nothing moves to the bucket: %v.", err),
			"Grant the DSN's account SELECT on system.parts, system.disks and system.storage_policies."}
	}
	remedy := fmt.Sprintf("Put %s in ClickHouse's config.d folder; plimsoll storage --xml prints it too.", t.config.Instructions)
	if failure := os.WriteFile(t.config.Instructions, []byte(serverConfiguration(*t.config.Settings)), 0o600); failure != nil {
		remedy = "Put what plimsoll storage --xml prints in ClickHouse's config.d folder."
	}
	return BucketProblem{"misconfigured", false, fmt.Sprintf("Nothing moves to the bucket: %v.", err), remedy}
}

// verify checks the policy, sends a row through it, and only then gives it to the tables.
func (t *Tiers) verify(ctx context.Context, s server) (err error) {
	before, _ := t.verified.LoadOrStore(s.Admin, false)
	defer func() { t.verified.Store(s.Admin, err == nil) }()
	ctx, cancel := context.WithTimeout(ctx, verifyTimeout)
	defer cancel()
	if err := verifyPolicy(ctx, s.Admin); err != nil {
		return err
	}
	if err := t.sendProbe(ctx, s.Admin); err != nil || before == true {
		return err
	}
	for _, m := range movables() {
		sql := fmt.Sprintf("ALTER TABLE %s MODIFY SETTING storage_policy = '%s'", m.table.Name, serverPolicy)
		if err := s.Exec(ctx, clickhouse.Statement{Name: "tier-policy", SQL: sql}); err != nil {
			return err
		}
	}
	return nil
}

func verifyPolicy(ctx context.Context, admin *clickhouse.Admin) error {
	s := clickhouse.Statement{Name: "tier-verify"}
	s.SQL = fmt.Sprintf(`SELECT volume_name, disks, toUInt8(prefer_not_to_merge), move_factor = 0, volume_priority
FROM system.storage_policies WHERE policy_name = %s ORDER BY volume_priority`, s.Parameters.Text(serverPolicy))
	var volumes []string
	err := admin.Query(ctx, s, func(row clickhouse.Row) error {
		volumes = append(volumes, string(row.Text(0)))
		switch disks := row.Texts(1); {
		case string(row.Text(0)) != engine.BucketDisk:
		case len(disks) != 1 || string(disks[0]) != serverDisk:
			return fmt.Errorf("the volume %s of ClickHouse's policy %s must have the one disk %s", engine.BucketDisk, serverPolicy, serverDisk)
		case row.Int(2) == 0 || row.Int(3) == 0:
			return fmt.Errorf("ClickHouse's policy %s must have prefer_not_to_merge on the volume %s, and a move_factor of 0", serverPolicy, engine.BucketDisk)
		}
		return nil
	})
	switch {
	case err != nil:
		return err
	case len(volumes) == 0:
		return fmt.Errorf("ClickHouse has no storage policy %s", serverPolicy)
	case !slices.Equal(volumes, []string{"default", engine.BucketDisk}):
		return fmt.Errorf("ClickHouse's policy %s must have the volumes default and %s, in that order", serverPolicy, engine.BucketDisk)
	}
	s = clickhouse.Statement{Name: "tier-verify"}
	s.SQL = fmt.Sprintf("SELECT toUInt8(is_remote), cache_path != '' FROM system.disks WHERE name = %s", s.Parameters.Text(serverDisk))
	return admin.Query(ctx, s, func(row clickhouse.Row) error {
		if row.Int(0) == 0 || row.Int(1) == 0 {
			return fmt.Errorf("ClickHouse's disk %s must be a cache of a disk in S3", serverDisk)
		}
		return nil
	})
}

// sendProbe moves a row to the bucket and reads it from there.
func (t *Tiers) sendProbe(ctx context.Context, admin *clickhouse.Admin) (err error) {
	const drop = "DROP TABLE IF EXISTS tier_probe SYNC"
	run := func(s clickhouse.Statement, visit func(clickhouse.Row) error) {
		if s.Name = "tier-probe"; err == nil {
			err = admin.Query(ctx, s, visit)
		}
	}
	word, found := rand.Text(), false
	insert := clickhouse.Statement{}
	insert.SQL = "INSERT INTO tier_probe SELECT " + insert.Parameters.Text(word)
	for _, s := range []clickhouse.Statement{
		{SQL: drop},
		{SQL: fmt.Sprintf("CREATE TABLE tier_probe (word String) ENGINE = MergeTree ORDER BY () SETTINGS storage_policy = '%s'", serverPolicy)},
		insert,
		{SQL: fmt.Sprintf("ALTER TABLE tier_probe MOVE PARTITION ID 'all' TO VOLUME '%s'", engine.BucketDisk)},
	} {
		run(s, nil)
	}
	run(clickhouse.Statement{SQL: "SELECT word FROM tier_probe SETTINGS enable_filesystem_cache = 0"}, func(row clickhouse.Row) error {
		found = string(row.Text(0)) == word
		return nil
	})
	if err == nil && !found {
		err = errors.New("a row that was moved to the bucket is not found as it was written")
	}
	misplaced := err == nil && t.isFolderEmpty(ctx)
	run(clickhouse.Statement{SQL: drop}, nil)
	if misplaced {
		return fmt.Errorf("ClickHouse's disk %s does not write to %s%s/", serverDisk, t.config.Settings.URL, serverFolder)
	}
	return err
}

// isFolderEmpty is false if that cannot be told.
func (t *Tiers) isFolderEmpty(ctx context.Context) bool {
	b := t.config.Settings.Bucket
	if b == nil {
		return false
	}
	for range b.List(ctx, serverFolder+"/") {
		return false
	}
	return true
}
