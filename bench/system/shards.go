package system

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/clickhouse/clickhousetest"
	"github.com/plimsoll/plimsoll/internal/engine"
	"github.com/plimsoll/plimsoll/internal/programtest"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// sharded is Plimsoll on a cluster of engines on this machine.
type sharded struct {
	plimsoll
	shards int
}

// OnShards returns the Plimsoll that New did, with its tables on a cluster.
func OnShards(alone System, shards int) System { return sharded{alone.(plimsoll), shards} }

// ShardedServer is what OnShards starts. The shards reach each other through relays, which count.
type ShardedServer struct {
	Server
	engines []hosted
	relays  []net.Listener
	crossed atomic.Int64
}

func (c sharded) Start(ctx context.Context, binary string, place Place) (_ Server, err error) {
	s, ports := &ShardedServer{}, programtest.FreePorts(c.shards)
	defer func() {
		if err != nil {
			err = errors.Join(err, s.stopShards())
		}
	}()
	var relayed []int
	for _, port := range ports {
		relay, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		s.relays, relayed = append(s.relays, relay), append(relayed, relay.Addr().(*net.TCPAddr).Port)
		go s.relay(relay, port)
	}
	var accounts []engine.Account
	for _, role := range []func(string) schema.Role{schema.MigratorRole, schema.ReaderRole, schema.WriterRole} {
		accounts = append(accounts, clickhousetest.AccountOf(role(clickhouse.DefaultDatabase).OnCluster(clickhouse.DefaultDatabase)))
	}
	for i, port := range ports {
		seen := append([]int(nil), relayed...)
		seen[i] = port // so that it knows itself
		dir := filepath.Join(place.Data(), fmt.Sprint("shard-", i+1))
		if err := configure(dir, clickhousetest.ListenOn(port), clickhousetest.RemoteServers("main", clickhousetest.Unreplicated(seen...)...)); err != nil {
			return nil, err
		}
		shard, err := host(ctx, dir, accounts)
		if err != nil {
			return nil, err
		}
		s.engines = append(s.engines, shard)
	}
	login := func(i int) string { return accounts[i].Name + ":" + accounts[i].Password }
	s.Server, err = c.startWith(ctx, binary, place, "--clickhouse", fmt.Sprintf("clickhouse://%s@127.0.0.1:%d?cluster=main", login(0), ports[0]),
		"--clickhouse-reader", login(1), "--clickhouse-writer", login(2))
	return s, err
}

func configure(dir string, files ...string) error {
	err := os.MkdirAll(filepath.Join(dir, "config.d"), 0o700)
	for i, text := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, "config.d", fmt.Sprint(i, ".xml")), []byte(text), 0o600))
	}
	return err
}

func (s *ShardedServer) relay(from net.Listener, port int) {
	for {
		client, err := from.Accept()
		if err != nil {
			return
		}
		server, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", port))
		if err != nil {
			_ = client.Close()
			continue
		}
		for _, ends := range [][2]net.Conn{{client, server}, {server, client}} {
			go func() {
				_, _ = io.Copy(counting{ends[0], &s.crossed}, ends[1])
				_ = ends[0].Close()
			}()
		}
	}
}

type counting struct {
	io.Writer
	total *atomic.Int64
}

func (c counting) Write(bytes []byte) (int, error) {
	c.total.Add(int64(len(bytes)))
	return c.Writer.Write(bytes)
}

// Crossed returns the bytes between shards so far, both ways. It includes those between Plimsoll and all shards but the first.
func (s *ShardedServer) Crossed() int64 { return s.crossed.Load() }

// PIDs implements Server.
func (s *ShardedServer) PIDs() []int {
	pids := s.Server.PIDs()
	for _, shard := range s.engines {
		pids = append(pids, shard.PID())
	}
	return pids
}

// Stop implements Server.
func (s *ShardedServer) Stop() error { return errors.Join(s.Server.Stop(), s.stopShards()) }

func (s *ShardedServer) stopShards() (err error) {
	for _, relay := range s.relays {
		err = errors.Join(err, relay.Close())
	}
	for _, shard := range s.engines {
		err = errors.Join(err, shard.stop())
	}
	return err
}
