package api

import (
	"net/http"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/plimsoll/plimsoll/internal/control"
)

// Need is the least that a caller must be for an operation.
//
// Under ProjectPath, GET needs AnyToken of the project and other methods a ProjectAdmin.
// Every other path needs an OrganisationAdmin. Needs changes that for one operation.
type Need int

// The needs, from the strictest.
const (
	Operator Need = iota // an admin of the first organisation, for what concerns every tenant
	OrganisationAdmin
	ProjectAdmin
	UnrestrictedMember // a member or admin that sees every service
	ProjectMember      // a member or admin
	AllServices        // any role that is not restricted, for data that is not kept by service
	OwnAccount         // a user, as against a service token
	AnyToken           // any token or signed-in user
	Anyone             // no credential at all
)

const needKey, givesAccessKey, admitsMintersKey, forCustomersKey = "need", "givesAccess", "admitsMinters", "forCustomers"

// Needs returns the Metadata of an operation with this need.
func Needs(need Need) map[string]any { return map[string]any{needKey: need} }

// GivesAccess marks an operation that makes a credential or widens someone's access. Personal tokens are
// refused it, so that revoking one ends all that its holder has.
func GivesAccess(operation huma.Operation) huma.Operation {
	operation.Metadata[givesAccessKey] = true
	return operation
}

// AdmitsMinters opens an operation under ProjectPath to the project's minters, whose calls are not audited.
func AdmitsMinters(operation huma.Operation) huma.Operation {
	operation.Metadata[admitsMintersKey] = true
	return operation
}

// ForCustomers describes a route that guard alone admits to. No credential of an operator's counts there, so its
// requests have no Access and no Deed.
func ForCustomers(id, method, path string, guard func(huma.Context, func(huma.Context))) huma.Operation {
	return huma.Operation{
		OperationID: id, Method: method, Path: path, Middlewares: huma.Middlewares{guard},
		Metadata: map[string]any{forCustomersKey: true}, Security: []map[string][]string{{"customer": {}}},
	}
}

func isForCustomers(operation *huma.Operation) bool {
	return operation.Metadata[forCustomersKey] == true
}

func needOf(operation *huma.Operation) Need {
	need, stated := operation.Metadata[needKey].(Need)
	switch {
	case stated:
		return need
	case !strings.HasPrefix(operation.Path, ProjectPath):
		return OrganisationAdmin
	case operation.Method == http.MethodGet:
		return AnyToken
	default:
		return ProjectAdmin
	}
}

// checkNeeds takes those of the caller's grants that bear on the request.
func checkNeeds(operation *huma.Operation, caller control.Caller, grants control.Grants) error {
	need := needOf(operation)
	switch {
	case !slices.ContainsFunc(grants, need.MetBy):
		return Forbidden(need.lacking(grants[0]))
	case need == OwnAccount && caller.Via == control.ViaServiceToken:
		return Forbidden("this needs a user, and a service token has none")
	case operation.Metadata[givesAccessKey] == true && caller.Via == control.ViaPersonalToken:
		return Forbidden("a personal token cannot give access that would outlast it; sign in, or use a service token")
	}
	return nil
}

// MetBy reports whether a grant is enough, for routes that authenticate by themselves.
func (n Need) MetBy(grant control.Grant) bool { return n.lacking(grant) == "" }

// lacking says why a grant does not meet the need. It is empty if it does.
func (n Need) lacking(grant control.Grant) string {
	switch {
	case n == Operator && (!grant.IsOrganisationAdmin() || grant.Organisation != control.FirstOrganisation):
		return "this concerns the whole server, and needs an admin of organisation 1"
	case n == OrganisationAdmin && !grant.IsOrganisationAdmin():
		return "this needs an admin of the whole organisation"
	case n == ProjectAdmin && grant.Role != control.Admin:
		return "this needs an admin of the project"
	case (n == ProjectMember || n == UnrestrictedMember) && !grant.Role.AtLeast(control.Member):
		return "this needs a member or an admin; a viewer only reads"
	case (n == AllServices || n == UnrestrictedMember) && grant.Services != nil:
		return "this covers the whole project, and your access is restricted to some services"
	}
	return ""
}

// Forbidden returns the problem of a caller who is known and may not do this.
func Forbidden(detail string) *Problem { return NewProblem(http.StatusForbidden, "forbidden", detail) }

// documentNeed shows which operations take no credential.
func documentNeed(_ *huma.OpenAPI, operation *huma.Operation) {
	if needOf(operation) == Anyone {
		operation.Security = []map[string][]string{{}}
	}
}
