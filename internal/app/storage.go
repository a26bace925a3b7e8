package app

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/engine"
	"github.com/plimsoll/plimsoll/internal/schema"
	"github.com/plimsoll/plimsoll/internal/spool"
	"github.com/plimsoll/plimsoll/internal/tiers"
)

// storage is ClickHouse, embedded or not, behind its accounts.
type storage struct {
	engine   *engine.Engine // nil for a server
	accounts []account      // the reader's and the writer's

	tiering *tiers.Settings // nil without a bucket
	volume  *tiers.Volume   // nil unless the engine has one

	cluster *clickhouse.Cluster
	shared  bool // other nodes may load into it
	writer  *clickhouse.Writer
	reader  *clickhouse.Reader
	urgent  *clickhouse.Reader // for the products' own customers

	console        *clickhouse.Console // for users' own SQL
	consoleAccount account
	adminUser      string
}

type account struct {
	clickhouse.Endpoint
	role   schema.Role
	create bool // it is ours to make, on a server
}

// newStorage connects to nothing yet.
func newStorage(ctx context.Context, config Config, progress io.Writer) (*storage, error) {
	s := &storage{}
	var (
		admin clickhouse.Endpoint
		err   error
	)
	if s.tiering, err = config.Tiers.settings(config.ClickHouse == ""); err != nil {
		return nil, err
	}
	if config.ClickHouse == "" {
		admin, err = s.embed(ctx, config, progress)
	} else {
		admin, err = s.useServer(config)
	}
	if err != nil {
		return nil, err
	}
	layout, err := config.Routing.layout(admin)
	if err != nil {
		return nil, err
	}
	s.cluster, s.shared, s.adminUser = clickhouse.NewCluster(layout), s.engine == nil && config.Database != "", admin.User
	for _, a := range []*account{&s.accounts[0], &s.accounts[1], &s.consoleAccount} {
		if s.router() != nil && !slices.Equal(a.Hosts, admin.Hosts) {
			return nil, fmt.Errorf("--clickhouse-%s: with several servers, give only user:password; --clickhouse-reads takes addresses", a.role.Name)
		}
		if a.Endpoint = a.On(s.cluster); s.cluster.Sharded() {
			a.role = a.role.OnCluster(admin.Database)
		}
	}
	limits := clickhouse.ReadLimits{Timeout: config.QueryTimeout, MemoryBytes: int64(config.QueryMemory), Threads: config.QueryThreads}
	s.reader, s.writer = clickhouse.NewReader(s.accounts[0].Endpoint, limits), clickhouse.NewWriter(s.accounts[1].Endpoint)
	s.urgent = clickhouse.NewUrgentReader(s.accounts[0].Endpoint, limits)
	limits.MemoryBytes /= 2
	s.console = clickhouse.NewConsole(s.consoleAccount.Endpoint, limits)
	return s, nil
}

func (s *storage) embed(ctx context.Context, config Config, progress io.Writer) (admin clickhouse.Endpoint, err error) {
	library, err := engine.FindLibrary(ctx, config.Engine, progress)
	if err != nil {
		return admin, err
	}
	const database = clickhouse.DefaultDatabase
	roles := []schema.Role{schema.ReaderRole(database), schema.WriterRole(database), schema.MigratorRole(database), schema.ConsoleRole(database)}
	roles[2].Grants = append(roles[2].Grants, schema.DefinerRole(roles[0].Name).Grants...)
	if config.MoveEvents {
		roles[2].Grants = append(roles[2].Grants, clickhouse.SendGrants...)
	}
	engineConfig := engine.Config{Library: library, Dir: folder(config.Data).path("clickhouse")}
	if err := s.addBucket(&engineConfig, &roles[2]); err != nil {
		return admin, err
	}
	for _, role := range roles {
		engineConfig.Accounts = append(engineConfig.Accounts, engine.Account{Name: role.Name, Grants: role.Grants, RowFilters: role.RowFilters})
	}
	if s.engine, err = engine.New(engineConfig); err != nil {
		return admin, err
	}
	as := func(role schema.Role) clickhouse.Endpoint {
		return clickhouse.Endpoint{Address: s.engine.Address, Database: database, User: role.Name, Password: s.engine.Password(role.Name)}
	}
	s.accounts = []account{{Endpoint: as(roles[0]), role: roles[0]}, {Endpoint: as(roles[1]), role: roles[1]}}
	s.consoleAccount = account{Endpoint: as(roles[3]), role: roles[3]}
	return as(roles[2]), nil
}

