package llmproxy

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/control"
)

// Register adds the routes that manage providers to server.
func (all *Providers) Register(server *api.Server) {
	const path = api.ProjectPath + "/llm/providers"
	huma.Register(server.API, api.Operation("list-llm-providers", http.MethodGet, path, api.UnrestrictedMember), all.serveList)
	huma.Register(server.API, api.Operation("save-llm-provider", http.MethodPut, path+"/{name}", api.ProjectAdmin), all.serveSave)
	huma.Register(server.API, api.Operation("delete-llm-provider", http.MethodDelete, path+"/{name}", api.ProjectAdmin), all.serveDelete)
}

type llmProvider struct {
	Name      string    `json:"name"`
	Kind      string    `json:"kind" enum:"openai,anthropic,gemini"`
	BaseURL   string    `json:"base_url"`
	HasAPIKey bool      `json:"has_api_key"`
	Problem   string    `json:"problem,omitempty" doc:"Why the stored key cannot be used."`
	Updated   time.Time `json:"updated"`
}

type llmProviderChange struct {
	Kind    string  `json:"kind" enum:"openai,anthropic,gemini"`
	BaseURL string  `json:"base_url,omitempty" maxLength:"2000" doc:"By default the official address of the kind."`
	APIKey  *string `json:"api_key,omitempty" maxLength:"8000" doc:"Left out, the stored key stays, if base_url does. Empty removes it."`
}

type nameInProject struct {
	api.InProject
	Name string `path:"name"`
}

type changeInProject struct {
	api.InProject
	Name string `path:"name"`
	Body llmProviderChange
}

func showProvider(p *provider) llmProvider {
	shown := llmProvider{Name: p.Name, Kind: p.Kind, BaseURL: p.BaseURL, HasAPIKey: p.SealedKey != "", Updated: p.Updated}
	if p.keyIsLost() {
		shown.Problem = lostKeyAdvice(p)
	}
	return shown
}

func (all *Providers) serveList(ctx context.Context, _ *api.InProject) (*api.Reply[api.ListOf[llmProvider]], error) {
	return api.Answer(api.ShowAll(all.list(api.AccessFrom(ctx).Project.ID), showProvider), nil)
}

func (all *Providers) serveSave(ctx context.Context, in *changeInProject) (*api.Reply[llmProvider], error) {
	saved, err := all.save(ctx, control.Provider{
		Project: api.AccessFrom(ctx).Project.ID, Name: strings.ToLower(in.Name), Kind: in.Body.Kind, BaseURL: in.Body.BaseURL,
		Updated: time.Now().UTC().Truncate(time.Second),
	}, in.Body.APIKey)
	if err != nil {
		return nil, api.Explain(err)
	}
	detail := saved.Kind + " at " + saved.BaseURL
	if saved.SealedKey == "" {
		detail += ", without an API key"
	} else if in.Body.APIKey != nil {
		detail += ", with a new API key"
	}
	api.Describe(ctx, saved.Name, detail)
	return api.Answer(showProvider(saved), nil)
}

func (all *Providers) serveDelete(ctx context.Context, in *nameInProject) (*struct{}, error) {
	name := strings.ToLower(in.Name)
	api.Describe(ctx, name, "")
	return nil, api.Explain(all.remove(ctx, api.AccessFrom(ctx).Project.ID, name))
}
