// Package sourcemaps keeps the source maps that sentry-cli uploads, and turns minified frames into those of the source.
// It never fetches a map.
package sourcemaps

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/plimsoll/plimsoll/internal/control"
)

// Maps holds every project's source maps. It is safe for concurrent use.
type Maps struct {
	store   *control.Store
	kept    control.SourceUse
	waiting control.ChunkRoom

	receiving, assembling *semaphore.Weighted // they bound the memory of uploads

	changes  atomic.Uint64 // counts uploads and deletions; a search is remembered under the count before it
	searches *cache[search, finding]
	dists    *cache[search, []string]
	builds   *cache[buildKey, *build]
}

// New returns the maps in store.
func New(store *control.Store) *Maps {
	const searchBytes = 4 << 20
	return &Maps{
		store:      store,
		kept:       control.SourceUse{Bundles: keptBundles, Scripts: keptScripts, Bytes: keptBytes},
		waiting:    control.ChunkRoom{Chunks: maxWaitingChunks, Bytes: maxWaitingBytes},
		receiving:  semaphore.NewWeighted(maxReceiving),
		assembling: semaphore.NewWeighted(1),
		searches:   newCache[search, finding](searchBytes),
		dists:      newCache[search, []string](searchBytes),
		builds:     newCache[buildKey, *build](cacheBytes),
	}
}

// FollowPeers has searches made again after an upload to another node. Call it before the server runs.
func (m *Maps) FollowPeers() {
	m.store.Follow(control.AboutSourceMaps, func(context.Context) error { m.changes.Add(1); return nil })
}

// Run removes the chunks of abandoned uploads, until ctx ends.
func (m *Maps) Run(ctx context.Context) {
	for {
		if err := m.store.ExpireSourceChunks(ctx, time.Now().Add(-chunkLife)); err != nil && ctx.Err() == nil {
			slog.WarnContext(ctx, "abandoned uploads of source maps were not removed", "cause", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(chunkLife / 6):
		}
	}
}
