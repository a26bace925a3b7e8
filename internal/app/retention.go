package app

import (
	"errors"
	"fmt"

	"github.com/plimsoll/plimsoll/internal/lifecycle"
	"github.com/plimsoll/plimsoll/internal/spool"
)

const maxKeepFreePercent = 90

// Disk says what to do as the disk fills.
type Disk struct {
	DiskKeepFree int `help:"Keep this share of the disk free by deleting the oldest days of logs, spans, errors, LLM bodies and metrics before their time; by default nothing is, and intake is refused instead." placeholder:"PERCENT"`
}

func (s *server) wireRetention(config Config) error {
	share := config.Disk.DiskKeepFree
	switch {
	case share < 0 || share > maxKeepFreePercent:
		return fmt.Errorf("--disk-keep-free must be from 0 to %d, not %d", maxKeepFreePercent, share)
	case share > 0 && s.storage.engine == nil:
		return errors.New("--disk-keep-free is for the embedded ClickHouse, and cannot go with --clickhouse")
	}
	s.expiry = lifecycle.NewExpiry(s.storage.cluster, s.store, lifecycle.Disk{
		Ballast: s.folder.ballast(), KeepFreePercent: share,
		Space: func() (free, total uint64, err error) { return spool.DiskSpace(s.folder.path("clickhouse")) },
	})
	s.expiry.Register(s.reads, s.store)
	return nil
}
