package projects

import (
	"context"
	"fmt"
	"strings"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/control"
)

type sentryDSN struct {
	ID   int64  `json:"id"`
	Name string `json:"name" doc:"The service of events that name none."`
	DSN  string `json:"dsn" doc:"What Sentry's SDKs are given. It is public, and can do nothing but send in their protocol."`
}

func showDSN(ctx context.Context, d control.DSN) sentryDSN {
	scheme, host, _ := strings.Cut(api.AccessFrom(ctx).Visit.Origin(), "://")
	return sentryDSN{int64(d.ID), d.Name, fmt.Sprintf("%s://%s@%s/%d", scheme, d.PublicKey, host, d.Project)}
}

func (r routes) listDSNs(ctx context.Context, _ *api.InProject) (*api.Reply[api.ListOf[sentryDSN]], error) {
	dsns, err := r.store.DSNs(ctx, api.AccessFrom(ctx).Project)
	return api.Answer(api.ShowAll(dsns, func(d control.DSN) sentryDSN { return showDSN(ctx, d) }), err)
}

func (r routes) createDSN(ctx context.Context, in *namingInProject) (*api.Reply[sentryDSN], error) {
	dsn, err := r.store.CreateDSN(ctx, api.AccessFrom(ctx).Project, in.Body.Name)
	api.Describe(ctx, dsn.Name, fmt.Sprint("DSN ", dsn.ID))
	return api.Answer(showDSN(ctx, dsn), err)
}

func (r routes) revokeDSN(ctx context.Context, in *idInProject) (*struct{}, error) {
	name, err := r.store.RevokeDSN(ctx, api.AccessFrom(ctx).Project, control.KeyID(in.ID))
	api.Describe(ctx, name, fmt.Sprint("DSN ", in.ID))
	return nil, api.Explain(err)
}
