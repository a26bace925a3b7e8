package event

// Error is one occurrence of an exception or a message, without its Origin.
type Error struct {
	Time int64 // nanoseconds since the Unix epoch
	// AtArrival says that Time is not the sender's, so another copy of the event would have another.
	AtArrival bool

	ID      [16]byte // the same in every copy of the event
	TraceID [16]byte // zero when absent
	SpanID  [8]byte

	Level, Release []byte
	// User tells apart the people whom an issue affects: an id, or else a name or an address.
	User []byte
	// Attributes are its tags, and whatever else is worth searching by.
	Attributes []Attribute

	Fault
	// Details is a JSON object in the shape of a Sentry event, with all else that was sent.
	Details []byte
	// Recurring is the stretches of that JSON that other events are likely to have too. Details has a RecurringMark for each.
	Recurring [][]byte
	// StackText, if set, is the text from which the frames of its Exceptions were read. Details then leaves
	// out that text and the Fault.
	StackText []byte
}

// Fault is the part of an Error that decides its issue.
type Fault struct {
	Platform string // as Sentry names them: go, python, java, javascript, node, csharp, php, ruby, …
	// Exceptions has the oldest cause first, so the last is the one that was raised.
	Exceptions []Exception
	// Message is filled in, and Template is what it was made from, if that was sent.
	Message, Template string
	// Frames is the stack of an event that has no exception with one, such as that of its crashed thread.
	Frames []StackFrame
	// Transaction is the route or task that was running.
	Transaction string
	// Fingerprint is the sender's own choice of issue.
	Fingerprint []string
}

// Exception is one link in a chain of causes.
type Exception struct {
	Type, Value, Module string
	// Synthetic says that the SDK made it up, so its type means nothing.
	Synthetic bool
	Unhandled bool
	// Frames has the caller first, so the last is where it was raised.
	Frames []StackFrame
}

// StackFrame is one call. Any of its fields may be missing.
type StackFrame struct {
	Function, Module, Package, Filename, Path string
	Line, Column                              int // from 1
	// Source is the text of the line.
	Source string
	InApp  Belonging
	// DebugID names the source map of Path.
	DebugID string
}

// Belonging is what a sender says of whose code a frame is.
type Belonging uint8

// The kinds of Belonging. The numbers are part of the spool's format.
const (
	Unsaid Belonging = iota
	OfApp
	OfVendor
)
