package budgets

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io/fs"
	"log/slog"
	"os"

	"github.com/plimsoll/plimsoll/internal/event"
)

const balanceBytes = 16

// balance is what an account would come to after a crash.
type balance struct{ owed, dearest event.Money }

// balances is a file that has the exact balance of each account in memory. It is never fsynced, so it outlives
// the process but perhaps not the machine. It begins with the id of the boot that wrote it.
type balances struct {
	file   *os.File // nil once it cannot be kept up
	header int64
	slots  int64
	freed  []int64
}

// bootID is empty where the system has none.
func bootID() []byte {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return id
}

func createBalances(path string) (*balances, error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_TRUNC|os.O_WRONLY, 0o600)
	if err != nil {
		return nil, err
	}
	header := bootID()
	f := &balances{file: file, header: int64(len(header))}
	f.writeAt(header, 0)
	return f, nil
}

func (f *balances) take() (slot int64) {
	if last := len(f.freed) - 1; last >= 0 {
		slot, f.freed = f.freed[last], f.freed[:last]
		return slot
	}
	f.slots++
	return f.slots - 1
}

func (f *balances) free(slot int64) { f.freed = append(f.freed, slot) }

func (f *balances) write(slot int64, b balance) {
	var encoded [balanceBytes]byte
	binary.LittleEndian.PutUint64(encoded[:], uint64(b.owed))
	binary.LittleEndian.PutUint64(encoded[8:], uint64(b.dearest))
	f.writeAt(encoded[:], f.header+slot*balanceBytes)
}

func (f *balances) writeAt(data []byte, offset int64) {
	if f.file == nil {
		return
	}
	if _, err := f.file.WriteAt(data, offset); err != nil { // a stale balance is worse than none
		slog.Warn("a crash would now charge LLM budgets for their whole leases", "cause", errors.Join(err, os.Remove(f.file.Name()), f.close()))
	}
}

func (f *balances) close() error {
	file := f.file
	if f.file = nil; file == nil {
		return nil
	}
	return file.Close()
}

// closeLeases charges each account that has a lease what the file says, or else the whole lease.
func (b *Budgets) closeLeases(ctx context.Context, path string) error {
	noted, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	boot := bootID()
	noted, sameBoot := bytes.CutPrefix(noted, boot)
	if !sameBoot || len(boot) == 0 {
		noted = nil
	}
	leased, err := b.store.LeasedAccounts(ctx, b.nodes.ID())
	if err != nil {
		return err
	}
	for i := range leased {
		a := &leased[i]
		a.Spent, a.Lease, a.Held, a.WantedAt = a.Spent+a.Lease, 0, 0, 0
		if at := a.Slot * balanceBytes; at+balanceBytes <= int64(len(noted)) {
			a.Spent, a.Dearest = event.Money(binary.LittleEndian.Uint64(noted[at:])), event.Money(binary.LittleEndian.Uint64(noted[at+8:]))
		}
	}
	if err := b.store.SaveAccounts(ctx, leased); err != nil || b.isShared() {
		return err
	}
	return b.store.MergeNodeAccounts(ctx)
}
