package control

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/plimsoll/plimsoll/internal/control/internal/rows"
	"github.com/plimsoll/plimsoll/internal/event"
)

// Count is one line of a tally's report.
type Count struct {
	Subject
	Amount
	KeyName string
}

// Report returns a project's counts for the last days, today included, newest day first.
// It includes what is not yet in the database.
func (t *Tally) Report(ctx context.Context, project event.ProjectID, days int) ([]Count, error) {
	amounts, err := t.amountsSince(ctx, project, t.firstOfLastDays(days))
	if err != nil {
		return nil, fmt.Errorf("read intake counts: %w", err)
	}
	keys, err := t.store.read.KeyNames(ctx, int64(project))
	if err != nil {
		return nil, fmt.Errorf("read key names: %w", err)
	}
	names := map[KeyID]string{}
	for _, key := range keys {
		names[KeyID(key.ID)] = key.Name
	}
	counts := make([]Count, 0, len(amounts))
	for subject, amount := range amounts {
		if subject.Signal != contextSignal {
			counts = append(counts, Count{subject, amount, names[subject.Key]})
		}
	}
	slices.SortFunc(counts, func(a, b Count) int {
		return cmp.Or(cmp.Compare(b.Day, a.Day), cmp.Compare(a.Key, b.Key), cmp.Compare(a.Signal, b.Signal), cmp.Compare(a.Reason, b.Reason))
	})
	return counts, nil
}

func (t *Tally) amountsSince(ctx context.Context, project event.ProjectID, day string) (map[Subject]Amount, error) {
	t.flushing.Lock()
	defer t.flushing.Unlock()
	stored, err := t.store.read.IntakeCounts(ctx, rows.IntakeCountsParams{ProjectID: int64(project), Day: day})
	if err != nil {
		return nil, err
	}
	amounts := map[Subject]Amount{}
	for _, row := range stored {
		subject := Subject{Project: project, Day: row.Day, Key: KeyID(row.KeyID), Signal: row.Signal, Reason: row.Reason}
		amounts[subject] = Amount{Records: row.Records, Bytes: row.Bytes, Example: row.Example, Last: fromUnix(row.LastAt)}
	}
	t.counting.Lock()
	defer t.counting.Unlock()
	for subject, amount := range t.pending {
		if subject.Project == project && subject.Day >= day {
			amounts[subject] = amounts[subject].plus(amount)
		}
	}
	return amounts, nil
}
