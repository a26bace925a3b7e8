package customers

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
)

const (
	defaultTokenLife = 15 * time.Minute
	// No customer or environment of an event is longer.
	maxNameBytes = 1024
)

type minter struct {
	ID      int64     `json:"id"`
	Name    string    `json:"name"`
	Created time.Time `json:"created"`
	Secret  string    `json:"key,omitempty" doc:"Shown only when the minter is created."`
}

type newMinter struct {
	Name string `json:"name"`
}

type newMinterInProject struct {
	api.InProject
	Body newMinter
}

type minterInProject struct {
	api.InProject
	ID int64 `path:"id"`
}

type customerTokenRequest struct {
	Environment string `json:"environment,omitempty" doc:"Without it the token sees the events that have none."`
	TTLSeconds  int    `json:"ttl_seconds,omitempty" minimum:"1" maximum:"86400" doc:"By default 900."`
}

type tokenRequestOfCustomer struct {
	api.InProject
	Customer string `path:"customer"`
	Body     *customerTokenRequest
}

type customerToken struct {
	Token     string    `json:"token"`
	ExpiresAt time.Time `json:"expires_at"`
	URL       string    `json:"url" doc:"The customer's page, with the token in its fragment."`
}

func (p *Portal) registerMinting(a huma.API) {
	const minters = api.ProjectPath + "/minters"
	huma.Register(a, api.Operation("list-minters", http.MethodGet, minters, api.ProjectAdmin), p.listMinters)
	huma.Register(a, api.GivesAccess(api.Operation("create-minter", http.MethodPost, minters, api.ProjectAdmin)), p.createMinter)
	huma.Register(a, api.Operation("revoke-minter", http.MethodDelete, minters+"/{id}", api.ProjectAdmin), p.revokeMinter)
	mint := api.Operation("create-customer-token", http.MethodPost, mirrorPath+"tokens", api.ProjectAdmin)
	huma.Register(a, api.AdmitsMinters(api.GivesAccess(mint)), p.mint)
}

func showMinter(m control.Minter) minter {
	return minter{ID: int64(m.ID), Name: m.Name, Created: m.Created}
}

func (p *Portal) listMinters(ctx context.Context, _ *api.InProject) (*api.Reply[api.ListOf[minter]], error) {
	minters, err := p.store.Minters(ctx, api.AccessFrom(ctx).Project)
	return api.Answer(api.ShowAll(minters, showMinter), err)
}

func (p *Portal) createMinter(ctx context.Context, in *newMinterInProject) (*api.Reply[minter], error) {
	created, secret, err := p.store.CreateMinter(ctx, api.AccessFrom(ctx).Project, in.Body.Name)
	api.Describe(ctx, created.Name, fmt.Sprint("minter ", created.ID))
	shown := showMinter(created)
	shown.Secret = secret
	return api.Answer(shown, err)
}

func (p *Portal) revokeMinter(ctx context.Context, in *minterInProject) (*struct{}, error) {
	project := api.AccessFrom(ctx).Project
	name, err := p.store.RevokeMinter(ctx, project, control.MinterID(in.ID))
	api.Describe(ctx, name, fmt.Sprint("minter ", in.ID))
	p.hub.wakeAll()
	return nil, api.Explain(err)
}

func (p *Portal) mint(ctx context.Context, in *tokenRequestOfCustomer) (*api.Reply[customerToken], error) {
	access, request := api.AccessFrom(ctx), cmp.Or(in.Body, &customerTokenRequest{})
	customer, problem := named(access.Project.ID, request.Environment, in.Customer)
	if problem != nil {
		return nil, problem
	}
	life := cmp.Or(time.Duration(request.TTLSeconds)*time.Second, defaultTokenLife)
	expires := p.now().Add(life + time.Second - 1).Truncate(time.Second).UTC()
	token, err := p.keys.sign(pass{customer, access.Minter, expires})
	api.Describe(ctx, customer.Name, fmt.Sprintf("environment %q, for %s", customer.Environment, life))
	return api.Answer(customerToken{token, expires, fmt.Sprintf("%s/customer/%d/#token=%s", access.Visit.Origin(), customer.Project, token)}, err)
}

// named refuses what is not UTF-8, since in a token two such names could become one.
func named(project event.ProjectID, environment, name string) (control.Customer, *api.Problem) {
	for _, text := range []string{environment, name} {
		if len(text) > maxNameBytes || !utf8.ValidString(text) {
			detail := fmt.Sprintf("a customer and an environment are UTF-8 text of at most %d bytes", maxNameBytes)
			return control.Customer{}, api.NewProblem(http.StatusUnprocessableEntity, "invalid_request", detail)
		}
	}
	return control.Customer{Project: project, Environment: environment, Name: name}, nil
}
