package llm

import (
	"cmp"
	"context"
	"encoding/hex"
	"net/http"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/dates"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// Hinted is the parameters of a read of one thing, which needs no range of time.
type Hinted struct {
	api.InProject
	explore.Everything
	Time string `query:"time" doc:"About when it was, which makes it quicker to find."`
}

// scopes returns where to look: within a margin of the hint, and then everywhere.
func (in Hinted) scopes(all query.Scope, margin time.Duration) ([]query.Scope, error) {
	if in.Time == "" {
		return []query.Scope{all}, nil
	}
	at, err := explore.ParseTime("time", in.Time, time.Now())
	return []query.Scope{all.Since(at.Add(-margin)).Before(at.Add(margin)), all}, err
}

type callInput struct {
	Hinted
	ID string `path:"id" pattern:"^[0-9a-fA-F]{32}$" patternDescription:"32 hexadecimal digits"`
}

type spanBodyInput struct {
	Hinted
	TraceID string `path:"trace_id" pattern:"^[0-9a-fA-F]{32}$" patternDescription:"32 hexadecimal digits"`
	SpanID  string `path:"span_id" pattern:"^[0-9a-fA-F]{16}$" patternDescription:"16 hexadecimal digits"`
}

type threadInput struct {
	explore.Ranged
	Conversation string `path:"conversation" maxLength:"4000"`
}

type monthlyInput struct {
	explore.Ranged
	TimeZone string `query:"time_zone" maxLength:"100" doc:"Where months begin: a place such as Europe/Berlin, or an offset. By default UTC."`
}

type csvOutput struct {
	ContentType string `header:"Content-Type"`
	Disposition string `header:"Content-Disposition"`
	Body        []byte
}

// Register adds the routes that read calls.
func (s Store) Register(routes explore.Routes) {
	const path = api.ProjectPath + "/llm"
	s.Explorer.Register(routes)
	explore.Get(routes, s.Retention, huma.Operation{OperationID: "get-llm-call", Path: path + "/calls/{id}", Summary: "Show an LLM call, with its price and bodies"}, s.getCall)
	explore.Get(routes, func(r control.Retention) time.Duration { return r.Of(event.Bodies) },
		huma.Operation{OperationID: "get-llm-span-body", Path: path + "/bodies/{trace_id}/{span_id}", Summary: "Show the content that was moved out of a span"}, s.getSpanBody)
	explore.Get(routes, s.Retention, huma.Operation{OperationID: "get-llm-conversation", Path: path + "/conversations/{conversation}", Summary: "Show the calls of a conversation"},
		func(ctx context.Context, selection explore.Selection, in threadInput) (Thread, error) {
			return s.Thread(ctx, selection, in.Conversation)
		})
	huma.Register(routes.Server.API, huma.Operation{
		OperationID: "get-llm-monthly-costs", Method: http.MethodGet, Path: path + "/monthly-costs", Summary: "Download each customer's cost in each month",
		Responses: map[string]*huma.Response{"200": {Description: "The file.", Content: map[string]*huma.MediaType{"text/csv": {Schema: &huma.Schema{Type: huma.TypeString}}}}},
	}, func(ctx context.Context, in *monthlyInput) (*csvOutput, error) {
		file := &csvOutput{ContentType: "text/csv; charset=utf-8", Disposition: `attachment; filename="llm-monthly-costs.csv"`}
		return file, routes.Guard(ctx, func(ctx context.Context) (err error) {
			file.Body, err = s.getMonthlyCosts(ctx, in)
			return err
		})
	})
}

func (s Store) getCall(ctx context.Context, selection explore.Selection, in callInput) (WholeCall, error) {
	scopes, err := in.scopes(selection.Scope, time.Second)
	if err != nil {
		return WholeCall{}, err
	}
	return s.Call(ctx, strings.ToLower(in.ID), scopes...)
}

func (s Store) getSpanBody(ctx context.Context, selection explore.Selection, in spanBodyInput) (Said, error) {
	if !selection.Scope.Lock().Bodies {
		return Said{}, api.Forbidden("viewers may not see the requests and responses of LLM calls")
	}
	scopes, err := in.scopes(selection.Scope, schema.MaxCallReach)
	if err != nil {
		return Said{}, err
	}
	ids, _ := hex.DecodeString(in.TraceID + in.SpanID) // their patterns have been checked
	return s.SaidInSpan(ctx, [16]byte(ids), [8]byte(ids[16:]), scopes...)
}

func (s Store) getMonthlyCosts(ctx context.Context, in *monthlyInput) ([]byte, error) {
	var zone dates.Zone
	if err := zone.UnmarshalText([]byte(in.TimeZone)); err != nil {
		return nil, explore.InvalidError("time_zone: " + err.Error())
	}
	selection, err := explore.Select(ctx, in.Ranged, s.Retention)
	if err != nil {
		return nil, err
	}
	return s.MonthlyCosts(ctx, selection, cmp.Or(zone.Location, time.UTC), time.Now())
}
