package control

import (
	"context"
	"errors"
	"time"

	"github.com/plimsoll/plimsoll/internal/control/internal/rows"
	"github.com/plimsoll/plimsoll/internal/event"
)

const (
	// The loader of errors waits for the write lock meanwhile.
	expiredIssuesPerTransaction = 500
	// A release that is forgotten seems new at its next event, so it is kept far longer than it is likely to run without one.
	releaseRetention     = 400 * day
	listedEarlyDeletions = 400
)

// CountIssuesBefore returns how many of a project's issues were last seen before a time.
func (s *Store) CountIssuesBefore(ctx context.Context, project event.ProjectID, before time.Time) (int64, error) {
	return s.read.CountIssuesLastSeenBefore(ctx, rows.CountIssuesLastSeenBeforeParams{ProjectID: int64(project), LastSeen: before.UnixNano()})
}

// ExpireIssues deletes the issues that are past retention and were last seen before a time, with their activity and
// those merged into them. It also forgets the releases that have long had no event.
func (s *Store) ExpireIssues(ctx context.Context, project event.ProjectID, before time.Time) (err error) {
	for more := true; more && err == nil; {
		more, err = writeValue(ctx, s, func(q *rows.Queries) (bool, error) { return expireSomeIssues(ctx, q, project, before) })
	}
	if errors.Is(err, ErrNotFound) { // the project has been deleted
		return nil
	}
	return err
}

func expireSomeIssues(ctx context.Context, q *rows.Queries, id event.ProjectID, before time.Time) (more bool, _ error) {
	project, err := readProject(ctx, q, id)
	if err != nil {
		return false, err
	}
	retention := project.Retention.Of(event.Errors)
	expired, err := q.IssuesLastSeenBefore(ctx, rows.IssuesLastSeenBeforeParams{
		ProjectID: int64(id), LastSeen: min(before.UnixNano(), now().Add(-retention).UnixNano()), Limit: expiredIssuesPerTransaction,
	})
	for i := 0; err == nil && i < len(expired); i++ {
		err = errors.Join(q.ExpireMergedIssues(ctx, rows.ExpireMergedIssuesParams{ProjectID: int64(id), MergedInto: expired[i]}), q.ExpireIssue(ctx, expired[i]))
	}
	if more = len(expired) == expiredIssuesPerTransaction; more || err != nil {
		return more, err
	}
	return false, q.ExpireReleases(ctx, rows.ExpireReleasesParams{ProjectID: int64(id), LastDay: now().Add(-max(retention, releaseRetention) - day).Unix()})
}

// EarlyDeletion is a day of every project's bulky signals that was deleted for lack of disk.
type EarlyDeletion struct {
	Day, Time   time.Time
	Rows, Bytes int64
}

// NoteEarlyDeletion records that a day is about to go. Its size stays what was first noted.
func (s *Store) NoteEarlyDeletion(ctx context.Context, d EarlyDeletion) error {
	return s.write(ctx, func(q *rows.Queries) error {
		return q.NoteEarlyDeletion(ctx, rows.NoteEarlyDeletionParams{Day: d.Day.Unix(), RowCount: d.Rows, Bytes: d.Bytes, DeletedAt: d.Time.Unix()})
	})
}

// EarlyDeletions returns the latest days that were deleted early, newest first.
func (s *Store) EarlyDeletions(ctx context.Context) (all []EarlyDeletion, _ error) {
	stored, err := s.read.EarlyDeletions(ctx, listedEarlyDeletions)
	for _, row := range stored {
		all = append(all, EarlyDeletion{time.Unix(row.Day, 0).UTC(), fromUnix(row.DeletedAt), row.RowCount, row.Bytes})
	}
	return all, err
}

// DeletedEarlyBefore returns the time before which rows may be missing though they are within retention. It is zero if none are.
func (s *Store) DeletedEarlyBefore(ctx context.Context) (time.Time, error) {
	all, err := s.EarlyDeletions(ctx)
	if len(all) == 0 {
		return time.Time{}, err
	}
	return all[0].Day.Add(day), err
}
