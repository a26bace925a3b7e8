package services

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// maxNodes is more than can be read on a screen. Past it only the busiest are kept.
const maxNodes = 300

// The categories of span that a map tells apart.
const (
	request  = "request"
	database = "database"
	queue    = "queue"
	call     = "call"
)

// The kinds of Node.
const (
	serviceNode  = "service"
	databaseNode = "database"
	queueNode    = "queue"
	hostNode     = "host"
	otherNode    = "other"
)

// Traffic is a number of spans, and how many of them failed.
type Traffic struct {
	Count  int64 `json:"count"`
	Errors int64 `json:"errors"`
}

func (t Traffic) plus(other Traffic) Traffic {
	return Traffic{t.Count + other.Count, t.Errors + other.Errors}
}

func (t *Traffic) add(other Traffic) { *t = t.plus(other) }

// Node is a service, or something that services use.
type Node struct {
	ID   string `json:"id"`
	Kind string `json:"kind" enum:"service,database,queue,host,other" doc:"other stands for all that a restricted reader's services call beyond themselves."`
	Name string `json:"name"`
	Traffic
	Rate float64 `json:"rate" doc:"count, a second. A service counts its requests, and any other node what is sent to it."`
}

// Edge is the traffic from one node to another.
type Edge struct {
	From string `json:"from"`
	To   string `json:"to"`
	Traffic
	Rate        float64 `json:"rate"`
	Approximate bool    `json:"approximate" doc:"count and errors are scaled up from a sample."`
	Calls       int64   `json:"calls" doc:"Between services, the calls as the caller counted them, with those that never arrived. 0 where its peers do not tell its callees apart."`
	FailedCalls int64   `json:"failed_calls"`
}

// work is one kind of thing that a service does.
type work struct{ service, category, peer string }

// usage is the exact total of some work.
type usage struct {
	work
	// fetches marks work on a queue that takes messages from it.
	fetches bool
	Traffic
}

// link is the spans of some work whose parents are of some other work.
type link struct {
	parent, child work
	approximate   bool
	Traffic
}

// graph gathers the nodes and edges of a map.
type graph struct {
	nodes map[string]*Node
	edges map[[2]string]*Edge
}

// drawing is what a map is made from.
type drawing struct {
	usages []usage
	links  []link
	// partial says that links may lack some calls that services answered.
	partial bool
	// restricted says that a peer may be a service which the reader must not learn of.
	restricted bool
}

func (d drawing) graph() graph {
	g := graph{map[string]*Node{}, map[[2]string]*Edge{}}
	for _, u := range d.usages {
		if service := g.node(serviceNode, u.service); u.category == request {
			service.add(u.Traffic)
		}
	}
	for _, u := range d.usages {
		g.addStore(u)
	}
	for _, u := range d.usages {
		g.addFetches(u)
	}
	for _, l := range d.links {
		g.addLink(l)
	}
	d.addCalls(g)
	return g
}

func nodeID(kind, name string) string { return kind + ":" + name }

func (g graph) node(kind, name string) *Node {
	id := nodeID(kind, name)
	if g.nodes[id] == nil {
		g.nodes[id] = &Node{ID: id, Kind: kind, Name: name}
	}
	return g.nodes[id]
}

func (g graph) edge(from, to *Node) *Edge {
	key := [2]string{from.ID, to.ID}
	if g.edges[key] == nil {
		g.edges[key] = &Edge{From: from.ID, To: to.ID}
	}
	return g.edges[key]
}

func (g graph) send(from, to *Node, traffic Traffic) {
	g.edge(from, to).add(traffic)
	to.add(traffic)
}

// addStore adds what a service sends to a database or a queue, and what it handles from a queue.
func (g graph) addStore(u usage) {
	service := g.node(serviceNode, u.service)
	switch {
	case u.category == database:
		g.send(service, g.node(databaseNode, u.peer), u.Traffic)
	case u.category == queue && !u.fetches:
		g.send(service, g.node(queueNode, u.peer), u.Traffic)
	case u.category == request && u.peer != "":
		g.edge(g.node(queueNode, u.peer), service).add(u.Traffic)
	}
}

