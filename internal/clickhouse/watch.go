package clickhouse

import "time"

// System tables answer from memory, so one that takes this long is itself something to report.
const watchTimeout = 15 * time.Second

// Watcher returns the same account on a connection of its own, for small reads of system tables that must not queue
// behind long statements. It works before the database exists, so its SQL must name that. Close it after use.
func (a *Admin) Watcher() *Admin {
	outside := a.endpoint
	outside.Database = "system"
	watcher := NewAdmin(outside)
	watcher.pool = newPool(outside, 1, watchTimeout, map[string]any{
		"max_threads": 1, "use_hedged_requests": 0, "log_queries": 0, "send_profile_events": 0,
		"compile_expressions": 0, "compile_aggregate_expressions": 0, "compile_sort_description": 0,
	})
	return watcher
}

// Database is the one that has the tables.
func (a *Admin) Database() string { return a.endpoint.Database }
