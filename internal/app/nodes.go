package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/nodes"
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

const storageCall = "clickhouse-databases"

func (s *server) wireNodes() {
	s.leaving = make(chan struct{})
	s.nodes.Register(s.api)
	s.spools = nodes.NewSpools(s.nodes, s.spool, func(ctx context.Context) error { return s.proxy.AwaitRecorded(ctx) })
	if s.nodes.Shared() {
		s.api.Divert = s.divert
	}
	nodes.Handle(s.nodes, storageCall, func(ctx context.Context, _ nodes.None) ([]string, error) { return s.storage.databases(ctx) })
}

// meetPeers comes before anything is loaded. It refuses a ClickHouse that is not the other nodes', if they can say which theirs is.
func (s *server) meetPeers(ctx context.Context) error {
	_ = s.nodes.Refresh(ctx) // or else those that were known will do
	if len(s.nodes.Peers()) == 0 {
		return nil
	}
	asking, cancel := context.WithTimeout(ctx, nodes.Lease)
	defer cancel()
	own, _ := s.storage.databases(asking)
	err := nodes.Each(s.nodes.Peers(), func(peer nodes.Peer) error {
		theirs, _ := nodes.Call[[]string](asking, s.nodes, peer, storageCall, nodes.None{})
		if len(own) > 0 && len(theirs) > 0 && !slices.ContainsFunc(own, func(id string) bool { return slices.Contains(theirs, id) }) {
			return fmt.Errorf("%s shares this PostgreSQL database, but uses another ClickHouse; give every node the same --clickhouse, or for regions the same search= in it", peer)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return s.spools.AwaitPauses(ctx)
}

// databases names those of all shards, in a way that does not depend on the addresses at which they are reached.
func (s *storage) databases(ctx context.Context) (ids []string, _ error) {
	shards, err := s.cluster.Shards(ctx)
	for _, shard := range shards {
		for _, replica := range shard.Replicas {
			statement := clickhouse.Statement{Name: "nodes", SQL: "SELECT concat(name, ' ', toString(uuid)) FROM system.databases WHERE name = currentDatabase()"}
			err = errors.Join(err, replica.Query(ctx, statement, func(row clickhouse.Row) error {
				ids = append(ids, string(row.Text(0)))
				return nil
			}))
		}
	}
	if err != nil {
		return nil, err
	}
	return ids, nil
}
