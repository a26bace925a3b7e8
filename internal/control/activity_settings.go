package control

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/plimsoll/plimsoll/internal/control/internal/rows"
	"github.com/plimsoll/plimsoll/internal/event"
)

// UnknownCategory is on every list. It is that of a failure that names none.
const UnknownCategory = "unknown"

// Those whose fault a failure can be.
const (
	CustomersFault = "customer"
	OperatorsFault = "operator"
)

// ActivitySettings say what a project's customers are shown. Those that a Store returns are shared, and must not be changed.
type ActivitySettings struct {
	Categories   []FailureCategory `json:"categories" nullable:"false"`
	ContextKeys  []string          `json:"context_keys" nullable:"false"` // sorted
	StageLabels  map[string]string `json:"stage_labels"`
	EmbedOrigins []string          `json:"embed_origins" nullable:"false"` // as browsers write them in the header Origin
	Brand        Brand             `json:"brand"`
}

// FailureCategory is a cause of failures, in words for a customer.
type FailureCategory struct {
	Name     string `json:"name" doc:"Lower-case letters, digits and _ . -"`
	Sentence string `json:"sentence" doc:"What happened."`
	NextStep string `json:"next_step" doc:"What the customer should do."`
	Fault    string `json:"fault" enum:"customer,operator" doc:"Who has to fix it."`
}

// Brand is how the customer's page looks.
type Brand struct {
	Name  string `json:"name"`           // may be empty
	Color string `json:"color"`          // #rrggbb
	Logo  string `json:"logo,omitempty"` // an https URL, or an image in a data URL
}

// Category returns the entry of a category. For one that is not on the list it returns that of UnknownCategory, and false.
func (a *ActivitySettings) Category(name string) (_ FailureCategory, listed bool) {
	var unknown FailureCategory
	for i := range a.Categories {
		switch a.Categories[i].Name {
		case name:
			return a.Categories[i], true
		case UnknownCategory:
			unknown = a.Categories[i]
		}
	}
	return unknown, false
}

// AllowsContextKey reports whether customers may see a key of an event's context.
func (a *ActivitySettings) AllowsContextKey(key []byte) bool {
	return slices.ContainsFunc(a.ContextKeys, func(allowed string) bool { return allowed == string(key) })
}

// ActivitySettings returns, from memory, those of a project. A project that has saved none has the defaults.
func (s *Store) ActivitySettings(project event.ProjectID) *ActivitySettings {
	return s.current.Load().activity.of(project)
}

// UpdateActivitySettings stores what edit does to a project's settings, and returns the result. edit may replace
// the lists and the map, but not change what they hold.
func (s *Store) UpdateActivitySettings(ctx context.Context, project event.ProjectID, edit func(*ActivitySettings)) (*ActivitySettings, error) {
	var settings ActivitySettings
	err := s.change(ctx, func(q *rows.Queries) (err error) {
		settings = *s.ActivitySettings(project) // changes take turns, so memory is as the database is
		edit(&settings)
		if settings, err = settings.checked(); err != nil {
			return err
		}
		text, err := json.Marshal(settings)
		if err != nil {
			return err
		}
		return q.SaveActivitySettings(ctx, rows.SaveActivitySettingsParams{ProjectID: int64(project), Settings: string(text)})
	})
	return &settings, err
}

// projectsActivity holds the activity settings of all projects.
type projectsActivity struct {
	saved    map[event.ProjectID]*ActivitySettings
	defaults *ActivitySettings
}

func (p projectsActivity) of(project event.ProjectID) *ActivitySettings {
	if settings := p.saved[project]; settings != nil {
		return settings
	}
	return p.defaults
}

func readActivitySettings(ctx context.Context, q *rows.Queries) (projectsActivity, error) {
	all := projectsActivity{map[event.ProjectID]*ActivitySettings{}, DefaultActivitySettings()}
	stored, err := q.ActivitySettings(ctx)
	for _, row := range stored {
		settings := new(ActivitySettings)
		if err := json.Unmarshal([]byte(row.Settings), settings); err != nil {
			return all, fmt.Errorf("the activity settings of project %d are damaged: %w", row.ProjectID, err)
		}
		all.saved[event.ProjectID(row.ProjectID)] = settings
	}
	return all, err
}
