package app

import (
	"github.com/plimsoll/plimsoll/internal/limits"
)

// wireLive has tails, customers' streams and limits take in the other nodes.
func (s *server) wireLive() {
	if !s.nodes.Shared() {
		return
	}
	s.always = append(s.always, s.feed.Share(s.nodes), s.portal.Share(s.nodes))
	for name, meter := range map[string]*limits.Meter{
		"ingest": s.gate.Meter(), "reads": s.reads.Quotas.Meter(), "tails": s.feed.Meter(), "customers": s.portal.Meter(),
	} {
		s.always = append(s.always, meter.Share(s.nodes, name))
	}
}
