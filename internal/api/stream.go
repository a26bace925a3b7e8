package api

import "net/http"

// StillAuthenticated reports whether the token of a long-lived request has not been revoked since it began.
func (s *Server) StillAuthenticated(r *http.Request) bool {
	_, found := s.store.Authenticate(Credential(r.Header))
	return found
}
