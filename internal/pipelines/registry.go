package pipelines

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/intake"
)

// Config is a project's pipeline in the configuration file.
type Config struct {
	Project event.ProjectID `yaml:"project"`
	Steps   []Step          `yaml:"steps"`
}

// Definition is a project's pipeline as the API shows it.
type Definition struct {
	Steps    []Step    `json:"steps" nullable:"false"`
	Version  int64     `json:"version" doc:"Counts the saves."`
	ReadOnly bool      `json:"read_only" doc:"It is defined in the server's configuration."`
	Author   string    `json:"author,omitempty" doc:"Who saved it last."`
	Updated  time.Time `json:"updated,omitzero"`
}

type entry struct {
	Definition
	pipeline *Pipeline
}

// ErrReadOnly refuses to replace a pipeline that is configured.
var ErrReadOnly = errors.New("this pipeline is defined in the server's configuration; change it there")

// Registry holds the pipeline that is in force for each project.
type Registry struct {
	store   *control.Store
	saving  sync.Mutex
	current atomic.Pointer[map[event.ProjectID]entry] // replaced whole
}

// Open reads the saved pipelines. Those that are configured take their place.
func Open(ctx context.Context, store *control.Store, configured []Config) (*Registry, error) {
	entries := map[event.ProjectID]entry{}
	for _, c := range configured {
		if _, repeated := entries[c.Project]; repeated || c.Project == 0 {
			return nil, errors.New("pipelines: each needs the id of a project, and a project may have only one")
		}
		pipeline, err := Compile(c.Steps)
		if err != nil {
			return nil, fmt.Errorf("the pipeline of project %d, %w", c.Project, err)
		}
		entries[c.Project] = entry{Definition{Steps: c.Steps, ReadOnly: true}, pipeline}
	}
	r := &Registry{store: store}
	r.current.Store(&entries)
	store.Follow(control.AboutPipelines, r.reload)
	return r, r.reload(ctx)
}

// reload compiles the pipelines that have changed.
func (r *Registry) reload(ctx context.Context) error {
	r.saving.Lock()
	defer r.saving.Unlock()
	saved, err := r.store.Pipelines(ctx)
	if err != nil {
		return err
	}
	before := *r.current.Load()
	entries := maps.Clone(before)
	maps.DeleteFunc(entries, func(_ event.ProjectID, e entry) bool { return !e.ReadOnly })
	for _, s := range saved {
		old, known := before[s.Project]
		if entries[s.Project] = old; old.ReadOnly || known && old.Version == s.Version {
			continue
		}
		e := entry{Definition: Definition{Version: s.Version, Author: s.Author, Updated: s.Updated}}
		if err = json.Unmarshal([]byte(s.Steps), &e.Steps); err == nil {
			e.pipeline, err = Compile(e.Steps)
		}
		if err != nil { // to go on without it would store what it masks
			return fmt.Errorf("%w: the saved pipeline of project %d, %w", control.ErrCannotFollow, s.Project, err)
		}
		entries[s.Project] = e
	}
	r.current.Store(&entries)
	return nil
}

// WarnOfUnknownProjects logs each configured pipeline that has no project. The project may be yet to be created.
func (r *Registry) WarnOfUnknownProjects() {
	for id := range *r.current.Load() {
		if _, exists := r.store.Project(id); !exists {
			slog.Warn("a pipeline is configured for a project that does not exist yet", "project", id)
		}
	}
}

// Of returns a project's pipeline, or nil if it has no steps.
func (r *Registry) Of(project event.ProjectID) intake.Pipeline {
	if e := (*r.current.Load())[project]; len(e.Steps) > 0 {
		return e.pipeline
	}
	return nil
}

// Definition returns a project's pipeline as it is written.
func (r *Registry) Definition(project event.ProjectID) Definition {
	d := (*r.current.Load())[project].Definition
	d.Steps = append([]Step{}, d.Steps...)
	return d
}

// Successor is the next version of a project's pipeline, checked but not yet saved.
type Successor struct {
	control.SavedPipeline
	entry entry
}

// Prepare checks steps that are to replace a version of a project's pipeline.
func (r *Registry) Prepare(project event.ProjectID, version int64, steps []Step, author string) (Successor, error) {
	if r.Definition(project).ReadOnly {
		return Successor{}, ErrReadOnly
	}
	pipeline, err := Compile(steps)
	if err != nil {
		return Successor{}, err
	}
	text, err := json.Marshal(steps)
	d := Definition{Steps: steps, Version: version + 1, Author: author, Updated: time.Now().UTC().Truncate(time.Second)}
	saved := control.SavedPipeline{Project: project, Version: d.Version, Steps: string(text), Author: author, Updated: d.Updated}
	return Successor{saved, entry{d, pipeline}}, err
}

// Enforce has save store the successors. They are in force when it returns.
func (r *Registry) Enforce(successors []Successor, save func() error) error {
	r.saving.Lock()
	defer r.saving.Unlock()
	entries := maps.Clone(*r.current.Load())
	for _, next := range successors {
		if entries[next.Project].Version != next.Version-1 {
			return control.ErrOvertaken
		}
		entries[next.Project] = next.entry
	}
	if err := save(); err != nil {
		return err
	}
	r.current.Store(&entries)
	return nil
}

func (r *Registry) save(ctx context.Context, project event.ProjectID, version int64, steps []Step, author string) (Definition, error) {
	next, err := r.Prepare(project, version, steps, author)
	if err != nil {
		return Definition{}, err
	}
	err = r.Enforce([]Successor{next}, func() error { return r.store.SavePipeline(ctx, next.SavedPipeline) })
	return r.Definition(project), err
}
