package demo

import (
	"slices"
	"time"
)

const (
	history = 24 * time.Hour
	// History is sent in pieces of this length, so live traffic never waits long behind it.
	piece = 10 * time.Minute
	// The calls of language models and the accounts' activity go further back, in longer pieces, since they are looked at by the week.
	promptHistory = 7*24*time.Hour - time.Hour
	promptPiece   = 6 * time.Hour
)

// period is whole seconds since the epoch. From is inclusive and To exclusive.
type period struct {
	From int64 `json:"from"`
	To   int64 `json:"to"`
}

// isPast reports whether all of p is older than the history that the demo sends.
func (p period) isPast(now time.Time) bool { return p.To <= now.Add(-history).Unix() }

// ledger says which seconds are still to be sent. It is stored before they are, so that a crash may
// lose a piece of the demo but cannot double one.
type ledger struct {
	Live      int64      `json:"live"`      // the first second that is neither sent nor in Missing
	Missing   []period   `json:"missing"`   // oldest first
	Incidents []incident `json:"incidents"` // oldest first
}

// catchUp makes history of the time since the last live second, with an incident if there is room for one.
func (l *ledger) catchUp(now time.Time) {
	if start := now.Add(-incidentAge).Truncate(time.Minute).Unix(); start+rolloutBegins >= l.Live {
		l.Incidents = append(l.Incidents, incident(start))
	}
	l.Missing, l.Live = append(l.Missing, period{l.Live, now.Unix()}), max(l.Live, now.Unix())

	for i := range l.Missing {
		l.Missing[i].From = max(l.Missing[i].From, now.Add(-promptHistory).Unix())
	}
	l.Missing = slices.DeleteFunc(l.Missing, func(p period) bool { return p.From >= p.To })
	for len(l.Incidents) > 1 && int64(l.Incidents[0])+incidentEnds < now.Add(-history).Unix() {
		l.Incidents = l.Incidents[1:]
	}
}

// take returns the seconds to send next: live ones before history, and the newest history first.
// It returns false if there are none yet.
func (l *ledger) take(now time.Time) (next period, found bool) {
	if now.Unix()-l.Live > int64(piece.Seconds()) { // the machine has slept
		l.catchUp(now)
	}
	if l.Live < now.Unix() {
		next, l.Live = period{l.Live, now.Unix()}, now.Unix()
		return next, true
	}
	if len(l.Missing) == 0 {
		return next, false
	}
	newest := &l.Missing[len(l.Missing)-1]
	length := piece
	if newest.isPast(now) {
		length = promptPiece
	}
	next = period{max(newest.From, newest.To-int64(length.Seconds())), newest.To}
	if newest.To = next.From; newest.From == newest.To {
		l.Missing = l.Missing[:len(l.Missing)-1]
	}
	return next, true
}
