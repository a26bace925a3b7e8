package clickhouse

import "errors"

// Cluster is the one that the DSN names, or empty.
func (a *Admin) Cluster() string { return a.endpoint.Cluster }

// System returns what follows FROM to read a system table, such as parts, of this server. Shard.Replicas has the others.
func (a *Admin) System(table string) string { return "system." + table }

// Hidden reports whether a read of a system table failed because the account may not see it, or the server keeps none.
func Hidden(err error) bool {
	exception, is := errors.AsType[*Exception](err)
	return is && (exception.Code == 497 || exception.Code == 60) // ACCESS_DENIED, UNKNOWN_TABLE
}
