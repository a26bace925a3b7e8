package control

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/control/internal/rows"
	"github.com/plimsoll/plimsoll/internal/event"
)

// Kind is what a Definition defines.
type Kind string

// The kinds.
const (
	Dashboard Kind = "dashboard"
	Alert     Kind = "alert"
	Channel   Kind = "channel"
)

const (
	// Each list is sent whole.
	maxDefinitions = 2000
	// Room for a hundred panels of long SQL.
	maxDefinitionBytes = 512 << 10
)

// ErrOvertaken refuses to save over a version that the author has not seen.
var ErrOvertaken = errors.New("someone else has saved this since it was read; reload it, and make the change again")

// Definition is a dashboard, an alert rule or a channel. Its name is unique among those of its kind in its project.
type Definition struct {
	ID   int64 // 0 until it is saved
	Kind Kind
	Name string
	Body string // JSON, which only the kind's own package reads
	// Version counts the saves. If it is not 0 in a save, it must be the stored one.
	Version int64
	// Channels names those that an alert notifies. They must exist, and then cannot be renamed or deleted.
	Channels []string

	// The store sets the rest.
	Project event.ProjectID
	// Services are those that the writer of an alert could see; nil is all. It reads only those, and exists only for who sees them all.
	Services []string
	Author   string
	Updated  time.Time
}

// DefinitionChanges grows with every change of a definition, so that what is kept in memory can tell when it is stale.
func (s *Store) DefinitionChanges() int64 { return s.definitionChanges.Load() }

// AllDefinitions returns those of every project.
func (s *Store) AllDefinitions(ctx context.Context, kind Kind) ([]Definition, error) {
	stored, err := s.read.DefinitionsOfKind(ctx, string(kind))
	if err != nil {
		return nil, err
	}
	return convertAll(stored, definitionFromRow)
}

// Definitions lists those that someone sees, by name.
func (s *Store) Definitions(ctx context.Context, by Author, kind Kind) ([]Definition, error) {
	return readDefinitions(ctx, s.read, by, kind)
}

// Definition returns ErrNotFound for one that someone does not see.
func (s *Store) Definition(ctx context.Context, by Author, kind Kind, id int64) (Definition, error) {
	return readDefinition(ctx, s.read, by, kind, id)
}

// SaveDefinition replaces the one with the same id, or adds one.
func (s *Store) SaveDefinition(ctx context.Context, by Author, d Definition) (Definition, error) {
	defer s.definitionChanges.Add(1)
	return writeValueAbout(ctx, s, aboutDefinitions, func(q *rows.Queries) (Definition, error) { return saveDefinition(ctx, q, by, d) })
}

// DeleteDefinition returns the one that it removed.
func (s *Store) DeleteDefinition(ctx context.Context, by Author, kind Kind, id int64) (Definition, error) {
	defer s.definitionChanges.Add(1)
	return writeValueAbout(ctx, s, aboutDefinitions, func(q *rows.Queries) (Definition, error) {
		old, err := readDefinition(ctx, q, by, kind, id)
		if err != nil {
			return old, err
		}
		return old, deleteDefinition(ctx, q, old)
	})
}

func deleteDefinition(ctx context.Context, q *rows.Queries, d Definition) error {
	if err := cmp.Or(d.checkUnused(ctx, q), checkNotForHealth(ctx, q, d)); err != nil {
		return err
	}
	return q.DeleteDefinition(ctx, d.ID)
}

func saveDefinition(ctx context.Context, q *rows.Queries, by Author, d Definition) (_ Definition, err error) {
	if d.Project, d.Author, d.Updated, d.Services = by.Project, by.Name, now(), nil; d.Kind == Alert {
		d.Services = by.Services
	}
	if err := d.check(ctx, q); err != nil {
		return d, err
	}
	if d.ID == 0 {
		err = d.begin(ctx, q)
	} else {
		err = d.succeed(ctx, q, by)
	}
	services, _ := json.Marshal(d.Services) // strings never fail
	channels, _ := json.Marshal(d.Channels)
	if err != nil {
		return d, err
	}
	return d, q.SaveDefinition(ctx, rows.SaveDefinitionParams{
		ID: d.ID, ProjectID: int64(d.Project), Kind: string(d.Kind), Name: d.Name, Version: d.Version,
		Services: string(services), Channels: string(channels), Author: d.Author, UpdatedAt: d.Updated.Unix(), Body: d.Body,
	})
}

