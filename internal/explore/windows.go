package explore

import (
	"time"

	"github.com/plimsoll/plimsoll/internal/query"
)

const (
	firstWindow = 5 * time.Minute
	// How much wider a window is than all before it, at least and when nothing has been found.
	leastGrowth, mostGrowth = 2.0, 8.0
	// A window aims for this many times the missing rows, since falling short costs another query.
	overshoot = 1.5
)

// windows cuts a scope into ever wider stretches of time, starting at the end that is wanted first.
// A page of common rows then costs the same however long the range.
type windows struct {
	rest       query.Scope
	descending bool
	whole      bool
	covered    time.Duration
	edge       time.Time
}

// newWindows makes one window of it all if whole is set.
func newWindows(scope query.Scope, order order, whole bool) *windows {
	w := &windows{rest: scope, descending: order.descending, whole: whole, edge: scope.From()}
	if w.descending {
		w.edge = time.Now() // the first window takes in the future too, which has next to no rows
		if scope.To().Before(w.edge) {
			w.edge = scope.To()
		}
	}
	return w
}

func (w *windows) done() bool { return !w.rest.From().Before(w.rest.To()) }

// next returns a window that should hold the missing rows, if they are as dense as those found so far.
func (w *windows) next(found, wanted int) (window query.Scope) {
	growth := min(max(overshoot*float64(wanted-found)/float64(found), leastGrowth), mostGrowth)
	width := max(firstWindow, time.Duration(min(growth*float64(w.covered), 1<<61)))
	// Past a quarter of what is left, a further query would cost more than it could save.
	if span := w.rest.To().Sub(w.rest.From()); w.whole || width > span/4 {
		window, w.rest = w.rest, w.rest.Since(w.rest.To())
		return window
	}
	w.covered += width
	if w.descending {
		w.edge = w.edge.Add(-width).Truncate(time.Minute)
		window, w.rest = w.rest.Since(w.edge), w.rest.Before(w.edge)
	} else {
		w.edge = w.edge.Add(width + time.Minute).Truncate(time.Minute)
		window, w.rest = w.rest.Before(w.edge), w.rest.Since(w.edge)
	}
	return window
}
