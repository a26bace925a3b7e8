package pipelines

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/attributes"
	"github.com/plimsoll/plimsoll/internal/intake"
)

const path = api.ProjectPath + "/pipeline"

// Routes is what the API of pipelines depends on. Row is a record as the API shows it.
type Routes[Row any] struct {
	Registry *Registry
	Gate     *intake.Gate
	Catalog  *attributes.Catalog
	// FrameRows yields the records of a spool frame's payload.
	FrameRows func(payload []byte, yield func(Row) bool) error
}

// Register adds the routes to server.
func (r Routes[Row]) Register(server *api.Server) {
	huma.Register(server.API, api.Operation("get-pipeline", http.MethodGet, path, api.AllServices), r.get)
	huma.Register(server.API, api.Operation("replace-pipeline", http.MethodPut, path, api.ProjectAdmin), r.replace)
	huma.Register(server.API, api.Operation("list-runaway-names", http.MethodGet, api.ProjectPath+"/runaway-names", api.AllServices), r.runaways)
	preview := api.Operation("preview-pipeline", http.MethodPost, path+"/preview", api.UnrestrictedMember)
	preview.DefaultStatus, preview.MaxBodyBytes = http.StatusOK, maxPreviewBytes
	huma.Register(server.API, preview, r.preview)
}

func (r Routes[Row]) get(ctx context.Context, _ *api.InProject) (*api.Reply[Definition], error) {
	return api.Answer(r.Registry.Definition(api.AccessFrom(ctx).Project.ID), nil)
}

// PipelineChange is a new list of steps.
type PipelineChange struct {
	Steps   []Step `json:"steps" nullable:"false"`
	Version int64  `json:"version" doc:"The version that is being replaced; 0 at first."`
}

type replacement struct {
	api.InProject
	Body PipelineChange
}

func (r Routes[Row]) replace(ctx context.Context, in *replacement) (*api.Reply[Definition], error) {
	access := api.AccessFrom(ctx)
	saved, err := r.Registry.save(ctx, access.Project.ID, in.Body.Version, in.Body.Steps, access.Actor)
	api.Describe(ctx, access.Project.Name, summary(saved))
	if mistake, is := errors.AsType[*StepError](err); is {
		return nil, api.NewProblem(http.StatusUnprocessableEntity, "invalid_step", mistake.Error())
	}
	if errors.Is(err, ErrReadOnly) {
		return nil, api.NewProblem(http.StatusConflict, "read_only", err.Error())
	}
	return api.Answer(saved, err)
}

// summary leaves out conditions and patterns, which may quote a secret.
func summary(d Definition) string {
	if len(d.Steps) == 0 {
		return fmt.Sprintf("version %d: no steps", d.Version)
	}
	kinds := make([]string, len(d.Steps))
	for i, s := range d.Steps {
		kinds[i] = strings.TrimSpace(s.Do + " " + s.Format)
	}
	return fmt.Sprintf("version %d: %s", d.Version, strings.Join(kinds, ", "))
}

// RunawayNames is a family of attribute names that has outgrown its limit.
type RunawayNames struct {
	attributes.Runaway
	Fix *Step `json:"fix,omitempty" doc:"A step that moves the varying part of these names into a value."`
}

func (r Routes[Row]) runaways(ctx context.Context, _ *api.InProject) (*api.Reply[api.ListOf[RunawayNames]], error) {
	project := api.AccessFrom(ctx).Project.ID
	steps := r.Registry.Definition(project).Steps
	unfixed := slices.DeleteFunc(r.Catalog.Runaways(project), func(runaway attributes.Runaway) bool {
		return slices.ContainsFunc(steps, func(s Step) bool { return s.endsNames(runaway.Pattern) })
	})
	return api.Answer(api.ShowAll(unfixed, withFix), nil)
}

// endsNames reports whether no name of a pattern gets past s.
func (s Step) endsNames(pattern string) bool {
	return s.If == "" && (s.Do == "rename" && s.Field == pattern || s.Do == "remove" && slices.Contains(s.Fields, pattern))
}

func withFix(runaway attributes.Runaway) RunawayNames {
	const separators = "._-:/ "
	names := RunawayNames{Runaway: runaway}
	if from, err := newNamePattern(runaway.Pattern); err == nil && runaway.Pattern != anyText {
		before, after := strings.TrimRight(string(from.before), separators), string(from.after)
		to := strings.Trim(before+after, separators)
		if to == "" || from.wildcard == anyText { // or the step would rename what it has made
			to = strings.TrimLeft(to+"_entry", "_")
		}
		names.Fix = &Step{Do: "rename", Field: runaway.Pattern, To: to}
	}
	return names
}
