package apply

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/plimsoll/plimsoll/internal/alerts"
	"github.com/plimsoll/plimsoll/internal/channels"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/dashboards"
)

// kind is a list of definitions in a project's configuration.
type kind interface {
	plan(ctx context.Context, p *plan, prune bool) error
	export(ctx context.Context, by control.Author, into *ProjectConfiguration) error
}

// kinds has channels first, since alerts name them. The project is as it will be, which need not be as it is stored.
func (f Features) kinds(of control.Project) []kind {
	prepareAlert := func(_ context.Context, _ control.Author, draft alerts.Draft, old *control.Definition) (control.Definition, error) {
		return f.Alerts.Prepare(of.Retention, draft, old)
	}
	return []kind{
		drafts[channels.Draft]{
			f.Store, control.Channel, f.Channels.Prepare, f.Channels.Export,
			func(c *ProjectConfiguration) *[]channels.Draft { return &c.Channels }, func(d channels.Draft) string { return d.Name },
		},
		drafts[alerts.Draft]{
			f.Store, control.Alert, prepareAlert, alerts.Export,
			func(c *ProjectConfiguration) *[]alerts.Draft { return &c.Alerts }, func(d alerts.Draft) string { return d.Name },
		},
		drafts[dashboards.Draft]{
			f.Store, control.Dashboard, f.Dashboards.Prepare, f.Dashboards.Export,
			func(c *ProjectConfiguration) *[]dashboards.Draft { return &c.Dashboards }, func(d dashboards.Draft) string { return d.Name },
		},
	}
}

type drafts[Draft any] struct {
	store   *control.Store
	kind    control.Kind
	prepare func(context.Context, control.Author, Draft, *control.Definition) (control.Definition, error)
	draftOf func(control.Definition) (Draft, error)
	listIn  func(*ProjectConfiguration) *[]Draft
	nameOf  func(Draft) string
}

func (k drafts[Draft]) export(ctx context.Context, by control.Author, into *ProjectConfiguration) error {
	stored, err := k.store.Definitions(ctx, by, k.kind)
	list := make([]Draft, len(stored))
	for i := 0; i < len(stored) && err == nil; i++ {
		list[i], err = k.draftOf(stored[i])
	}
	*k.listIn(into) = list
	return err
}

func (k drafts[Draft]) plan(ctx context.Context, p *plan, prune bool) error {
	stored, err := k.store.Definitions(ctx, p.author, k.kind)
	if err != nil {
		return err
	}
	byName, listed, lastList := map[string]*control.Definition{}, map[string]bool{}, ""
	for i := range stored {
		byName[stored[i].Name] = &stored[i]
	}
	for _, e := range p.entries {
		list := *k.listIn(&e.ProjectConfiguration)
		if list != nil {
			lastList = fmt.Sprintf("%s.%ss", e.path, k.kind)
		}
		for i, draft := range list {
			name, path := strings.TrimSpace(k.nameOf(draft)), fmt.Sprintf("%s[%d]", lastList, i)
			if listed[name] {
				return control.Refuse(path+".name", "another %s is named %q", k.kind, name)
			}
			listed[name] = true
			if err := k.planDraft(ctx, p, draft, byName[name], path); err != nil {
				return locate(path, err)
			}
		}
	}
	for _, old := range stored {
		if prune && lastList != "" && !listed[old.Name] {
			p.steps = append(p.steps, step{Definition: old, deletes: true, path: lastList})
			p.note(string(k.kind), old.Name, deleted, nil, nil)
		}
	}
	return nil
}

func (k drafts[Draft]) planDraft(ctx context.Context, p *plan, draft Draft, old *control.Definition, path string) error {
	next, err := k.prepare(ctx, p.author, draft, old)
	switch {
	case err != nil || old != nil && old.Body == next.Body:
		return err
	case old == nil:
		p.note(string(k.kind), next.Name, created, nil, nil)
	default:
		next.Version = old.Version
		before, errBefore := k.draftOf(*old)
		after, errAfter := k.draftOf(next)
		err = errors.Join(errBefore, errAfter)
		p.note(string(k.kind), next.Name, updated, before, after)
	}
	p.steps = append(p.steps, step{Definition: next, path: path})
	return err
}
