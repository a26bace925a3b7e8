package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/plimsoll/plimsoll/internal/nodes"
)

const (
	ownFindingsCall = "doctor-own-findings"
	peerPatience    = 20 * time.Second
)

// ofOneNode are the checks whose outcome differs from node to node. The leader has each peer run them.
var ofOneNode = []string{reachability, "spool", "set-aside", "disk"}

func (d *Doctor) ownFindings(ctx context.Context, _ nodes.None) (found []Finding, _ error) {
	select {
	case d.turn <- struct{}{}:
		defer func() { <-d.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	for _, check := range d.checks {
		if slices.Contains(ofOneNode, check.Name) {
			outcome, err := d.run(ctx, ctx, check)
			d.note(check, outcome, err)
			found = append(found, d.found[check.Name]...)
		}
	}
	return found, ctx.Err()
}

func (d *Doctor) checkNodes(ctx context.Context) (outcome Outcome, _ error) {
	listed := d.config.Nodes.Listed()
	if len(listed) == 0 {
		return Skip("there is no other"), nil
	}
	ctx, cancel := context.WithTimeout(ctx, peerPatience)
	defer cancel()
	var adding sync.Mutex
	err := nodes.Each(listed, func(peer nodes.Peer) error {
		found := d.findingsOf(ctx, peer)
		adding.Lock()
		defer adding.Unlock()
		outcome.Findings = append(outcome.Findings, found...)
		return nil
	})
	slices.SortFunc(outcome.Findings, func(a, b Finding) int { return strings.Compare(a.Subject, b.Subject) })
	outcome.Note = Count(len(listed)+1, "node")
	return outcome, err
}

func (d *Doctor) findingsOf(ctx context.Context, peer nodes.Peer) []Finding {
	if !peer.Live {
		return []Finding{{
			Subject: peer.ID, Severity: Critical, Summary: fmt.Sprintf("The %s is down.", peer),
			Details: []string{"last seen " + peer.Seen.Format(time.RFC3339)},
			Cause:   "What its spool holds cannot be searched, and alerts go on without that. Erasures and rebuilds of rollups wait for it.",
			Remedy:  fmt.Sprintf("Start it with its data folder. If that is lost, give it up with `DELETE /api/v1/server/nodes/%s`.", peer.ID),
		}}
	}
	found, err := nodes.Call[[]Finding](ctx, d.config.Nodes, peer, ownFindingsCall, nodes.None{})
	if err != nil {
		return []Finding{{
			Subject: peer.ID + "/unreachable", Severity: Critical, Summary: fmt.Sprintf("The %s does not answer the others.", peer),
			Details: []string{err.Error()},
			Cause:   "It is running, but tails miss its events, alerts do not wait for its spool, and backups and erasures are held up.",
			Remedy:  fmt.Sprintf("Let the other nodes reach it at %s, or start it with another `--listen` or `--node-url`.", peer.URL),
		}}
	}
	for i, f := range found {
		found[i].Subject, found[i].Summary = strings.TrimSuffix(peer.ID+"/"+f.Check+"/"+f.Subject, "/"), fmt.Sprintf("On %s: %s", peer, f.Summary)
	}
	return found
}

// takeOver reads what the leader before has told.
func (d *Doctor) takeOver(ctx context.Context) error {
	d.turn <- struct{}{}
	defer func() { <-d.turn }()
	d.memory, d.found = memory{}, map[string][]Finding{}
	d.latest.Store(nil)
	return d.recall(ctx)
}
