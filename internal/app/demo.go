package app

import (
	"context"
	"errors"
	"log/slog"

	"github.com/plimsoll/plimsoll/internal/alerts"
	"github.com/plimsoll/plimsoll/internal/control"
)

// runDemo waits for ClickHouse, since until its projects are adopted the next free id may be one of theirs.
// The server outlives any failure of the demo.
func (s *server) runDemo(ctx context.Context) {
	select {
	case <-ctx.Done():
	case <-s.ready:
		s.nodes.Lead(ctx, func(ctx context.Context) {
			if err := s.demo.Run(ctx, s.addDemoAlerts); err != nil && !errors.Is(err, control.ErrDeposed) {
				slog.Error("the demo has stopped; it goes on at the next start with --demo", "cause", err)
			}
		})
	}
}

// addDemoAlerts leaves a project that has some as it is. They notify nobody.
func (s *server) addDemoAlerts(ctx context.Context, project control.Project) error {
	by := control.Author{Project: project.ID, Name: "demo"}
	if stored, err := s.store.Definitions(ctx, by, control.Alert); err != nil || len(stored) > 0 {
		return err
	}
	for _, draft := range []alerts.Draft{
		{
			Name: "Payments are failing", Q: "service:payments level:error", By: "cloud.region", Above: new(50.0), Window: "1h", Every: "10s",
			Severity: "critical", Description: "Open the region's lines, select the spike, and see what is different.",
		},
		{
			Name: "Checkout is slow", Signal: "spans", Q: "operation:shop.Checkout/PlaceOrder category:request environment:production",
			Agg: "p50(duration_ms)", Above: new(1000.0), Window: "10m", Every: "10s",
			Severity: "warning", Description: "Open a slow trace, and look for a statement that is repeated.",
		},
		{Name: "LLM spend", Kind: alerts.Spend, Period: "day", Above: new(100.0)},
	} {
		definition, err := s.alerts.Prepare(project.Retention, draft, nil)
		if err == nil {
			_, err = s.store.SaveDefinition(ctx, by, definition)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
