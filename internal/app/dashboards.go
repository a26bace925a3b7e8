package app

import (
	"github.com/prometheus/prometheus/promql/parser"

	"github.com/plimsoll/plimsoll/internal/dashboards"
)

func (s *server) wireDashboards() {
	s.dashboards = &dashboards.Dashboards{Store: s.store, CheckPromQL: func(expression string) error {
		_, err := parser.NewParser(parser.Options{}).ParseExpr(expression)
		return err
	}}
	s.dashboards.Register(s.api)
}
