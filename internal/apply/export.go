package apply

import (
	"context"
	"net/http"
	"slices"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/control"
)

type exportInput struct {
	api.InOrganisation
	Project uint32 `query:"project" doc:"By default, every project of which the caller is an admin."`
}

func (r routes) export(ctx context.Context, in *exportInput) (*api.Reply[Configuration], error) {
	all, err := r.administered(ctx)
	if err != nil {
		return nil, err
	}
	namesakes := map[string]int{}
	for _, p := range all {
		namesakes[p.Name]++
	}
	if in.Project != 0 {
		if all = slices.DeleteFunc(all, func(p control.Project) bool { return uint32(p.ID) != in.Project }); len(all) == 0 {
			return nil, api.NewProblem(http.StatusNotFound, "no_such_project", "the project does not exist, or you are not an admin of it")
		}
	}
	exported := make([]ProjectConfiguration, len(all))
	for i, p := range all {
		// An id would tie the file to this server.
		if exported[i] = settingsOf(p); namesakes[p.Name] > 1 {
			exported[i].ID = uint32(p.ID)
		}
		if pipeline := r.Pipelines.Definition(p.ID); !pipeline.ReadOnly {
			exported[i].Pipeline = pipeline.Steps
		}
		for _, kind := range r.kinds(p) {
			if err := kind.export(ctx, control.Author{Project: p.ID}, &exported[i]); err != nil {
				return nil, err
			}
		}
	}
	return api.Answer(Configuration{exported}, nil)
}
