package explore

import (
	"context"
	"net/http"
	"time"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"
	"golang.org/x/sync/errgroup"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/query"
)

// findBudget is how long a person will wait for the places that have no index.
const findBudget = 5 * time.Second

// Finder is a signal in which an id can be found.
type Finder interface {
	// KeptFor returns how long a project keeps the signal.
	KeptFor(control.Retention) time.Duration
	// Find looks wherever an index leads, and then everywhere else from the newest rows back, until
	// budget has passed. With no budget it only uses the indexes.
	Find(ctx context.Context, scope query.Scope, id query.ID, budget time.Duration) (SignalFinds, error)
}

// Finds is where an id was found.
type Finds struct {
	ID      string        `json:"id" doc:"The id, without what was pasted along with it."`
	SpanID  string        `json:"span_id,omitempty" doc:"The span that a pasted header such as traceparent names."`
	Signals []SignalFinds `json:"signals" nullable:"false"`
}

// SignalFinds is where an id was found in one signal.
type SignalFinds struct {
	Signal      string       `json:"signal"`
	Fields      []FieldFinds `json:"fields" nullable:"false" doc:"Those with the most rows first."`
	Truncated   bool         `json:"truncated" doc:"Whether more fields have the id than are listed."`
	Complete    bool         `json:"complete" doc:"Whether every place was searched over the whole range."`
	ScannedFrom time.Time    `json:"scanned_from,omitzero" doc:"Unless complete. Before this only the indexes were searched. Pass it as to, to go on."`
}

// FieldFinds is the rows that have an id in one field.
type FieldFinds struct {
	Field      string       `json:"field"`
	Q          string       `json:"q" doc:"A search that shows the rows."`
	Count      int64        `json:"count"`
	First      time.Time    `json:"first"`
	Last       time.Time    `json:"last"`
	Traces     []FoundTrace `json:"traces" nullable:"false" doc:"The latest traces that the rows belong to."`
	MoreTraces bool         `json:"more_traces"`
}

// FoundTrace is a trace, with the first of its rows that has the id.
type FoundTrace struct {
	TraceID string    `json:"trace_id"`
	SpanID  string    `json:"span_id"`
	Time    time.Time `json:"time"`
	Service string    `json:"service"`
}

type findInput struct {
	api.InProject
	ID      string `query:"id" required:"true" maxLength:"500" doc:"Any id: of a trace, span, request, customer or event."`
	From    string `query:"from" doc:"Inclusive. By default, the start of each signal's retention."`
	To      string `query:"to" doc:"Exclusive. By default there is no end."`
	Indexed bool   `query:"indexed" doc:"Use only the indexes, which is quick however much is kept."`
}

// RegisterFind adds the route that finds an id in every signal.
func RegisterFind(routes Routes, signals Sources) {
	operation := huma.Operation{OperationID: "find-id", Method: http.MethodGet, Path: api.ProjectPath + "/find", Summary: "Find an id in every signal"}
	huma.Register(routes.Server.API, api.MayBePartial(operation), func(ctx context.Context, in *findInput) (*struct{ Body Finds }, error) {
		id := query.ParseID(in.ID)
		if id.Text == "" || !utf8.ValidString(in.ID) {
			return nil, asProblem(InvalidError("id: give the text of an id, such as a trace's, a request's or a customer's"))
		}
		reply := struct{ Body Finds }{Finds{ID: id.Text, SpanID: id.Span}}
		return &reply, routes.GuardPartial(ctx, func(ctx context.Context) (err error) {
			reply.Body.Signals, err = in.ask(ctx, signals, id)
			return err
		})
	})
}

// ask asks all the signals at once.
func (in *findInput) ask(ctx context.Context, signals Sources, id query.ID) ([]SignalFinds, error) {
	budget := findBudget
	if in.Indexed {
		budget = 0
	}
	finds := make([]SignalFinds, len(signals))
	group, ctx := errgroup.WithContext(ctx)
	for i, signal := range signals {
		group.Go(func() error {
			selection, err := Select(ctx, Ranged{From: in.From, To: in.To}, signal.KeptFor)
			if err == nil {
				finds[i], err = signal.Find(ctx, selection.Scope, id, budget)
			}
			return err
		})
	}
	return finds, group.Wait()
}
