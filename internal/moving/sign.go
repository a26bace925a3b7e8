package moving

import (
	"context"
	"fmt"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
)

// sign is in the database from the first copy until Finish. A node that loaded rows meanwhile would spoil the checksums.
const sign = "move_unfinished"

// CheckFinished returns a transient error while another node's move to the cluster is not.
func CheckFinished(ctx context.Context, cluster *clickhouse.Cluster) error {
	return onEachServer(ctx, cluster, "SELECT 1 FROM system.tables WHERE database = currentDatabase() AND name = '"+sign+"'", func(clickhouse.Row) error {
		return fmt.Errorf("%w while another node moves its events there; if that was given up, drop the database", clickhouse.ErrUnavailable)
	})
}

// Finish lets other nodes in. It is for once the moving node has durably noted that it is done.
func Finish(ctx context.Context, cluster *clickhouse.Cluster) error {
	return onEachServer(ctx, cluster, "DROP VIEW IF EXISTS "+sign, nil)
}

func onEachServer(ctx context.Context, cluster *clickhouse.Cluster, sql string, visit func(clickhouse.Row) error) error {
	shards, _ := cluster.Reachable(ctx)
	for _, shard := range shards {
		for _, replica := range shard.Replicas {
			if err := replica.Query(ctx, clickhouse.Statement{Name: "move", SQL: sql}, visit); err != nil {
				return shard.Blame(err)
			}
		}
	}
	return nil
}
