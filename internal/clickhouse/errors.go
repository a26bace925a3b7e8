package clickhouse

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"

	"github.com/ClickHouse/ch-go"
)

// The kinds of failure that callers act on. Test for them with errors.Is.
var (
	ErrUnavailable  = errors.New("ClickHouse cannot be reached")
	ErrOverloaded   = errors.New("ClickHouse is overloaded")
	ErrOutOfMemory  = errors.New("ClickHouse ran out of memory")
	ErrTimeout      = errors.New("the query ran out of time")
	ErrDiskFull     = errors.New("the disk of ClickHouse is full")
	ErrDenied       = errors.New("ClickHouse denied access")
	ErrStillRunning = errors.New("a query with the same id is still running")
	ErrBadRows      = errors.New("ClickHouse refused the rows")
	ErrTooManyRows  = errors.New("the query would read more rows than it was allowed")
	ErrDamaged      = errors.New("a file of ClickHouse is damaged")
	ErrBucket       = errors.New("older data is in an S3 bucket that cannot be read")
	ErrBadRegexp    = errors.New("ClickHouse cannot compile the regular expression")
	ErrTooComplex   = errors.New("the query is too complex for ClickHouse")
)

// kindOf maps the codes of ClickHouse's ErrorCodes.cpp.
func kindOf(code int) error {
	switch code {
	case 209, 210, 236, 394: // SOCKET_TIMEOUT, NETWORK_ERROR, ABORTED, QUERY_WAS_CANCELLED
		return ErrUnavailable
	case 32, 198, 242, 279, 319, 369, 999: // of another shard, or Keeper: …AFTER_EOF, DNS_ERROR, TABLE_IS_READ_ONLY, ALL_CONNECTION_…, UNKNOWN_STATUS_OF_INSERT…
		return ErrUnavailable
	case 202, 252, 439: // TOO_MANY_SIMULTANEOUS_QUERIES, TOO_MANY_PARTS, CANNOT_SCHEDULE_TASK
		return ErrOverloaded
	case 173, 241: // CANNOT_ALLOCATE_MEMORY, MEMORY_LIMIT_EXCEEDED (overcommit too)
		return ErrOutOfMemory
	case 159, 160: // TIMEOUT_EXCEEDED, TOO_SLOW
		return ErrTimeout
	case 158: // TOO_MANY_ROWS
		return ErrTooManyRows
	case 243: // NOT_ENOUGH_SPACE
		return ErrDiskFull
	case 164, 192, 194, 495, 497, 514, 516: // READONLY, UNKNOWN_USER, REQUIRED_PASSWORD, ACCESS_…, AUTHENTICATION_FAILED
		return ErrDenied
	case 216: // QUERY_WITH_SAME_ID_IS_ALREADY_RUNNING
		return ErrStillRunning
	case 6, 117, 128, 131, 321, 395, 469: // CANNOT_PARSE_TEXT, INCORRECT_DATA, TOO_LARGE_…, …OUT_OF_RANGE…, throwIf, VIOLATED_CONSTRAINT
		return ErrBadRows
	case 33, 40, 271, 432: // CANNOT_READ_ALL_DATA, CHECKSUM_DOESNT_MATCH, CANNOT_DECOMPRESS, UNKNOWN_CODEC
		return ErrDamaged
	case 499: // S3_ERROR
		return ErrBucket
	case 427: // CANNOT_COMPILE_REGEXP
		return ErrBadRegexp
	case 167, 168, 306: // TOO_DEEP_AST, TOO_BIG_AST, TOO_DEEP_RECURSION
		return ErrTooComplex
	}
	return nil
}

// Exception is an error that the server sent. Its message may quote SQL, so it is for operators.
type Exception struct {
	Code    int
	Name    string
	Message string
}

func (e *Exception) Error() string { return fmt.Sprintf("ClickHouse error %d: %s", e.Code, e.Message) }

// Unwrap returns the kind of failure, if it is one that callers know.
func (e *Exception) Unwrap() error { return kindOf(e.Code) }

// typed replaces the driver's error, so that no other package needs the driver.
func typed(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if exception, ok := ch.AsException(err); ok {
		return &Exception{int(exception.Code), exception.Code.String(), exception.Message}
	}
	_, network := errors.AsType[net.Error](err)
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return ErrTimeout
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, ErrUnavailable):
		return err
	case network, errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, ch.ErrClosed):
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return err
}

// Transient reports whether the same statement may well succeed later with nobody's help.
func Transient(err error) bool {
	for _, kind := range []error{ErrUnavailable, ErrOverloaded, ErrOutOfMemory, ErrTimeout, ErrDiskFull, ErrStillRunning, ErrBucket} {
		if errors.Is(err, kind) {
			return true
		}
	}
	return false
}
