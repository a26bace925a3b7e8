package waterfall

import (
	"cmp"
	"slices"
)

// Segment is a piece of the critical path.
type Segment struct {
	Row      int   `json:"row" doc:"An index into rows."`
	Part     int   `json:"part" doc:"An index into account."`
	Start    int64 `json:"start_ns"`
	Duration int64 `json:"duration_ns"`
	Waiting  bool  `json:"waiting,omitempty" doc:"It is the wait before the row's span began, not that span's work."`
}

// Part is the time on the critical path that went to one owner.
type Part struct {
	Owner
	Duration int64 `json:"duration_ns"`
}

// Owner is something that time goes to.
type Owner struct {
	Kind string `json:"kind" enum:"service,database,queue,call,network,skew,untraced"`
	Name string `json:"name" doc:"The service or peer. Empty for network, skew and untraced."`
}

// The kinds of Owner.
const (
	InService  = "service"
	InDatabase = "database"
	InQueue    = "queue"    // publishing, and waiting for a consumer
	InCall     = "call"     // to something that sent no span
	InNetwork  = "network"  // what a call took beyond its server's span
	InSkew     = "skew"     // what a wrong clock has added, or made unclear
	Untraced   = "untraced" // any other gap
)

// ownerOf says where a span's own time goes. Its parent's owner must be known.
func ownerOf(n *node) Owner {
	if n.Category == InDatabase || n.Category == InQueue {
		return Owner{n.Category, n.Peer}
	}
	if n.Category != InCall {
		return Owner{InService, n.Service}
	}
	if i := slices.IndexFunc(n.children, (*node).isServer); i >= 0 {
		return ownerOfCall(n.children[i])
	}
	if n.hasSpanAbove() && (n.parent.owner.Kind == InDatabase || n.parent.owner.Kind == InQueue) {
		return n.parent.owner // the HTTP request of a driver
	}
	return Owner{InCall, n.Peer}
}

// ownerOfCall says where the time goes that a client's span has beside its server's.
func ownerOfCall(server *node) Owner {
	switch {
	case server.skew == 0:
		return Owner{Kind: InNetwork}
	case server.isOnPath: // its work is counted where its clock puts it, and must not be again
		return Owner{Kind: InSkew}
	}
	return Owner{InService, server.Service}
}

func (s stretch) owner() Owner {
	switch before, after := s.since, s.span; {
	case before == nil:
		return s.span.owner
	case after.skew > 0 || before.isEarly && !after.isEarly:
		return Owner{Kind: InSkew}
	case before.Category == InQueue && (before == after.parent || after.isConsumer()):
		return Owner{InQueue, cmp.Or(before.Peer, after.Peer)}
	case after.isConsumer():
		return Owner{InQueue, after.Peer}
	}
	return Owner{Kind: Untraced}
}

func account(rows []*node, path []stretch) ([]Segment, []Part) {
	for _, n := range rows {
		n.owner = ownerOf(n)
	}
	totals := map[Owner]int64{}
	for _, s := range path {
		totals[s.owner()] += s.to - s.from
	}
	parts := make([]Part, 0, len(totals))
	for owner, total := range totals {
		parts = append(parts, Part{owner, total})
	}
	slices.SortFunc(parts, func(a, b Part) int {
		return cmp.Or(cmp.Compare(b.Duration, a.Duration), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})

	var owners numbering[Owner]
	for _, part := range parts {
		owners.of(part.Owner)
	}
	segments := make([]Segment, len(path))
	for i, s := range path {
		segments[i] = Segment{Row: s.span.row, Part: owners.of(s.owner()), Start: s.from, Duration: s.to - s.from, Waiting: s.since != nil}
	}
	return segments, parts
}
