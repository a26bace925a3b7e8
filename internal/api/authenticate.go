package api

import (
	"errors"
	"net/http"
	"strings"

	"github.com/plimsoll/plimsoll/internal/control"
)

// SessionCookie names the cookie of a signed-in browser.
const SessionCookie = "plimsoll_session"

// Authenticate finds who sent r. If that is nobody known, the error is a *Problem.
//
// A Bearer token wins over a session, and that over Basic, which a browser may be sending for a proxy's sake.
func (s *Server) Authenticate(r *http.Request) (control.Caller, error) {
	caller, err := s.identify(r)
	if errors.Is(err, control.ErrLapsed) {
		err = NewProblem(http.StatusUnauthorized, "signed_out", err.Error())
	}
	return caller, err
}

func (s *Server) identify(r *http.Request) (control.Caller, error) {
	if _, hasBearer := Bearer(r.Header); !hasBearer {
		if session := s.Site.Visit(r).ReadCookie(r, SessionCookie); session != "" {
			caller, err := s.store.CallerBySession(r.Context(), session)
			if errors.Is(err, control.ErrNotFound) {
				err = NewProblem(http.StatusUnauthorized, "signed_out", "your session has ended; sign in again")
			}
			return caller, err
		}
	}
	secret := Credential(r.Header)
	if secret == "" {
		return control.Caller{}, NewProblem(http.StatusUnauthorized, "no_token", "sign in, or send an API token as Authorization: Bearer TOKEN")
	}
	caller, err := s.store.CallerByToken(r.Context(), secret)
	if !errors.Is(err, control.ErrNotFound) {
		return caller, err
	}
	if _, project, found := s.store.IngestKey(secret); found {
		problem := NewProblem(http.StatusForbidden, "ingest_key", "this is an ingest key, which only sends data; the API needs a token")
		problem.Project = uint32(project.ID)
		return control.Caller{}, problem
	}
	if _, found := s.store.MinterBySecret(secret); found {
		return control.Caller{}, NewProblem(http.StatusForbidden, "minter", "this is a minter's key, which only makes tokens for customers")
	}
	return control.Caller{}, NewProblem(http.StatusUnauthorized, "unknown_token", "the token is unknown, has expired or was revoked")
}

// checkOrigin refuses a write that another site made a browser send. No browser adds a Bearer token by itself.
func (s *Server) checkOrigin(r *http.Request, visit Visit, need Need) error {
	_, hasBearer := Bearer(r.Header)
	if hasBearer && need != Anyone || s.crossOrigin.Check(r) == nil || r.Header.Get("Origin") == visit.Origin() {
		return nil
	}
	return NewProblem(http.StatusForbidden, "cross_origin", "this request came from a page of another site; behind a proxy, set --public-url")
}

// Credential returns the secret in Authorization: a Bearer token, or Basic's password. It is empty if there is none.
func Credential(header http.Header) string {
	if secret, found := Bearer(header); found {
		return secret
	}
	_, password, _ := (&http.Request{Header: header}).BasicAuth()
	return password
}

// Bearer returns the token in Authorization, if that is of this scheme.
func Bearer(header http.Header) (secret string, found bool) {
	scheme, secret, _ := strings.Cut(header.Get("Authorization"), " ")
	return strings.TrimSpace(secret), strings.EqualFold(scheme, "Bearer")
}
