package dashboards

import (
	"bytes"
	"context"
	"embed"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/plimsoll/plimsoll/internal/api"
)

// Each file is a Draft, named by its key.
//
//go:embed builtin/*.json
var builtInFiles embed.FS

type builtInDashboard struct {
	Key string `json:"key" doc:"Stands for an id in the app's address."`
	Draft
}

func (*Dashboards) listBuiltIn(context.Context, *api.InProject) (*api.Reply[api.ListOf[builtInDashboard]], error) {
	all, err := readBuiltIn()
	return api.Answer(api.ListOf[builtInDashboard]{Rows: all}, err)
}

func readBuiltIn() ([]builtInDashboard, error) {
	files, err := builtInFiles.ReadDir("builtin")
	if err != nil {
		return nil, err
	}
	all := make([]builtInDashboard, len(files))
	for i, file := range files {
		text, err := builtInFiles.ReadFile("builtin/" + file.Name())
		if err != nil {
			return nil, err
		}
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&all[i].Draft); err != nil {
			return nil, fmt.Errorf("read the built-in dashboard %s: %w", file.Name(), err)
		}
		all[i].Key = strings.TrimSuffix(file.Name(), ".json")
		for p := range all[i].Panels {
			all[i].Panels[p].fillDefaults()
		}
	}
	return all, nil
}
