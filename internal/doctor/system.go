package doctor

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
)

// limits are past what a healthy server shows.
type limits struct {
	cancelledQuery, longQuery time.Duration
	inactivePart              time.Duration
	idleMutation              time.Duration
	spoolLag                  time.Duration
	strayAge                  time.Duration
	strayBytes                int64
	partsInPartition          int64
}

var defaultLimits = limits{
	cancelledQuery: 10 * time.Minute, longQuery: time.Hour, inactivePart: time.Hour, idleMutation: time.Hour,
	spoolLag: 5 * time.Minute, strayAge: time.Hour, strayBytes: 1 << 30,
	partsInPartition: 300, // by default ClickHouse slows inserts at 1,000, and refuses them at 3,000
}

// system reads system tables, on every server that is up.
type system struct {
	cluster *clickhouse.Cluster
	table   func(name string) string
	host    string // SQL for the server that a row is from, if that has no address in a cluster

	mu       sync.Mutex
	watchers map[*clickhouse.Admin]*clickhouse.Admin
}

func newSystem(cluster *clickhouse.Cluster) *system {
	return &system{
		cluster: cluster, table: func(name string) string { return "system." + name }, host: "hostName()",
		watchers: map[*clickhouse.Admin]*clickhouse.Admin{},
	}
}

func (s *system) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, watcher := range s.watchers {
		watcher.Close()
	}
}

func (s *system) watcherOf(admin *clickhouse.Admin) *clickhouse.Admin {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.watchers[admin] == nil {
		s.watchers[admin] = admin.Watcher()
	}
	return s.watchers[admin]
}

// read runs SQL in which $table is a system table, $host a row's server and $ours the rows about our database.
func (s *system) read(ctx context.Context, table, sql string, visit func(clickhouse.Row)) error {
	shards, _ := s.cluster.Reachable(ctx) // the others have a finding of their own
	for _, shard := range shards {
		for _, replica := range shard.Replicas {
			statement, host, address := clickhouse.Statement{Name: "doctor-" + table}, s.host, ""
			if shard.Name != "" { // several servers may have one host name
				address = replica.Address(ctx)
				host = "materialize(" + statement.Parameters.Text(address) + ")"
			}
			statement.SQL = strings.NewReplacer("$table", s.table(table), "$host", host, "$ours", "database = "+statement.Parameters.Text(replica.Database())).Replace(sql)
			err := s.watcherOf(replica).Read(ctx, statement, func(row clickhouse.Row) error { visit(row); return nil })
			if err != nil && address != "" {
				return fmt.Errorf("%s: %w", address, err)
			} else if err != nil {
				return err
			}
		}
	}
	return nil
}

func text(row clickhouse.Row, column int) string { return string(row.Text(column)) }

func seconds(row clickhouse.Row, column int) time.Duration {
	return time.Duration(row.Int(column)) * time.Second
}

// on names the replica of a detail, unless there is only the embedded engine.
func (d *Doctor) on(host string) string {
	if d.isEmbedded() {
		return ""
	}
	return " on " + host
}

func (d *Doctor) isEmbedded() bool { return d.config.Folders.Engine != "" }

// restart is advice to restart ClickHouse.
func (d *Doctor) restart() string {
	if d.isEmbedded() {
		return "restart Plimsoll, which restarts its ClickHouse and loses nothing"
	}
	return "restart that ClickHouse server; what is sent meanwhile waits in the spool"
}

func (d *Doctor) engineLog() string {
	if d.isEmbedded() {
		return "`clickhouse/clickhouse.log` in the data folder"
	}
	return "ClickHouse's error log"
}

const (
	reachability = "clickhouse"
	pingTimeout  = 5 * time.Second
)

func (d *Doctor) checkClickHouse(ctx context.Context) (Outcome, error) {
	ctx, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	version, err := d.system.version(ctx)
	if err != nil {
		finding := Finding{
			Severity: Critical, Summary: "ClickHouse does not answer.", Details: []string{err.Error()},
			Cause:  "It is down, hung or cut off, or refuses the account. Searches and alerts fail meanwhile, and what is sent waits in the spool.",
			Remedy: "See that the server of --clickhouse runs, can be reached from this machine and accepts the password.",
		}
		if d.isEmbedded() {
			finding.Cause = "The embedded engine is hung or keeps stopping, as it does without memory or disk. Searches and alerts fail meanwhile, and what is sent waits in the spool."
			finding.Remedy = "Read the end of " + d.engineLog() + ". If it is hung, " + d.restart() + "."
		}
		return Found(finding), nil
	}
	select {
	case <-d.config.Ready:
		return Outcome{Note: "version " + version}, nil
	case <-ctx.Done():
		return Found(Finding{
			Severity: Critical, Summary: "ClickHouse answers, but is not ready for use.",
			Cause:  "Its tables are being loaded or migrated, or the start-up probe cannot write. Searches fail meanwhile, and what is sent waits in the spool.",
			Remedy: "Wait if the server has just been started or upgraded. Otherwise its log says what it waits for.",
		}), nil
	}
}

// version asks a server that is thought to be up, if there is one.
func (s *system) version(ctx context.Context) (version string, err error) {
	asked := s.cluster.Entry()
	if shards, _ := s.cluster.Reachable(ctx); len(shards) > 0 {
		asked = shards[0].Admin
	}
	err = s.watcherOf(asked).Read(ctx, clickhouse.Statement{Name: "doctor-ping", SQL: "SELECT version()"}, func(row clickhouse.Row) error {
		version = text(row, 0)
		return nil
	})
	if errors.Is(err, clickhouse.ErrTimeout) {
		return "", fmt.Errorf("no answer within %v", pingTimeout)
	}
	return version, err
}
