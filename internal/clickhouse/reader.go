package clickhouse

import (
	"context"
	"maps"
	"time"

	"github.com/plimsoll/plimsoll/internal/schema"
)

// ReadLimits bound what reads may take from ClickHouse.
type ReadLimits struct {
	Timeout     time.Duration
	MemoryBytes int64 // for all reads together, which is what keeps inserts safe
	Threads     int   // for each read
}

const (
	readConnections = 32

	// An urgent read takes a few milliseconds of one thread, so more at once would only queue in the kernel.
	urgentConnections = 16
	urgentTimeout     = 5 * time.Second
)

// Reader runs SELECTs as the account that the row policy confines.
type Reader struct{ *routes }

// NewReader connects when first used.
func NewReader(endpoint Endpoint, limits ReadLimits) *Reader {
	return readerOn(newRoutes(endpoint, readConnections, limits.Timeout, readSettings(limits)))
}

// NewUrgentReader is for small reads that must not wait for those of NewReader, which pause while one of them runs.
func NewUrgentReader(endpoint Endpoint, limits ReadLimits) *Reader {
	settings := readSettings(limits)
	maps.Copy(settings, map[string]any{
		"priority":                    1,
		"os_threads_nice_value_query": -10, // ignored without CAP_SYS_NICE
		"use_concurrency_control":     0,
		"max_threads":                 1,
		// The sort key leaves a granule or two of each part, so these cost more than they save.
		"use_skip_indexes":                    0,
		"enable_multiple_prewhere_read_steps": 0,
	})
	return readerOn(newRoutes(endpoint, urgentConnections, min(limits.Timeout, urgentTimeout), settings))
}

func readerOn(r *routes) *Reader {
	r.bindsValues = true
	return &Reader{r}
}

func readSettings(limits ReadLimits) map[string]any {
	return map[string]any{
		"max_memory_usage_for_user":          limits.MemoryBytes,
		"max_bytes_before_external_group_by": limits.MemoryBytes / 4,
		"max_threads":                        limits.Threads,
		"max_query_size":                     4 << 20,
		"max_ast_elements":                   1_000_000,
		"max_expanded_ast_elements":          5_000_000,
		"precise_float_parsing":              1,
		// A server's own defaults must not turn a limit into a short result.
		"timeout_overflow_mode":  "throw",
		"read_overflow_mode":     "throw",
		"result_overflow_mode":   "throw",
		"group_by_overflow_mode": "throw",
		"set_overflow_mode":      "throw",
		"use_hedged_requests":    0,
		"send_profile_events":    0,
		// Handing each small read to another thread costs more than the read.
		"local_filesystem_read_method": "pread",
		"max_block_size":               1 << 18,
		"preferred_block_size_bytes":   8 << 20,
		// Compiling takes longer than most of these queries run.
		"compile_expressions":           0,
		"compile_aggregate_expressions": 0,
		"compile_sort_description":      0,
		// It would take the place of the search's own filter, which is nearly always the narrower.
		"use_top_k_dynamic_filtering": 0,
		// Fetch whole rows only for those that survive the LIMIT.
		"query_plan_max_limit_for_lazy_materialization": 0,
		// A read pauses this long after each block while an urgent one runs, so a stream of those cannot starve it.
		"priority":                        2,
		"low_priority_query_wait_time_ms": 50,
	}
}

// Read calls visit for each row that statement finds among those that lock opens.
// If it fails, the rows so far are not the whole result.
func (r *Reader) Read(ctx context.Context, lock schema.Lock, statement Statement, visit func(Row) error) error {
	return r.read(ctx, lock.Project, lock.QueryIDPrefix(), statement, visit)
}

// Sharded reports whether rows may be on several servers, each of which merges only its own.
func (r *Reader) Sharded() bool { return r.endpoint.via != nil && r.endpoint.via.Sharded() }

// WithDeadline gives several reads that answer one question the time that one would have.
func (r *Reader) WithDeadline(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, r.timeout)
}
