package harness

import (
	"slices"
	"testing"
)

// NodeArgs returns the flags of a node, given the DSN of a PostgreSQL and flags that name a ClickHouse.
func NodeArgs(database string, args ...string) []string {
	return append([]string{"--database", database, "--secret-key", "the key that the nodes share"}, args...)
}

// StartNodes starts servers that work as one, each with NodeArgs. All have the first one's credentials.
func (s *Suite) StartNodes(t *testing.T, count int, database string, args ...string) (nodes []*App) {
	t.Helper()
	for range count {
		node := s.Start(t, Options{Args: NodeArgs(database, slices.Clone(args)...)})
		nodes = append(nodes, node)
		node.server.key, node.server.token = nodes[0].Key, nodes[0].Token
		node.Key, node.Token = nodes[0].Key, nodes[0].Token
	}
	return nodes
}
