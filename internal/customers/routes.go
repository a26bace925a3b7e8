package customers

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
)

const (
	customerPath = "/customer/v1/"
	mirrorPath   = api.ProjectPath + "/customers/{customer}/"
)

// router adds routes for customers, and their mirrors for operators.
type router struct {
	*Portal
	server *api.Server
}

// Register adds the routes to server.
func (p *Portal) Register(server *api.Server) {
	r := router{p, server}
	p.registerMinting(server.API)
	mirrored(r, "activity", p.getFeed)
	mirrored(r, "insights", p.getInsights)
	mirrored(r, "metrics", p.getMetrics)
	mirrored(r, "session", p.getSession)
	mirrored(r, "notifications", p.listNotifications)
	own(r, "stream-own-events", http.MethodGet, "events/stream", p.openStream)
	own(r, "see-own-notification", http.MethodPost, "notifications/{id}/seen", p.mark(control.Seen))
	own(r, "dismiss-own-notification", http.MethodPost, "notifications/{id}/dismissed", p.mark(control.Dismissed))
	own(r, "set-own-debug", http.MethodPut, "debug", p.setDebug)
	// Debug mode shows the customer the successes of every service.
	mirror(r, api.Operation("set-customer-debug", http.MethodPut, mirrorPath+"debug", api.UnrestrictedMember),
		func(ctx context.Context, in *debugRequest) (*api.Reply[debugState], error) {
			customer := visitorFrom(ctx).customer
			api.Describe(ctx, customer.Name, fmt.Sprintf("environment %q, for %d hours", customer.Environment, in.Body.Hours))
			return p.setDebug(ctx, in)
		})
}

func mirrored[In, Out any](r router, route string, handler func(context.Context, *In) (*Out, error)) {
	own(r, "get-own-"+route, http.MethodGet, route, handler)
	mirror(r, api.Operation("get-customer-"+route, http.MethodGet, mirrorPath+route, api.AnyToken), handler)
}

func own[In, Out any](r router, id, method, route string, handler func(context.Context, *In) (*Out, error)) {
	guard := r.guard(func(ctx huma.Context) (visitor, *api.Problem) { return r.identifyCustomer(ctx, r.server.Site) })
	huma.Register(r.server.API, api.ForCustomers(id, method, customerPath+route, guard), handler)
	r.server.Mux.HandleFunc(http.MethodOptions+" "+customerPath+route, r.preflight)
}

func mirror[In, Out any](r router, operation huma.Operation, handler func(context.Context, *In) (*Out, error)) {
	operation.Middlewares = huma.Middlewares{r.guard(r.identifyOperator)}
	operation.Parameters = []*huma.Param{
		{Name: "project", In: "path", Required: true, Schema: &huma.Schema{Type: huma.TypeInteger}},
		{Name: "customer", In: "path", Required: true, Schema: &huma.Schema{Type: huma.TypeString}},
		{Name: "environment", In: "query", Description: "Without it, the events that have none.", Schema: &huma.Schema{Type: huma.TypeString}},
	}
	huma.Register(r.server.API, operation, handler)
}

// answer replies with the result of one query about the visitor.
func answer[Body any](ctx context.Context, query func(visitor) (Body, error)) (*api.Reply[Body], error) {
	var body Body
	v := visitorFrom(ctx)
	err := v.allowance.inTurn(ctx, func() (err error) {
		body, err = query(v)
		return err
	})
	return api.Answer(body, err)
}

type feedRequest struct {
	Cursor string `query:"cursor" maxLength:"1000" doc:"The next_cursor of the page before."`
	Limit  int    `query:"limit" minimum:"1" doc:"By default 50. A page has at most 200."`
}

func (p *Portal) getFeed(ctx context.Context, in *feedRequest) (*api.Reply[event.CustomerFeed], error) {
	cursor, ok := recodeCursor(in.Cursor, p.keys.sealing.Decrypt)
	if !ok {
		return nil, api.NewProblem(http.StatusBadRequest, "invalid_request", "the cursor is not the next_cursor of a page")
	}
	return answer(ctx, func(v visitor) (event.CustomerFeed, error) {
		page, err := p.reads.Feed(ctx, v.viewer(), p.debug.isOn(v.customer, p.now()), cursor, in.Limit)
		if page.NextCursor, ok = recodeCursor(page.NextCursor, p.keys.sealing.Encrypt); !ok {
			return page, errors.New("a feed's cursor is not one cipher block")
		}
		return page, err
	})
}

func (p *Portal) getInsights(ctx context.Context, _ *struct{}) (*api.Reply[event.Insights], error) {
	return answer(ctx, func(v visitor) (event.Insights, error) { return p.reads.Insights(ctx, v.viewer(), p.now()) })
}

type metricsRequest struct {
	Range    string `query:"range" maxLength:"100" doc:"day, week or month. By default day."`
	TimeZone string `query:"time_zone" maxLength:"100" doc:"Such as Asia/Kolkata. By default UTC."`
}

func (p *Portal) getMetrics(ctx context.Context, in *metricsRequest) (*api.Reply[event.CustomerMetrics], error) {
	return answer(ctx, func(v visitor) (event.CustomerMetrics, error) {
		return p.reads.Metrics(ctx, v.viewer(), in.Range, in.TimeZone, p.now())
	})
}

type customerSession struct {
	Customer    string        `json:"customer"`
	Environment string        `json:"environment"`
	ExpiresAt   time.Time     `json:"expires_at,omitzero" doc:"When the token does. Absent for an operator."`
	Brand       control.Brand `json:"brand"`
	DebugUntil  *time.Time    `json:"debug_until" doc:"Null outside debug mode."`
}

func (p *Portal) getSession(ctx context.Context, _ *struct{}) (*api.Reply[customerSession], error) {
	v := visitorFrom(ctx)
	c := v.customer
	return api.Answer(customerSession{c.Name, c.Environment, v.expires, p.store.ActivitySettings(c.Project).Brand, p.debug.until(c, p.now())}, nil)
}
