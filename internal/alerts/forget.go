package alerts

import (
	"context"
	"maps"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
)

// Forget closes the groups of a project's rules that quote erased events. Evaluations under way, which may have read
// those events, come to nothing and are made again.
func (a *Alerts) Forget(ctx context.Context, project event.ProjectID, quotes control.Quotes) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.stale {
		if err := a.resumeLocked(ctx); err != nil {
			return err
		}
	}
	var updates []control.AlertUpdate
	fresh := map[int64]*watched{}
	for id, old := range a.rules {
		if old.definition.Project != project {
			continue
		}
		w := &watched{rule: old.rule, standing: old.standing, through: old.through, evaluated: old.evaluated, retryAt: old.retryAt, apartTill: old.apartTill}
		erased := standing{Audience: old.standing.Audience, Groups: map[string]group{}}
		fresh[id], w.standing.Groups = w, maps.Clone(old.standing.Groups)
		for key, g := range old.standing.Groups {
			if quotes(g.Labels, g.About) {
				erased.Groups[key] = g
				delete(w.standing.Groups, key)
			}
		}
		if len(erased.Groups) > 0 { // whoever was told of one must hear that it is over
			_, notices := erased.closing(id, "its events were erased")
			updates = append(updates, erased.Audience.update(id, &w.standing, nil, notices))
		}
	}
	err := a.Store.UpdateAlerts(ctx, updates)
	if err == nil {
		maps.Copy(a.rules, fresh)
	}
	return err
}
