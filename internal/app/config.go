package app

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/plimsoll/plimsoll/internal/channels"
	"github.com/plimsoll/plimsoll/internal/intake/kafka"
	"github.com/plimsoll/plimsoll/internal/pipelines"
)

// Config is the server's settings. Its tags are their only definition: flags, variables and keys of the
// configuration file all come from them.
type Config struct {
	Data       string `help:"The data folder; by default a fixed one for each user." placeholder:"DIR"`
	Listen     string `help:"The address for HTTP." default:"127.0.0.1:4318" placeholder:"ADDR"`
	GRPCListen string `help:"The address for OTLP over gRPC; empty turns it off." default:"127.0.0.1:4317" placeholder:"ADDR"`
	Demo       bool   `help:"Fill a project of its own with a made-up shop's logs, traces, metrics, errors, LLM calls and customer activity, and keep them coming."`

	PublicURL      PublicURL `help:"The address at which people reach the server, which begins every link." placeholder:"URL"`
	TrustedProxies Networks  `help:"The addresses and ranges whose X-Forwarded headers are believed, separated by commas." sep:"none" placeholder:"LIST"`
	TLSCert        string    `help:"A PEM file of the certificate and its chain, for HTTP, gRPC, --sql-listen and --syslog-tls; read again when it changes." placeholder:"FILE"`
	TLSKey         string    `help:"A PEM file of the certificate's private key." placeholder:"FILE"`

	OIDC OIDC `embed:"" prefix:"oidc-"`

	Syslog Syslog `embed:"" prefix:"syslog-"`

	SMTP      channels.SMTP      `embed:"" prefix:"smtp-"`
	Heartbeat channels.Heartbeat `embed:"" prefix:"heartbeat-"`

	Kafka       Objects[kafka.Source] `help:"Kafka sources, as a list; the flags below make one more." sep:"none" placeholder:"LIST"`
	KafkaSource kafka.Source          `embed:"" prefix:"kafka-"`

	IngestKey  string `help:"Presets the first ingest key." placeholder:"KEY"`
	AdminToken string `help:"Presets the admin token." placeholder:"TOKEN"`
	SecretKey  string `help:"The key that encrypts LLM providers' API keys and channels' secrets and signs customers' tokens and webhooks, and that the passwords of ClickHouse accounts derive from; by default generated into the data folder." placeholder:"KEY"`

	Database string `help:"Keep the row store in this PostgreSQL database instead of the data folder; one that is there is moved." placeholder:"DSN"`
	Node     Node   `embed:""`

	Engine           string `help:"The path of libchdb.so; by default beside the binary, or downloaded once." placeholder:"FILE"`
	ClickHouse       string `name:"clickhouse" help:"Use this ClickHouse server or cluster instead of the embedded one." placeholder:"DSN"`
	ClickHouseReader string `name:"clickhouse-reader" help:"An existing account for reads, as user:password or a DSN." placeholder:"ACCOUNT"`
	ClickHouseWriter string `name:"clickhouse-writer" help:"An existing account for inserts, as user:password or a DSN." placeholder:"ACCOUNT"`

	Routing    Routing `embed:"" prefix:"clickhouse-"`
	MoveEvents bool    `help:"First copy the events of the embedded ClickHouse to that of --clickhouse, unless that has been done."`

	ClickHouseConsole string `name:"clickhouse-console" help:"An existing account for users' own SQL, as user:password or a DSN." placeholder:"ACCOUNT"`
	SQLListen         string `name:"sql-listen" help:"The address at which analysts' tools speak ClickHouse's native protocol; off by default." placeholder:"ADDR"`

	Pipelines Objects[pipelines.Config] `help:"Pipelines of projects, as a list in YAML or JSON; see the documentation of pipelines." sep:"none" placeholder:"LIST"`

	IgnoreExceptions bool `help:"Make no errors of the exceptions in spans and logs."`

	OutboundAllow Networks      `help:"The loopback and private addresses and ranges at which an LLM provider or a webhook may be, separated by commas." sep:"none" placeholder:"LIST"`
	LLMTimeout    time.Duration `name:"llm-timeout" help:"How long a proxied LLM call may go without a byte moving." default:"15m" placeholder:"DURATION"`

	Tiers   Tiers   `embed:""`
	Backups Backups `embed:""`
	Disk    Disk    `embed:""`
	Health  Health  `embed:""`
	Tracing Tracing `embed:""`

	SpoolSize    Size          `help:"The most that may wait on disk for ClickHouse, besides a reserve for the usage of LLM calls." default:"8GiB" placeholder:"SIZE"`
	ExportSize   Size          `help:"The most that the files of one project's exports may take together." default:"10GiB" placeholder:"SIZE"`
	QueryMemory  Size          `help:"The memory of all running queries together; users' own SQL has half as much again." default:"1GiB" placeholder:"SIZE"`
	QueryThreads int           `help:"The threads of one query; by default one for each core here, up to 16." placeholder:"N"`
	QueryTimeout time.Duration `help:"How long a query may run." default:"30s" placeholder:"DURATION"`

	MetricsMemory Size `help:"The memory for a copy of the latest samples of metrics, with the embedded ClickHouse." default:"192MiB" placeholder:"SIZE"`
}

