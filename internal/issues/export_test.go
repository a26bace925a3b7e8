package issues

import (
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/grouping"
)

// GroupBy stands in for a later version of the rules.
func (s *Sink) GroupBy(rules func(string, *event.Fault) grouping.Group) { s.group = rules }
