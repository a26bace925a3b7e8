package control

import (
	"context"
	"time"

	"github.com/plimsoll/plimsoll/internal/control/internal/rows"
	"github.com/plimsoll/plimsoll/internal/event"
)

// Provider is an upstream of the LLM proxy.
type Provider struct {
	Project             event.ProjectID
	Name, Kind, BaseURL string
	SealedKey           string // encrypted by the proxy; empty for none
	Updated             time.Time
}

// Providers returns those of all projects.
func (s *Store) Providers(ctx context.Context) ([]Provider, error) {
	stored, err := s.read.LLMProviders(ctx)
	if err != nil {
		return nil, err
	}
	return convertAll(stored, func(row rows.LlmProvider) (Provider, error) {
		return Provider{event.ProjectID(row.ProjectID), row.Name, row.Kind, row.BaseUrl, row.SealedKey, fromUnix(row.UpdatedAt)}, nil
	})
}

// SaveProvider adds a provider, or replaces the project's one of that name.
func (s *Store) SaveProvider(ctx context.Context, p Provider) error {
	return s.writeAbout(ctx, AboutProviders, func(q *rows.Queries) error {
		return q.SaveLLMProvider(ctx, rows.SaveLLMProviderParams{
			ProjectID: int64(p.Project), Name: p.Name, Kind: p.Kind, BaseUrl: p.BaseURL, SealedKey: p.SealedKey, UpdatedAt: p.Updated.Unix(),
		})
	})
}

// DeleteProvider removes a provider and its credential.
func (s *Store) DeleteProvider(ctx context.Context, project event.ProjectID, name string) error {
	return s.writeAbout(ctx, AboutProviders, func(q *rows.Queries) error {
		_, err := found(q.DeleteLLMProvider(ctx, rows.DeleteLLMProviderParams{ProjectID: int64(project), Name: name}))
		return err
	})
}
