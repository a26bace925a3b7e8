package sourcemaps

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/control"
)

// A map serves every service of its project, and decides what their issues are.
const needToChange = api.UnrestrictedMember

// A request's JSON is a few names and checksums, or a release's commits.
const maxJSONBytes = 4 << 20

// call is a request of sentry-cli whose token may change at least one project.
type call struct {
	*http.Request
	caller   control.Caller
	uploader control.Uploader
}

// cli serves the part of Sentry's API that sentry-cli uses. The organisation in its paths is ignored: a token has its own.
type cli struct {
	*Maps
	server *api.Server
}

func (c cli) handle(pattern string, answer func(call) (any, error)) {
	c.server.Mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(readTimeout)) // a recorder has none
		r.Body = http.MaxBytesReader(w, r.Body, maxRequestBytes)
		w.Header().Set("Cache-Control", "no-store")
		var body any
		admitted, err := c.admit(r)
		if err == nil {
			body, err = answer(admitted)
		}
		w.Header().Set("Content-Type", "application/json")
		if err != nil {
			// sentry-cli shows the cause only if it is the body's one member.
			problem := problemOf(r, err)
			body = object{"detail": problem.Detail}
			w.WriteHeader(problem.Status)
		}
		_ = json.NewEncoder(w).Encode(body) // fails only when the caller has left
	})
}

func problemOf(r *http.Request, err error) *api.Problem {
	if problem, known := errors.AsType[*api.Problem](api.Explain(err)); known {
		return problem
	}
	if r.Context().Err() == nil {
		slog.ErrorContext(r.Context(), "request failed", "method", r.Method, "path", r.URL.Path, "error", err)
	}
	return api.NewProblem(http.StatusInternalServerError, "internal", "the server failed to answer; its log has the cause")
}

// admit takes only a Bearer token, which no browser adds by itself.
func (c cli) admit(r *http.Request) (call, error) {
	if !strings.HasPrefix(strings.ToLower(r.Header.Get("Authorization")), "bearer ") {
		return call{}, api.NewProblem(http.StatusUnauthorized, "no_token", "set SENTRY_AUTH_TOKEN to an API token")
	}
	caller, err := c.server.Authenticate(r)
	if err != nil {
		return call{}, err
	}
	enough := slices.IndexFunc(caller.Grants, needToChange.MetBy)
	if enough < 0 {
		return call{}, forbidden()
	}
	return call{r, caller, control.Uploader{Token: api.Credential(r.Header), Organisation: caller.Grants[enough].Organisation}}, nil
}

func forbidden() error {
	return api.Forbidden("this needs a member or an admin of the project who is not restricted to some services")
}

// projectName is a project's name or number, which sentry-cli sends without quotes.
type projectName string

func (n *projectName) UnmarshalJSON(text []byte) error {
	*n = projectName(cmp.Or(stringOf(text), string(text)))
	return nil
}

// projects finds what the caller means by each number or name, and may change.
func (c cli) projects(r call, named ...projectName) ([]control.Project, error) {
	if len(named) == 0 || len(named) > maxProjects {
		return nil, invalid("name from 1 to %d projects, with --project or SENTRY_PROJECT", maxProjects)
	}
	visible, err := c.store.Projects(r.Context())
	if err != nil {
		return nil, err
	}
	visible = slices.DeleteFunc(visible, func(p control.Project) bool { return len(r.caller.Grants.On(p)) == 0 })
	chosen := make([]control.Project, len(named))
	for i, name := range named {
		if chosen[i], err = choose(visible, string(name)); err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(r.caller.Grants.On(chosen[i]), needToChange.MetBy) {
			return nil, forbidden()
		}
	}
	return chosen, nil
}

func choose(projects []control.Project, name string) (control.Project, error) {
	var alike []control.Project
	for _, project := range projects {
		if strconv.FormatUint(uint64(project.ID), 10) == name {
			return project, nil
		}
		if slug(project.Name) == slug(name) {
			alike = append(alike, project)
		}
	}
	switch len(alike) {
	case 0:
		// Not 404, for which sentry-cli prints a guess of its own.
		detail := fmt.Sprintf("the project %.200q does not exist, or you have no access to it", name)
		return control.Project{}, api.NewProblem(http.StatusBadRequest, "no_such_project", detail)
	case 1:
		return alike[0], nil
	default:
		return control.Project{}, invalid("%d projects are named %.200q; give the number of one", len(alike), name)
	}
}

// slug spells "Web Shop" as web-shop, since sentry-cli takes no spaces.
func slug(name string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), "-")
}

func (r call) decode(into any) error {
	if err := json.NewDecoder(http.MaxBytesReader(nil, r.Body, maxJSONBytes)).Decode(into); err != nil {
		return unreadable(err)
	}
	return nil
}

func unreadable(err error) error {
	if large, is := errors.AsType[*http.MaxBytesError](err); is {
		return tooLarge("the request is larger than %d MiB", large.Limit>>20)
	}
	return api.NewProblem(http.StatusBadRequest, "invalid_request", "the request cannot be read: "+err.Error())
}

func tooLarge(format string, args ...any) error {
	return api.NewProblem(http.StatusRequestEntityTooLarge, "too_large", fmt.Sprintf(format, args...))
}

func isLabel(text string, maxBytes int) bool {
	return len(text) <= maxBytes && utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl)
}
