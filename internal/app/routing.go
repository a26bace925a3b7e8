package app

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
)

// Routing is the settings that send some of ClickHouse's work to other servers.
type Routing struct {
	Reads      string `help:"The servers that answer reads, as host:port, separated by commas; by default those that take the rows." placeholder:"LIST"`
	HeavyReads string `help:"The servers for exports, SQL and reads of more than a day; by default those for other reads." placeholder:"LIST"`
	Pin        Pins   `help:"Keep a project on a server or cluster of its own; may be repeated." sep:"none" placeholder:"PROJECT=DSN"`
}

// Pins is PROJECT=DSN, any number of times, separated by white space. They are read later, since an error here would quote a password.
type Pins []string

// UnmarshalText adds to the list, so that a flag can be repeated.
func (p *Pins) UnmarshalText(text []byte) error {
	*p = append(*p, strings.Fields(string(text))...)
	return nil
}

func (r Routing) layout(home clickhouse.Endpoint) (layout clickhouse.Layout, err error) {
	layout = clickhouse.Layout{Home: home, Pins: map[event.ProjectID]clickhouse.Endpoint{}}
	if r.Reads != "" {
		if layout.Reads, err = home.ParseHosts(r.Reads); err != nil {
			return layout, fmt.Errorf("--clickhouse-reads: %w", err)
		}
	}
	if r.HeavyReads != "" {
		if layout.HeavyReads, err = home.ParseHosts(r.HeavyReads); err != nil {
			return layout, fmt.Errorf("--clickhouse-heavy-reads: %w", err)
		}
	}
	for _, pin := range r.Pin {
		if err := addPin(layout, pin); err != nil {
			return layout, fmt.Errorf("--clickhouse-pin: %w", err)
		}
	}
	return layout, nil
}

func addPin(layout clickhouse.Layout, pin string) error {
	number, dsn, _ := strings.Cut(pin, "=")
	id, err := strconv.ParseUint(number, 10, 32)
	if err != nil || id == 0 {
		return errors.New("expected a project's id, = and a DSN, as in 7=clickhouse://user:password@host:9000")
	}
	endpoint, err := clickhouse.ParseDSN(dsn)
	switch _, repeated := layout.Pins[event.ProjectID(id)]; {
	case err != nil:
		return fmt.Errorf("project %d: %w", id, err)
	case repeated:
		return fmt.Errorf("project %d is pinned twice", id)
	case endpoint.Database != layout.Home.Database:
		return fmt.Errorf("project %d: its database must be named %s, as that of --clickhouse is", id, layout.Home.Database)
	}
	layout.Pins[event.ProjectID(id)] = endpoint
	return nil
}
