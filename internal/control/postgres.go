package control

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net"
	"strings"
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

// commitsCounter grows by a random step in each of the server's writes, so its value tells whether one committed. Its row is the lock.
const commitsCounter = "commits"

// IsPostgres reports whether a row store's location is a DSN, and not a path.
func IsPostgres(location string) bool {
	return strings.HasPrefix(location, "postgres://") || strings.HasPrefix(location, "postgresql://")
}

// postgres is a schema of a PostgreSQL database.
type postgres struct {
	*sql.DB
	// stopping ends the wait for the outcome of a commit.
	stopping context.Context
	stop     context.CancelFunc
	// claimed is this server's number among the claims, or 0 in another process.
	claimed int64
}

func openPostgres(ctx context.Context, dsn string) (*postgres, error) {
	config, err := pgx.ParseConfig(dsn)
	if err != nil { // which may quote a part of the password
		return nil, errors.New("expected postgres://user:password@host:5432/database; percent-encode any of @ / ? # % in a password")
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, connectTimeout)
	probing := net.KeepAliveConfig{Enable: true, Idle: probeSeconds * time.Second, Interval: probeSeconds * time.Second, Count: 3}
	config.DialFunc = (&net.Dialer{KeepAliveConfig: probing, Control: limitSilence}).DialContext
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "plimsoll")
	p := &postgres{DB: sql.OpenDB(connector{stdlib.GetConnector(*config, stdlib.OptionAfterConnect(configureSession))})}
	p.stopping, p.stop = context.WithCancel(ctx)
	p.SetMaxOpenConns(postgresConnections)
	p.SetMaxIdleConns(postgresConnections)
	return p, nil
}

// configureSession comes after connecting, since a pooler refuses these as parameters.
func configureSession(ctx context.Context, session *pgx.Conn) error {
	_, err := session.Exec(ctx, fmt.Sprintf(`SET client_encoding = 'UTF8'; SET default_transaction_isolation = 'read committed';
		SET tcp_keepalives_idle = %[1]d; SET tcp_keepalives_interval = %[1]d; SET tcp_keepalives_count = 3; SET tcp_user_timeout = %[2]d;
		SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`, probeSeconds, silenceMillis))
	return err
}

func (p *postgres) Close() error {
	p.stop()
	return p.DB.Close()
}

func (p *postgres) migrate(ctx context.Context) error {
	var encoding string
	if err := p.QueryRowContext(ctx, "SHOW server_encoding").Scan(&encoding); err != nil {
		return err
	}
	if encoding != "UTF8" {
		return fmt.Errorf("its encoding is %s; create the database with ENCODING 'UTF8'", encoding)
	}
	if err := migrate(ctx, p.DB, goose.DialectPostgres); err != nil {
		return err
	}
	// An entry of an index holds at most 2,700 bytes here, which the words of an issue may pass.
	_, err := p.ExecContext(ctx, `DROP INDEX IF EXISTS issues_for_scans; CREATE INDEX IF NOT EXISTS issues_by_merge ON issues (project_id, merged_into, id)`)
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
	if err = markAway(tx.Commit()); !errors.Is(err, ErrAway) || p.claimed == 0 {
		return err
	}
	slog.Warn("lost PostgreSQL during a commit; other writes wait until it tells the outcome", "cause", err)
	for ; p.stopping.Err() == nil; time.Sleep(retryPause) {
		// Adding nothing waits for the row, if the transaction is still there.
		if last, failure := rows.New(p).ReserveIDs(p.stopping, rows.ReserveIDsParams{Name: commitsCounter}); failure == nil && last == mark {
			return nil
		} else if failure == nil {
			break
		}
	}
	return err
}

// takeTurn refuses a server that another has succeeded.
func (p *postgres) takeTurn(ctx context.Context, q *rows.Queries) (mark int64, err error) {
	if p.claimed == 0 {
		return q.ReserveIDs(ctx, rows.ReserveIDsParams{Name: commitsCounter})
	}
	if mark, err = q.ReserveIDs(ctx, rows.ReserveIDsParams{Name: commitsCounter, Count: 1 + rand.Int64N(1<<20)}); err != nil {
		return 0, err
	}
	latest, err := q.Counter(ctx, claimsCounter)
	if err == nil && latest != p.claimed {
		err = errSucceeded
	}
	return mark, err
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
