package sqlconsole

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/control"
)

// NewAnalyst is what a caller says of an account for the SQL port.
type NewAnalyst struct {
	Name     string   `json:"name"`
	Services []string `json:"services,omitempty" nullable:"false" doc:"The only ones that it sees. Leave it out for all."`
}

type analyst struct {
	ID int64 `json:"id"`
	NewAnalyst
	User     string    `json:"user"`
	Password string    `json:"password,omitempty" doc:"Shown only when the analyst is created."`
	Created  time.Time `json:"created"`
}

type analystList struct {
	api.ListOf[analyst]
	Port int  `json:"port,omitempty" doc:"That of --sql-listen, if it is on."`
	TLS  bool `json:"tls"`
}

type newAnalystInProject struct {
	api.InProject
	Body NewAnalyst
}

type analystInProject struct {
	api.InProject
	ID int64 `path:"id"`
}

func (c *Console) registerAnalysts(a huma.API) {
	const analysts = api.ProjectPath + "/analysts"
	huma.Register(a, api.Operation("list-analysts", http.MethodGet, analysts, api.ProjectAdmin), c.listAnalysts)
	huma.Register(a, api.GivesAccess(api.Operation("create-analyst", http.MethodPost, analysts, api.ProjectAdmin)), c.createAnalyst)
	huma.Register(a, api.Operation("revoke-analyst", http.MethodDelete, analysts+"/{id}", api.ProjectAdmin), c.revokeAnalyst)
}

func userOf(id control.TokenID) string { return fmt.Sprint("analyst_", id) }

func showAnalyst(t control.Token) analyst {
	return analyst{ID: int64(t.ID), NewAnalyst: NewAnalyst{t.Name, t.Services}, User: userOf(t.ID), Created: t.Created}
}

func (c *Console) listAnalysts(ctx context.Context, _ *api.InProject) (*api.Reply[analystList], error) {
	analysts, err := c.Store.Analysts(ctx, api.AccessFrom(ctx).Project)
	return api.Answer(analystList{api.ShowAll(analysts, showAnalyst), c.portNumber(), c.Secure}, err)
}

func (c *Console) createAnalyst(ctx context.Context, in *newAnalystInProject) (*api.Reply[analyst], error) {
	created, password, err := c.Store.CreateAnalyst(ctx, api.AccessFrom(ctx).Project, in.Body.Name, in.Body.Services)
	shown := showAnalyst(created)
	shown.Password = password
	api.Describe(ctx, shown.Name, shown.User)
	return api.Answer(shown, err)
}

func (c *Console) revokeAnalyst(ctx context.Context, in *analystInProject) (*struct{}, error) {
	name, err := c.Store.RevokeAnalyst(ctx, api.AccessFrom(ctx).Project, control.TokenID(in.ID))
	if err == nil {
		c.connections.hangUpOn(control.TokenID(in.ID))
	}
	api.Describe(ctx, name, userOf(control.TokenID(in.ID)))
	return nil, api.Explain(err)
}
