package jobs

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/nodes"
)

// ErrCancelled ends a job as cancelled.
var ErrCancelled = errors.New("the job was cancelled")

// Fail returns an error whose text is shown to all who see the job, as that of a control.InvalidError is.
// Of any other error they learn only the sort, since its text may quote another project's rows.
func Fail(format string, args ...any) error {
	return control.InvalidError(fmt.Sprintf(format, args...))
}

// Again marks an error after which the job is tried again, for as long as it takes. ClickHouse's transient errors need
// no mark. Any other error fails the job. Again(nil) is nil.
func Again(err error) error {
	if err == nil {
		return nil
	}
	return again{err}
}

type again struct{ error }

func (a again) Unwrap() error { return a.error }

// Lack of memory or time may be the statement's own fault, so it gets only this many attempts in a row.
const attemptsAtLimits = 5

func isWorthRepeating(err error, failures int) bool {
	if _, marked := errors.AsType[again](err); marked {
		return true
	}
	if errors.Is(err, clickhouse.ErrOutOfMemory) || errors.Is(err, clickhouse.ErrTimeout) {
		return failures < attemptsAtLimits
	}
	return clickhouse.Transient(err) || errors.Is(err, control.ErrAway) || errors.Is(err, control.ErrDeposed) || nodes.Trouble(err) != nil
}

// explain returns what anybody may be told of an error.
func explain(err error) string {
	if shown, is := errors.AsType[control.InvalidError](err); is {
		return shown.Error()
	}
	if missing, is := errors.AsType[clickhouse.MissingShards](err); is {
		return missing.Error()
	}
	cause := cmp.Or(SortOf(err), "the server met an error, which its operators can read in their list of jobs")
	if on, is := errors.AsType[*clickhouse.ShardError](err); is {
		cause = fmt.Sprintf("shard %s: %s", on.Shard, cause)
	}
	return cause
}

// SortOf names a failure of a database without its message, which may quote any project's rows. It is empty for other errors.
func SortOf(err error) string {
	for _, sort := range []error{
		clickhouse.ErrBucket, clickhouse.ErrUnavailable, clickhouse.ErrOverloaded, clickhouse.ErrOutOfMemory, clickhouse.ErrTimeout,
		clickhouse.ErrDiskFull, clickhouse.ErrDenied, clickhouse.ErrStillRunning, clickhouse.ErrDamaged, clickhouse.ErrKilled, control.ErrAway,
		nodes.ErrDown, nodes.ErrUnreachable, nodes.ErrUnknownCall,
	} {
		if errors.Is(err, sort) {
			return sort.Error()
		}
	}
	if exception, is := errors.AsType[*clickhouse.Exception](err); is {
		return strings.TrimSpace(fmt.Sprintf("ClickHouse answered with error %d %s", exception.Code, exception.Name))
	}
	return ""
}
