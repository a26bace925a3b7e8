package intake

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/spool"
)

// Refusal says why a record or a whole request was not stored.
type Refusal struct {
	Reason string // what it is counted under
	Detail string // for people; it never quotes a value that was sent
	// Status is the HTTP status of a whole request that is refused for this.
	Status int
	// RetryAfter is positive when the same request may succeed later.
	RetryAfter time.Duration
}

func (r *Refusal) Error() string { return r.Detail }

// Passing reports whether the same request may succeed later.
func (r *Refusal) Passing() bool { return r.RetryAfter > 0 }

// Malformed refuses input that cannot be read.
func Malformed(detail string) *Refusal { return invalid("malformed", detail) }

// MalformedJSON refuses input for a parser's error, leaving out the path that the parser took to it.
func MalformedJSON(err error) *Refusal {
	for cause := err; cause != nil; cause = errors.Unwrap(cause) {
		err = cause
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return ErrJSONCutOff
	}
	return Malformed("invalid JSON: " + err.Error())
}

// Unsupported refuses a request for its content type or encoding.
func Unsupported(detail string) *Refusal {
	return &Refusal{Reason: "unsupported_format", Detail: detail, Status: http.StatusUnsupportedMediaType}
}

// UnsupportedAction refuses what a protocol can ask for but a store of logs does not do.
func UnsupportedAction(detail string) *Refusal { return invalid("unsupported_action", detail) }

func invalid(reason, detail string) *Refusal {
	return &Refusal{Reason: reason, Detail: detail, Status: http.StatusBadRequest}
}

func tooLarge(reason, detail string) *Refusal {
	return &Refusal{Reason: reason, Detail: detail + "; send smaller batches", Status: http.StatusRequestEntityTooLarge}
}

func unavailable(reason, detail string) *Refusal {
	return &Refusal{reason, detail, http.StatusServiceUnavailable, retryPause}
}

// Refusals of one record, for what decoders check as they go.
var (
	ErrRecordTooLarge    = invalid("record_too_large", fmt.Sprintf("larger than %d MiB", MaxRecordBytes>>20))
	ErrTooManyAttributes = invalid("too_many_attributes", fmt.Sprintf("more than %d attributes", MaxAttributes))
	ErrKeyTooLong        = invalid("key_too_long", fmt.Sprintf("an attribute's name is longer than %d bytes", MaxKeyBytes))
	ErrJSONCutOff        = Malformed("the JSON is cut off")
	ErrTooDeep           = invalid("too_deep", fmt.Sprintf("values nest more than %d deep", MaxDepth))
)

var (
	errUnknownKey = &Refusal{
		Reason: "unauthorized", Status: http.StatusUnauthorized,
		Detail: "missing or unknown ingest key; send one, not an API token, as Authorization: Bearer KEY",
	}
	errBodyTooLarge   = tooLarge("body_too_large", fmt.Sprintf("the body is larger than %d MiB uncompressed", MaxBodyBytes>>20))
	errTooManyRecords = tooLarge("body_too_large", fmt.Sprintf("the body has more than %d records", MaxRecords))
	errExpands        = tooLarge("expands_too_much", "the body's records take too much room once their resources and names are spelled out")
	errBusy           = unavailable("overloaded", "too much data is in flight")
	errIncomplete     = unavailable("incomplete_body", "the body did not arrive whole and in time")
)

var errBeforeEpoch = invalid("malformed", "the time is before 1970, the earliest that can be stored")

func tooOld(signal event.Signal, retentionDays int) *Refusal {
	return invalid("too_old", fmt.Sprintf(
		"older than the project's retention of %d days; raise the retention (%s_days) and send it again", retentionDays, signal))
}

// RateLimited is the Reason of a request that is over its project's ingest rate.
const RateLimited = "rate_limited"

func rateLimited(bytesPerSecond int64, wait time.Duration) *Refusal {
	detail := fmt.Sprintf("the project is over its ingest rate of %d bytes a second", bytesPerSecond)
	return &Refusal{RateLimited, detail, http.StatusTooManyRequests, (wait + time.Second).Truncate(time.Second)}
}

// spoolRefusal does not pass on err's text, which may name the server's files.
func spoolRefusal(err error) *Refusal {
	switch {
	case errors.Is(err, spool.ErrEntryTooLarge):
		return tooLarge("body_too_large", "the request is larger than the project's share of the spool")
	case errors.Is(err, spool.ErrShareFull):
		return &Refusal{"spool_share_full", "the project's share of the spool is full", http.StatusTooManyRequests, retryPause}
	case errors.Is(err, spool.ErrFull):
		return unavailable("spool_full", "the spool is full")
	case errors.Is(err, spool.ErrDiskFull):
		return unavailable("disk_full", "the server's disk is full")
	case errors.Is(err, spool.ErrClosed):
		return unavailable("shutting_down", "the server is shutting down")
	}
	return unavailable("spool_failed", "the server could not write to its spool")
}
