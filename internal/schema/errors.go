package schema

import "github.com/plimsoll/plimsoll/internal/event"

// The columns of the error table alone.
var (
	EventID = Column{Name: "event_id", Type: "FixedString(16)", Codec: uncompressed, Index: idIndex}
	// Fingerprint leads to the event's issue in the row store.
	Fingerprint = Column{Name: "fingerprint", Type: "FixedString(16)", Codec: quick, Index: idIndex}
	Release     = Column{Name: "release", Type: dictionary}
	User        = Column{Name: "user", Type: "String", Index: idIndex}
	Unhandled   = Column{Name: "unhandled", Type: "UInt8"}

	// These are what grouping calls the event.
	Title      = Column{Name: "title", Type: "String"}
	Culprit    = Column{Name: "culprit", Type: "String"}
	ErrorType  = Column{Name: "error_type", Type: "String"}
	ErrorValue = Column{Name: "error_value", Type: "String"}

	// Fault is the event.Fault that was grouped, in the encoding of the spool.
	Fault = Column{Name: "fault", Type: "String", BlockBytes: bodyBlockBytes}
	// Details is the event as JSON. Only the reading of one event touches it, or Fault.
	Details = Column{Name: "details", Type: "String", BlockBytes: bodyBlockBytes}
)

// StackText is an event.Error's with MessageInStack, and then its Fault is stored without frames.
// Migration 6 adds it, so it is not among the table's first Columns.
var StackText = Column{Name: "stack_text", Type: "String", Codec: smaller}

// Recurring is an event.Error's. A dictionary holds each stretch once for a granule, or for a part, where Details
// would have it compressed again in every event and at every merge. Migration 8 adds it.
var Recurring = Column{Name: "recurring", Type: "Array(" + dictionary + ")"}

// largerStackBlocks lets a block hold each of a fleet's stacks several times. ADD COLUMN would ignore the settings.
const largerStackBlocks = "ALTER TABLE error_events MODIFY COLUMN stack_text MODIFY SETTING min_compress_block_size = 4194304, max_compress_block_size = 4194304"

// The events of an issue are nearly alike, so one that is compressed after another takes little room or time.
const bodyBlockBytes = 1 << 20

// Errors is the table of the events of issues.
var Errors = &Table{
	Name:    "error_events",
	Signal:  event.Errors,
	SortKey: "project, toStartOfTenMinutes(minute), fingerprint, time",
	Columns: eventColumns(Level, EventID, Fingerprint, Release, User, Unhandled, TraceID, SpanID, Title, Culprit, ErrorType, ErrorValue, Fault, Details),
	Fields:  []Column{Service, Environment, Level, EventID, Fingerprint, Title, Culprit, Release, User, TraceID, SpanID},
	Words:   []Column{Title, Culprit},
	Counted: []Column{Failure, Service, Environment, Level},
}

// Tallied are the columns from which an issue is made and counted.
var Tallied = []Column{Project, Fingerprint, Time, Service, Title, Culprit, ErrorType, ErrorValue, Level, Unhandled, Release, Environment, User}

// createErrors bounds a granule's bytes, since showing one event reads a granule of Details. A batch has few
// rows for its size, so it is written as one file rather than as one for each column.
func createErrors() string {
	return Errors.createStatement() + ", index_granularity_bytes = 4194304, min_bytes_for_wide_part = 134217728"
}
