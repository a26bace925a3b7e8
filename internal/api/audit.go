package api

import (
	"context"
	"log/slog"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/plimsoll/plimsoll/internal/control"
)

// Deed is the audit log's entry for a request, until its handler returns.
type Deed struct {
	control.AuditEntry
	// Organisations are those whose logs get the entry.
	Organisations []control.OrganisationID
}

type deedKey struct{}

// DeedFrom returns the entry of a write, which is recorded if the write succeeds. A GET has none.
func DeedFrom(ctx context.Context) *Deed { return ctx.Value(deedKey{}).(*Deed) }

// Describe says what a write was done to, in place of its path, and how. Neither may hold a secret.
func Describe(ctx context.Context, target, detail string) {
	deed := DeedFrom(ctx)
	deed.Target, deed.Detail = target, detail
}

// Unaudited keeps a request out of the audit log, as one that only reads should be whatever its method.
func Unaudited(ctx context.Context) { DeedFrom(ctx).Organisations = nil }

// By makes the deed one of a user's own account, which all of the user's organisations learn of.
func (d *Deed) By(caller control.Caller) {
	d.Actor, d.Target, d.Organisations = caller.String(), caller.User.Email, caller.Grants.Organisations()
}

// audit records every write that succeeds, so that no handler has to remember to. The exception is an operation for
// Anyone, whose handler alone can learn who is calling, and says so with Deed.By.
func (s *Server) audit(ctx huma.Context, next func(huma.Context)) {
	operation := ctx.Operation()
	if operation.Method == http.MethodGet || isForCustomers(operation) {
		next(ctx)
		return
	}
	access := AccessFrom(ctx.Context())
	deed := &Deed{AuditEntry: control.AuditEntry{
		Address: access.Visit.Address, Action: actionOf(operation), Target: ctx.URL().Path, Project: access.Project.ID,
	}}
	if need := needOf(operation); need == OwnAccount {
		deed.By(access.Caller)
	} else if need != Anyone && access.Minter == 0 { // a minter calls for every view of a page
		deed.Actor, deed.Organisations = access.Caller.String(), []control.OrganisationID{access.Organisation}
	}
	ctx = huma.WithValue(ctx, deedKey{}, deed)
	if next(ctx); ctx.Status() < http.StatusBadRequest {
		s.Record(ctx.Context(), *deed)
	}
}

// Record adds a deed to the audit log, also when its caller has left. If the row store fails, the server's log gets it.
func (s *Server) Record(ctx context.Context, deed Deed) {
	if len(deed.Organisations) == 0 {
		return
	}
	if err := s.store.Audit(context.WithoutCancel(ctx), deed.AuditEntry, deed.Organisations...); err != nil {
		slog.ErrorContext(ctx, "the audit log lacks an entry", "cause", err,
			"actor", deed.Actor, "address", deed.Address, "action", deed.Action, "target", deed.Target, "detail", deed.Detail)
	}
}

// actionOf turns the id create-organisation-token into organisation_token.create.
func actionOf(operation *huma.Operation) string {
	verb, noun, _ := strings.Cut(operation.OperationID, "-")
	return strings.ReplaceAll(noun, "-", "_") + "." + verb
}
