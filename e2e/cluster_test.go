package e2e

import (
	"testing"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

func TestShards(t *testing.T) {
	t.Parallel()
	cluster := harness.HostCluster(t, 2)
	app := suite.Start(t, harness.Options{Args: cluster.Args()})
	for i := range 4 {
		app.Send(numbered(i*10, 10)...)
		waitNumbered(t, app.Project, i*10+10)
	}
	for _, shard := range cluster.Shards {
		equal(t, "a shard's rows", shard.SQL("SELECT toString(count()) FROM log_events WHERE project = 1"), []string{"20"})
	}
}