func (d *Definition) check(ctx context.Context, q *rows.Queries) error {
	if err := checkName(d.Name); err != nil {
		return err
	}
	if len(d.Body) > maxDefinitionBytes {
		return invalid("the %s must be at most %d KiB", d.Kind, maxDefinitionBytes>>10)
	}
	named := func(kind Kind, name string) (rows.Definition, error) {
		return found(q.DefinitionByName(ctx, rows.DefinitionByNameParams{ProjectID: int64(d.Project), Kind: string(kind), Name: name}))
	}
	for _, name := range d.Channels {
		if _, err := named(Channel, name); errors.Is(err, ErrNotFound) {
			return InField("channels", invalid("the project has no channel named %q", name))
		} else if err != nil {
			return err
		}
	}
	switch other, err := named(d.Kind, d.Name); {
	case err == nil && other.ID != d.ID:
		return invalid("another %s is named %q", d.Kind, d.Name)
	case errors.Is(err, ErrNotFound):
		return nil
	default:
		return err
	}
}

func (d *Definition) begin(ctx context.Context, q *rows.Queries) error {
	count, err := q.CountDefinitions(ctx, rows.CountDefinitionsParams{ProjectID: int64(d.Project), Kind: string(d.Kind)})
	if err != nil {
		return err
	}
	if count >= maxDefinitions {
		return invalid("a project may have %d %ss; delete one first", maxDefinitions, d.Kind)
	}
	d.Version = 1
	d.ID, err = nextID(ctx, q, "definitions")
	return err
}

// succeed makes d the next version. An alert keeps its services, or an admin's edit would take it from its restricted owner.
func (d *Definition) succeed(ctx context.Context, q *rows.Queries, by Author) error {
	old, err := readDefinition(ctx, q, by, d.Kind, d.ID)
	if err != nil {
		return err
	}
	if d.Version != 0 && d.Version != old.Version {
		return ErrOvertaken
	}
	if d.Version, d.Services = old.Version+1, old.Services; d.Name == old.Name {
		return nil
	}
	return old.checkUnused(ctx, q)
}

func (d *Definition) checkUnused(ctx context.Context, q *rows.Queries) error {
	if d.Kind != Channel {
		return nil
	}
	alerts, err := readDefinitions(ctx, q, Author{Project: d.Project}, Alert)
	for _, alert := range alerts {
		if slices.Contains(alert.Channels, d.Name) {
			return invalid("the alert %q notifies the channel %q; change that first", alert.Name, d.Name)
		}
	}
	return err
}

func readDefinitions(ctx context.Context, q *rows.Queries, by Author, kind Kind) ([]Definition, error) {
	stored, err := q.Definitions(ctx, rows.DefinitionsParams{ProjectID: int64(by.Project), Kind: string(kind)})
	if err != nil {
		return nil, err
	}
	all, err := convertAll(stored, definitionFromRow)
	return slices.DeleteFunc(all, func(d Definition) bool { return !d.isSeenBy(by) }), err
}

func readDefinition(ctx context.Context, q *rows.Queries, by Author, kind Kind, id int64) (Definition, error) {
	row, err := found(q.Definition(ctx, rows.DefinitionParams{ProjectID: int64(by.Project), Kind: string(kind), ID: id}))
	if err != nil {
		return Definition{}, err
	}
	d, err := definitionFromRow(row)
	if err == nil && !d.isSeenBy(by) {
		return Definition{}, ErrNotFound
	}
	return d, err
}

func (d *Definition) isSeenBy(by Author) bool { return d.Kind != Alert || by.Sees(d.Services) }

func definitionFromRow(row rows.Definition) (Definition, error) {
	d := Definition{
		ID: row.ID, Kind: Kind(row.Kind), Name: row.Name, Body: row.Body, Version: row.Version,
		Project: event.ProjectID(row.ProjectID), Author: row.Author, Updated: fromUnix(row.UpdatedAt),
	}
	err := errors.Join(json.Unmarshal([]byte(row.Services), &d.Services), json.Unmarshal([]byte(row.Channels), &d.Channels))
	return d, err
}
