package control

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
)

const (
	// contextSignal is the Signal of counts whose Reason is the name of a context key. Reports of records leave them out.
	contextSignal = "activity_context"
	// MaxDroppedKeys is how many names are counted in a project's day. Only keys that are made from values reach it.
	MaxDroppedKeys = 200
)

// droppedNames are the context keys that have been counted on one day.
type droppedNames struct {
	day       string
	ofProject map[event.ProjectID]map[string]bool
}

// DroppedContextKey counts events that lost a key for not being on the allowlist. Past a day's first
// MaxDroppedKeys names, it counts them under the empty name.
func (t *Tally) DroppedContextKey(project event.ProjectID, name string, events int) {
	t.add(Subject{Project: project, Signal: contextSignal, Reason: t.boundedName(project, storableExample(name))}, Amount{Records: int64(events)})
}

func (t *Tally) boundedName(project event.ProjectID, name string) string {
	t.counting.Lock()
	defer t.counting.Unlock()
	if today := t.firstOfLastDays(1); t.names.day != today {
		t.names = droppedNames{today, map[event.ProjectID]map[string]bool{}}
	}
	names := t.names.ofProject[project]
	switch {
	case names == nil:
		t.names.ofProject[project] = map[string]bool{name: true}
	case len(names) < MaxDroppedKeys:
		names[name] = true
	case !names[name]:
		return ""
	}
	return name
}

// DroppedKey is a context key that events have lost.
type DroppedKey struct {
	Name   string    `json:"name" doc:"Empty for all those past the first 200 of a day."`
	Events int64     `json:"events"`
	Last   time.Time `json:"last"`
}

// DroppedContextKeys returns those of the last days that are still not allowed, the most frequent first.
func (t *Tally) DroppedContextKeys(ctx context.Context, project event.ProjectID, days int) ([]DroppedKey, error) {
	amounts, err := t.amountsSince(ctx, project, t.firstOfLastDays(days))
	if err != nil {
		return nil, fmt.Errorf("read intake counts: %w", err)
	}
	settings, keys := t.store.ActivitySettings(project), map[string]DroppedKey{}
	for subject, amount := range amounts {
		if name := subject.Reason; subject.Signal == contextSignal && !settings.AllowsContextKey([]byte(name)) {
			keys[name] = DroppedKey{name, keys[name].Events + amount.Records, fromUnix(max(keys[name].Last.Unix(), amount.Last.Unix()))}
		}
	}
	return slices.SortedFunc(maps.Values(keys), func(a, b DroppedKey) int {
		return cmp.Or(cmp.Compare(b.Events, a.Events), cmp.Compare(a.Name, b.Name))
	}), nil
}
