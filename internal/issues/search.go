package issues

import (
	"slices"
	"strings"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// The fields that issues have and events do not.
const (
	stateField    = "is"
	assigneeField = "assigned"
)

// searchParts divides a search between the row store and ClickHouse. An issue must match all of ofIssues, and
// have one event that matches all of ofEvents.
type searchParts struct {
	team team
	me   control.UserID // 0 for a service token

	ofIssues []control.IssueFilter
	ofEvents query.And
}

func (p *searchParts) add(node query.Node) error {
	if all, isAnd := node.(query.And); isAnd {
		for _, part := range all {
			if err := p.add(part); err != nil {
				return err
			}
		}
		return nil
	}
	if !slices.ContainsFunc(query.Terms(node), needsEvents) {
		filter, err := p.filter(node)
		p.ofIssues = append(p.ofIssues, filter)
		return err
	}
	if query.Tests(node, stateField) || query.Tests(node, assigneeField) {
		return explore.InvalidError("is: and assigned: cannot share an OR or a negated bracket with a field of events; put them beside it")
	}
	p.ofEvents = append(p.ofEvents, node)
	return nil
}

func needsEvents(t *query.Term) bool {
	switch t.Field {
	case stateField, assigneeField:
		return false
	case schema.Service.Name:
		return t.Operator != query.Is
	case query.MessageField:
		return phraseOf(t) == ""
	}
	return true
}

// phraseOf returns the words that a term looks for, unless it is more than words with a star at either end.
func phraseOf(t *query.Term) string {
	if t.Operator == query.Is {
		return t.Value
	}
	if pieces := slices.DeleteFunc(slices.Clone(t.Pieces), func(piece string) bool { return piece == "" }); len(pieces) == 1 {
		return pieces[0]
	}
	return ""
}

func (p *searchParts) filter(node query.Node) (control.IssueFilter, error) {
	switch node := node.(type) {
	case query.And:
		return p.combine(control.AllOf, node)
	case query.Or:
		return p.combine(control.AnyOf, node)
	case query.Not:
		filter, err := p.filter(node.Node)
		return filter.Not(), err
	}
	switch t := node.(*query.Term); t.Field {
	case stateField:
		return p.inState(t.Value)
	case assigneeField:
		return p.assignedTo(t)
	case schema.Service.Name:
		return control.InServices(t.Value), nil
	default:
		starred := t.Operator == query.Like
		return control.HasWords(phraseOf(t), starred && t.Pieces[0] == "", starred && t.Pieces[len(t.Pieces)-1] == ""), nil
	}
}

func (p *searchParts) combine(join func(...control.IssueFilter) control.IssueFilter, nodes []query.Node) (_ control.IssueFilter, err error) {
	filters := make([]control.IssueFilter, len(nodes))
	for i := 0; err == nil && i < len(nodes); i++ {
		filters[i], err = p.filter(nodes[i])
	}
	return join(filters...), err
}

func (p *searchParts) assigned() control.IssueFilter {
	return p.team.holding(func(control.User) bool { return true })
}

func (p *searchParts) inState(name string) (control.IssueFilter, error) {
	switch status := control.IssueStatus(strings.ToLower(name)); status {
	case control.Unresolved, control.Resolved, control.Ignored:
		return control.HasStatus(status), nil
	case "regressed":
		return control.IsRegressed, nil
	case "unhandled":
		return control.IsUnhandled, nil
	case "assigned":
		return p.assigned(), nil
	case "unassigned":
		return p.assigned().Not(), nil
	}
	return control.IssueFilter{}, explore.InvalidError("is: takes unresolved, resolved, ignored, regressed, unhandled, assigned or unassigned")
}

func (p *searchParts) assignedTo(t *query.Term) (control.IssueFilter, error) {
	switch who := strings.ToLower(t.Value); {
	case t.Operator == query.Exists:
		return p.assigned(), nil
	case t.Operator != query.Is:
		return control.IssueFilter{}, explore.InvalidError("assigned: takes me, none, or a member's e-mail address or name")
	case who == "none":
		return p.assigned().Not(), nil
	case who == "me" && p.me == 0:
		return control.IssueFilter{}, explore.InvalidError("assigned:me needs a user, and a service token has none")
	case who == "me":
		return p.team.holding(func(u control.User) bool { return u.ID == p.me }), nil
	default:
		return p.team.holding(func(u control.User) bool { return u.Email == who || strings.EqualFold(u.Name, who) }), nil
	}
}
