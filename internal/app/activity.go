package app

import (
	"context"

	"github.com/plimsoll/plimsoll/internal/activity"
	"github.com/plimsoll/plimsoll/internal/attributes"
	"github.com/plimsoll/plimsoll/internal/customers"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/spool"
)

func (s *server) wireActivity(ctx context.Context, secretKey string, spooled *spool.Spool, reads explore.Routes) (err error) {
	if s.portal, err = customers.Open(ctx, s.store, activity.NewReads(s.storage.urgent, s.store, s.ready), secretKey); err != nil {
		return err
	}
	s.portal.Register(s.api)
	catalog := attributes.NewCatalog(s.storage.writer, event.Activities, s.storage.engine == nil)
	s.addLoader(spooled, event.Activities, activity.NewSink(s.storage.writer, catalog, s.portal))
	s.activity = activity.NewStore(s.storage.reader, catalog)
	s.activity.Register(reads)
	return nil
}