func (s *storage) useServer(config Config) (admin clickhouse.Endpoint, err error) {
	if admin, err = clickhouse.ParseDSN(config.ClickHouse); err != nil {
		return admin, fmt.Errorf("--clickhouse: %w", err)
	}
	for i, role := range []schema.Role{schema.ReaderRole(admin.Database), schema.WriterRole(admin.Database), schema.ConsoleRole(admin.Database)} {
		a := account{role: role}
		switch given := []string{config.ClickHouseReader, config.ClickHouseWriter, config.ClickHouseConsole}[i]; {
		case strings.Contains(given, "://"):
			a.Endpoint, err = clickhouse.ParseDSN(given)
			a.Database = admin.Database
		case given != "":
			user, password, _ := strings.Cut(given, ":")
			a.Endpoint = admin.As(user, password)
		default:
			a.Endpoint, a.create = admin.As(admin.Database+"_"+role.Name, ""), true
			a.Password = derivePassword(config.SecretKey, a.User)
		}
		if err != nil {
			return admin, fmt.Errorf("--clickhouse-%s: %w", role.Name, err)
		}
		s.accounts = append(s.accounts, a)
	}
	s.accounts, s.consoleAccount = s.accounts[:2], s.accounts[2]
	return admin, nil
}

func derivePassword(key, user string) string {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte("clickhouse account " + user))
	return fmt.Sprintf("%x", mac.Sum(nil))
}

func (s *storage) countQueries(metrics *prometheus.Registry) {
	for purpose, queries := range map[string]func() int64{
		"operators": s.reader.Queries, "customers": s.urgent.Queries, "loading": s.writer.Queries, "sql": s.console.Queries,
	} {
		metrics.MustRegister(prometheus.NewCounterFunc(prometheus.CounterOpts{
			Name: "plimsoll_clickhouse_queries_total", Help: "Queries sent to ClickHouse, by what they were for.", ConstLabels: prometheus.Labels{"for": purpose},
		}, func() float64 { return float64(queries()) }))
	}
}

func (s *storage) close() {
	s.reader.Close()
	s.urgent.Close()
	s.console.Close()
	s.writer.Close()
	s.cluster.Close()
}

// router is nil unless there is a choice of where rows go.
func (s *storage) router() spool.Router {
	if s.cluster.Destinations() == 0 {
		return nil
	}
	return s.cluster
}

// prepare migrates and checks the servers and then runs last, again and again while ClickHouse is away.
func (s *storage) prepare(ctx context.Context, check clickhouse.Check, last func(context.Context) error) error {
	for retry := (spool.Retry{}); ; {
		err := s.cluster.Prepare(ctx, check)
		if err == nil {
			err = s.cluster.CheckPins(ctx)
		}
		if err == nil {
			err = last(ctx)
		}
		if err == nil || ctx.Err() != nil {
			return nil
		}
		if !clickhouse.Transient(err) && !errors.Is(err, control.ErrAway) {
			return fmt.Errorf("cannot use ClickHouse: %w", err)
		}
		retry.Wait(ctx, slog.Default(), "waiting for ClickHouse; what is sent meanwhile stays in the spool", err)
	}
}

// check makes our accounts on each server and runs the probes. If a server denies any of that, it writes what an
// administrator must run to the file instructions.
func (s *storage) check(instructions string, probeServer, probeRoute func(context.Context) error) clickhouse.Check {
	advise := func(err error) error {
		if s.engine != nil || !errors.Is(err, clickhouse.ErrDenied) && !errors.Is(err, errUnconfined) {
			return err
		}
		if failure := writeStatements(instructions, append(s.accounts[0].statements(), s.accounts[1].statements()...)); failure != nil {
			return errors.Join(err, failure)
		}
		where := ""
		if s.router() != nil {
			where = " on every server"
		}
		return fmt.Errorf("have an administrator run %s%s, and name those accounts with --clickhouse-reader and --clickhouse-writer (%w)", instructions, where, err)
	}
	return clickhouse.Check{
		Server: func(ctx context.Context, admin *clickhouse.Admin) error {
			if err := ensureAccounts(ctx, admin, s.accounts...); err != nil {
				return advise(err)
			}
			return advise(probeServer(ctx))
		},
		Route: func(ctx context.Context) error { return advise(probeRoute(ctx)) },
	}
}

func ensureAccounts(ctx context.Context, admin *clickhouse.Admin, accounts ...account) (err error) {
	for _, a := range accounts {
		if a.create && err == nil {
			err = admin.EnsureAccount(ctx, a.User, a.Password, a.role)
		}
	}
	return err
}

// statements are those with which an administrator sets the account up.
func (a account) statements() (statements []string) {
	if a.create {
		statements = append(statements, fmt.Sprintf("CREATE USER %s IDENTIFIED BY 'choose a password'", a.User))
	}
	return append(statements, a.role.Statements(a.User)...)
}

func writeStatements(path string, statements []string) error {
	return os.WriteFile(path, []byte(strings.Join(statements, ";\n")+";\n"), 0o600)
}
