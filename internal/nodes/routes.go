package nodes

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/control"
)

type nodeStatus struct {
	ID      string    `json:"id"`
	Name    string    `json:"name" doc:"That of its machine."`
	URL     string    `json:"url" doc:"Its --node-url."`
	Version string    `json:"version"`
	State   string    `json:"state" enum:"live,down" doc:"One that is down may have rows in its spool."`
	Leads   bool      `json:"leads"`
	Self    bool      `json:"self" doc:"It is the one that answers."`
	Seen    time.Time `json:"seen"`
}

// Register adds the routes that list and forget nodes, and the one by which peers connect.
func (n *Nodes) Register(server *api.Server) {
	if n.Shared() {
		server.Mux.HandleFunc("GET "+tunnelPath+"{id}", n.accept)
		n.acceptRelayed(server)
	}
	list := api.Operation("list-nodes", http.MethodGet, api.ServerPath+"/nodes", api.Operator)
	list.Summary = "List the nodes that share the row store, of which SQLite has none"
	huma.Register(server.API, list, n.list)
	forget := api.Operation("forget-node", http.MethodDelete, api.ServerPath+"/nodes/{id}", api.Operator)
	forget.Summary = "Give up a node that is down, together with what its spool holds"
	huma.Register(server.API, forget, n.forget)
}

func (n *Nodes) list(ctx context.Context, _ *struct{}) (*api.Reply[api.ListOf[nodeStatus]], error) {
	shown := api.ListOf[nodeStatus]{Rows: []nodeStatus{}}
	if !n.Shared() {
		return api.Answer(shown, nil)
	}
	roll, err := n.store.Roll(ctx)
	for _, node := range roll.Nodes {
		status := nodeStatus{ID: node.ID, Name: node.Name, URL: node.URL, Version: node.Version, State: "down", Self: node.ID == n.self.ID, Seen: node.Seen}
		if isHeard(node) {
			status.State, status.Leads = "live", node.Leads
		}
		if node.State != control.NodeForgotten {
			shown.Rows = append(shown.Rows, status)
		}
	}
	return api.Answer(shown, err)
}

func (n *Nodes) forget(ctx context.Context, in *struct {
	ID string `path:"id" maxLength:"64"`
}) (*struct{}, error) {
	if !n.Shared() {
		return nil, api.Explain(control.ErrNotFound)
	}
	return nil, api.Explain(n.store.ForgetNode(ctx, in.ID, func(node control.Node) error {
		if api.Describe(ctx, Peer{Node: node}.String(), ""); isHeard(node) || n.IsLive(node.ID) && n.view().lenient {
			return api.NewProblem(http.StatusConflict, "node_is_live", "the node is running; stop it, and it loads its spool and leaves the list by itself")
		}
		return nil
	}))
}
