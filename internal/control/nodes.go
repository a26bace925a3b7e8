package control

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/control/internal/rows"
)

const (
	// claimsCounter numbers the starts of servers.
	claimsCounter = "claims"
	// termCounter grows whenever another node begins to lead.
	termCounter = sharedPrefix + "term"
)

// NodeState is what a node last said of itself, or an operator of it.
type NodeState string

// The states. A node that left with an empty spool has none, since it is no longer listed.
const (
	NodeRunning   NodeState = "running" // or killed
	NodeStopped   NodeState = "stopped" // with rows in its spool
	NodeForgotten NodeState = "forgotten"
)

// Node is one of the servers that share a row store in PostgreSQL.
type Node struct {
	ID, Name, URL, Version string
	KeyCheck               string // equal if the secret keys are
	Embedded               bool   // it has a ClickHouse of its own

	// The store sets the rest.
	State  NodeState
	Run    int64 // higher for a later start, of any node
	Leads  bool  // it was the last to take the lead
	Seen   time.Time
	Silent time.Duration // since then, by the database's clock
}

// Roll is the nodes at one moment.
type Roll struct {
	Nodes []Node
	Term  int64
}

// ErrDeposed refuses the work of a leader whom another has succeeded.
var ErrDeposed = errors.New("another node has taken the lead")

// IsShared reports whether other servers could use the row store too, which is so in PostgreSQL.
func (s *Store) IsShared() bool {
	_, shared := s.place.(*postgres)
	return shared
}

// LocalAddress is the IP address from which this machine last connected to PostgreSQL, if it has one.
func (s *Store) LocalAddress() string {
	if address := s.place.(*postgres).dialledFrom.Load(); address != nil {
		return *address
	}
	return ""
}

// Join lists this server in a shared row store, and returns its Run. Call it once, before anything is read into memory.
// admit is given those that are listed, an earlier start of this one too, and returns the ids to take off the list.
func (s *Store) Join(ctx context.Context, self Node, admit func([]Node) (gone []string, err error)) (run int64, err error) {
	db := s.place.(*postgres)
	s.claim = &claim{db: db, node: self.ID}
	if err := s.claim.lock(ctx); err != nil {
		return 0, err
	}
	db.markCounter = commitsOfPrefix + self.ID
	err = s.write(ctx, func(q *rows.Queries) error {
		roll, err := readRoll(ctx, q)
		if err != nil {
			return err
		}
		gone, err := admit(roll.Nodes)
		if err != nil {
			return err
		}
		for _, id := range append(gone, self.ID) {
			if err := q.DeleteNode(ctx, id); err != nil {
				return err
			}
		}
		if s.claim.run, err = nextID(ctx, q, claimsCounter); err != nil {
			return err
		}
		return q.AddNode(ctx, rows.AddNodeParams{
			ID: self.ID, Name: self.Name, Url: self.URL, Version: self.Version, KeyCheck: self.KeyCheck, Embedded: self.Embedded, Run: s.claim.run,
		})
	})
	if err != nil {
		return 0, err
	}
	return s.claim.run, s.CatchUp(ctx)
}

// Beat notes that this server is running, and returns all nodes. One goroutine calls it.
func (s *Store) Beat(ctx context.Context) (roll Roll, err error) {
	ctx, cancel := context.WithTimeout(ctx, 2*connectTimeout)
	defer cancel()
	if err := s.claim.lock(ctx); errors.Is(err, errClaimed) { // by our own lost session, or by a copy, which the roll then shows
		if roll, err = s.Roll(ctx); err == nil && slices.ContainsFunc(roll.Nodes, func(n Node) bool { return n.Run == s.claim.run }) {
			err = ErrAway
		}
		return roll, err
	} else if err != nil {
		return roll, err
	}
	q := rows.New(s.claim.session)
	if err = q.NoteNodeSeen(ctx, rows.NoteNodeSeenParams{ID: s.claim.node, Run: s.claim.run}); err == nil {
		roll, err = readRoll(ctx, q)
	}
	if err != nil {
		s.claim.release()
	}
	return roll, err
}

// Roll reads the nodes.
func (s *Store) Roll(ctx context.Context) (Roll, error) { return readRoll(ctx, s.read) }

