package control

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"math/rand/v2"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	"github.com/plimsoll/plimsoll/internal/control/internal/rows"
)

const (
	postgresConnections = 16
	connectTimeout      = 5 * time.Second
	// Either end gives up on the other after three unanswered probes this far apart.
	probeSeconds  = 5
	silenceMillis = 4 * probeSeconds * 1000
	retryPause    = 200 * time.Millisecond
)

const (
	// The row of commitsCounter is the lock on writes.
	commitsCounter = "commits"
	// Each node has a counter that grows by a random step in each of its writes, so its value tells whether one committed.
	commitsOfPrefix = "commits of "
)

// IsPostgres reports whether a row store's location is a DSN, and not a path.
func IsPostgres(location string) bool {
	return strings.HasPrefix(location, "postgres://") || strings.HasPrefix(location, "postgresql://")
}

// postgres is a schema of a PostgreSQL database.
type postgres struct {
	*sql.DB
	// fresh keeps no connection, so none of its own is dead after an outage.
	fresh *sql.DB
	// stopping ends the wait for the outcome of a commit.
	stopping context.Context
	stop     context.CancelFunc
	// markCounter is this node's, and empty in another process.
	markCounter string
	dialledFrom atomic.Pointer[string]
}

func openPostgres(ctx context.Context, dsn string) (*postgres, error) {
	config, err := pgx.ParseConfig(dsn)
	if err != nil { // which may quote a part of the password
		return nil, errors.New("expected postgres://user:password@host:5432/database; percent-encode any of @ / ? # % in a password")
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, connectTimeout)
	probing := net.KeepAliveConfig{Enable: true, Idle: probeSeconds * time.Second, Interval: probeSeconds * time.Second, Count: 3}
	p, dialer := &postgres{}, net.Dialer{KeepAliveConfig: probing, Control: limitSilence}
	config.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		made, err := dialer.DialContext(ctx, network, address)
		if socket, isTCP := made.(*net.TCPConn); isTCP {
			p.dialledFrom.Store(new(socket.LocalAddr().(*net.TCPAddr).IP.String()))
		}
		return made, err
	}
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "plimsoll")
	connect := connector{stdlib.GetConnector(*config, stdlib.OptionAfterConnect(configureSession))}
	p.DB, p.fresh = sql.OpenDB(connect), sql.OpenDB(connect)
	p.fresh.SetMaxIdleConns(0)
	p.stopping, p.stop = context.WithCancel(ctx)
	p.SetMaxOpenConns(postgresConnections)
	p.SetMaxIdleConns(postgresConnections)
	return p, nil
}

// configureSession comes after connecting, since a pooler refuses these as parameters. A node that freezes in
// a transaction would keep all others from writing, so that too is given up on.
func configureSession(ctx context.Context, session *pgx.Conn) error {
	_, err := session.Exec(ctx, fmt.Sprintf(`SET client_encoding = 'UTF8'; SET default_transaction_isolation = 'read committed';
		SET tcp_keepalives_idle = %[1]d; SET tcp_keepalives_interval = %[1]d; SET tcp_keepalives_count = 3; SET tcp_user_timeout = %[2]d;
		SET idle_in_transaction_session_timeout = %[2]d;
		SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`, probeSeconds, silenceMillis))
	return err
}

func (p *postgres) Close() error {
	p.stop()
	return errors.Join(p.DB.Close(), p.fresh.Close())
}

func (p *postgres) migrate(ctx context.Context) error { return p.migrateWith(ctx, embedded) }

// migrateWith takes turns with the other nodes that are starting.
func (p *postgres) migrateWith(ctx context.Context, migrations fs.FS) error {
	var encoding string
	if err := p.QueryRowContext(ctx, "SHOW server_encoding").Scan(&encoding); err != nil {
		return err
	}
	if encoding != "UTF8" {
		return fmt.Errorf("its encoding is %s; create the database with ENCODING 'UTF8'", encoding)
	}
	session, err := p.Conn(ctx)
	if err != nil {
		return err
	}
	defer hangUp(session)
	if _, err := session.ExecContext(ctx, "SELECT pg_advisory_lock($1, hashtext(coalesce(current_schema(), '')))", migrationLock); err != nil {
		return err
	}
	if err := migrate(ctx, p.DB, goose.DialectPostgres, migrations, func() error {
		err := tryLock(ctx, session, "pg_try_advisory_lock", serverLock, "")
		if errors.Is(err, errLocked) {
			return errInUse
		}
		return err
	}); err != nil {
		return err
	}
	// An entry of an index holds at most 2,700 bytes here, which the words of an issue may pass.
	_, err = p.ExecContext(ctx, `DROP INDEX IF EXISTS issues_for_scans; CREATE INDEX IF NOT EXISTS issues_by_merge ON issues (project_id, merged_into, id)`)
	return err
}

// The driver prepares each statement once for a connection.
func (*postgres) statements(tx *sql.Tx) rows.DBTX { return tx }

// write takes turns with other processes, as SQLite does. What the server keeps in memory follows its result,
// so if the connection breaks during the commit it waits to learn what became of that.
func (p *postgres) write(ctx context.Context, tx *sql.Tx, work func() error) error {
	mark, err := p.takeTurn(ctx, rows.New(tx))
	if err == nil {
		err = work()
	}
	if err != nil {
		return err
	}
	if err = markAway(tx.Commit()); !errors.Is(err, ErrAway) || p.markCounter == "" {
		return err
	}
	slog.Warn("lost PostgreSQL during a commit; other writes wait until it tells the outcome", "cause", err)
	for ; p.stopping.Err() == nil; time.Sleep(retryPause) {
		if last, failure := p.lastMark(); failure == nil && last == mark {
			return nil
		} else if failure == nil {
			break
		}
	}
	return err
}

func (p *postgres) takeTurn(ctx context.Context, q *rows.Queries) (mark int64, err error) {
	if _, err := q.ReserveIDs(ctx, rows.ReserveIDsParams{Name: commitsCounter}); err != nil || p.markCounter == "" {
		return 0, err
	}
	return q.ReserveIDs(ctx, rows.ReserveIDsParams{Name: p.markCounter, Count: 1 + rand.Int64N(1<<20)})
}

// lastMark adds nothing, and so waits for the row if a lost transaction is still there.
func (p *postgres) lastMark() (int64, error) {
	return rows.New(p).ReserveIDs(p.stopping, rows.ReserveIDsParams{Name: p.markCounter})
}

// PostgreSQL keeps what is deleted in dead rows.
func (p *postgres) scrub(ctx context.Context) error {
	session, err := p.Conn(ctx)
	if err != nil {
		return err
	}
	defer hangUp(session)
	// Every read of a table would queue behind a long wait for its lock, as during pg_dump.
	var tables string
	err = session.QueryRowContext(ctx, `SELECT string_agg(quote_ident(tablename), ', '), set_config('lock_timeout', '1s', false)
		FROM pg_tables WHERE schemaname = current_schema()`).Scan(&tables, new(string))
	if err == nil {
		_, err = session.ExecContext(ctx, "VACUUM (FULL, ANALYZE) "+tables)
	}
	if refusal, is := errors.AsType[*pgconn.PgError](err); is && refusal.Code == "55P03" { // lock_not_available
		return ErrInUse
	}
	return err
}

// hangUp keeps a session, with its locks and settings, from going back to the pool.
func hangUp(session *sql.Conn) { _ = session.Raw(func(any) error { return driver.ErrBadConn }) }
