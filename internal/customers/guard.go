package customers

import (
	"context"
	"net/http"
	"slices"
	"strconv"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/event"
)

// visitor is whose activity a request is about. Handlers learn it from nowhere else.
type visitor struct {
	pass               // an operator's has only the customer
	services  []string // nil unless an operator who is restricted to some looks on
	allowance *allowance
}

type visitorKey struct{}

// visitorFrom panics outside a guarded route, since no default is safe.
func visitorFrom(ctx context.Context) visitor { return ctx.Value(visitorKey{}).(visitor) }

func (v visitor) viewer() event.Viewer {
	return event.Viewer{Project: v.customer.Project, Environment: v.customer.Environment, Customer: v.customer.Name, Services: v.services}
}

// guard is the middleware of the routes that identify admits to.
func (p *Portal) guard(identify func(huma.Context) (visitor, *api.Problem)) func(huma.Context, func(huma.Context)) {
	return func(ctx huma.Context, next func(huma.Context)) {
		v, problem := identify(ctx)
		if problem == nil {
			problem = v.allowance.spend(p.now())
		}
		if problem != nil {
			_, w := humago.Unwrap(ctx)
			api.WriteProblem(w, problem)
			return
		}
		next(huma.WithValue(ctx, visitorKey{}, v))
	}
}

// identifyCustomer tells every token that it refuses the same, whatever is wrong with it.
func (p *Portal) identifyCustomer(ctx huma.Context, site api.Site) (visitor, *api.Problem) {
	r, w := humago.Unwrap(ctx)
	w.Header().Set("Vary", "Origin")
	origin := r.Header.Get("Origin")
	shown, ok := p.passOf(r)
	if !ok {
		if p.store.AnyProjectEmbedsIn(origin) { // so that a page can tell that it needs a new token
			shareWith(w, origin)
		}
		return visitor{}, api.NewProblem(http.StatusUnauthorized, "invalid_token", "the token is missing, has expired or is not valid here; get a new one")
	}
	if slices.Contains(p.store.ActivitySettings(shown.customer.Project).EmbedOrigins, origin) {
		shareWith(w, origin)
	} else if origin != "" && origin != site.Visit(r).Origin() && r.Header.Get("Sec-Fetch-Site") != "same-origin" {
		return visitor{}, originNotAllowed()
	}
	return visitor{pass: shown, allowance: p.allowances.of(shown.customer, false)}, nil
}

func (p *Portal) passOf(r *http.Request) (_ pass, ok bool) {
	token, isBearer := api.Bearer(r.Header)
	shown, signed := p.keys.verify(token)
	expected := r.Header.Get(api.ProjectHeader)
	isForeign := expected != "" && expected != strconv.FormatUint(uint64(shown.customer.Project), 10)
	return shown, isBearer && signed && !isForeign && p.isValid(shown)
}

func (p *Portal) isValid(shown pass) bool {
	_, exists := p.store.Project(shown.customer.Project)
	return exists && p.now().Before(shown.expires) && (shown.minter == 0 || p.store.MinterIsActive(shown.minter))
}

// identifyOperator follows the API's own guard. Operators have an allowance apart, so as not to spend the customer's.
func (p *Portal) identifyOperator(ctx huma.Context) (visitor, *api.Problem) {
	access := api.AccessFrom(ctx.Context())
	customer, problem := named(access.Project.ID, ctx.Query("environment"), ctx.Param("customer"))
	if problem != nil {
		return visitor{}, problem
	}
	return visitor{pass{customer: customer}, access.Services, p.allowances.of(customer, true)}, nil
}

// preflight comes without a token, and so without a project. The request that follows is held to its own project's list.
func (p *Portal) preflight(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Vary", "Origin")
	origin := r.Header.Get("Origin")
	if !p.store.AnyProjectEmbedsIn(origin) {
		api.WriteProblem(w, originNotAllowed())
		return
	}
	shareWith(w, origin)
	w.Header().Set("Access-Control-Allow-Methods", "GET, POST, PUT")
	w.Header().Set("Access-Control-Allow-Headers", "Authorization, Content-Type, Last-Event-ID, "+api.ProjectHeader)
	w.Header().Set("Access-Control-Max-Age", "600")
	w.WriteHeader(http.StatusNoContent)
}

func shareWith(w http.ResponseWriter, origin string) {
	w.Header().Set("Access-Control-Allow-Origin", origin)
	w.Header().Set("Access-Control-Expose-Headers", "Retry-After")
}

func originNotAllowed() *api.Problem {
	return api.NewProblem(http.StatusForbidden, "origin_not_allowed", "the site that sent this request is not among the project's embed_origins")
}
