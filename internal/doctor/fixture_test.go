package doctor

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/control/storetest"
	"github.com/plimsoll/plimsoll/internal/engine"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/jobs"
	"github.com/plimsoll/plimsoll/internal/schema"
	"github.com/plimsoll/plimsoll/internal/spool"
)

func TestMain(m *testing.M) {
	engine.RunIfChild()
	os.Exit(m.Run())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wait(t *testing.T, what string, done func() bool) {
	t.Helper()
	for giveUp := time.Now().Add(2 * time.Minute); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(giveUp) {
			t.Fatal("gave up waiting for", what)
		}
	}
}

// fixture is a data folder with an engine that has a second disk, named cold.
type fixture struct {
	*testing.T
	config Config
	engine *engine.Engine
	owner  *clickhouse.Admin
}

const secondDisk = `<clickhouse><storage_configuration>
	<disks><cold><path>%s/</path></cold></disks>
	<policies><default><volumes><default><disk>default</disk></default><cold><disk>cold</disk></cold></volumes><move_factor>0</move_factor></default></policies>
</storage_configuration></clickhouse>`

func newConfig(t *testing.T) Config {
	data, ready := t.TempDir(), make(chan struct{})
	close(ready)
	store, err := control.Open(t.Context(), storetest.Location(t))
	must(t, err)
	folders := Folders{Data: data, Spool: filepath.Join(data, "spool"), Engine: filepath.Join(data, "clickhouse")}
	spooled, err := spool.Open(spool.Config{Dir: folders.Spool, MaxBytes: 1000, Signals: []event.Signal{event.Logs}, Logger: slog.Default()})
	must(t, err)
	t.Cleanup(func() { must(t, cmp.Or(spooled.Close(), store.Close())) })
	// The machine's own disk is no part of a test.
	return Config{Store: store, Spool: spooled, Ready: ready, Folders: folders, Every: time.Minute, Ignore: []string{"disk"}}
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{T: t, config: newConfig(t)}
	dir := f.config.Folders.Engine
	must(t, os.MkdirAll(filepath.Join(dir, "config.d"), 0o700))
	must(t, os.WriteFile(filepath.Join(dir, "config.d", "cold.xml"), fmt.Appendf(nil, secondDisk, filepath.Join(dir, "cold")), 0o600))
	library, err := engine.FindLibrary(t.Context(), os.Getenv("PLIMSOLL_ENGINE"), os.Stderr)
	must(t, err)
	f.engine, err = engine.New(engine.Config{Library: library, Dir: dir, Accounts: []engine.Account{
		{Name: "owner", Grants: []string{"ALL ON *.*"}},
		{Name: "migrator", Grants: schema.MigratorRole(clickhouse.DefaultDatabase).Grants},
		{Name: "modest", Grants: []string{"ALL ON " + clickhouse.DefaultDatabase + ".*", "SELECT ON system.mutations"}},
	}})
	must(t, err)
	ctx, stop := context.WithCancel(context.Background())
	stopped := make(chan error, 1)
	go func() { stopped <- f.engine.Run(ctx); stop() }()
	t.Cleanup(func() { stop(); must(t, <-stopped) })
	_, err = f.engine.Address(ctx)
	must(t, err)
	f.owner = f.as("owner").Entry()
	must(t, f.owner.Migrate(t.Context(), nil))
	return f
}

func (f *fixture) as(account string) *clickhouse.Cluster {
	cluster := clickhouse.NewCluster(clickhouse.Layout{Home: clickhouse.Endpoint{
		Address: f.engine.Address, Database: clickhouse.DefaultDatabase, User: account, Password: f.engine.Password(account),
	}})
	f.Cleanup(cluster.Close)
	return cluster
}

func (f *fixture) exec(statements ...string) {
	f.Helper()
	for _, sql := range statements {
		must(f.T, f.owner.Exec(f.Context(), clickhouse.Statement{Name: "test", SQL: sql}))
	}
}

func (f *fixture) text(sql string) (value string) {
	f.Helper()
	must(f.T, f.owner.Query(f.Context(), clickhouse.Statement{Name: "test", SQL: "SELECT ifNull(toString((" + sql + ")), '')"}, func(row clickhouse.Row) error {
		value = text(row, 0)
		return nil
	}))
	return value
}

func (f *fixture) doctor(account string) *Doctor {
	config := f.config
	config.Cluster, config.Account = f.as(account), account
	return open(f.T, config)
}

func open(t *testing.T, config Config) *Doctor {
	config.Jobs, config.Metrics = jobs.New(config.Store, nil), prometheus.NewRegistry()
	d, err := Open(t.Context(), config)
	must(t, err)
	t.Cleanup(d.system.close)
	return d
}

// expect runs the checks, and wants exactly these findings, each as "CHECK[/SUBJECT] SEVERITY". It returns all of their text.
func expect(t *testing.T, d *Doctor, want ...string) string {
	t.Helper()
	report, err := d.Examine(t.Context())
	must(t, err)
	var got []string
	for _, f := range report.Findings {
		if got = append(got, strings.TrimSuffix(f.Check+"/"+f.Subject, "/")+" "+string(f.Severity)); f.Summary == "" || f.Cause == "" || f.Remedy == "" {
			t.Errorf("a finding is incomplete: %+v", f)
		}
	}
	if !slices.Equal(got, want) {
		t.Fatalf("got the findings %q, want %q\n%+v", got, want, report)
	}
	return fmt.Sprintf("%+v", report.Findings)
}

func has(t *testing.T, text string, pieces ...string) {
	t.Helper()
	for _, piece := range pieces {
		if !strings.Contains(text, piece) {
			t.Errorf("%q is missing from %s", piece, text)
		}
	}
}
