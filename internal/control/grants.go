package control

import (
	"slices"
	"strings"
	"unicode"

	"github.com/plimsoll/plimsoll/internal/event"
)

// Role is what a user or token may do where it belongs.
type Role string

// The roles. A viewer changes nothing, a member changes what people work with, and an admin also settings and access.
const (
	Admin  Role = "admin"
	Member Role = "member"
	Viewer Role = "viewer"
)

func (r Role) rank() int { return slices.Index([]Role{Viewer, Member, Admin}, r) }

// AtLeast reports whether r may do all that other may.
func (r Role) AtLeast(other Role) bool { return r.rank() >= other.rank() }

// Every read of a restricted caller carries its services to ClickHouse, so the list is bounded.
const (
	maxServices     = 100
	maxServiceBytes = 1024
)

func checkRole(role Role, services []string) error {
	switch {
	case !role.AtLeast(Viewer):
		return invalid("role must be %s, %s or %s", Admin, Member, Viewer)
	case services == nil:
		return nil
	case role == Admin:
		return invalid("only a viewer or a member can be restricted to services")
	case len(services) == 0 || len(services) > maxServices:
		return invalid("services must list from 1 to %d names; leave it out to allow all", maxServices)
	}
	for _, service := range services {
		if service == "" || len(service) > maxServiceBytes || strings.ContainsFunc(service, unicode.IsControl) {
			return invalid("each of services must be a name of 1 to %d bytes without control characters", maxServiceBytes)
		}
	}
	return nil
}

// Grant is a role in one project, or in all of an organisation's.
type Grant struct {
	Owner
	Role Role
	// Services are the only ones whose records are seen; nil is all. The list must not be modified.
	Services []string
}

// Sees reports whether the grant gives any access to project.
func (g Grant) Sees(project Project) bool {
	return g.Organisation == project.Organisation && (g.Project == 0 || g.Project == project.ID)
}

// IsOrganisationAdmin reports whether the grant covers everything in its organisation.
func (g Grant) IsOrganisationAdmin() bool { return g.Project == 0 && g.Role == Admin }

// Grants is all of a caller's access. Something is allowed if a single one of them allows it.
type Grants []Grant

func (gs Grants) where(keep func(Grant) bool) (kept Grants) {
	for _, g := range gs {
		if keep(g) {
			kept = append(kept, g)
		}
	}
	return kept
}

// On returns those that give any access to project.
func (gs Grants) On(project Project) Grants {
	return gs.where(func(g Grant) bool { return g.Sees(project) })
}

// AtLeast returns those that allow all that role may do.
func (gs Grants) AtLeast(role Role) Grants {
	return gs.where(func(g Grant) bool { return g.Role.AtLeast(role) })
}

// In returns those of one organisation.
func (gs Grants) In(organisation OrganisationID) Grants {
	return gs.where(func(g Grant) bool { return g.Organisation == organisation })
}

// Administer reports whether one of them covers everything in organisation.
func (gs Grants) Administer(organisation OrganisationID) bool {
	return slices.ContainsFunc(gs.In(organisation), Grant.IsOrganisationAdmin)
}

// Organisations lists where they apply, in order of id.
func (gs Grants) Organisations() (ids []OrganisationID) {
	for _, g := range gs {
		ids = append(ids, g.Organisation)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// Widest sums them up: the highest role, and every project and service that any covers.
// With no grants, that is no role and no service.
func (gs Grants) Widest() Permit {
	widest := Permit{Projects: []event.ProjectID{}, Services: []string{}}
	for _, g := range gs {
		if g.Role.AtLeast(widest.Role) {
			widest.Role = g.Role
		}
		widest.Projects, widest.Services = append(widest.Projects, g.Project), append(widest.Services, g.Services...)
	}
	slices.Sort(widest.Projects)
	slices.Sort(widest.Services)
	widest.Projects, widest.Services = slices.Compact(widest.Projects), slices.Compact(widest.Services)
	if slices.Contains(widest.Projects, 0) {
		widest.Projects = nil
	}
	if slices.ContainsFunc(gs, func(g Grant) bool { return g.Services == nil }) {
		widest.Services = nil
	}
	return widest
}
