// Package api holds what every route shares: routing, authentication, the audit log and the shape of errors.
package api

import (
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"go.opentelemetry.io/otel/trace"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
)

// Server routes every HTTP request. Register all routes before it serves.
type Server struct {
	// Mux is for routes that authenticate by themselves, such as intake.
	Mux *http.ServeMux
	// API is for operations, each of which is authenticated and appears in the OpenAPI document.
	API huma.API
	// Site says how the server is reached. Set it before serving.
	Site Site
	// Tracer, if set before serving, gets a span for each operation.
	Tracer trace.Tracer
	// Divert, if set before serving, may answer a request that has been allowed, in its operation's place.
	Divert func(w http.ResponseWriter, r *http.Request, operation *huma.Operation, visit Visit) (answered bool)

	store       *control.Store
	crossOrigin http.CrossOriginProtection
}

// New returns a server with no route but the OpenAPI document.
func New(store *control.Store, version string) *Server {
	s := &Server{Mux: http.NewServeMux(), store: store}
	s.API = humago.New(s.Mux, huma.Config{
		OpenAPI: &huma.OpenAPI{
			Info: &huma.Info{Title: "Plimsoll", Version: version},
			Components: &huma.Components{SecuritySchemes: map[string]*huma.SecurityScheme{
				"token":    {Type: "http", Scheme: "bearer"},
				"customer": {Type: "http", Scheme: "bearer", Description: "A customer's short-lived token."},
				"session":  {Type: "apiKey", In: "cookie", Name: SessionCookie, Description: "Over HTTPS the name begins with __Host-."},
			}},
			Security:       []map[string][]string{{"token": {}}, {"session": {}}},
			OnAddOperation: []huma.AddOpFunc{documentProblems, documentNeed, documentMissing},
		},
		Formats:      huma.DefaultFormats,
		Transformers: []huma.Transformer{asProblem, sayMissing},
	})
	s.API.OpenAPI().Components.Schemas.RegisterTypeAlias(reflect.TypeFor[event.Money](), reflect.TypeFor[float64]())
	s.API.UseMiddleware(s.trace, s.guard, s.divert, s.audit, assumeJSON)

	document := sync.OnceValues(func() ([]byte, error) { return json.Marshal(s.API.OpenAPI()) })
	s.Mux.HandleFunc("GET /api/v1/openapi.json", func(w http.ResponseWriter, _ *http.Request) {
		body, err := document()
		if err != nil {
			WriteProblem(w, NewProblem(http.StatusInternalServerError, "internal", err.Error()))
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(body) // fails only when the caller has left
	})
	return s
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if r.Method == http.MethodGet && s.Site.Visit(r).pinsHTTPS() {
		w.Header().Set("Strict-Transport-Security", "max-age=31536000")
	}
	fallback, pattern := s.Mux.Handler(r)
	if pattern != "" {
		s.Mux.ServeHTTP(w, r)
		return
	}
	// Only the mux's own answer tells an unknown path from a wrong method.
	answer := headerRecorder{}
	fallback.ServeHTTP(answer, r)
	status, detail := http.StatusNotFound, "nothing is at this path; /api/v1/openapi.json describes the API"
	if allowed := answer.Header().Get("Allow"); allowed != "" {
		w.Header().Set("Allow", allowed)
		status, detail = http.StatusMethodNotAllowed, fmt.Sprintf("this path takes %s, not %s", allowed, r.Method)
	}
	WriteProblem(w, NewProblem(status, codeFor(status), detail))
}

func (s *Server) divert(ctx huma.Context, next func(huma.Context)) {
	if s.Divert != nil {
		if r, w := humago.Unwrap(ctx); s.Divert(w, r, ctx.Operation(), s.Site.Visit(r)) {
			return
		}
	}
	next(ctx)
}

// headerRecorder is a ResponseWriter that keeps only the header.
type headerRecorder http.Header

func (h headerRecorder) Header() http.Header       { return http.Header(h) }
func (headerRecorder) Write(b []byte) (int, error) { return len(b), nil }
func (headerRecorder) WriteHeader(int)             {}

// assumeJSON ignores the types that curl -d and fetch give a body whose sender named none.
func assumeJSON(ctx huma.Context, next func(huma.Context)) {
	r, _ := humago.Unwrap(ctx)
	given, _, _ := strings.Cut(r.Header.Get("Content-Type"), ";")
	if given == "application/x-www-form-urlencoded" || given == "text/plain" {
		r.Header.Del("Content-Type")
	}
	next(ctx)
}

// documentProblems puts Problem in the place of huma's own error model, which asProblem never lets out.
func documentProblems(document *huma.OpenAPI, operation *huma.Operation) {
	schemas := document.Components.Schemas
	problem := map[string]*huma.MediaType{problemType: {Schema: schemas.Schema(reflect.TypeFor[Problem](), true, "")}}
	for _, response := range operation.Responses {
		if response.Content[problemType] != nil {
			response.Content = problem
		}
	}
	operation.Responses["default"] = &huma.Response{Description: "A problem", Content: problem}
	delete(schemas.Map(), "ErrorModel")
	delete(schemas.Map(), "ErrorDetail")
}
