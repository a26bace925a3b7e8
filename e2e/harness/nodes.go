package harness

import (
	"cmp"
	"testing"
)

// NodeArgs returns the flags of a node, given the DSN of a PostgreSQL and flags that name a ClickHouse.
func NodeArgs(database string, args ...string) []string {
	return append([]string{"--database", database, "--secret-key", "the key that the nodes share"}, args...)
}

// StartNodes starts servers that work as one, each with NodeArgs. All have the first one's credentials.
func (s *Suite) StartNodes(t *testing.T, count int, database string, args ...string) (nodes []*App) {
	t.Helper()
	nodes = append(nodes, s.Start(t, Options{Args: NodeArgs(database, args...)}))
	for range count - 1 {
		nodes = append(nodes, s.StartBeside(nodes[0], NodeArgs(database, args...)...))
	}
	return nodes
}

// Of returns a suite that runs another binary, or this one if the path is empty.
func (s *Suite) Of(binary string) *Suite { return &Suite{dir: s.dir, binary: cmp.Or(binary, s.binary)} }

// UpgradeTo has the next Restart run the binary of a suite.
func (a *App) UpgradeTo(s *Suite) { a.server.suite = s }

// StartBeside starts another node, which has the credentials of the first.
func (s *Suite) StartBeside(first *App, args ...string) *App {
	first.t.Helper()
	node := s.Start(first.t, Options{Args: args})
	node.server.key, node.server.token = first.Key, first.Token
	node.Key, node.Token = first.Key, first.Token
	return node
}
