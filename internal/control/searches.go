package control

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/control/internal/rows"
)

const (
	// The list is one menu, and is sent whole.
	maxSavedSearches = 500
	// Room for the longest search and the rest of a page's state.
	maxSearchStateBytes = 32 << 10
)

// SavedSearch is a page's state under a name. It may quote any record that its writer could see, so it exists
// only for those who see all of the services that its writer did.
type SavedSearch struct {
	ID                  int64
	Name, Signal, State string
	Author              string    // set by the store, to whoever saved it last
	Updated             time.Time // set by the store

	services []string // that the writer of State could see; nil is all
}

// SavedSearches lists those that someone sees, by name.
func (s *Store) SavedSearches(ctx context.Context, by Author) ([]SavedSearch, error) {
	stored, err := s.read.SavedSearches(ctx, int64(by.Project))
	if err != nil {
		return nil, err
	}
	all, err := convertAll(stored, searchFromRow)
	return slices.DeleteFunc(all, func(search SavedSearch) bool { return !by.Sees(search.services) }), err
}

// CreateSearch saves a search under a new id.
func (s *Store) CreateSearch(ctx context.Context, by Author, search SavedSearch) (SavedSearch, error) {
	return writeValue(ctx, s, func(q *rows.Queries) (SavedSearch, error) {
		count, err := q.CountSavedSearches(ctx, int64(by.Project))
		if err != nil {
			return search, err
		}
		if count >= maxSavedSearches {
			return search, invalid("a project may have %d saved searches; delete one first", maxSavedSearches)
		}
		if search.ID, err = nextID(ctx, q, "saved_searches"); err != nil {
			return search, err
		}
		search.services = by.Services
		return saveSearch(ctx, q, by, search)
	})
}

// ReplaceSearch overwrites the search with the same id. A new name alone does not change who sees it.
func (s *Store) ReplaceSearch(ctx context.Context, by Author, search SavedSearch) (SavedSearch, error) {
	return writeValue(ctx, s, func(q *rows.Queries) (SavedSearch, error) {
		old, err := readSearch(ctx, q, by, search.ID)
		if err != nil {
			return search, err
		}
		if search.services = by.Services; search.State == old.State {
			search.services = old.services
		}
		return saveSearch(ctx, q, by, search)
	})
}

// DeleteSearch returns the name of the search that it removed.
func (s *Store) DeleteSearch(ctx context.Context, by Author, id int64) (name string, err error) {
	return writeValue(ctx, s, func(q *rows.Queries) (string, error) {
		old, err := readSearch(ctx, q, by, id)
		if err != nil {
			return "", err
		}
		return old.Name, q.DeleteSavedSearch(ctx, id)
	})
}

func saveSearch(ctx context.Context, q *rows.Queries, by Author, search SavedSearch) (SavedSearch, error) {
	if err := checkName(search.Name); err != nil {
		return search, err
	}
	if len(search.State) > maxSearchStateBytes {
		return search, invalid("state must be at most %d bytes", maxSearchStateBytes)
	}
	services, err := json.Marshal(search.services)
	if err != nil {
		return search, err
	}
	search.Author, search.Updated = by.Name, now()
	return search, q.SaveSearch(ctx, rows.SaveSearchParams{
		ID: search.ID, ProjectID: int64(by.Project), Name: search.Name, Signal: search.Signal, State: search.State,
		Services: string(services), Author: search.Author, UpdatedAt: search.Updated.Unix(),
	})
}

func readSearch(ctx context.Context, q *rows.Queries, by Author, id int64) (SavedSearch, error) {
	row, err := found(q.SavedSearch(ctx, rows.SavedSearchParams{ProjectID: int64(by.Project), ID: id}))
	if err != nil {
		return SavedSearch{}, err
	}
	search, err := searchFromRow(row)
	if err == nil && !by.Sees(search.services) {
		return SavedSearch{}, ErrNotFound
	}
	return search, err
}

func searchFromRow(row rows.SavedSearch) (SavedSearch, error) {
	search := SavedSearch{ID: row.ID, Name: row.Name, Signal: row.Signal, State: row.State, Author: row.Author, Updated: fromUnix(row.UpdatedAt)}
	err := json.Unmarshal([]byte(row.Services), &search.services)
	return search, err
}
