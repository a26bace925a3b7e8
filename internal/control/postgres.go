package control

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	"github.com/plimsoll/plimsoll/internal/control/internal/rows"
)

const (
	postgresConnections = 16
	connectTimeout      = 5 * time.Second
	// Either end gives up on the other after three unanswered probes this far apart.
	probeSeconds = 5
	retryPause   = 200 * time.Millisecond
)

// commitsCounter grows by a random step in each write. Its row is the lock, and its value tells whether a write was the last to commit.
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
}

func openPostgres(dsn string) (*postgres, error) {
	config, err := pgx.ParseConfig(dsn)
	if err != nil { // which may quote a part of the password
		return nil, errors.New("expected postgres://user:password@host:5432/database, with libpq's parameters; percent-encode any of @ / ? # % in a password")
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, connectTimeout)
	probing := net.KeepAliveConfig{Enable: true, Idle: probeSeconds * time.Second, Interval: probeSeconds * time.Second, Count: 3}
	config.DialFunc = (&net.Dialer{KeepAliveConfig: probing}).DialContext
	for name, value := range map[string]any{
		"application_name": "plimsoll", "client_encoding": "UTF8", "synchronous_commit": "on", "default_transaction_isolation": "read committed",
		"tcp_keepalives_idle": probeSeconds, "tcp_keepalives_interval": probeSeconds, "tcp_keepalives_count": 3,
	} {
		config.RuntimeParams[name] = cmp.Or(config.RuntimeParams[name], fmt.Sprint(value))
	}
	p := &postgres{DB: sql.OpenDB(connector{stdlib.GetConnector(*config)})}
	p.stopping, p.stop = context.WithCancel(context.Background())
	p.SetMaxOpenConns(postgresConnections)
	p.SetMaxIdleConns(postgresConnections)
	return p, nil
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
	mark, err := rows.New(tx).ReserveIDs(ctx, rows.ReserveIDsParams{Name: commitsCounter, Count: 1 + rand.Int64N(1<<20)})
	if err == nil {
		err = work()
	}
	if err != nil {
		return err
	}
	if err = markAway(tx.Commit()); !errors.Is(err, ErrAway) {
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

// PostgreSQL keeps what is deleted in dead rows, and in the samples of its statistics.
func (p *postgres) scrub(ctx context.Context) error {
	var tables string
	err := p.QueryRowContext(ctx, "SELECT string_agg(quote_ident(tablename), ', ') FROM pg_tables WHERE schemaname = current_schema()").Scan(&tables)
	if err == nil {
		_, err = p.ExecContext(ctx, "VACUUM (FULL, ANALYZE) "+tables)
	}
	return err
}
