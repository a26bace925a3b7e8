package control

import (
	"slices"

	"github.com/plimsoll/plimsoll/internal/event"
)

// Author is someone who reads or writes a project's saved searches and definitions.
type Author struct {
	Project  event.ProjectID
	Name     string
	Services []string // nil is all
}

// Sees reports whether the author may see every one of some services. nil is all.
func (by Author) Sees(services []string) bool {
	hidden := func(service string) bool { return !slices.Contains(by.Services, service) }
	return by.Services == nil || services != nil && !slices.ContainsFunc(services, hidden)
}