func readRoll(ctx context.Context, q *rows.Queries) (roll Roll, err error) {
	if roll.Term, err = q.Counter(ctx, termCounter); err != nil {
		return roll, err
	}
	stored, err := q.Nodes(ctx)
	for _, row := range stored { // one may have taken the lead between the two reads
		roll.Term = max(roll.Term, row.Node.Term)
	}
	for _, row := range stored {
		n := row.Node
		roll.Nodes = append(roll.Nodes, Node{
			ID: n.ID, Name: n.Name, URL: n.Url, Version: n.Version, KeyCheck: n.KeyCheck, Embedded: n.Embedded,
			State: NodeState(n.State), Run: n.Run, Leads: n.Term != 0 && n.Term == roll.Term,
			Seen: fromUnix(n.SeenAt / 1000), Silent: time.Duration(row.Present-n.SeenAt) * time.Millisecond,
		})
	}
	return roll, err
}

// TakeLead begins the term after one, or returns ErrDeposed if another node has. No write of an earlier term commits after it.
func (s *Store) TakeLead(ctx context.Context, after int64) error {
	return s.write(InTerm(ctx, after), func(q *rows.Queries) error {
		term, err := nextID(ctx, q, termCounter)
		if err != nil {
			return err
		}
		return q.SetNodeTerm(ctx, rows.SetNodeTermParams{ID: s.claim.node, Term: term})
	})
}

// Resign leaves the lead to whoever takes it next.
func (s *Store) Resign(ctx context.Context) error {
	return s.write(ctx, func(q *rows.Queries) error { return q.SetNodeTerm(ctx, rows.SetNodeTermParams{ID: s.claim.node}) })
}

type termKey struct{}

// InTerm returns a context under which writes fail with ErrDeposed once the term is over.
func InTerm(ctx context.Context, term int64) context.Context {
	return context.WithValue(ctx, termKey{}, term)
}

// CheckTerm returns ErrDeposed if ctx is of a term that is over. It is for what cannot be taken back, such as a notice.
func (s *Store) CheckTerm(ctx context.Context) error {
	term, fenced := ctx.Value(termKey{}).(int64)
	if !fenced {
		return nil
	}
	current, err := s.read.Counter(ctx, termCounter)
	if err == nil && current != term {
		return ErrDeposed
	}
	return err
}

// StopWaiting ends any wait for the outcome of a commit, now and later, since the server is stopping.
func (s *Store) StopWaiting() {
	if db, shared := s.place.(*postgres); shared {
		db.stop()
	}
}

// Leave takes this server off the list if its spool is empty, and otherwise marks it as stopped.
func (s *Store) Leave(ctx context.Context, empty bool) error {
	return s.write(ctx, func(q *rows.Queries) error {
		roll, err := readRoll(ctx, q)
		if !slices.ContainsFunc(roll.Nodes, func(n Node) bool { return n.Run == s.claim.run && n.State == NodeRunning }) {
			return err
		}
		if !empty {
			return q.SetNodeState(ctx, rows.SetNodeStateParams{ID: s.claim.node, State: string(NodeStopped)})
		}
		return errors.Join(q.DeleteNode(ctx, s.claim.node), q.DeleteCounter(ctx, commitsOfPrefix+s.claim.node))
	})
}

// ForgetNode gives up a node for good, unless check refuses it.
func (s *Store) ForgetNode(ctx context.Context, id string, check func(Node) error) error {
	return s.write(ctx, func(q *rows.Queries) error {
		roll, err := readRoll(ctx, q)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(roll.Nodes, func(n Node) bool { return n.ID == id && n.State != NodeForgotten })
		if i < 0 {
			return ErrNotFound
		}
		if err := check(roll.Nodes[i]); err != nil {
			return err
		}
		return q.SetNodeState(ctx, rows.SetNodeStateParams{ID: id, State: string(NodeForgotten)})
	})
}

// SharedFile returns what SaveSharedFile was last given for a name, or ErrNotFound.
func (s *Store) SharedFile(ctx context.Context, name string) (string, error) {
	return found(s.read.SharedFile(ctx, name))
}

// SaveSharedFile keeps a file of the data folder where every node finds it.
func (s *Store) SaveSharedFile(ctx context.Context, name, body string) error {
	return s.writeAbout(ctx, AboutSharedFiles, func(q *rows.Queries) error {
		return q.SaveSharedFile(ctx, rows.SaveSharedFileParams{Name: name, Body: body})
	})
}
