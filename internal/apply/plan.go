package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/pipelines"
	"github.com/plimsoll/plimsoll/internal/projects"
)

// plan is what is to be done to one project. It is made outside the transaction, which checks that it still holds.
type plan struct {
	entries       []entry
	isNew         bool
	before, after control.Project
	author        control.Author
	pipeline      *pipelines.Successor
	steps         []step
	changes       []ConfigurationChange
}

// entry is a part of the request, and where in it that stands.
type entry struct {
	ProjectConfiguration
	path string
}

// step saves a definition, or deletes it.
type step struct {
	control.Definition
	deletes bool
	path    string
}

// locate gives a refusal the field that caused it, and leaves a failure of the server's as it is.
func locate(path string, err error) error {
	_, inField := errors.AsType[control.FieldError](err)
	if _, invalid := errors.AsType[control.InvalidError](err); inField || invalid {
		return control.InField(path, err)
	}
	return err
}

func (r routes) plan(ctx context.Context, configuration Configuration, prune bool) ([]*plan, error) {
	plans, err := r.findProjects(ctx, configuration)
	for _, p := range plans {
		if err == nil {
			err = p.planSettings(api.AccessFrom(ctx))
		}
		if err == nil {
			err = p.planPipeline(r.Pipelines)
		}
		for _, kind := range r.kinds(p.after) {
			if err == nil {
				err = kind.plan(ctx, p, prune)
			}
		}
	}
	return plans, err
}

// administered returns the projects of the request's organisation of which the caller is an admin.
func (r routes) administered(ctx context.Context) ([]control.Project, error) {
	all, err := r.Store.Projects(ctx)
	access := api.AccessFrom(ctx)
	admin := access.Caller.Grants.In(access.Organisation).AtLeast(control.Admin)
	return slices.DeleteFunc(all, func(p control.Project) bool { return len(admin.On(p)) == 0 }), err
}

// findProjects returns an empty plan for each project that the configuration names.
func (r routes) findProjects(ctx context.Context, configuration Configuration) (plans []*plan, err error) {
	known, err := r.administered(ctx)
	if err != nil {
		return nil, err
	}
	access, existing := api.AccessFrom(ctx), len(known)
	planAt := map[int]*plan{}
	for i, wanted := range configuration.Projects {
		e := entry{wanted, fmt.Sprintf("projects[%d]", i)}
		at, err := e.findIn(known)
		if err != nil {
			return nil, err
		}
		if at < 0 {
			if !access.Caller.Grants.Administer(access.Organisation) {
				return nil, control.Refuse(e.path+".name", "you are an admin of no project named %q, and only an admin of the organisation can create one", e.Name)
			}
			foreseen, err := r.Store.ForeseeProject(ctx, access.Organisation, e.Name, len(known)-existing)
			if err != nil {
				return nil, err
			}
			at, known = len(known), append(known, foreseen)
		}
		if planAt[at] == nil {
			planAt[at] = &plan{isNew: at >= existing, before: known[at], after: known[at], author: control.Author{Project: known[at].ID, Name: access.Actor}}
			plans = append(plans, planAt[at])
		}
		planAt[at].entries = append(planAt[at].entries, e)
		known[at].Name = cmp.Or(e.Name, known[at].Name) // later entries use the new name
	}
	return plans, nil
}

// findIn returns the index of the entry's project, or -1 if that is to be created.
func (e entry) findIn(known []control.Project) (int, error) {
	if e.ID != 0 {
		if at := slices.IndexFunc(known, func(p control.Project) bool { return uint32(p.ID) == e.ID }); at >= 0 {
			return at, nil
		}
		return 0, control.Refuse(e.path+".id", "you are an admin of no project with the id %d", e.ID)
	}
	named := func(p control.Project) bool { return p.Name == e.Name }
	at := slices.IndexFunc(known, named)
	alike := slices.IndexFunc(known, func(p control.Project) bool { return strings.EqualFold(p.Name, strings.TrimSpace(e.Name)) })
	switch {
	case strings.TrimSpace(e.Name) == "":
		return 0, control.Refuse(e.path, "a project needs a name or an id")
	case at >= 0 && slices.ContainsFunc(known[at+1:], named):
		return 0, control.Refuse(e.path+".name", "several projects are named %q; give the id of one", e.Name)
	case at < 0 && alike >= 0:
		return 0, control.Refuse(e.path+".name", "there is a project named %q; spell it so, or add id: %d to rename it", known[alike].Name, known[alike].ID)
	}
	return at, nil
}

