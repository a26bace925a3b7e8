package llm

import (
	"bytes"
	"cmp"
	"regexp"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// report is what one witness says of a call, as far as counting needs it.
type report struct {
	reportID
	reporter
	trace [16]byte
	// parent is the span within which the call was made. A proxied call has no span of its own.
	span, parent [8]byte
	start, end   int64

	model, requestModel, responseID string
	failed, interrupted             bool
	basis                           event.UsageBasis
	input, cached, output           int64 // cached is a part of input

	// position is its place in the batch, or stored.
	position int32
	counts   bool
	twin     [16]byte // as it was stored
	call     *sameCall
}

// stored is the position of a report from another batch.
const stored = -1

type reportID struct {
	project event.ProjectID
	id      [16]byte
}

// reporter is the proxy, or one instrumentation in one service. It reports a call once.
type reporter struct {
	witness        event.Witness
	service, scope string
}

func newReport(project event.ProjectID, c *event.Call, service, scope string) *report {
	r := &report{
		reportID: reportID{project, c.ID}, reporter: reporter{c.Witness, service, scope},
		trace: c.TraceID, span: c.SpanID, parent: c.ParentID, start: c.Time, end: c.Time + min(c.Duration, int64(schema.MaxCallReach)),
		model: strings.ToLower(c.Model), requestModel: strings.ToLower(c.RequestModel), responseID: c.ResponseID,
		failed: c.Status.IsFailure(), interrupted: c.Status == event.CallInterrupted,
		basis: c.Basis, input: c.Input + c.CacheRead + c.CacheWrite, cached: c.CacheRead + c.CacheWrite, output: c.Output,
		position: stored, counts: true,
	}
	if r.proxied() {
		r.reporter, r.span, r.parent = reporter{witness: event.ByProxy}, [8]byte{}, c.SpanID
	}
	return r
}

func (r *report) fresh() bool     { return r.position != stored }
func (r *report) proxied() bool   { return r.witness == event.ByProxy }
func (r *report) encloses() bool  { return r.witness == event.ByEnclosingSpan }
func (r *report) hasTrace() bool  { return r.trace != [16]byte{} }
func (r *report) hasUsage() bool  { return r.basis != event.NoUsage }
func (r *report) duration() int64 { return r.end - r.start }

// vague says that its tokens cannot be compared with another's.
func (r *report) vague() bool { return r.basis != event.Reported }

// size is the count on which instrumentations agree best: the output, or an embedding's input.
func (r *report) size() int64 { return cmp.Or(r.output, r.input) }

func (r *report) isParentOf(child *report) bool {
	return !r.proxied() && r != child && r.span == child.parent && r.trace == child.trace
}

// holds reports whether inner ran within r, by one clock. Some SDKs round starts to milliseconds, and end a child just after its parent.
func (r *report) holds(inner *report) bool {
	const rounding = int64(2 * time.Millisecond)
	middle := inner.start + inner.duration()/2
	return middle >= r.start-rounding && middle <= r.end+rounding && inner.duration() <= r.duration()+r.duration()/10+rounding
}

func nested(a, b *report) bool { return a.holds(b) || b.holds(a) }

func near(a, b int64, within time.Duration) bool { return time.Duration(a-b).Abs() <= within }

// sameModel takes gpt-5 for openai/gpt-5 and gpt-5-2025-08-07, and no name for any.
func sameModel(a, b *report) bool {
	for _, x := range [...]string{a.model, a.requestModel} {
		for _, y := range [...]string{b.model, b.requestModel} {
			if x != "" && y != "" && (isFullerName(x, y) || isFullerName(y, x)) {
				return true
			}
		}
	}
	return a.model == "" || b.model == ""
}

// snapshot begins what may follow a model's name without making it another, as -mini, .1 or -5 would.
var snapshot = regexp.MustCompile(`^([:@]|-(\d{3}|v\d+:|latest|preview|exp))`)

func isFullerName(full, name string) bool {
	_, after, contains := strings.Cut(full, name)
	return contains && (after == "" || snapshot.MatchString(after))
}

// sameOutcome allows for a caller who left, which its own span may call a failure or a success.
func sameOutcome(a, b *report) bool { return a.failed == b.failed || a.interrupted || b.interrupted }

// sameInput allows for an instrumentation that takes cached tokens for ordinary ones, or misses them.
func sameInput(a, b *report) bool { return a.input == b.input || a.input-a.cached == b.input-b.cached }

// outranks reports whether r should count rather than another report of its call.
func (r *report) outranks(other *report) bool {
	switch {
	case r.proxied() != other.proxied():
		return r.proxied()
	case r.hasUsage() != other.hasUsage():
		return r.hasUsage()
	case r.counts && other.counts && r.output == other.output && (r.cached > 0) != (other.cached > 0):
		return r.cached > 0
	case r.isParentOf(other) != other.isParentOf(r):
		return other.isParentOf(r)
	}
	return compareLengths(r, other) < 0 // the inner one
}

func compareLengths(a, b *report) int {
	return cmp.Or(cmp.Compare(a.duration(), b.duration()), bytes.Compare(a.id[:], b.id[:]))
}

func compareEnds(a, b *report) int {
	if a.end != b.end {
		return cmp.Compare(a.end, b.end)
	}
	return cmp.Or(bytes.Compare(a.id[:], b.id[:]), cmp.Compare(a.project, b.project))
}
