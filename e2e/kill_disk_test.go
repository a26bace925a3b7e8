package e2e

import (
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

// dataFolder is all that TestKills knows of stored formats. It aims kills by them, and checks nothing by them.
type dataFolder struct {
	t    *testing.T
	path string
	stream
}

// stream is one signal's cursor in the spool, and the tables that its loader writes.
type stream struct {
	cursorFile string
	tables     []string
}

func logStream() stream { return stream{"logs.cursor", []string{"log_events"}} }

func spanStream() stream {
	return stream{"spans.cursor", []string{"trace_minutes", "span_events", "span_rollups"}}
}

func metricStream() stream {
	return stream{"metrics.cursor", []string{"metric_series", "metric_samples"}}
}

// cursorSlot is the start of either half of a cursor's file.
type cursorSlot struct {
	Version, Generation uint64
	Segment, Offset     uint64
	Batch               uint64 // 0 if none is in flight
}

func (d dataFolder) cursor() (newest cursorSlot) {
	file := []byte(readFile(d.t, filepath.Join(d.path, "spool", d.cursorFile)))
	for half := range slices.Chunk(file, len(file)/2) {
		var slot cursorSlot
		_, err := binary.Decode(half, binary.LittleEndian, &slot)
		harness.Check(d.t, err)
		if slot.Generation > newest.Generation {
			newest = slot
		}
	}
	return newest
}

func (d dataFolder) glob(pattern string) []string {
	paths, err := filepath.Glob(filepath.Join(d.path, pattern))
	harness.Check(d.t, err)
	return paths
}

func (d dataFolder) partsBeingWritten() map[string]bool {
	parts := map[string]bool{}
	for _, table := range d.tables {
		for _, path := range d.glob("clickhouse/data/data/plimsoll/" + table + "/tmp_insert_*") {
			parts[path] = true
		}
	}
	return parts
}

// tearTail may append to the newest segment what a power cut leaves of a write that was never acknowledged.
func (d dataFolder) tearTail(seed uint64) (torn bool) {
	const headerBytes = 16 // of an entry: a marker of 8 bytes, its body's length in 4, and a checksum
	segments := d.glob("spool/*.segment")
	if len(segments) == 0 {
		return false
	}
	newest, random := slices.Max(segments), rand.New(rand.NewPCG(seed, 0))
	content := []byte(readFile(d.t, newest))
	entryBytes := 4096
	if len(content) >= headerBytes {
		entryBytes = min(headerBytes+int(binary.LittleEndian.Uint32(content[8:])), len(content))
	}
	// At most half, so that no later tear can complete it.
	partial := slices.Clone(content[:min(len(content), 1+random.IntN(entryBytes/2))])

	var tail []byte
	switch random.IntN(6) {
	case 0:
		tail = partial
	case 1: // the file grew, but only some of its pages were written
		tail = slices.Concat(partial, make([]byte, entryBytes-len(partial)))
	case 2:
		tail = make([]byte, 1+random.IntN(8192))
	case 3:
		for range 1 + random.IntN(1024) {
			tail = binary.LittleEndian.AppendUint64(tail, random.Uint64())
		}
	}
	file, err := os.OpenFile(newest, os.O_APPEND|os.O_WRONLY, 0)
	harness.Check(d.t, err)
	_, err = file.Write(tail)
	harness.Check(d.t, errors.Join(err, file.Close()))
	return len(tail) > 0
}
