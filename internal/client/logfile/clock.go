package logfile

import (
	"errors"
	"fmt"
	"math/bits"
	"time"

	"github.com/plimsoll/plimsoll/internal/dates"
)

// Timing says how the times of one file are read.
type Timing struct {
	Dates dates.Reader
	Shift time.Duration
	// First is the file's first time, which goes to the lines above it.
	First time.Time

	lean time.Duration // of the file's course
}

// clock reads a file's times in order.
type clock struct {
	Timing
	survey *survey // when the file is only being surveyed
}

func newClock(timing Timing) *clock {
	timing.Dates.Previous = timing.First
	return &clock{Timing: timing}
}

// read returns the time of a stamp that was spelled as text. If it has none, it gets that of the record before.
func (c *clock) read(stamp dates.Stamp, line int, text []byte) (time.Time, fault) {
	if c.survey != nil {
		c.survey.add(stamp, line, text)
		return time.Time{}, fault{}
	}
	reader := c.Dates
	reader.Previous = reader.Previous.Add(c.lean)
	if orders := stamp.Orders(); reader.Order == 0 && bits.OnesCount8(uint8(orders)) == 1 {
		reader.Order = orders
	}
	at, err := reader.Time(stamp)
	if err != nil {
		return c.latest(), fault{"time: " + err.Error(), explain(text, err)}
	}
	if at.IsZero() { // as Go and .NET write a time that was never set
		return at, fault{}
	}
	c.Dates.Previous = at
	return c.latest(), fault{}
}

// latest is the time of the last record that had one, or zero.
func (c *clock) latest() time.Time {
	if c.Dates.Previous.IsZero() {
		return time.Time{}
	}
	return c.Dates.Previous.Add(c.Shift)
}

func explain(text []byte, err error) string {
	explanation := fmt.Sprintf("%q: %v", text, err)
	switch {
	case errors.Is(err, dates.ErrOrder):
		return explanation + "; give --date-order dmy, mdy or ymd"
	case errors.Is(err, dates.ErrZone):
		return explanation + "; give the place that uses it as --time-zone, such as America/Chicago"
	}
	return explanation
}
