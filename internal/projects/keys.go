package projects

import (
	"context"
	"time"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/control"
)

type ingestKey struct {
	ID      int64     `json:"id"`
	Name    string    `json:"name"`
	Created time.Time `json:"created"`
	Secret  string    `json:"key,omitempty" doc:"Shown only when the key is created."`
}

type idInProject struct {
	api.InProject
	ID int64 `path:"id"`
}

func showKey(k control.Key) ingestKey {
	return ingestKey{ID: int64(k.ID), Name: k.Name, Created: k.Created}
}

func (r routes) listKeys(ctx context.Context, _ *api.InProject) (*reply[listOf[ingestKey]], error) {
	keys, err := r.store.Keys(ctx, api.AccessFrom(ctx).Project)
	return answer(showAll(keys, showKey), err)
}

func (r routes) createKey(ctx context.Context, in *namingInProject) (*reply[ingestKey], error) {
	key, secret, err := r.store.CreateKey(ctx, api.AccessFrom(ctx).Project, in.Body.Name)
	shown := showKey(key)
	shown.Secret = secret
	return answer(shown, err)
}

func (r routes) revokeKey(ctx context.Context, in *idInProject) (*struct{}, error) {
	return nil, explain(r.store.RevokeKey(ctx, api.AccessFrom(ctx).Project, control.KeyID(in.ID)))
}