// only returns the one entry that has a section, or else the zero entry.
func (p *plan) only(section string, has func(entry) bool) (found entry, err error) {
	for _, e := range p.entries {
		if has(e) && found.path != "" {
			return found, control.Refuse(e.path+"."+section, "the project %q is given this twice", p.after.Name)
		} else if has(e) {
			found = e
		}
	}
	return found, nil
}

func (p *plan) planSettings(access api.Access) error {
	for _, e := range p.entries {
		p.after.Name = cmp.Or(e.Name, p.after.Name)
		if err := p.after.Check(); err != nil {
			return locate(e.path+".name", err)
		}
	}
	kept, err := p.only("retention", func(e entry) bool { return e.Retention != nil })
	if kept.Retention != nil && err == nil {
		kept.Retention.Change(&p.after)
		err = locate(kept.path+".retention", p.after.Check())
	}
	if err != nil {
		return err
	}
	limited, err := p.only("limits", func(e entry) bool { return e.Limits != nil })
	if limited.Limits != nil && err == nil {
		limited.Limits.Change(&p.after)
		err = locate(limited.path+".limits", p.after.Check())
	}
	switch {
	case err != nil:
		return err
	case p.after.Limits != p.before.Limits && !access.Caller.Grants.Administer(access.Organisation):
		return control.Refuse(limited.path+".limits", "only an admin of the organisation can change these")
	case p.isNew:
		p.note(projectKind, p.after.Name, created, settingsOf(p.before), settingsOf(p.after))
	case p.after != p.before:
		p.note(projectKind, p.after.Name, updated, settingsOf(p.before), settingsOf(p.after))
	}
	return nil
}

func settingsOf(p control.Project) ProjectConfiguration {
	return ProjectConfiguration{Name: p.Name, Retention: new(projects.ShowRetention(p.Retention)), Limits: new(projects.ShowLimits(p.Limits))}
}

func (p *plan) planPipeline(registry *pipelines.Registry) error {
	e, err := p.only("pipeline", func(e entry) bool { return e.Pipeline != nil })
	old := registry.Definition(p.after.ID)
	if err != nil || e.Pipeline == nil || len(differences(old.Steps, e.Pipeline)) == 0 {
		return err
	}
	next, err := registry.Prepare(p.after.ID, old.Version, e.Pipeline, p.author.Name)
	if mistake, is := errors.AsType[*pipelines.StepError](err); is {
		return control.InField(fmt.Sprintf("%s.pipeline[%d]", e.path, mistake.Number-1), mistake.Cause)
	} else if err != nil {
		return control.InField(e.path+".pipeline", err)
	}
	p.pipeline = &next
	p.note(pipelineKind, p.after.Name, updated, ProjectConfiguration{Pipeline: old.Steps}, ProjectConfiguration{Pipeline: e.Pipeline})
	return nil
}

func (p *plan) carryOut(ctx context.Context, edit control.Edit) (err error) {
	if p.isNew {
		err = edit.AddProject(ctx, p.after)
	} else if p.after != p.before {
		err = edit.ReplaceProject(ctx, p.before, p.after)
	}
	if err == nil && p.pipeline != nil {
		err = edit.SavePipeline(ctx, p.pipeline.SavedPipeline)
	}
	slices.SortStableFunc(p.steps, func(a, b step) int { return a.turn() - b.turn() })
	for _, s := range p.steps {
		if err != nil {
			break
		}
		if s.deletes {
			err = locate(s.path, edit.DeleteDefinition(ctx, s.Definition))
		} else {
			err = locate(s.path, edit.SaveDefinition(ctx, p.author, s.Definition))
		}
	}
	return err
}

// turn makes room before it is filled, but keeps a channel until the alerts have let go of it.
func (s step) turn() int {
	switch {
	case !s.deletes:
		return 1
	case s.Kind == control.Channel:
		return 2
	default:
		return 0
	}
}
