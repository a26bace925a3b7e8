package metrics

import "github.com/prometheus/prometheus/storage"

// LeaveRoom makes a querier hold all but some bytes of what it may.
func LeaveRoom(q storage.Querier, bytes int64) { q.(*querier).held.Store(maxQueryBytes - bytes) }
