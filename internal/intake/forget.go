package intake

import (
	"errors"

	"github.com/plimsoll/plimsoll/internal/event"
)

// errProjectDeleted has the sender try again, and so learn that its key is no longer known.
var errProjectDeleted = errors.New("the project has been deleted")

// ForgetSeries has each of a project's series described again with its next sample, after descriptions have been erased.
func (g *Gate) ForgetSeries(project event.ProjectID) {
	g.series.mu.Lock()
	defer g.series.mu.Unlock()
	delete(g.series.byProject, project)
}
