package event

import "time"

// Activity is something that a product did for one of its customers, who may read of it. Its Origin has only a
// service and an environment. Its texts are valid UTF-8.
type Activity struct {
	Time int64 // nanoseconds since the Unix epoch
	// AtArrival says that Time is not the sender's, so another copy of the event would have another.
	AtArrival bool

	// ID and Customer are never empty, and are exactly what was sent.
	ID, Customer []byte
	Type         []byte
	Outcome      ActivityOutcome
	// Category is never empty for a failure. Of other events, only a warning may have one.
	Category []byte
	// OperatorsFault is what the project's list said of Category when the event arrived.
	OperatorsFault bool
	Message        []byte
	Milestone      bool

	// Latency is in whole microseconds, and means nothing without HasLatency.
	Latency    time.Duration
	HasLatency bool
	Stages     []Stage

	CorrelationID []byte
	TraceID       [16]byte // zero when absent
	// Context holds the keys that were allowed when the event arrived. No value is or holds an object.
	Context Object
}

// Stage is a part of an activity's latency. The stages of one event have distinct names.
type Stage struct {
	Name     []byte
	Duration time.Duration // in whole microseconds
}

// ActivityOutcome is how an activity ended. The numbers are part of the stored formats.
type ActivityOutcome uint8

// The kinds of ActivityOutcome.
const (
	ActivitySucceeded ActivityOutcome = iota
	ActivityFailed
	ActivityWarning
	ActivityInfo
)

// ActivityOutcomes are the names of the outcomes, by their numbers.
var ActivityOutcomes = [...]string{"succeeded", "failed", "warning", "info"}

func (o ActivityOutcome) String() string { return ActivityOutcomes[o] }

// Level is how much the event should trouble the operator: a failure that the customer must fix is only a warning.
func (a *Activity) Level() string {
	switch {
	case a.Outcome == ActivityFailed && a.OperatorsFault:
		return "error"
	case a.Outcome == ActivityFailed || a.Outcome == ActivityWarning:
		return "warn"
	}
	return "info"
}

// Notable reports whether a customer's feed shows the event outside debug mode.
func (a *Activity) Notable() bool {
	return a.Outcome == ActivityFailed || a.Outcome == ActivityWarning || a.Milestone
}

// StoredActivity is an activity that has its row.
type StoredActivity struct {
	Activity
	Project              ProjectID
	Service, Environment string
	// StreamID grows in the order in which loading began, across restarts too. It is never below the Unix microseconds of that.
	StreamID uint64
}

// Stretch is a part of the customers' streams: the events whose stored ids are above After and up to Last.
// Their ids in a stream are higher by Shift.
type Stretch struct{ After, Last, Shift uint64 }

// Milliseconds returns a latency or a stage's duration as the API shows it.
func Milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
