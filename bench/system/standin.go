package system

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
)

// Route is a way to an LLM provider.
type Route struct {
	Server
	BaseURL, Key string
}

// Records reports whether the route is through Plimsoll.
func (r Route) Records() bool { return r.Key != "" }

// StartStandIn starts a provider or, given the route to one, a bare reverse proxy in front of it.
func StartStandIn(ctx context.Context, place Place, upstream *Route) (Route, error) {
	binary, err := program{"standin", ".", "./standin"}.Build(ctx)
	if err != nil {
		return Route{}, err
	}
	api, err := newEndpoint("", Format{})
	if err == nil {
		err = os.MkdirAll(string(place), 0o711)
	}
	if err != nil {
		return Route{}, err
	}
	command := exec.Command(binary, "-listen", api.address)
	if upstream != nil {
		command.Args = append(command.Args, "-upstream", strings.TrimPrefix(upstream.BaseURL, "http://"))
	}
	running, err := launch(ctx, command, place, api.answers("/readyz"))
	return Route{Server: httpServer{api, running}, BaseURL: api.String()}, err
}

// RouteThrough saves upstream as a provider of a Plimsoll that was started for LLM calls.
func RouteThrough(ctx context.Context, server Server, upstream Route) (Route, error) {
	s := server.(plimsollServer)
	provider := fmt.Appendf(nil, `{"kind":"openai","base_url":%q,"api_key":"the-stand-in-takes-any"}`, upstream.BaseURL)
	_, err := s.do(ctx, http.MethodPut, "/api/v1/projects/1/llm/providers/openai", s.readHeader, provider)
	return Route{server, s.endpoint.String() + "/llm/openai", s.ingestKey}, err
}
