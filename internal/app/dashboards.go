package app

import "github.com/plimsoll/plimsoll/internal/dashboards"

func (s *server) wireDashboards() {
	s.dashboards = &dashboards.Dashboards{Store: s.store, CheckPromQL: s.promql.Check, CheckSQL: s.console.Check}
	s.dashboards.Register(s.api)
}
