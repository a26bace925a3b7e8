package app

import "context"

// upkeep is the parts that look after what is stored.
type upkeep struct {
	jobWiring
	rebuildWiring
	tierWiring
	retentionWiring
	backupWiring
}

func (s *server) wireUpkeep(ctx context.Context, config Config) error {
	for _, wire := range []func(context.Context, Config) error{
		s.wireRebuilds, s.wireUsage, s.wireTiers, s.wireRetention, s.wireErasure, s.wireBackups, s.wireDoctor, s.wireTracing,
	} {
		if err := wire(ctx, config); err != nil {
			return err
		}
	}
	return nil
}
