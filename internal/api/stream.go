package api

import (
	"context"
	"slices"
)

// StillAllowed reports whether the caller of a long-lived operation still has all the access that it began with.
func (s *Server) StillAllowed(ctx context.Context) bool {
	began := AccessFrom(ctx)
	now, err := s.authorise(began.request, began.operation)
	return err == nil && covers(now.Services, began.Services) && covers(now.BodyServices, began.BodyServices)
}

// covers compares lists of services, of which nil is all.
func covers(now, began []string) bool {
	lost := func(service string) bool { return !slices.Contains(now, service) }
	return now == nil || began != nil && !slices.ContainsFunc(began, lost)
}
