package control

import (
	"context"
	"crypto/sha256"
	"time"

	"github.com/plimsoll/plimsoll/internal/control/internal/rows"
)

// Uploader is a token that sends source maps in chunks. No other can read them.
type Uploader struct {
	Token        string
	Organisation OrganisationID // whose room its chunks take
}

func (u Uploader) key() []byte {
	hash := sha256.Sum256([]byte(u.Token))
	return hash[:]
}

// ChunkRoom bounds the chunks that an organisation has waiting.
type ChunkRoom struct{ Chunks, Bytes int64 }

// AddSourceChunks keeps all of the chunks, which are given by checksum, or none if they do not fit.
func (s *Store) AddSourceChunks(ctx context.Context, by Uploader, chunks map[string][]byte, room ChunkRoom) error {
	return s.write(ctx, func(q *rows.Queries) error {
		for checksum, data := range chunks {
			err := q.AddSourceChunk(ctx, rows.AddSourceChunkParams{
				Uploader: by.key(), Checksum: checksum, OrganisationID: int64(by.Organisation),
				Size: int64(len(data)), CreatedAt: now().Unix(), Data: data,
			})
			if err != nil {
				return err
			}
		}
		use, err := q.SourceChunkUse(ctx, int64(by.Organisation))
		if err == nil && (use.Chunks > room.Chunks || use.Size > room.Bytes) {
			return invalid("an organisation's unfinished uploads may hold %d chunks and %d MiB; try again when others have finished or expired",
				room.Chunks, room.Bytes>>20)
		}
		return err
	})
}

// SourceChunkSizes returns the size of each chunk that an uploader has waiting, by checksum.
func (s *Store) SourceChunkSizes(ctx context.Context, by Uploader) (map[string]int64, error) {
	stored, err := s.read.SourceChunkSizes(ctx, by.key())
	sizes := make(map[string]int64, len(stored))
	for _, chunk := range stored {
		sizes[chunk.Checksum] = chunk.Size
	}
	return sizes, err
}

// SourceChunk reads one chunk.
func (s *Store) SourceChunk(ctx context.Context, by Uploader, checksum string) ([]byte, error) {
	return found(s.read.SourceChunk(ctx, rows.SourceChunkParams{Uploader: by.key(), Checksum: checksum}))
}

// DeleteSourceChunks removes those of the chunks that are there.
func (s *Store) DeleteSourceChunks(ctx context.Context, by Uploader, checksums []string) error {
	return s.write(ctx, func(q *rows.Queries) error {
		for _, checksum := range checksums {
			if err := q.DeleteSourceChunk(ctx, rows.DeleteSourceChunkParams{Uploader: by.key(), Checksum: checksum}); err != nil {
				return err
			}
		}
		return nil
	})
}

// ExpireSourceChunks removes the chunks that were last sent before a time.
func (s *Store) ExpireSourceChunks(ctx context.Context, before time.Time) error {
	return s.write(ctx, func(q *rows.Queries) error { return q.DeleteOldSourceChunks(ctx, before.Unix()) })
}
