package lifecycle

import (
	"fmt"
	"time"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/schema"
)

const day = 24 * time.Hour

// kind is what one setting of retention rules.
type kind struct {
	name      string
	retention func(control.Retention) time.Duration
	// start returns the first time that is kept along with a given one.
	start func(time.Time) time.Time
	// The first holds the rows that users count, and the others what is derived from them.
	targets []target
}

// target is a table, or those partitions of it that hold long-lived rollups, or the rest.
type target struct {
	table     *schema.Table
	longLived bool
}

// rows returns a condition on the partition key.
func (t target) rows() string {
	switch {
	case t.longLived:
		return fmt.Sprint("retention_class = ", schema.LongLived)
	case t.table == schema.SpanRollups:
		return fmt.Sprint("retention_class != ", schema.LongLived)
	}
	return "1"
}

func kinds() (all []kind) {
	for _, h := range schema.Holdings() {
		k := kind{name: h.Name, start: daily, retention: func(r control.Retention) time.Duration { return r.Of(h.Tables[0].Signal) }}
		if h.LongLived {
			k.start, k.retention = monthly, control.Retention.OfRollups
		} else if h.Monthly {
			k.start = dailyIfShort
		}
		for _, table := range h.Tables {
			k.targets = append(k.targets, target{table, h.LongLived})
		}
		all = append(all, k)
	}
	return all
}

func daily(t time.Time) time.Time { return t.UTC().Truncate(day) }

func monthly(t time.Time) time.Time { return daily(t).AddDate(0, 0, 1-t.UTC().Day()) }

// Deleting a day rewrites what is left of its month. That is worth it only where a month is much of the retention.
func dailyIfShort(t time.Time) time.Time {
	if time.Since(t) < 100*day {
		return daily(t)
	}
	return monthly(t)
}

// cutoffs gives the first time that each project keeps, in seconds. A project that is not in it keeps all.
type cutoffs map[event.ProjectID]int64

// probes is the project of the rows that each start writes.
const probes event.ProjectID = 0

// covers reports whether all that has expired by earlier has also by c.
func (c cutoffs) covers(earlier cutoffs) bool {
	for project, cutoff := range earlier {
		if current, known := c[project]; !known || current < cutoff {
			return false
		}
	}
	return true
}

func (k kind) cutoffs(projects []control.Project, now time.Time) cutoffs {
	due := cutoffs{probes: k.start(now.Add(-time.Hour)).Unix()}
	for _, project := range projects {
		if retention := k.retention(project.Retention); retention >= day {
			due[project.ID] = k.start(now.Add(-retention)).Unix()
		}
	}
	return due
}
