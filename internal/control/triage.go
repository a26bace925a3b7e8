package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/plimsoll/plimsoll/internal/control/internal/rows"
)

const (
	// The search for an issue's events names each of its fingerprints, and a search has at most 256 terms.
	maxFingerprints  = 200
	maxCommentLength = 10_000
)

// ErrOnlyViewed refuses a change by someone who is a member for other services than the issue's.
var ErrOnlyViewed = errors.New("you are only a viewer of this issue's service")

// IssueChange is what to do to some issues. Its zero value changes nothing.
type IssueChange struct {
	Status IssueStatus
	// InNextRelease goes with Resolved. It means nothing for a service whose events name no release.
	InNextRelease bool
	Assignee      *UserID // 0 for nobody
}

// Assignable lists the users who may change some of a project's issues, oldest first.
func (s *Store) Assignable(ctx context.Context, project Project) ([]User, error) {
	members, err := readMembers(ctx, s.read, project.Organisation)
	return slices.DeleteFunc(members, func(u User) bool { return !u.Grants().On(project).Widest().Role.AtLeast(Member) }), err
}

// ChangeIssues changes all of some issues or none, and returns them.
func (s *Store) ChangeIssues(ctx context.Context, by Triager, ids []IssueID, change IssueChange) ([]Issue, error) {
	return writeValue(ctx, s, func(q *rows.Queries) ([]Issue, error) {
		issues, err := readForChange(ctx, q, by, ids)
		if err != nil {
			return nil, err
		}
		t := triage{q: q, by: by, IssueChange: change, current: map[string]string{}}
		if change.Assignee != nil && *change.Assignee != 0 {
			if t.assignee, err = readUser(ctx, q, *change.Assignee); err != nil && !errors.Is(err, ErrNotFound) {
				return nil, err
			}
		}
		for i := range issues {
			if err := t.apply(ctx, &issues[i]); err != nil {
				return nil, err
			}
		}
		return issues, nil
	})
}

// readForChange returns each issue once, however many of the ids lead to it.
func readForChange(ctx context.Context, q *rows.Queries, by Triager, ids []IssueID) (issues []Issue, err error) {
	seen := map[IssueID]bool{}
	for _, id := range ids {
		issue, err := readIssue(ctx, q, by, id)
		if err != nil {
			return nil, err
		}
		if !by.Grants.Allow(Member, by.Project, issue.Service) {
			return nil, ErrOnlyViewed
		}
		if !seen[issue.ID] {
			seen[issue.ID], issues = true, append(issues, issue)
		}
	}
	return issues, nil
}

// triage is one change under way.
type triage struct {
	IssueChange
	q        *rows.Queries
	by       Triager
	assignee User
	current  map[string]string // the release of each service
}

func (t triage) apply(ctx context.Context, issue *Issue) error {
	if t.Status != "" {
		if err := t.setStatus(ctx, issue); err != nil {
			return err
		}
	}
	if t.Assignee != nil {
		if err := t.assign(ctx, issue); err != nil {
			return err
		}
	}
	return saveIssue(ctx, t.q, issue)
}

func (t triage) setStatus(ctx context.Context, issue *Issue) (err error) {
	release, known := t.current[issue.Service]
	if t.InNextRelease && !known {
		if release, err = currentRelease(ctx, t.q, issue.project, issue.Service); err != nil {
			return err
		}
		t.current[issue.Service] = release
	}
	if issue.Status == t.Status && issue.ResolvedIn == release {
		return nil
	}
	kind := ActivityKind(t.Status)
	if issue.setStatus(t.Status, release); release != "" {
		kind = resolvedInNextRelease
	}
	_, err = addActivity(ctx, t.q, issue.ID, kind, t.by.Name, release)
	return err
}

func (i *Issue) setStatus(status IssueStatus, resolvedIn string) {
	i.Status, i.ResolvedIn, i.Regressed, i.resolvedAt = status, resolvedIn, false, 0
	if status == Resolved {
		i.resolvedAt = time.Now().UnixNano()
	}
}

