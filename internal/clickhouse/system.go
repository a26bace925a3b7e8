package clickhouse

import (
	"errors"
	"fmt"
)

// Cluster is the one that the DSN names, or empty.
func (a *Admin) Cluster() string { return a.endpoint.Cluster }

// System returns what follows FROM to read a system table, such as parts, on every replica of the cluster, or else on
// this server. hostName() tells whose a row is. A replica that does not answer fails the query, unless that sets
// skip_unavailable_shards.
func (a *Admin) System(table string) string {
	if a.endpoint.Cluster == "" {
		return "system." + table
	}
	return fmt.Sprintf("clusterAllReplicas(%s, system.%s)", quote(a.endpoint.Cluster), table)
}

// Hidden reports whether a read of a system table failed because the account may not see it, or the server keeps none.
func Hidden(err error) bool {
	exception, is := errors.AsType[*Exception](err)
	return is && (exception.Code == 497 || exception.Code == 60) // ACCESS_DENIED, UNKNOWN_TABLE
}
