package app

import (
	"net/http"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/plimsoll/plimsoll/internal/api"
)

// leadersPaths begin the routes that show or change what only the leader has in memory.
var leadersPaths = []string{
	api.ProjectPath + "/alerts", api.ProjectPath + "/erasures", api.ProjectPath + "/exports", api.ProjectPath + "/jobs", api.ProjectPath + "/kafka",
	api.ProjectPath + "/llm/repricings", api.ProjectPath + "/retention/status", api.ProjectPath + "/rollups",
	api.ServerPath + "/backups", api.ServerPath + "/health", api.ServerPath + "/jobs", api.ServerPath + "/retention", api.ServerPath + "/storage",
	"/api/v1/erasures", "/api/v1/jobs",
	"/api/v1/account/password", // one throttle counts all wrong passwords
}

func isForLeader(operation *huma.Operation) bool {
	switch operation.Method + " " + operation.Path {
	case "DELETE " + api.ProjectPath, "POST /api/v1/session":
		return true
	case "GET " + api.ProjectPath + "/exports/{id}/file", "GET " + api.ProjectPath + "/alerts/{id}/preview", "POST " + api.ProjectPath + "/alerts/preview":
		return false
	}
	return slices.ContainsFunc(leadersPaths, func(path string) bool { return strings.HasPrefix(operation.Path, path) })
}

func (s *server) divert(w http.ResponseWriter, r *http.Request, operation *huma.Operation, visit api.Visit) (answered bool) {
	return isForLeader(operation) && s.nodes.ToLeader(w, r, visit)
}