// Size is a number of bytes, written like 512MiB or 8GB.
type Size int64

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Size) UnmarshalText(text []byte) error {
	bytes, err := humanize.ParseBytes(string(text))
	if err != nil || bytes == 0 || bytes > humanize.PiByte {
		return fmt.Errorf("%q is not a size; try 512MiB or 8GiB", text)
	}
	*s = Size(bytes)
	return nil
}

// complete checks c and fills in the defaults that depend on the machine.
func (c *Config) complete() error {
	switch {
	case c.QueryTimeout <= 0 || c.QueryThreads < 0:
		return errors.New("--query-timeout and --query-threads must be positive")
	case c.LLMTimeout <= 0:
		return errors.New("--llm-timeout must be positive")
	case c.ClickHouse == "" && c.ClickHouseReader+c.ClickHouseWriter != "":
		return errors.New("--clickhouse-reader and --clickhouse-writer need --clickhouse")
	case c.ClickHouse == "" && c.ClickHouseConsole != "":
		return errors.New("--clickhouse-console needs --clickhouse")
	case c.ClickHouse == "" && (c.Routing.Reads+c.Routing.HeavyReads != "" || len(c.Routing.Pin) > 0):
		return errors.New("--clickhouse-reads, --clickhouse-heavy-reads and --clickhouse-pin need --clickhouse")
	case (c.TLSCert == "") != (c.TLSKey == ""):
		return errors.New("--tls-cert and --tls-key need each other")
	case c.TLSCert != "" && c.PublicURL.url != nil && c.PublicURL.url.Scheme != "https":
		return errors.New("with --tls-cert, --public-url must begin with https://")
	}
	c.QueryThreads = cmp.Or(c.QueryThreads, min(runtime.GOMAXPROCS(0), 16))
	data, err := findFolder(c.Data)
	c.Data = string(data)
	return cmp.Or(err, c.OIDC.check(), c.SMTP.Check(), c.Heartbeat.Check(), c.Node.check())
}

// findFolder returns the data folder that --data names, or the default.
func findFolder(given string) (_ folder, err error) {
	if given == "" {
		if given, err = defaultDataFolder(); err != nil {
			return "", fmt.Errorf("give --data, since there is no default: %w", err)
		}
	}
	given, err = filepath.Abs(given)
	return folder(given), err
}

func defaultDataFolder() (string, error) {
	if base := os.Getenv("XDG_DATA_HOME"); base != "" {
		return filepath.Join(base, "plimsoll"), nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "share", "plimsoll"), err
}
