package schema

import (
	"fmt"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
)

// The values of Standing. One call may be reported several times, and exactly one of its rows counts.
const (
	// Counts is a call, unless a row that Retracts has its id.
	Counts = iota
	// Echoes is a report of a call that another row counts.
	Echoes
	// Retracts turns a row that was stored as Counts into an echo. It is stored with the row that proved it one.
	Retracts
)

const (
	// MaxCallReach is the most by which the starts of two reports may differ if one is to rule the other out.
	// Only a span that encloses others is that long.
	MaxCallReach = 24 * time.Hour
	// MaxEchoDistance is how far from a call its echoes are looked for.
	MaxEchoDistance = 15 * time.Minute
)

// The values of Pricing.
const (
	Priced   = "priced"
	Unpriced = "unpriced"
	Unused   = "none" // the call has no usage, or the row does not count
)

// The columns of the table of calls alone. Its Time is a call's start.
var (
	CallID   = Column{Name: "id", Type: "FixedString(16)", Codec: uncompressed, Index: idIndex}
	Standing = Column{Name: "standing", Type: "UInt8"}
	// Twin is the id of the report that an echo or a retraction gave way to. It is zero for a span that sums up the calls within it.
	Twin = Column{Name: "twin", Type: CallID.Type}
	// RetractedMinute is the Minute of the row that is retracted.
	RetractedMinute = Column{Name: "retracted_minute", Type: Minute.Type}
	CallParentID    = Column{Name: ParentID.Name, Type: ParentID.Type}

	Witness = Column{Name: "witness", Type: "UInt8"} // an event.Witness
	Source  = Column{Name: "source", Type: dictionary, Computed: "if(witness = 0, 'proxy', 'span')"}
	KeyID   = Column{Name: "key_id", Type: "Int64", Known: "key_id != 0"}

	Provider      = Column{Name: "provider", Type: dictionary}
	Vendor        = Column{Name: "vendor", Type: dictionary}
	CallOperation = Column{Name: Operation.Name, Type: dictionary}
	Model         = Column{Name: "model", Type: dictionary}
	RequestModel  = Column{Name: "request_model", Type: dictionary}
	ResponseID    = Column{Name: "response_id", Type: "String", Index: idIndex}
	HTTPStatus    = Column{Name: "http_status", Type: "UInt16", Known: "http_status != 0"}
	CallErrorType = Column{Name: ErrorType.Name, Type: dictionary}
	ErrorMessage  = Column{Name: "error_message", Type: "String"}
	FinishReason  = Column{Name: "finish_reason", Type: dictionary}
	Streamed      = Column{Name: "streamed", Type: "Bool"}
	// FirstToken is in nanoseconds.
	FirstToken   = Column{Name: "first_token", Type: Duration.Type, Codec: Duration.Codec}
	FirstTokenMS = Column{Name: "first_token_ms", Type: "Float64", Computed: "first_token / 1e6", Known: "first_token != 0"}

	Customer      = Column{Name: "customer", Type: dictionary, Index: idIndex}
	Conversation  = Column{Name: "conversation", Type: "String", Index: idIndex}
	Prompt        = Column{Name: "prompt", Type: dictionary}
	PromptVersion = Column{Name: "prompt_version", Type: dictionary}

	Basis     = Column{Name: "basis", Type: "UInt8"} // an event.UsageBasis
	Estimated = Column{Name: "estimated", Type: "Bool", Computed: "basis = 2"}
	// Usage is all of an event.Usage, in the encoding of the spool. The columns after it repeat its counts.
	Usage            = Column{Name: "usage", Type: "String"}
	InputTokens      = tokens("input", "basis != 0")
	CacheReadTokens  = tokens("cache_read", "basis != 0")
	CacheWriteTokens = tokens("cache_write", "basis != 0")
	OutputTokens     = tokens("output", "basis != 0")
	HasReasoning     = Column{Name: "has_reasoning", Type: "UInt8"}
	ReasoningTokens  = tokens("reasoning", "has_reasoning != 0")

	Pricing = Column{Name: "pricing", Type: dictionary}
	// Cost has the bits of an event.Money.
	Cost = Column{Name: "cost_usd", Type: fmt.Sprintf("Decimal(18, %d)", event.MoneyDigits), Known: "pricing = '" + Priced + "'"}
)

func tokens(kind, known string) Column {
	return Column{Name: kind + "_tokens", Type: "Int64", Codec: "T64, " + quick, Known: known}
}

// HourSQL is the start of a row's hour, as the projections of Calls have it.
const HourSQL = "toStartOfHour(minute)"

