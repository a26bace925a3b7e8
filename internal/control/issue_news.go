package control

import (
	"context"
	"time"

	"github.com/plimsoll/plimsoll/internal/control/internal/rows"
	"github.com/plimsoll/plimsoll/internal/event"
)

// Far more than an alert lets fire at once.
const maxIssueNews = 5000

// IssueNews is the first event of an issue, or one of its regressions.
type IssueNews struct {
	Issue                   IssueID
	Regression              int64 // the id of that activity, or 0
	Time                    time.Time
	Fingerprint             string
	Service, Title, Culprit string
	Events                  int64
	// Handled says that someone has since resolved or ignored the issue.
	Handled bool
}

// NewIssues returns the latest of the issues that were first seen in a range.
func (s *Store) NewIssues(ctx context.Context, project event.ProjectID, from, to time.Time) (news []IssueNews, _ error) {
	stored, err := s.read.NewIssues(ctx, rows.NewIssuesParams{ProjectID: int64(project), Since: from.UnixNano(), Until: to.UnixNano(), Most: maxIssueNews})
	for _, row := range stored {
		news = append(news, IssueNews{IssueID(row.ID), 0, time.Unix(0, row.FirstSeen).UTC(), row.Fingerprint, row.Service, row.Title, row.Culprit, row.Events, row.Handled})
	}
	return news, err
}

// RegressedIssues returns the latest of the regressions in a range.
func (s *Store) RegressedIssues(ctx context.Context, project event.ProjectID, from, to time.Time) (news []IssueNews, _ error) {
	// The event that reopens an issue may be older than its arrival.
	stored, err := s.read.RegressedIssues(ctx, rows.RegressedIssuesParams{
		ProjectID: int64(project), SeenSince: from.Add(-day).UnixNano(), Since: from.Unix(), Until: to.Unix(), Most: maxIssueNews,
	})
	for _, row := range stored {
		at := fromUnix(min(row.CreatedAt, row.LastSeen/int64(time.Second)))
		news = append(news, IssueNews{IssueID(row.ID), row.Regression, at, row.Fingerprint, row.Service, row.Title, row.Culprit, row.Events, row.Handled})
	}
	return news, err
}
