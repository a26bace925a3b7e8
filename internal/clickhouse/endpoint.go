// Package clickhouse is the only door to ClickHouse: inserts, guarded reads, migrations and typed errors.
package clickhouse

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// DefaultDatabase holds the tables unless a DSN names another.
const DefaultDatabase = "plimsoll"

// Endpoint is a server and an account on it.
type Endpoint struct {
	// Address is asked at each dial, because the embedded engine's changes when it restarts.
	Address  func(context.Context) (string, error)
	Secure   bool
	User     string
	Password string
	Database string

	Hosts   []string // the addresses in its DSN, of which Address gives the first
	Cluster string   // whose shards take the rows; empty for this server alone
	Search  string   // the cluster that reads cover, which includes those shards

	via *Cluster // which chooses the server for each statement; nil for this one
}

const encodingAdvice = "; percent-encode any of @ / ? # % in a password"

var (
	plainIdentifier = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	// dsnParts parts the hosts from the rest, since a URL may have only one.
	dsnParts = regexp.MustCompile(`^((?:clickhouse|tcp)://(?:[^/?#]*@)?)([^/?#@]+)([/?][^#]*)?$`)
)

// ParseDSN reads clickhouse://user:password@host:port,host:port/database?secure=true&cluster=name&search=name.
// Its errors never quote the password.
func ParseDSN(dsn string) (Endpoint, error) {
	malformed := errors.New("expected clickhouse://user:password@host:9000/database, for the native protocol" + encodingAdvice)
	parts := dsnParts.FindStringSubmatch(dsn)
	if parts == nil {
		return Endpoint{}, malformed
	}
	parsed, err := url.Parse(parts[1] + "host" + parts[3])
	if err != nil {
		return Endpoint{}, malformed
	}
	endpoint := Endpoint{
		User:     cmp.Or(parsed.User.Username(), "default"),
		Database: cmp.Or(strings.Trim(parsed.Path, "/"), DefaultDatabase),
	}
	endpoint.Password, _ = parsed.User.Password()
	if err := endpoint.readParameters(parsed.RawQuery); err != nil {
		return Endpoint{}, err
	}
	hosts, err := endpoint.ParseHosts(parts[2])
	switch {
	case err != nil:
		return Endpoint{}, malformed
	case !plainIdentifier.MatchString(endpoint.Database):
		return Endpoint{}, errors.New("the database's name may have only letters, digits and _" + encodingAdvice)
	case endpoint.Cluster == "" && (len(hosts) > 1 || endpoint.Search != ""):
		return Endpoint{}, errors.New("several hosts, and search=NAME, need cluster=NAME")
	}
	endpoint.Hosts, endpoint.Search = hosts, cmp.Or(endpoint.Search, endpoint.Cluster)
	return endpoint.at(hosts[0], endpoint.Database), nil
}

func (e *Endpoint) readParameters(query string) error {
	unknown := errors.New("the only parameters are secure=true, cluster=NAME and search=NAME, with & between them" + encodingAdvice)
	parameters, err := url.ParseQuery(query) // URL.Query would drop what it cannot read, even secure=true
	if err != nil {
		return unknown
	}
	for name, values := range parameters {
		switch value := values[0]; {
		case name == "cluster" && value != "":
			e.Cluster = value
		case name == "search" && value != "":
			e.Search = value
		default:
			if e.Secure, err = strconv.ParseBool(cmp.Or(value, "true")); name != "secure" || err != nil {
				return unknown
			}
		}
	}
	return nil
}

// ParseHosts reads host:port,host:port. A port that is left out is ClickHouse's usual one.
func (e Endpoint) ParseHosts(list string) (addresses []string, _ error) {
	defaultPort := "9000"
	if e.Secure {
		defaultPort = "9440"
	}
	for host := range strings.SplitSeq(list, ",") {
		parsed, err := url.Parse("//" + strings.TrimSpace(host))
		if err != nil || parsed.Hostname() == "" || strings.ContainsAny(parsed.Hostname(), "[]") || parsed.User != nil || parsed.Path+parsed.RawQuery != "" {
			return nil, errors.New("expected host:9000, or several separated by commas")
		}
		addresses = append(addresses, net.JoinHostPort(parsed.Hostname(), cmp.Or(parsed.Port(), defaultPort)))
	}
	return slices.Compact(addresses), nil
}

// As returns the same server with another account.
func (e Endpoint) As(user, password string) Endpoint {
	e.User, e.Password = user, password
	return e
}

// On returns the same account for a Reader, Writer or Console that goes wherever cluster has the rows.
func (e Endpoint) On(cluster *Cluster) Endpoint {
	if !cluster.lone {
		e.via = cluster
	}
	return e
}

func (e Endpoint) at(address, database string) Endpoint {
	e.Address, e.Database = func(context.Context) (string, error) { return address, nil }, database
	return e
}

// tlsFor returns nil unless the endpoint is Secure.
func (e Endpoint) tlsFor(address string) *tls.Config {
	if !e.Secure {
		return nil
	}
	host, _, _ := net.SplitHostPort(address)
	return &tls.Config{ServerName: host}
}
