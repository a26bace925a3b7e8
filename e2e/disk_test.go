package e2e

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

const diskBytes = 64 << 20

func smallDisk(t *testing.T) string {
	disk := t.TempDir()
	if err := syscall.Mount("tmpfs", disk, "tmpfs", 0, fmt.Sprint("size=", diskBytes)); err != nil {
		t.Skipf("mounting a small disk is not permitted here: %v", err)
	}
	t.Cleanup(func() { harness.Check(t, syscall.Unmount(disk, syscall.MNT_DETACH)) })
	return disk
}

func TestFullDisk(t *testing.T) {
	t.Parallel()
	disk := smallDisk(t)
	app := suite.Start(t, harness.Options{Data: filepath.Join(disk, "data")})
	app.Send(numbered(0, 100)...)
	app.WaitRows(100)

	// With the engine paused, these rows are still in the spool when the disk fills.
	engine, filler := app.Engine(), filepath.Join(disk, "filler")
	harness.Check(t, engine.Signal(syscall.SIGSTOP))
	app.Send(numbered(100, 100)...)
	if err := os.WriteFile(filler, make([]byte, diskBytes), 0o600); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("filling the disk gave %v", err)
	}
	harness.Check(t, engine.Signal(syscall.SIGCONT))
	waitForLog(t, app, "could not load")
	app.Do(app.Ingestion(numbered(200, 100)...)).Problem(http.StatusServiceUnavailable, "disk_full")
	equal(t, "/readyz", app.Status("/readyz"), http.StatusServiceUnavailable)
	equal(t, "rows that can be read meanwhile", app.Count(), 100)

	harness.Check(t, os.Remove(filler))
	equal(t, "/readyz afterwards", app.Status("/readyz"), http.StatusOK)
	app.Send(numbered(200, 100)...)
	waitNumbered(t, app.Project, 300)

	// The ballast lets it start again on a disk that filled while it was down.
	app.Stop()
	if err := os.WriteFile(filler, make([]byte, diskBytes), 0o600); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("filling the disk again gave %v", err)
	}
	app.Restart()
	waitNumbered(t, app.Project, 300)
}

func TestRoomIsMadeOnAFullDisk(t *testing.T) {
	harness.NeedsEmbedded(t)
	t.Parallel()
	disk := smallDisk(t)
	app := suite.Start(t, harness.Options{Data: filepath.Join(disk, "data"), Args: []string{"--disk-keep-free", "25"}})
	const days, perDay = 6, 50
	var lines []string
	for i := range days * perDay { // a day takes half a megabyte
		noise := make([]byte, 10<<10)
		_, _ = rand.Read(noise)
		lines = append(lines, harness.JSON(fields{"time": stamp(time.Now().Add(-time.Duration(i/perDay) * day)), "noise": fmt.Sprintf("%X", noise)}))
	}
	app.Send(lines...)
	app.WaitRows(days * perDay)

	// Deleting days early would not make up for this, so none are.
	filler := filepath.Join(disk, "filler")
	if err := os.WriteFile(filler, make([]byte, diskBytes), 0o600); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("filling the disk gave %v", err)
	}
	app.Do(app.Ingestion(numbered(0, 1)...)).Problem(http.StatusServiceUnavailable, "disk_full")
	waitForLog(t, app, "so nothing was deleted")
	equal(t, "rows that can be read meanwhile", app.Count(), days*perDay)
	harness.Wait(t, "room for a change of settings", func() bool { return app.Call(http.MethodPut, "/retention", `{"logs_days":4}`).Status == http.StatusOK })
	harness.Wait(t, "expiry on a full disk", func() bool { return retentionStatus(app.Project).Rows[0].Rows == (days-1)*perDay })
	app.Set("/retention", fields{"logs_days": 30})

	// The disk is kept just short of its share, as by a steady flow.
	file, err := os.OpenFile(filler, os.O_WRONLY|os.O_APPEND, 0)
	harness.Check(t, err)
	harness.Wait(t, "the oldest day to go early", func() bool {
		var space syscall.Statfs_t
		info, err := file.Stat()
		harness.Check(t, errors.Join(err, syscall.Statfs(disk, &space)))
		if spare := int64(space.Bavail)*space.Bsize - (diskBytes/4 - 100<<10); spare < 0 {
			err = file.Truncate(info.Size() + spare)
		} else {
			_, err = file.Write(make([]byte, spare))
		}
		harness.Check(t, err)
		return app.Count() < (days-1)*perDay
	})
	harness.Check(t, file.Close())
	status := retentionStatus(app.Project)
	equal(t, "what is left, and what is said to be gone", []time.Time{status.Rows[0].Oldest, status.DeletedEarly},
		slices.Repeat([]time.Time{time.Now().Add(-3 * day).UTC().Truncate(day)}, 2))
	waitForLog(t, app, "before its time")
	app.Send(numbered(0, 1)...)
	app.WaitRows((days-2)*perDay + 1)
}