// Calls is the table of the calls of language models.
var Calls = &Table{
	Name:    "llm_calls",
	Signal:  event.Calls,
	SortKey: "project, standing, witness, minute, time",
	Columns: eventColumns(CallID, Standing, Twin, RetractedMinute, TraceID, SpanID, CallParentID, Witness, Source, KeyID,
		Provider, Vendor, CallOperation, Model, RequestModel, ResponseID, Status, HTTPStatus, CallErrorType, ErrorMessage, FinishReason, Streamed,
		Duration, DurationMS, FirstToken, FirstTokenMS, User, Customer, Conversation, Prompt, PromptVersion,
		Basis, Estimated, Usage, InputTokens, CacheReadTokens, CacheWriteTokens, OutputTokens, HasReasoning, ReasoningTokens, Pricing, Cost),
	Fields: []Column{
		Service, Environment, CallID, TraceID, SpanID, Source, KeyID, Provider, CallOperation, Model, RequestModel, ResponseID,
		Status, HTTPStatus, CallErrorType, ErrorMessage, FinishReason, Streamed, DurationMS, FirstTokenMS,
		User, Customer, Conversation, Prompt, PromptVersion,
		InputTokens, CacheReadTokens, CacheWriteTokens, OutputTokens, ReasoningTokens, Estimated, Cost, Pricing,
	},
	Bodies: Bodies,
}

// Compared are the columns by which the loader tells whether two rows are reports of one call.
var Compared = []Column{
	Project, CallID, Standing, Twin, Witness, Time, Duration, TraceID, SpanID, CallParentID, Service, Scope,
	Model, RequestModel, ResponseID, Status, Basis, InputTokens, CacheReadTokens, CacheWriteTokens, OutputTokens,
}

// CallEndSQL is when a call ended, in nanoseconds.
const CallEndSQL = "toUnixTimestamp64Nano(time) + duration"

// RetractionsSQL ends a query for the retractions of a project's rows. They are few, and the sort key finds them.
func RetractionsSQL(inProject string) string {
	return fmt.Sprintf("FROM %s WHERE %s AND standing = %d", Calls.Name, inProject, Retracts)
}

// createCalls sums up each hour in several ways, since the product of all prompts, models and customers would be about as large as the rows.
func createCalls() string {
	hourly := func(name string, by ...Column) string {
		keys := fmt.Sprintf("project, standing, %s, %s", HourSQL, Names(append(by, Service, Environment, Witness, KeyID, Status, Basis, Pricing)...))
		sums := "sum(cost_usd), sum(input_tokens), sum(cache_read_tokens), sum(cache_write_tokens), sum(output_tokens), sum(reasoning_tokens)"
		return fmt.Sprintf("PROJECTION %s (SELECT %[2]s, count(), %s GROUP BY %[2]s)", name, keys, sums)
	}
	return Calls.createWith(
		hourly("by_prompt", Prompt),
		hourly("by_model", Prompt, PromptVersion, Provider, Model, CallOperation, HasReasoning),
		hourly("by_customer", Customer),
	) + ", min_bytes_for_wide_part = 33554432"
}

// createCallsView shows each call once, with NULL for what is unknown.
func createCallsView() string {
	columns := []string{Names(Project, Time)}
	for _, c := range Calls.Fields {
		value := "c." + c.Name
		if c.Known != "" {
			value = fmt.Sprintf("if(c.%s, %s, NULL)", c.Known, value)
		}
		columns = append(columns, value+" AS "+c.Name)
	}
	return fmt.Sprintf(`CREATE OR REPLACE VIEW counted_llm_calls SQL SECURITY INVOKER AS SELECT
	%s,
	%s AS attributes
FROM %s AS c WHERE standing = %d AND (project, id) NOT IN (SELECT project, id %s)`,
		strings.Join(columns, ",\n\t"), Calls.attributeMapSQL(), Calls.Name, Counts, RetractionsSQL("1"))
}

// The columns of the table of bodies alone.
var (
	// Digest tells a part that was sent again from another part of the same call.
	Digest   = Column{Name: "digest", Type: CallID.Type, Codec: uncompressed}
	Dialect  = Column{Name: "dialect", Type: dictionary}
	Request  = Column{Name: "request", Type: "String", BlockBytes: bodyBlockBytes}
	Response = Column{Name: "response", Type: "String", BlockBytes: bodyBlockBytes}
	Cut      = Column{Name: "cut", Type: "UInt8"}
	// Said is the text of both without its JSON, as skeleton.AppendFolded gives it.
	Said = Column{Name: "said", Type: "String", BlockBytes: bodyBlockBytes, Index: RareText.Index}
)

// Bodies is the table of what was said in calls. A call may have several rows.
var Bodies = &Table{
	Name:    "llm_bodies",
	Signal:  event.Bodies,
	SortKey: "project, minute, time",
	Columns: []Column{Project, RetentionClass, Minute, Time, Service, Batch, Position, CallID, Digest, Dialect, Request, Response, Cut, Said},
}

// createBodies bounds a granule's bytes, since showing one call reads a granule.
func createBodies() string {
	return Bodies.createWith() + ", index_granularity_bytes = 4194304, min_bytes_for_wide_part = 134217728"
}
