package control

import (
	"context"
	"encoding/hex"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/control/internal/rows"
	"github.com/plimsoll/plimsoll/internal/event"
)

// IssueID identifies an issue.
type IssueID int64

// IssueStatus says whether an issue needs attention.
type IssueStatus string

// The statuses. An ignored issue still counts its events.
const (
	Unresolved IssueStatus = "unresolved"
	Resolved   IssueStatus = "resolved"
	Ignored    IssueStatus = "ignored"
)

// Heading is what an issue is called. Its first event decides.
type Heading struct{ Service, Title, Culprit, Type, Value string }

// Issue is the events of one fingerprint, or of several that were merged.
type Issue struct {
	ID IssueID
	Heading
	Occurrences

	Status IssueStatus
	// Regressed says that an event reopened it, and that nobody has changed its status since.
	Regressed bool
	// ResolvedIn, if set, is the release that was current when it was resolved in the next one.
	ResolvedIn string
	Assignee   UserID // 0 for none

	project     event.ProjectID
	fingerprint string
	resolvedAt  int64
}

// Triager is someone who works on a project's issues.
type Triager struct {
	Project Project
	Name    string
	Grants  Grants
}

// Allow reports whether one of them gives at least a role in a service of project.
func (gs Grants) Allow(role Role, project Project, service string) bool {
	return slices.ContainsFunc(gs, func(g Grant) bool {
		return g.Sees(project) && g.Role.AtLeast(role) && (g.Services == nil || slices.Contains(g.Services, service))
	})
}

// Issue returns the issue with an id, or the one that it was merged into.
func (s *Store) Issue(ctx context.Context, by Triager, id IssueID) (Issue, error) {
	return readIssue(ctx, s.read, by, id)
}

// IssueOf returns the id of the issue that counts a fingerprint's events, or 0.
func (s *Store) IssueOf(ctx context.Context, project event.ProjectID, fingerprint [16]byte) (IssueID, error) {
	issue, err := issueOf(ctx, s.read, project, hex.EncodeToString(fingerprint[:]))
	if errors.Is(err, ErrNotFound) {
		return 0, nil
	}
	return issue.ID, err
}

// Fingerprints returns those of an issue in hexadecimal, its own first.
func (s *Store) Fingerprints(ctx context.Context, issue Issue) ([]string, error) {
	return fingerprintsOf(ctx, s.read, issue)
}

func fingerprintsOf(ctx context.Context, q *rows.Queries, issue Issue) ([]string, error) {
	merged, err := q.MergedFingerprints(ctx, rows.MergedFingerprintsParams{ProjectID: int64(issue.project), MergedInto: int64(issue.ID)})
	slices.Sort(merged)
	return append([]string{issue.fingerprint}, merged...), err
}

func readIssue(ctx context.Context, q *rows.Queries, by Triager, id IssueID) (Issue, error) {
	row, err := found(q.Issue(ctx, int64(id)))
	if err != nil {
		return Issue{}, err
	}
	if row.ProjectID != int64(by.Project.ID) || !by.Grants.Allow(Viewer, by.Project, row.Service) {
		return Issue{}, ErrNotFound
	}
	return headOf(ctx, q, row)
}

func issueOf(ctx context.Context, q *rows.Queries, project event.ProjectID, fingerprint string) (Issue, error) {
	row, err := found(q.IssueByFingerprint(ctx, rows.IssueByFingerprintParams{ProjectID: int64(project), Fingerprint: fingerprint}))
	if err != nil {
		return Issue{}, err
	}
	return headOf(ctx, q, row)
}

// headOf follows a merge. It takes a second step only if another merge overtakes a read.
func headOf(ctx context.Context, q *rows.Queries, row rows.Issue) (_ Issue, err error) {
	for row.MergedInto != 0 {
		if row, err = q.Issue(ctx, row.MergedInto); err != nil {
			return Issue{}, err
		}
	}
	return issueFromRow(row), nil
}

func issueFromRow(row rows.Issue) Issue {
	issue := Issue{
		ID:      IssueID(row.ID),
		Heading: Heading{Service: row.Service, Title: row.Title, Culprit: row.Culprit, Type: row.Type, Value: row.Value},
		Occurrences: Occurrences{
			Count: row.Events, FirstSeen: row.FirstSeen, LastSeen: row.LastSeen, FirstRelease: row.FirstRelease, LastRelease: row.LastRelease,
			Level: row.Level, Unhandled: row.Unhandled,
		},
		Status: IssueStatus(row.Status), Regressed: row.Regressed, ResolvedIn: row.ResolvedIn, Assignee: UserID(row.Assignee),
		project: event.ProjectID(row.ProjectID), fingerprint: row.Fingerprint, resolvedAt: row.ResolvedAt,
	}
	issue.decode(row.Environments, row.UserHashes)
	return issue
}

func saveIssue(ctx context.Context, q *rows.Queries, i *Issue) error {
	environments, users := i.encode()
	return q.SaveIssue(ctx, rows.SaveIssueParams{
		ID: int64(i.ID), Events: i.Count, Users: i.Users(), FirstSeen: i.FirstSeen, LastSeen: i.LastSeen,
		FirstRelease: i.FirstRelease, LastRelease: i.LastRelease, Level: i.Level, Unhandled: i.Unhandled, Environments: environments, UserHashes: users,
		Status: string(i.Status), Regressed: i.Regressed, Assignee: int64(i.Assignee), ResolvedAt: i.resolvedAt, ResolvedIn: i.ResolvedIn,
	})
}

// storable replaces what a TEXT column cannot hold.
func storable(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\ufffd"), "\x00", "\ufffd")
}

// ActivityKind is what happened to an issue.
type ActivityKind string

// The kinds of activity, apart from a change of status, which has that status's name.
const (
	commented             ActivityKind = "comment"
	resolvedInNextRelease ActivityKind = "resolved_in_next_release"
	regressed             ActivityKind = "regressed"
	assigned              ActivityKind = "assigned"
	unassigned            ActivityKind = "unassigned"
	merged                ActivityKind = "merged"
)

// Activity is a comment on an issue, or a change to it.
type Activity struct {
	ID    int64
	Time  time.Time
	Kind  ActivityKind
	Actor string // empty for a regression
	Text  string
}

// The trail is sent whole.
const maxActivity = 1000

// IssueActivity returns the latest activity of an issue, oldest first.
func (s *Store) IssueActivity(ctx context.Context, issue Issue) (trail []Activity, err error) {
	stored, err := s.read.IssueActivity(ctx, rows.IssueActivityParams{IssueID: int64(issue.ID), Limit: maxActivity})
	for _, row := range slices.Backward(stored) {
		trail = append(trail, Activity{row.ID, fromUnix(row.CreatedAt), ActivityKind(row.Kind), row.Actor, row.Text})
	}
	return trail, err
}

func addActivity(ctx context.Context, q *rows.Queries, issue IssueID, kind ActivityKind, actor, text string) (Activity, error) {
	id, err := nextID(ctx, q, "issue_activity")
	if err != nil {
		return Activity{}, err
	}
	a := Activity{id, now(), kind, actor, text}
	return a, q.AddIssueActivity(ctx, rows.AddIssueActivityParams{ID: id, IssueID: int64(issue), CreatedAt: a.Time.Unix(), Kind: string(kind), Actor: actor, Text: text})
}