func (t triage) assign(ctx context.Context, issue *Issue) error {
	kind := unassigned
	if *t.Assignee != 0 {
		// One answer for a user who does not exist too, so that it tells nothing of other organisations.
		if kind = assigned; !t.assignee.Grants().Allow(Member, t.by.Project, issue.Service) {
			return invalid("the assignee must be a member or an admin who sees the service of issue %d", issue.ID)
		}
	}
	if issue.Assignee == *t.Assignee {
		return nil
	}
	issue.Assignee = *t.Assignee
	_, err := addActivity(ctx, t.q, issue.ID, kind, t.by.Name, t.assignee.Name)
	return err
}

// MergeIssues makes some issues of one service into the one that was seen first, and returns that.
func (s *Store) MergeIssues(ctx context.Context, by Triager, ids []IssueID) (Issue, error) {
	return writeValue(ctx, s, func(q *rows.Queries) (Issue, error) {
		issues, err := readForChange(ctx, q, by, ids)
		if err == nil {
			err = checkMerge(ctx, q, issues)
		}
		if err != nil {
			return Issue{}, err
		}
		slices.SortFunc(issues, func(a, b Issue) int { return cmp.Or(cmp.Compare(a.FirstSeen, b.FirstSeen), cmp.Compare(a.ID, b.ID)) })
		head := &issues[0]
		for _, other := range issues[1:] {
			if err := head.absorb(ctx, q, by, &other); err != nil {
				return Issue{}, err
			}
		}
		return *head, saveIssue(ctx, q, head)
	})
}

func checkMerge(ctx context.Context, q *rows.Queries, issues []Issue) error {
	if len(issues) < 2 {
		return invalid("ids must name at least two issues that are not merged already")
	}
	total := 0
	for _, issue := range issues {
		if issue.Service != issues[0].Service {
			return invalid("issues %d and %d are of different services, and an issue has one", issues[0].ID, issue.ID)
		}
		fingerprints, err := fingerprintsOf(ctx, q, issue)
		if err != nil {
			return err
		}
		if total += len(fingerprints); total > maxFingerprints {
			return invalid("at most %d issues can become one; to group more, have the SDK set a fingerprint", maxFingerprints)
		}
	}
	return nil
}

func (i *Issue) absorb(ctx context.Context, q *rows.Queries, by Triager, other *Issue) error {
	i.add(&other.Occurrences)
	i.Assignee = cmp.Or(i.Assignee, other.Assignee)
	if other.Status == Unresolved && i.Status != Unresolved { // a merge hides nothing that needs attention
		i.setStatus(Unresolved, "")
	}
	if i.Status == Resolved && other.resolvedAt > i.resolvedAt {
		i.resolvedAt, i.ResolvedIn = other.resolvedAt, other.ResolvedIn
	}
	i.Regressed = i.Regressed || other.Regressed
	head, id := int64(i.ID), int64(other.ID)
	err := errors.Join(
		q.MergeIssue(ctx, rows.MergeIssueParams{Head: head, ID: id}),
		q.MoveMerges(ctx, rows.MoveMergesParams{Head: head, ID: id, ProjectID: int64(i.project)}),
		q.MoveIssueActivity(ctx, rows.MoveIssueActivityParams{Head: head, ID: id}))
	if err == nil {
		_, err = addActivity(ctx, q, i.ID, merged, by.Name, fmt.Sprintf("#%d %s", other.ID, other.Title))
	}
	return err
}

// Comment adds to the activity of an issue.
func (s *Store) Comment(ctx context.Context, by Triager, id IssueID, text string) (Activity, error) {
	return writeValue(ctx, s, func(q *rows.Queries) (Activity, error) {
		issues, err := readForChange(ctx, q, by, []IssueID{id})
		if err != nil {
			return Activity{}, err
		}
		if strings.TrimSpace(text) == "" || utf8.RuneCountInString(text) > maxCommentLength {
			return Activity{}, invalid("text must have from 1 to %d characters", maxCommentLength)
		}
		return addActivity(ctx, q, issues[0].ID, commented, by.Name, storable(text))
	})
}
