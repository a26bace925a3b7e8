package issues

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/control"
)

// IssueIDs names the issues that a request is about.
type IssueIDs struct {
	IDs []control.IssueID `json:"ids" nullable:"false" minItems:"1" maxItems:"1000"`
}

// IssueUpdate is a change to some issues. It is made to all of them or none.
type IssueUpdate struct {
	IssueIDs
	Status        control.IssueStatus `json:"status,omitempty" enum:"unresolved,resolved,ignored"`
	InNextRelease bool                `json:"in_next_release,omitempty" doc:"With the status resolved: only an event of a later release reopens it."`
	Assignee      *control.UserID     `json:"assignee,omitempty" doc:"The id of one of the assignees, or 0 for nobody."`
}

// IssueComment is what someone says of an issue.
type IssueComment struct {
	Text string `json:"text" doc:"Up to 10,000 characters."`
}

type updateInput struct {
	api.InProject
	Body IssueUpdate
}

type mergeInput struct {
	api.InProject
	Body IssueIDs
}

type commentInput struct {
	api.InProject
	InIssue
	Body IssueComment
}

type assigneesInput struct {
	api.InProject
	Service string `query:"service" doc:"Only those who can take this service's issues."`
}

// target names the issues in the audit log.
func (i IssueIDs) target() string {
	return "issue " + strings.ReplaceAll(strings.Trim(fmt.Sprint(i.IDs), "[]"), " ", ", ")
}

func (u IssueUpdate) String() string {
	var changes []string
	if u.InNextRelease {
		changes = append(changes, "resolved in the next release")
	} else if u.Status != "" {
		changes = append(changes, string(u.Status))
	}
	if u.Assignee != nil && *u.Assignee == 0 {
		changes = append(changes, "unassigned")
	} else if u.Assignee != nil {
		changes = append(changes, fmt.Sprint("assigned to user ", *u.Assignee))
	}
	return strings.Join(changes, ", ")
}

func (s Store) update(ctx context.Context, in *updateInput) (*api.Reply[api.ListOf[Issue]], error) {
	u := in.Body
	switch {
	case u.InNextRelease && u.Status != control.Resolved:
		return nil, explain(control.InvalidError("in_next_release goes with the status resolved"))
	case u.Status == "" && u.Assignee == nil:
		return nil, explain(control.InvalidError("give a status, or an assignee, which is 0 for nobody"))
	}
	team, err := s.team(ctx)
	if err != nil {
		return nil, err
	}
	changed, err := s.Issues.ChangeIssues(ctx, triager(ctx), u.IDs, control.IssueChange{Status: u.Status, InNextRelease: u.InNextRelease, Assignee: u.Assignee})
	api.Describe(ctx, u.target(), u.String())
	return api.Answer(api.ShowAll(changed, team.show), explain(err))
}

func (s Store) merge(ctx context.Context, in *mergeInput) (*api.Reply[Issue], error) {
	team, err := s.team(ctx)
	if err != nil {
		return nil, err
	}
	head, err := s.Issues.MergeIssues(ctx, triager(ctx), in.Body.IDs)
	api.Describe(ctx, in.Body.target(), fmt.Sprint("into issue ", head.ID))
	return api.Answer(team.show(head), explain(err))
}

func (s Store) comment(ctx context.Context, in *commentInput) (*api.Reply[IssueActivity], error) {
	added, err := s.Issues.Comment(ctx, triager(ctx), in.ID, in.Body.Text)
	api.Describe(ctx, fmt.Sprint("issue ", in.ID), "")
	return api.Answer(showActivity(added), explain(err))
}

// assignees shows a caller who is restricted only those who share a service.
func (s Store) assignees(ctx context.Context, in *assigneesInput) (*api.Reply[api.ListOf[Assignee]], error) {
	services := api.AccessFrom(ctx).Services
	if in.Service != "" {
		if services != nil && !slices.Contains(services, in.Service) {
			return api.Answer(api.ShowAll(nil, showAssignee), nil)
		}
		services = []string{in.Service}
	}
	team, err := s.team(ctx)
	sharing := slices.DeleteFunc(team.members, func(user control.User) bool {
		return services != nil && !slices.ContainsFunc(services, func(service string) bool { return team.mayTake(user, service) })
	})
	return api.Answer(api.ShowAll(sharing, showAssignee), err)
}