// addFetches links a queue to a service that only fetches from it. One that also handles its messages has been counted.
func (g graph) addFetches(u usage) {
	if !u.fetches {
		return
	}
	if edge := g.edge(g.node(queueNode, u.peer), g.node(serviceNode, u.service)); edge.Count == 0 {
		edge.add(u.Traffic)
	}
}

// addLink joins a span's service to its parent's. Where either names a queue, the edge ends at the queue instead.
func (g graph) addLink(l link) {
	from, to := g.node(serviceNode, l.parent.service), g.node(serviceNode, l.child.service)
	if from == to {
		return
	}
	if l.parent.category == queue {
		from = g.node(queueNode, l.parent.peer)
	}
	if l.child.category == queue && l.parent.category == queue || l.child.category == request && l.child.peer != "" {
		to = g.node(queueNode, l.child.peer)
	}
	if from == to {
		return
	}
	edge := g.edge(from, to)
	edge.add(l.Traffic)
	edge.Approximate = edge.Approximate || l.approximate
}

// addCalls adds each call that no service answered as one to a host, and notes the others on their edges.
func (d drawing) addCalls(g graph) {
	callees, owners := map[work][]string{}, map[string][]string{}
	for _, l := range d.links {
		if l.parent.category == call {
			callees[l.parent] = with(callees[l.parent], l.child.service)
			owners[l.parent.peer] = with(owners[l.parent.peer], l.child.service)
		}
	}
	for _, u := range d.usages {
		if u.category != call {
			continue
		}
		caller, answered := g.node(serviceNode, u.service), callees[u.work]
		callee := g.serviceCalled(u.peer)
		if callee == nil && d.partial && u.peer != "" && len(owners[u.peer]) == 1 {
			callee = g.node(serviceNode, owners[u.peer][0])
		}
		switch {
		case len(answered) == 1:
			g.noteCalls(caller.ID, nodeID(serviceNode, answered[0]), u.Traffic)
		case len(answered) > 1, callee == caller:
		case callee != nil:
			g.edge(caller, callee).add(u.Traffic)
			g.noteCalls(caller.ID, callee.ID, u.Traffic)
		case d.restricted:
			g.send(caller, g.node(otherNode, ""), u.Traffic)
		default:
			g.send(caller, g.node(hostNode, u.peer), u.Traffic)
		}
	}
}

func with(set []string, member string) []string {
	if slices.Contains(set, member) {
		return set
	}
	return append(set, member)
}

// serviceCalled returns the service that a peer names outright or as Kubernetes does, or nil.
func (g graph) serviceCalled(peer string) *Node {
	if strings.HasSuffix(peer, ".svc") || strings.Contains(peer, ".svc.") {
		peer, _, _ = strings.Cut(peer, ".")
	}
	if peer == "" {
		return nil
	}
	return g.nodes[nodeID(serviceNode, peer)]
}

func (g graph) noteCalls(from, to string, calls Traffic) {
	if edge := g.edges[[2]string{from, to}]; edge != nil {
		edge.Calls, edge.FailedCalls = edge.Calls+calls.Count, edge.FailedCalls+calls.Errors
	}
}

// lists returns the nodes, with services and then the busiest first, and the edges among them.
func (g graph) lists(seconds float64) (nodes []Node, edges []Edge, truncated bool) {
	rank := func(n *Node) int {
		if n.Kind == serviceNode {
			return 0
		}
		return 1
	}
	ranked := slices.SortedFunc(maps.Values(g.nodes), func(a, b *Node) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(b.Count, a.Count), cmp.Compare(a.ID, b.ID))
	})
	nodes, edges = []Node{}, []Edge{}
	kept := map[string]bool{}
	for _, node := range ranked[:min(len(ranked), maxNodes)] {
		node.Rate, kept[node.ID] = float64(node.Count)/seconds, true
		nodes = append(nodes, *node)
	}
	for _, edge := range g.edges {
		if edge.Rate = float64(edge.Count) / seconds; kept[edge.From] && kept[edge.To] {
			edges = append(edges, *edge)
		}
	}
	slices.SortFunc(edges, func(a, b Edge) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To))
	})
	return nodes, edges, len(ranked) > maxNodes
}
