package harness

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// clusterVariable sends the servers that would use the embedded engine to a cluster. It is a DSN whose account may create
// databases and users, or else a number of shards to host for each server.
const clusterVariable = "PLIMSOLL_TEST_CLICKHOUSE"

var databaseInDSN = regexp.MustCompile(`^([^/]*//[^/?]*)[^?]*`)

// NeedsEmbedded skips a test of the embedded engine or its files while the suite runs on a cluster.
func NeedsEmbedded(t testing.TB) {
	t.Helper()
	if os.Getenv(clusterVariable) != "" {
		t.Skip("it needs the embedded engine, and", clusterVariable, "is set")
	}
}

// elsewhere returns the flags that clusterVariable asks for. What they name lasts as long as t.
func elsewhere(t testing.TB, options Options) []string {
	t.Helper()
	given := os.Getenv(clusterVariable)
	if given == "" || slices.Contains(options.Args, "--clickhouse") {
		return nil
	}
	if earlier, isUsed := flagsOfFolders.Load(options.Data); isUsed {
		return slices.Clip(earlier.([]string))
	} else if _, err := os.Stat(filepath.Join(options.Data, "clickhouse")); err == nil { // which the test has made
		return nil
	}
	flags := newPlace(t, given)
	flagsOfFolders.Store(options.Data, flags)
	return slices.Clip(flags)
}

var flagsOfFolders sync.Map

func newPlace(t testing.TB, given string) []string {
	t.Helper()
	if shards, err := strconv.Atoi(given); err == nil {
		return HostCluster(t, shards).Args()
	}
	database := "plimsoll_test_" + strings.ToLower(rand.Text()[:10])
	dsn := databaseInDSN.ReplaceAllString(given, "$1/"+database)
	endpoint, err := clickhouse.ParseDSN(dsn)
	Check(t, err)
	t.Cleanup(func() { Check(t, dropAll(endpoint)) })
	return []string{"--clickhouse", dsn}
}

// dropAll removes a test's databases and accounts from every server.
func dropAll(endpoint clickhouse.Endpoint) error {
	ctx, cluster := context.Background(), clickhouse.NewCluster(clickhouse.Layout{Home: endpoint})
	defer cluster.Close()
	if err := cluster.Prepare(ctx, clickhouse.Check{}); err != nil {
		return err
	}
	shards, err := cluster.Shards(ctx)
	for _, shard := range shards {
		for _, replica := range shard.Replicas {
			for _, sql := range []string{
				"DROP DATABASE IF EXISTS " + schema.Across(endpoint.Database),
				"DROP DATABASE " + endpoint.Database + " SYNC",
				strings.ReplaceAll("DROP USER IF EXISTS $_console, $_writer, $_reader", "$", endpoint.Database),
			} {
				if err == nil {
					err = replica.Exec(ctx, clickhouse.Statement{Name: "test", SQL: sql})
				}
			}
		}
	}
	return err
}

// lasting is a test as the shared server sees it: what that starts lasts until the suite is closed.
type lasting struct {
	testing.TB
	suite *Suite
}

func (l lasting) Cleanup(end func())     { l.suite.cleanups = append(l.suite.cleanups, end) }
func (lasting) Context() context.Context { return context.Background() }
func (lasting) Helper()                  {}

func (l lasting) TempDir() string {
	dir, err := os.MkdirTemp(l.suite.dir, "")
	Check(l, err)
	return dir
}
