package projects

import (
	"context"
	"time"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/control"
)

type apiToken struct {
	ID       int64        `json:"id"`
	Name     string       `json:"name"`
	Role     control.Role `json:"role" enum:"admin,viewer"`
	Services []string     `json:"services,omitempty" nullable:"false" doc:"Absent when the token sees every service."`
	Created  time.Time    `json:"created"`
	Secret   string       `json:"token,omitempty" doc:"Shown only when the token is created."`
}

type tokenRequest struct {
	Name     string       `json:"name"`
	Role     control.Role `json:"role,omitempty" enum:"admin,viewer" default:"viewer"`
	Services []string     `json:"services,omitempty" doc:"Restricts a viewer to the records of 1 to 100 services."`
}

type tokenRequestInProject struct {
	api.InProject
	Body tokenRequest
}

type idInOrganisation struct {
	ID int64 `path:"id"`
}

func showToken(t control.Token) apiToken {
	return apiToken{ID: int64(t.ID), Name: t.Name, Role: t.Role, Services: t.Services, Created: t.Created}
}

func projectOf(ctx context.Context) control.Owner { return api.AccessFrom(ctx).Project.Owner() }

func organisationOf(ctx context.Context) control.Owner {
	return control.Owner{Organisation: api.AccessFrom(ctx).Token.Organisation}
}

func (r routes) listProjectTokens(ctx context.Context, _ *api.InProject) (*reply[listOf[apiToken]], error) {
	return r.listTokens(ctx, projectOf(ctx))
}

func (r routes) listOrganisationTokens(ctx context.Context, _ *struct{}) (*reply[listOf[apiToken]], error) {
	return r.listTokens(ctx, organisationOf(ctx))
}

func (r routes) listTokens(ctx context.Context, owner control.Owner) (*reply[listOf[apiToken]], error) {
	tokens, err := r.store.Tokens(ctx, owner)
	return answer(showAll(tokens, showToken), err)
}

func (r routes) createProjectToken(ctx context.Context, in *tokenRequestInProject) (*reply[apiToken], error) {
	return r.createToken(ctx, in.Body.Name, control.Grant{Owner: projectOf(ctx), Role: in.Body.Role, Services: in.Body.Services})
}

func (r routes) createOrganisationToken(ctx context.Context, in *struct{ Body naming }) (*reply[apiToken], error) {
	return r.createToken(ctx, in.Body.Name, control.Grant{Owner: organisationOf(ctx), Role: control.Admin})
}

func (r routes) createToken(ctx context.Context, name string, grant control.Grant) (*reply[apiToken], error) {
	token, secret, err := r.store.CreateToken(ctx, name, grant)
	shown := showToken(token)
	shown.Secret = secret
	return answer(shown, err)
}

func (r routes) revokeProjectToken(ctx context.Context, in *idInProject) (*struct{}, error) {
	return nil, explain(r.store.RevokeToken(ctx, projectOf(ctx), control.TokenID(in.ID)))
}

func (r routes) revokeOrganisationToken(ctx context.Context, in *idInOrganisation) (*struct{}, error) {
	return nil, explain(r.store.RevokeToken(ctx, organisationOf(ctx), control.TokenID(in.ID)))
}
