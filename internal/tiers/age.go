package tiers

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/schema"
)

const day = 24 * time.Hour

// Age is the days after its end at which a day moves to the bucket.
type Age int

// Never brings everything back.
const Never Age = -1

const oldestAge = 36500

// UnmarshalText implements encoding.TextUnmarshaler.
func (a *Age) UnmarshalText(text []byte) error {
	if string(text) == "never" {
		*a = Never
		return nil
	}
	digits, inDays := strings.CutSuffix(string(text), "d")
	days, err := strconv.Atoi(digits)
	if !inDays || err != nil || days < 1 || days > oldestAge {
		return fmt.Errorf("%q is not an age; try whole days from 1d, such as 7d, or never", text)
	}
	*a = Age(days)
	return nil
}

// movable is a table of raw rows. Rollups and look-up tables are small, and recent reads and loads need all of them.
type movable struct {
	table *schema.Table
	// looksUp says that its loader reads the day of each new row, and lookBack how far before the row.
	looksUp  bool
	lookBack time.Duration
}

func movables() []movable {
	return []movable{
		{table: schema.Logs},
		{table: schema.MetricSamples},
		{table: schema.Spans, looksUp: true},
		{table: schema.Errors, looksUp: true},
		{table: schema.Bodies, looksUp: true},
		{table: schema.Calls, looksUp: true, lookBack: 2*schema.MaxCallReach + time.Hour},
		{table: schema.Activity, looksUp: true},
	}
}

// belongsInBucket is about a partition that ends at end.
func (m movable) belongsInBucket(end time.Time, age Age, now time.Time) bool {
	return age != Never && now.Sub(end) >= max(time.Duration(age)*day, day+m.lookBack)
}
