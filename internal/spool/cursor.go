package spool

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/plimsoll/plimsoll/internal/event"
)

// position is a place between two entries.
type position struct {
	Segment uint64
	Offset  int64
}

func (p position) before(other position) bool {
	return cmp.Or(cmp.Compare(p.Segment, other.Segment), cmp.Compare(p.Offset, other.Offset)) < 0
}

// cursorState is stored as it is declared, in little-endian order, followed by its checksum.
type cursorState struct {
	Version    uint64
	Generation uint64
	Loaded     position // all before it is in ClickHouse
	Batch      uint64   // the id of the batch from Loaded to BatchEnd; 0 if none is in flight
	BatchEnd   position
	Route      route // stored only in routedVersion
}

// routedVersion is that of a cursor with a route.
const routedVersion = formatVersion + 1

// route is zero for a lone server. Otherwise a stretch takes one batch for each run of projects that go to the same place.
type route struct {
	Shard  uint32          // of the batch in flight
	First  event.ProjectID // those before it are loaded up to BatchEnd
	Before event.ProjectID // where the batch in flight ends, or 0 if it has all the rest
}

func (r route) has(project event.ProjectID) bool {
	return project >= r.First && (r.Before == 0 || project < r.Before)
}

// finished returns the state once the batch in flight is no longer the cursor's.
func (c cursorState) finished() cursorState {
	if c.Route.Before == 0 {
		return cursorState{Loaded: c.BatchEnd}
	}
	return cursorState{Loaded: c.Loaded, BatchEnd: c.BatchEnd, Route: route{First: c.Route.Before}}
}

// awaits reports whether a project's entry that ends at a position has yet to be loaded.
func (c cursorState) awaits(project event.ProjectID, end position) bool {
	return c.Loaded.before(end) && (project >= c.Route.First || c.BatchEnd.before(end))
}

// A cursor's file has two slots, written in turn and in place: a torn write leaves the other intact,
// and a full disk does not stop the loader.
const slotBytes = 4096

// cursor is how far one signal has been loaded. Its Loader writes state under the spool's lock.
type cursor struct {
	signal event.Signal
	file   *os.File
	state  cursorState
	woken  chan struct{} // holds a token when its Loader may have something to do
}

func (c *cursor) wake() {
	select {
	case c.woken <- struct{}{}:
	default:
	}
}

func openCursor(dir string, signal event.Signal) (*cursor, error) {
	path := filepath.Join(dir, signal.String()+".cursor")
	slots, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		slots = make([]byte, 2*slotBytes)
		encodeSlot(slots, cursorState{Version: formatVersion})
		err = writeAtomically(path, func(file *os.File) error {
			_, err := file.Write(slots)
			return err
		})
	}
	if err != nil {
		return nil, err
	}
	c := &cursor{signal: signal, woken: make(chan struct{}, 1)}
	for ; len(slots) >= slotBytes; slots = slots[slotBytes:] {
		if state, intact := decodeSlot(slots); intact && state.Generation >= c.state.Generation {
			c.state = state
		}
	}
	if c.state.Version != formatVersion && c.state.Version != routedVersion {
		return nil, fmt.Errorf("%s is damaged or from a newer Plimsoll; without it, what is in the spool is loaded again", path)
	}
	if c.file, err = os.OpenFile(path, os.O_WRONLY, 0); err != nil {
		return nil, err
	}
	return c, c.file.Sync() // a killed process may have left the newer slot in the page cache
}

func (c cursorState) storedBytes() int {
	if c.Version == routedVersion {
		return binary.Size(c)
	}
	return binary.Size(c) - binary.Size(c.Route)
}

func encodeSlot(slot []byte, state cursorState) {
	_, _ = binary.Encode(slot, binary.LittleEndian, state)
	size := state.storedBytes()
	binary.LittleEndian.PutUint32(slot[size:], crc32.Checksum(slot[:size], castagnoli))
}

func decodeSlot(slot []byte) (state cursorState, intact bool) {
	if _, _ = binary.Decode(slot, binary.LittleEndian, &state); state.Version != routedVersion {
		state.Route = route{}
	}
	size := state.storedBytes()
	return state, binary.LittleEndian.Uint32(slot[size:]) == crc32.Checksum(slot[:size], castagnoli)
}

// saveCursor returns once next is durable. It frees the shares of the frames that next has passed.
func (s *Spool) saveCursor(c *cursor, next cursorState, passed []ProjectFrame) error {
	next.Version, next.Generation = formatVersion, c.state.Generation+1
	if next.Route != (route{}) {
		next.Version = routedVersion
	}
	slot := make([]byte, slotBytes)
	encodeSlot(slot, next)
	if _, err := c.file.WriteAt(slot, int64(next.Generation%2)*slotBytes); err != nil {
		return err
	}
	if err := c.file.Sync(); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	c.state = next
	s.countLocked(c.signal, -1, passed)
	return nil
}

func (s *Spool) countLocked(signal event.Signal, sign int64, frames []ProjectFrame) {
	for _, frame := range frames {
		s.addPendingLocked(frame.Project, sign, Frame{signal, frame.Payload})
	}
}

// writeAtomically makes path appear whole and durable, or not at all.
func writeAtomically(path string, write func(*os.File) error) error {
	file, err := os.OpenFile(path+".partial", os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if err := errors.Join(write(file), file.Sync(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	if err := os.Rename(file.Name(), path); err != nil {
		return err
	}
	return SyncPath(filepath.Dir(path))
}
