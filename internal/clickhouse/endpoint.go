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
	"strconv"
	"strings"
)

// DefaultDatabase holds the tables unless a DSN names another.
const DefaultDatabase = "plimsoll"

// Endpoint is a server and an account on it.
type Endpoint struct {
	// Address is asked at each dial, because the embedded engine's changes when it restarts.
	Address  func(context.Context) (string, error)
	TLS      *tls.Config
	User     string
	Password string
	Database string
	Cluster  string // whose nodes Admin.System covers; empty for this server alone
}

const encodingAdvice = "; percent-encode any of @ / ? # % in a password"

var plainIdentifier = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// ParseDSN reads clickhouse://user:password@host:port/database?secure=true&cluster=name. Its errors never quote the password.
func ParseDSN(dsn string) (Endpoint, error) {
	parsed, err := url.Parse(dsn)
	if err != nil || parsed.Hostname() == "" || parsed.Scheme != "clickhouse" && parsed.Scheme != "tcp" {
		return Endpoint{}, errors.New("expected clickhouse://user:password@host:9000/database, for the native protocol" + encodingAdvice)
	}
	endpoint := Endpoint{
		User:     cmp.Or(parsed.User.Username(), "default"),
		Database: cmp.Or(strings.Trim(parsed.Path, "/"), DefaultDatabase),
	}
	endpoint.Password, _ = parsed.User.Password()
	if !plainIdentifier.MatchString(endpoint.Database) {
		return Endpoint{}, errors.New("the database's name may have only letters, digits and _" + encodingAdvice)
	}
	defaultPort := "9000"
	for name, values := range parsed.Query() {
		if name == "cluster" && values[0] != "" {
			endpoint.Cluster = values[0]
			continue
		}
		secure, err := strconv.ParseBool(cmp.Or(values[0], "true"))
		if name != "secure" || err != nil {
			return Endpoint{}, errors.New("the only parameters are secure=true and cluster=NAME" + encodingAdvice)
		}
		if secure {
			endpoint.TLS, defaultPort = &tls.Config{ServerName: parsed.Hostname()}, "9440"
		}
	}
	address := net.JoinHostPort(parsed.Hostname(), cmp.Or(parsed.Port(), defaultPort))
	endpoint.Address = func(context.Context) (string, error) { return address, nil }
	return endpoint, nil
}

// As returns the same server with another account.
func (e Endpoint) As(user, password string) Endpoint {
	e.User, e.Password = user, password
	return e
}
