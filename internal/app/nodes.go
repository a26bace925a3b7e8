package app

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/netip"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/nodes"
	"github.com/plimsoll/plimsoll/internal/spool"
)

// Node is the settings of a server that shares its row store with others.
type Node struct {
	URL          string        `name:"node-url" help:"The address at which other nodes reach this one's --listen; by default with the IP address from which it reaches PostgreSQL." placeholder:"URL"`
	DrainTimeout time.Duration `name:"drain-timeout" help:"How long a node that is stopping goes on loading its spool, with --database and --clickhouse." default:"20s" placeholder:"DURATION"`
}

func (n Node) check() error {
	if n.DrainTimeout < 0 {
		return errors.New("--drain-timeout must not be negative")
	}
	if address, err := parseWebAddress(n.URL); n.URL != "" && (err != nil || strings.Trim(address.Path, "/")+address.RawQuery+address.Fragment != "" || address.User != nil) {
		return errors.New("--node-url must be such as http://10.0.0.5:4318, with no path")
	}
	return nil
}

const nodeIDLength = 10

// join lists this server among the nodes of its row store.
func (f folder) join(ctx context.Context, config Config, store *control.Store, ports listeners, version string) (*nodes.Nodes, error) {
	self := nodes.Config{Store: store, Version: version, SecretKey: config.SecretKey, Embedded: config.ClickHouse == ""}
	if store.IsShared() {
		random, err := f.randomText("node-id")
		if err != nil {
			return nil, err
		}
		self.ID = strings.ToLower(random[:min(len(random), nodeIDLength)])
		self.Name, _ = os.Hostname() // it is only shown
		self.URL = cmp.Or(strings.TrimSuffix(config.Node.URL, "/"), ports.nodeURL(store.LocalAddress(), self.Name))
	}
	return nodes.Join(ctx, self)
}

// nodeURL guesses how other machines reach the listener: by the network that leads to PostgreSQL, unless that is on this one.
func (l listeners) nodeURL(towardsPostgres, hostname string) string {
	listener, scheme := l.http.Addr().(*net.TCPAddr), "http://"
	if l.certificate != nil {
		scheme = "https://"
	}
	host := listener.IP.String()
	if listener.IP.IsUnspecified() {
		host = hostname
		if address, err := netip.ParseAddr(towardsPostgres); err == nil && !address.IsLoopback() {
			host = towardsPostgres
		}
	}
	return scheme + net.JoinHostPort(host, strconv.Itoa(listener.Port))
}

// leave is given no spool if the start failed before that was opened.
func leave(joined *nodes.Nodes, spooled *spool.Spool) {
	if err := joined.Leave(spooled != nil && spooled.PendingBytes() == 0); err != nil {
		slog.Warn("could not tell the other nodes that this one has left, so they will count it as down", "cause", err)
	}
}
