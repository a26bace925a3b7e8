package dashboards

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"

	"github.com/plimsoll/plimsoll/internal/control"
)

// Prepare checks a draft and fills in its defaults. It saves nothing. A refusal is a control.FieldError.
func (d *Dashboards) Prepare(ctx context.Context, _ control.Author, draft Draft, old *control.Definition) (control.Definition, error) {
	definition := control.Definition{Kind: control.Dashboard, Name: strings.TrimSpace(draft.Name)}
	if old != nil {
		definition.ID, definition.Version = old.ID, old.Version
	}
	if err := checkTags(draft); err != nil {
		return definition, err
	}
	draft.Name, draft.Panels = "", slices.Clone(draft.Panels) // the store keeps the name
	for i := range draft.Panels {
		draft.Panels[i].fillDefaults()
	}
	if err := d.check(definition.Name, draft); err != nil {
		return definition, err
	}
	if err := d.checkNewSQL(ctx, draft, old); err != nil {
		return definition, err
	}
	body, err := json.Marshal(draft)
	definition.Body = string(body)
	return definition, err
}

// Export returns the draft that prepares to a definition.
func (*Dashboards) Export(definition control.Definition) (draft Draft, err error) {
	if err := json.Unmarshal([]byte(definition.Body), &draft); err != nil {
		return draft, fmt.Errorf("read dashboard %d: %w", definition.ID, err)
	}
	draft.Name = definition.Name
	return draft, nil
}

func (p *DashboardPanel) fillDefaults() {
	p.Type = cmp.Or(p.Type, timeSeriesPanel)
	size := defaultSizes[p.Type]
	if p.Type == textPanel && p.Description != "" {
		size.height = 2
	}
	p.Width, p.Height = cmp.Or(p.Width, size.width), cmp.Or(p.Height, size.height)
}

var draftSchema = sync.OnceValues(func() (huma.Registry, *huma.Schema) {
	registry := huma.NewMapRegistry("#/", huma.DefaultSchemaNamer)
	return registry, registry.Schema(reflect.TypeFor[Draft](), false, "")
})

// checkTags holds a draft that did not come through the API to the same schema.
func checkTags(draft Draft) error {
	var plain any
	text, err := json.Marshal(draft)
	if err == nil {
		err = json.Unmarshal(text, &plain)
	}
	if err != nil {
		return control.InField("panels", err) // a threshold that is not finite
	}
	var result huma.ValidateResult
	registry, schema := draftSchema()
	huma.Validate(registry, schema, huma.NewPathBuffer(nil, 0), huma.ModeWriteToServer, plain, &result)
	if fault, ok := errors.AsType[*huma.ErrorDetail](errors.Join(result.Errors...)); ok {
		return control.Refuse(fault.Location, "%s", fault.Message)
	}
	return nil
}

func item(list string, index int) string { return fmt.Sprintf("%s[%d]", list, index) }

// What the app's time picker reads.
var relativeTime = regexp.MustCompile(`^now-[1-9][0-9]{0,3}[smhdw]$`)

func (d *Dashboards) check(name string, draft Draft) error {
	if name == "" {
		return control.Refuse("name", "a dashboard needs a name")
	}
	if draft.From != "" && !relativeTime.MatchString(draft.From) {
		return control.Refuse("from", "%q is not a time before now; try now-30m, now-6h or now-7d", draft.From)
	}
	queries := checker{checkPromQL: d.CheckPromQL, variables: slices.Clone(ownVariables)}
	for i, variable := range draft.Variables {
		if err := queries.declare(variable); err != nil {
			return control.InField(item("variables", i), err)
		}
	}
	for i, panel := range draft.Panels {
		if err := queries.checkPanel(panel); err != nil {
			return control.InField(item("panels", i), err)
		}
	}
	return nil
}

// checkNewSQL passes over what the old version had, since each check is a question to ClickHouse.
func (d *Dashboards) checkNewSQL(ctx context.Context, draft Draft, old *control.Definition) error {
	checked := map[string]bool{"": true}
	if old != nil {
		before, _ := d.Export(*old) // if it cannot be read, all is checked
		for _, panel := range before.Panels {
			for _, q := range panel.Queries {
				checked[q.SQL] = true
			}
		}
	}
	for p, panel := range draft.Panels {
		for i, q := range panel.Queries {
			if checked[q.SQL] {
				continue
			}
			checked[q.SQL] = true
			if err := d.CheckSQL(ctx, q.SQL); err != nil {
				return control.InField(item("panels", p)+"."+item("queries", i)+".sql", err)
			}
		}
	}
	return nil
}
