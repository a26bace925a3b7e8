package projects

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/control"
)

// In a request, what is left out stays as it is. A list that is given replaces the whole list.
type (
	activityChange struct {
		Categories   []control.FailureCategory `json:"categories,omitempty" doc:"unknown is added if it is missing."`
		ContextKeys  []string                  `json:"context_keys,omitempty" doc:"The keys of an event's context that customers may see. A nested one is named by its path, such as order.id."`
		StageLabels  map[string]string         `json:"stage_labels,omitempty" doc:"By the stage's name, such as queue: in the queue."`
		EmbedOrigins []string                  `json:"embed_origins,omitempty" doc:"The sites that may embed the customer's page, such as https://app.example.com."`
		Brand        brandChange               `json:"brand,omitempty"`
	}
	brandChange struct {
		Name  *string `json:"name,omitempty"`
		Color *string `json:"color,omitempty" doc:"Such as #2563eb."`
		Logo  *string `json:"logo,omitempty" doc:"An https URL, or an image as a base64 data URL of at most 128 KiB. Empty removes it."`
	}
)

type activityChangeInProject struct {
	api.InProject
	Body activityChange
}

func (c *activityChange) apply(settings *control.ActivitySettings) {
	if c.Categories != nil {
		settings.Categories = c.Categories
	}
	if c.ContextKeys != nil {
		settings.ContextKeys = c.ContextKeys
	}
	if c.StageLabels != nil {
		settings.StageLabels = c.StageLabels
	}
	if c.EmbedOrigins != nil {
		settings.EmbedOrigins = c.EmbedOrigins
	}
	setIfGiven(&settings.Brand.Name, c.Brand.Name)
	setIfGiven(&settings.Brand.Color, c.Brand.Color)
	setIfGiven(&settings.Brand.Logo, c.Brand.Logo)
}

func (r routes) getActivitySettings(ctx context.Context, _ *api.InProject) (*api.Reply[control.ActivitySettings], error) {
	return api.Answer(*r.store.ActivitySettings(api.AccessFrom(ctx).Project.ID), nil)
}

func (r routes) setActivitySettings(ctx context.Context, in *activityChangeInProject) (*api.Reply[control.ActivitySettings], error) {
	project := api.AccessFrom(ctx).Project
	var before control.ActivitySettings
	after, err := r.store.UpdateActivitySettings(ctx, project.ID, func(settings *control.ActivitySettings) {
		before = *settings
		in.Body.apply(settings)
	})
	api.Describe(ctx, project.Name, describeActivityChange(&before, after))
	return api.Answer(*after, err)
}

// describeActivityChange names each context key and origin, since those decide what leaves the project.
func describeActivityChange(before, after *control.ActivitySettings) string {
	var changes []string
	note := func(changed bool, change string) {
		if changed {
			changes = append(changes, change)
		}
	}
	noteOnlyIn := func(format string, list, other []string) {
		for _, item := range list {
			note(!slices.Contains(other, item), fmt.Sprintf(format, item))
		}
	}
	noteOnlyIn("allowed context key %s", after.ContextKeys, before.ContextKeys)
	noteOnlyIn("removed context key %s", before.ContextKeys, after.ContextKeys)
	noteOnlyIn("allowed origin %s", after.EmbedOrigins, before.EmbedOrigins)
	noteOnlyIn("removed origin %s", before.EmbedOrigins, after.EmbedOrigins)
	note(!slices.Equal(before.Categories, after.Categories), "changed categories")
	note(!maps.Equal(before.StageLabels, after.StageLabels), "changed stage_labels")
	note(before.Brand != after.Brand, "changed brand")
	return strings.Join(changes, ", ")
}

func (r routes) listDroppedKeys(ctx context.Context, in *intakeRequest) (*api.Reply[api.ListOf[control.DroppedKey]], error) {
	keys, err := r.tally.DroppedContextKeys(ctx, api.AccessFrom(ctx).Project.ID, in.Days)
	return api.Answer(api.ShowAll(keys, func(key control.DroppedKey) control.DroppedKey { return key }), err)
}
