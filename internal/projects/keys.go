package projects

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/control"
)

type ingestKey struct {
	ID      int64     `json:"id"`
	Name    string    `json:"name"`
	Created time.Time `json:"created"`
	Expires time.Time `json:"expires,omitzero" doc:"When a key that was rotated stops working."`
	Secret  string    `json:"key,omitempty" doc:"Shown only when the key is created."`
	Spends  bool      `json:"spends_llm_credentials" doc:"It may call LLM providers with the credentials that the project has stored."`
}

type newKey struct {
	Name   string `json:"name"`
	Spends bool   `json:"spends_llm_credentials,omitempty" doc:"Only an admin may give this right."`
}

type newKeyInProject struct {
	api.InProject
	Body newKey
}

type keyRights struct {
	Spends bool `json:"spends_llm_credentials"`
}

type keyRightsInProject struct {
	api.InProject
	ID   int64 `path:"id"`
	Body keyRights
}

type idInProject struct {
	api.InProject
	ID int64 `path:"id"`
}

type rotation struct {
	GraceHours int `json:"grace_hours" minimum:"0" maximum:"8760" doc:"How long the old key goes on working; 0 ends it now."`
}

type rotationInProject struct {
	api.InProject
	ID   int64 `path:"id"`
	Body rotation
}

func showKey(k control.Key) ingestKey {
	return ingestKey{ID: int64(k.ID), Name: k.Name, Created: k.Created, Expires: k.Expires, Spends: k.SpendsLLM}
}

func (r routes) listKeys(ctx context.Context, _ *api.InProject) (*api.Reply[api.ListOf[ingestKey]], error) {
	keys, err := r.store.Keys(ctx, api.AccessFrom(ctx).Project)
	return api.Answer(api.ShowAll(keys, showKey), err)
}

func (r routes) createKey(ctx context.Context, in *newKeyInProject) (*api.Reply[ingestKey], error) {
	access := api.AccessFrom(ctx)
	if in.Body.Spends && !slices.ContainsFunc(access.Caller.Grants.On(access.Project), api.ProjectAdmin.MetBy) {
		return nil, api.Forbidden("only an admin of the project can let a key spend its LLM credentials")
	}
	key, secret, err := r.store.CreateKey(ctx, access.Project, in.Body.Name, in.Body.Spends)
	detail := fmt.Sprint("key ", key.ID)
	if key.SpendsLLM {
		detail = describeRights(key)
	}
	api.Describe(ctx, key.Name, detail)
	return api.Answer(showNewKey(key, secret), err)
}

func (r routes) changeKey(ctx context.Context, in *keyRightsInProject) (*api.Reply[ingestKey], error) {
	key, err := r.store.SetKeySpendsLLM(ctx, api.AccessFrom(ctx).Project, control.KeyID(in.ID), in.Body.Spends)
	api.Describe(ctx, key.Name, describeRights(key))
	return api.Answer(showKey(key), err)
}

func describeRights(key control.Key) string {
	if key.SpendsLLM {
		return fmt.Sprintf("key %d may spend LLM credentials", key.ID)
	}
	return fmt.Sprintf("key %d may not spend LLM credentials", key.ID)
}

func (r routes) rotateKey(ctx context.Context, in *rotationInProject) (*api.Reply[ingestKey], error) {
	grace := time.Duration(in.Body.GraceHours) * time.Hour
	key, secret, err := r.store.RotateKey(ctx, api.AccessFrom(ctx).Project, control.KeyID(in.ID), grace)
	api.Describe(ctx, key.Name, fmt.Sprintf("key %d replaces key %d, with %d hours of grace", key.ID, in.ID, in.Body.GraceHours))
	return api.Answer(showNewKey(key, secret), err)
}

func showNewKey(key control.Key, secret string) ingestKey {
	shown := showKey(key)
	shown.Secret = secret
	return shown
}

func (r routes) revokeKey(ctx context.Context, in *idInProject) (*struct{}, error) {
	name, err := r.store.RevokeKey(ctx, api.AccessFrom(ctx).Project, control.KeyID(in.ID))
	api.Describe(ctx, name, fmt.Sprint("key ", in.ID))
	return nil, api.Explain(err)
}
