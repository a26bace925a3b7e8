package issues

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// Issue is an issue as lists show it. Its figures cover all of its life.
type Issue struct {
	ID           int64          `json:"id"`
	Title        string         `json:"title"`
	Culprit      string         `json:"culprit"`
	Count        int64          `json:"count"`
	Status       string         `json:"status" enum:"unresolved,resolved,ignored"`
	Service      string         `json:"service"`
	Level        string         `json:"level" doc:"Of the latest event."`
	Type         string         `json:"type"`
	Value        string         `json:"value"`
	Unhandled    bool           `json:"unhandled" doc:"Of the latest event."`
	Regressed    bool           `json:"regressed" doc:"An event reopened it, and nobody has changed its status since."`
	FirstSeen    time.Time      `json:"first_seen"`
	LastSeen     time.Time      `json:"last_seen"`
	FirstRelease string         `json:"first_release"`
	LastRelease  string         `json:"last_release"`
	Environments []string       `json:"environments" nullable:"false" doc:"The last seen first."`
	Users        int64          `json:"users" doc:"Exact below 512, and an estimate from there."`
	Assignee     *IssueAssignee `json:"assignee"`
	ResolvedIn   string         `json:"resolved_in,omitempty" doc:"If it is resolved in the next release, the one that was current then. Only a later one reopens it."`
}

// Assignee is someone who can work on issues.
type Assignee struct {
	ID    int64  `json:"id"`
	Name  string `json:"name"`
	Email string `json:"email"`
}

// IssueAssignee is whoever has an issue, or null.
type IssueAssignee struct {
	Assignee
	_ struct{} `nullable:"true"`
}

// IssueDetail is an issue with its history.
type IssueDetail struct {
	Issue
	Q            string          `json:"q" doc:"The search for its events among errors."`
	Fingerprints []string        `json:"fingerprints" nullable:"false"`
	Activity     []IssueActivity `json:"activity" nullable:"false" doc:"The latest 1,000 comments and changes, oldest first."`
}

// IssueActivity is a comment on an issue, or a change to it.
type IssueActivity struct {
	ID    int64     `json:"id"`
	Time  time.Time `json:"time"`
	Kind  string    `json:"kind" enum:"comment,resolved,resolved_in_next_release,unresolved,ignored,regressed,assigned,unassigned,merged"`
	Actor string    `json:"actor" doc:"Empty for a regression."`
	Text  string    `json:"text" doc:"The comment, the release, the assignee's name, or the issue that was merged in."`
}

// team is the people who can be given a project's issues.
type team struct {
	project control.Project
	members []control.User
}

func (s Store) team(ctx context.Context) (t team, err error) {
	t.project = api.AccessFrom(ctx).Project
	t.members, err = s.Issues.Assignable(ctx, t.project)
	return t, err
}

func (t team) mayTake(user control.User, service string) bool {
	return user.Grants().Allow(control.Member, t.project, service)
}

// holding matches the issues that show as assigned to any of some members.
func (t team) holding(is func(control.User) bool) control.IssueFilter {
	// Many people have the same services, so the filter grows only with the number of teams. A name has no line break.
	byServices := map[string][]control.UserID{}
	for _, user := range t.members {
		if is(user) {
			services := strings.Join(t.servicesOf(user), "\n")
			byServices[services] = append(byServices[services], user.ID)
		}
	}
	var filters []control.IssueFilter
	for services, users := range byServices {
		filter := control.AssignedTo(users...)
		if services != "" {
			filter = control.AllOf(filter, control.InServices(strings.Split(services, "\n")...))
		}
		filters = append(filters, filter)
	}
	return control.AnyOf(filters...)
}

// servicesOf returns those whose issues a member may take, or nil for all.
func (t team) servicesOf(user control.User) []string {
	return slices.DeleteFunc(user.Grants().On(t.project), func(g control.Grant) bool { return !g.Role.AtLeast(control.Member) }).Widest().Services
}

