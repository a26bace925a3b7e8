package backup

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/plimsoll/plimsoll/internal/control"
)

// A scheduled backup that failed or was cancelled is ordered again after this, or after its interval if that is shorter.
const retryAfter = time.Hour

// Schedule is the backups that nobody has to ask for. It has no Destination if there are none.
type Schedule struct {
	Order
	Every time.Duration
}

// Schedule returns the server's.
func (b *Backups) Schedule() Schedule { return b.config.Schedule }

func (b *Backups) checkSchedule() error {
	schedule := &b.config.Schedule
	switch {
	case schedule.Destination == "":
		return nil
	case schedule.Every < time.Minute:
		return errors.New("--backup-every must be a minute or more")
	case schedule.Keep < 0:
		return errors.New("--backup-keep must not be negative")
	}
	to, err := b.open(schedule.Order)
	if err != nil {
		return fmt.Errorf("--backup-to: %w", err)
	}
	schedule.Destination = to.String()
	return nil
}

// due returns when the next scheduled backup is.
func (b *Backups) due() time.Time {
	latest, _ := b.Latest()
	return latest.Add(b.config.Schedule.Every)
}

// RunSchedule orders backups until ctx ends.
func (b *Backups) RunSchedule(ctx context.Context) {
	schedule := b.config.Schedule
	order := schedule.job()
	order.Key = "schedule"
	for notBefore := time.Now(); schedule.Destination != ""; {
		select {
		case <-time.After(max(time.Until(b.due()), time.Until(notBefore))):
		case <-ctx.Done():
			return
		}
		if time.Now().Before(b.due()) { // somebody has made one meanwhile
			continue
		}
		job, err := b.config.Jobs.OrderAs(ctx, "schedule", order)
		if err == nil {
			job, err = b.config.Jobs.Await(ctx, job.ID)
		}
		if err != nil && ctx.Err() == nil {
			slog.Error("could not order the scheduled backup", "cause", err)
		}
		if job.State != control.JobDone {
			notBefore = time.Now().Add(min(retryAfter, schedule.Every))
		}
	}
}
