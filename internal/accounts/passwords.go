package accounts

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"net/http"
	"time"
	"unicode/utf8"

	"github.com/plimsoll/plimsoll/internal/accounts/password"
	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/control"
)

const (
	minPasswordLength = 10
	maxPasswordLength = 1000

	markCookie   = "plimsoll_browser"
	markLifetime = 365 * 24 * time.Hour
)

// markOf is what a browser keeps to show that it has known the account's present password. It opens nothing.
func markOf(user control.User) string {
	mark := sha256.Sum256([]byte(user.PasswordHash)) // whose salt nobody outside knows
	return hex.EncodeToString(mark[:])
}

func (r routes) hashNewPassword(ctx context.Context, chosen string) (string, error) {
	if length := utf8.RuneCountInString(chosen); length < minPasswordLength || length > maxPasswordLength {
		detail := fmt.Sprintf("a password must have at least %d characters, and at most %d", minPasswordLength, maxPasswordLength)
		return "", api.NewProblem(http.StatusUnprocessableEntity, "invalid_request", detail)
	}
	hash, err := r.hasher.Hash(ctx, chosen)
	return hash, explainBusy(err)
}

// prove returns the account of email if given is its password, and otherwise the problem wrong. Every check of a
// password goes through here, so all are throttled and audited, and none tells whether the account exists.
func (r routes) prove(ctx context.Context, email, given string, wrong *api.Problem) (control.User, error) {
	user, err := r.store.UserByEmail(ctx, email)
	if err != nil && !errors.Is(err, control.ErrNotFound) {
		return control.User{}, api.Explain(err)
	}
	access := api.AccessFrom(ctx)
	address := access.Visit.Address
	try := attempt{control.NormalEmail(email), address, networkOf(user.LastAddress) == networkOf(address)}
	if mark := markOf(user); user.PasswordHash != "" && hmac.Equal([]byte(mark), []byte(access.Cookie(markCookie))) {
		try.address, try.usual = mark, true // counted apart, since behind a proxy strangers may share its address
	}
	if wait := r.throttle.begin(try); wait > 0 {
		detail := fmt.Sprintf("too many wrong passwords; try again in %.0f s", math.Ceil(wait.Seconds()))
		return control.User{}, api.TryLater(http.StatusTooManyRequests, "too_many_attempts", detail, wait)
	}
	matches, err := r.hasher.Matches(ctx, given, user.PasswordHash)
	if err == nil && !matches {
		r.recordRefusal(ctx, address, user, "wrong e-mail address or password")
		return control.User{}, wrong
	}
	if r.throttle.forgive(try); err != nil {
		return control.User{}, explainBusy(err)
	}
	return user, nil
}

// recordRefusal audits a failed sign-in. It does not name an unknown account, since people type passwords there.
func (r routes) recordRefusal(ctx context.Context, address string, user control.User, cause string) {
	deed := api.Deed{
		AuditEntry:    control.AuditEntry{Actor: "anonymous", Address: address, Action: "session.refuse", Target: "unknown account", Detail: cause, Anonymous: true},
		Organisations: []control.OrganisationID{control.FirstOrganisation},
	}
	if user.Email != "" {
		deed.Target = user.Email
	}
	if user.Memberships != nil {
		deed.Organisations = user.Grants().Organisations()
	}
	r.server.Record(ctx, deed)
}

// wrongPassword is for a caller who is not signing in, and whom a 401 would seem to sign out.
func wrongPassword(detail string) *api.Problem {
	return api.NewProblem(http.StatusUnprocessableEntity, "wrong_password", detail)
}

func explainBusy(err error) error {
	if errors.Is(err, password.ErrBusy) {
		return api.TryLater(http.StatusTooManyRequests, "busy", "too many people are signing in; try again in a moment", time.Second)
	}
	return err
}
