package explore

import (
	"time"

	"github.com/plimsoll/plimsoll/internal/query"
)

const (
	// Filtering a million rows costs less than one more query, so a search first tries a wide window.
	// Where that has more rows than this, it starts small instead.
	firstSearchWindow = time.Hour
	firstListWindow   = 5 * time.Minute
	firstWindowRows   = 3_000_000
	smallWindow       = 15 * time.Second

	// How much wider a window is than the one before, at least and when nothing has been found.
	leastGrowth, mostGrowth = 2.0, 8.0
	// A window aims for this many times the missing rows, since falling short costs another query.
	overshoot = 1.5
	endless   = time.Duration(1 << 61)
)

// windows cuts a scope into ever wider stretches of time, starting at the end that is wanted first.
// A page of common rows then costs the same however long the range.
type windows struct {
	rest        query.Scope
	descending  bool
	edge        time.Time // where the current window starts
	width       time.Duration
	maxRowsRead int
}

func newWindows(scope query.Scope, order order, search query.Node) *windows {
	w := &windows{rest: scope, descending: order.descending, edge: scope.From(), width: firstSearchWindow, maxRowsRead: firstWindowRows}
	if all, isAnd := search.(query.And); isAnd && len(all) == 0 {
		w.width = firstListWindow
	}
	if !order.byTime() {
		w.takeAll()
	}
	if w.descending {
		// The first window takes in the future too, which has next to no rows.
		w.edge = scope.Before(time.Now()).To()
	}
	return w
}

// takeAll makes the whole scope one window.
func (w *windows) takeAll() { w.width, w.maxRowsRead = endless, 0 }

func (w *windows) done() bool { return !w.rest.From().Before(w.rest.To()) }

// current returns the window to read, and the most rows that it may take to read it, or 0.
func (w *windows) current() (window query.Scope, maxRowsRead int) {
	window, _ = w.split()
	return window, w.maxRowsRead
}

func (w *windows) split() (window, rest query.Scope) {
	// Past a quarter of what is left, a further query would cost more than it could save.
	if w.width > w.rest.To().Sub(w.rest.From())/4 {
		return w.rest, w.rest.Since(w.rest.To())
	}
	precision := min(w.width, time.Minute) // whole minutes need no test of each row's time
	if w.descending {
		cut := w.edge.Add(-w.width).Truncate(precision)
		return w.rest.Since(cut), w.rest.Before(cut)
	}
	cut := w.edge.Add(w.width + precision).Truncate(precision)
	return w.rest.Before(cut), w.rest.Since(cut)
}

// startSmall replaces a first window that had too many rows.
func (w *windows) startSmall() { w.width, w.maxRowsRead = smallWindow, 0 }

// advance moves to a window that should hold the missing rows, if they are as dense as those found so far.
func (w *windows) advance(found, wanted int) {
	_, w.rest = w.split()
	if w.edge = w.rest.From(); w.descending {
		w.edge = w.rest.To()
	}
	growth := min(max(overshoot*float64(wanted-found)/float64(found), leastGrowth), mostGrowth)
	w.width, w.maxRowsRead = time.Duration(min(growth*float64(w.width), float64(endless))), 0
}
