package logfile

import (
	"time"

	"github.com/plimsoll/plimsoll/internal/dates"
)

// jitter is how far a file that is in order may step the other way, as when threads write side by side.
const jitter = time.Minute

// course learns which way a file's local times run. That tells apart the two passes through the hour that repeats when clocks go back.
type course struct {
	first, last passes
	// A leap is a step of more than jitter.
	forward, back struct{ steps, leaps int }
}

// passes is the two times that a clock shows alike, or the only one twice.
type passes struct{ earlier, later time.Time }

func (p passes) differ() bool { return !p.earlier.Equal(p.later) }

// add takes a time that reader has read from stamp.
func (c *course) add(reader dates.Reader, stamp dates.Stamp, at time.Time) {
	nearest := func(previous time.Time) time.Time {
		reader.Previous = previous
		pass, _ := reader.Time(stamp) // it has been read once
		return pass
	}
	next := passes{nearest(at.Add(-time.Hour)), nearest(at.Add(time.Hour))}
	if c.first.earlier.IsZero() {
		c.first, c.last = next, next
	}
	way, step := &c.forward, next.earlier.Sub(c.last.earlier)
	if step < 0 {
		way = &c.back
	}
	if step != 0 {
		way.steps++
	}
	if step.Abs() > jitter {
		way.leaps++
	}
	c.last = next
}

// inDoubt reports that the file began in a repeated hour, and has not left it.
func (c *course) inDoubt() bool { return c.first.differ() && c.last.differ() }

// lean is added to the time before, so that the nearer of two passes is the first that keeps the file in order.
// Clocks that go back make one leap against the order. A file with more is in none.
func (c *course) lean() time.Duration {
	const amount = time.Hour/2 - jitter - time.Nanosecond // so that a step of just jitter is no tie
	switch rises := c.forward.steps >= c.back.steps; {
	case rises && c.back.leaps <= 1:
		return amount
	case !rises && c.forward.leaps <= 1:
		return -amount
	}
	return 0
}

// start is the first time, which is before the leap if the file has one.
func (c *course) start() time.Time {
	if lean := c.lean(); (lean > 0 && c.back.leaps == 1) || (lean < 0 && c.forward.leaps == 0) {
		return c.first.earlier
	}
	return c.first.later
}