// show leaves out an assignee who can no longer work on the issue.
func (t team) show(i control.Issue) Issue {
	shown := Issue{
		ID: int64(i.ID), Title: i.Title, Culprit: i.Culprit, Count: i.Count, Status: string(i.Status), Service: i.Service, Level: i.Level,
		Type: i.Type, Value: i.Value, Unhandled: i.Unhandled, Regressed: i.Regressed,
		FirstSeen: time.Unix(0, i.FirstSeen).UTC(), LastSeen: time.Unix(0, i.LastSeen).UTC(), FirstRelease: i.FirstRelease, LastRelease: i.LastRelease,
		Environments: i.EnvironmentNames(), Users: i.Users(), ResolvedIn: i.ResolvedIn,
	}
	if at := slices.IndexFunc(t.members, func(u control.User) bool { return u.ID == i.Assignee && t.mayTake(u, i.Service) }); at >= 0 {
		shown.Assignee = &IssueAssignee{Assignee: showAssignee(t.members[at])}
	}
	return shown
}

func showAssignee(u control.User) Assignee { return Assignee{int64(u.ID), u.Name, u.Email} }

func showActivity(a control.Activity) IssueActivity {
	return IssueActivity{a.ID, a.Time, string(a.Kind), a.Actor, a.Text}
}

// groupedIssue is an issue and the way to its events.
type groupedIssue struct {
	control.Issue
	fingerprints []string
}

func (s Store) find(ctx context.Context, id control.IssueID) (found groupedIssue, err error) {
	if found.Issue, err = s.Issues.Issue(ctx, triager(ctx), id); err == nil {
		found.fingerprints, err = s.Issues.Fingerprints(ctx, found.Issue)
	}
	return found, err
}

func (g groupedIssue) q() string {
	if len(g.fingerprints) == 1 {
		return schema.Fingerprint.Name + ":" + g.fingerprints[0]
	}
	return schema.Fingerprint.Name + ":(" + strings.Join(g.fingerprints, " OR ") + ")"
}

// events narrows a selection to the issue's.
func (g groupedIssue) events(within explore.Selection) explore.Selection {
	var anyOf query.Or
	for _, fingerprint := range g.fingerprints {
		anyOf = append(anyOf, query.Equal(schema.Fingerprint.Name, fingerprint))
	}
	// An event may be in the table for a moment before it is counted. That one is left for the next look.
	scope := within.Scope.Since(time.Unix(0, g.FirstSeen)).Before(time.Unix(0, g.LastSeen+1))
	return explore.Selection{Scope: scope, Search: query.And{anyOf, within.Search}}
}

type issueInput struct {
	api.InProject
	explore.Everything
	InIssue
}

func (s Store) show(ctx context.Context, _ explore.Selection, in issueInput) (IssueDetail, error) {
	found, err := s.find(ctx, in.ID)
	if err != nil {
		return IssueDetail{}, err
	}
	activity, err := s.Issues.IssueActivity(ctx, found.Issue)
	if err != nil {
		return IssueDetail{}, err
	}
	team, err := s.team(ctx)
	return IssueDetail{team.show(found.Issue), found.q(), found.fingerprints, api.ShowAll(activity, showActivity).Rows}, err
}

type tagsInput struct {
	explore.Ranged
	InIssue
	Limit int `query:"limit" default:"5" minimum:"1" maximum:"100" doc:"The most values of each field."`
}

func (s Store) tags(ctx context.Context, selection explore.Selection, in tagsInput) (explore.Distribution, error) {
	found, err := s.find(ctx, in.ID)
	if err != nil {
		return explore.Distribution{}, err
	}
	// These are the same in every event, or in no two, or repeat one of its own fields.
	return s.Distribution(ctx, found.events(selection), in.Limit, "service", "fingerprint", "title", "culprit", "event_id", "trace_id", "span_id",
		"service.name", "service.version", "deployment.environment", "deployment.environment.name", "user.id")
}
