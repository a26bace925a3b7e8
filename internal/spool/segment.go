package spool

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"

	"github.com/plimsoll/plimsoll/internal/event"
)

// The layout of segments is described in docs/storage.md.
const (
	formatVersion = 1
	segmentName   = "%016x-%x.v%d.segment"

	entryHeaderBytes = 8 + 4 + 4 // the marker, the length of the body, its checksum
	projectBytes     = 4
	frameHeaderBytes = 1 + 4 // the signal, the length of the payload
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// marker starts every entry of one segment, so that a reader finds its way past damage.
// It is random, so that no sender can plant an entry inside a payload.
type marker [8]byte

func newMarker() (m marker) {
	_, _ = rand.Read(m[:]) // it never fails
	return m
}

// segment is one file of the log.
type segment struct {
	number uint64
	marker marker

	// direct says that it began during a backlog, and is written and read past the page cache.
	direct bool

	file    *os.File     // open while it is being written
	blocks  *blockWriter // of file, if it is direct
	written int64        // counts entries that wait for their commit
	durable int64        // readers stop here
	failure error        // of a write or an fsync, after which nothing written to the file can be trusted

	stretches map[event.Signal][]stretch // where each signal's entries lie, in order
}

func (g *segment) path(dir string) string {
	return filepath.Join(dir, fmt.Sprintf(segmentName, g.number, g.marker, formatVersion))
}

// commit writes pieces after what is durable, and makes them so.
func (g *segment) commit(pieces [][]byte) (err error) {
	if g.direct {
		err = g.blocks.write(pieces)
	} else {
		err = writePieces(g.file, g.durable, pieces)
	}
	if err != nil {
		return err
	}
	return g.file.Sync()
}

// listSegments returns the segments in dir, oldest first, each made durable: a killed process may
// have left entries in the page cache, and they must not vanish after a batch has been fixed on them.
func listSegments(dir string) ([]*segment, error) {
	files, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var segments []*segment
	for _, file := range files {
		if filepath.Ext(file.Name()) != ".segment" {
			continue
		}
		var (
			g       segment
			mark    []byte
			version int
		)
		_, err := fmt.Sscanf(file.Name(), segmentName, &g.number, &mark, &version)
		if err != nil || version != formatVersion || len(mark) != len(g.marker) {
			return nil, fmt.Errorf("%s is not in spool format %d: run the version of Plimsoll that wrote it", filepath.Join(dir, file.Name()), formatVersion)
		}
		g.marker = marker(mark)
		info, err := file.Info()
		if err != nil {
			return nil, err
		}
		if err := SyncPath(g.path(dir)); err != nil {
			return nil, err
		}
		g.written, g.durable = info.Size(), info.Size()
		segments = append(segments, &g)
	}
	sortSegments(segments)
	return segments, SyncPath(dir)
}

func sortSegments(segments []*segment) {
	slices.SortFunc(segments, func(a, b *segment) int { return cmp.Compare(a.number, b.number) })
}

// SyncPath makes a file, or the names in a folder, durable.
func SyncPath(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// encodeEntry returns the pieces to write in order, without copying payloads. The first piece starts
// with room for the marker.
func encodeEntry(project event.ProjectID, frames []Frame) (pieces [][]byte, size int64) {
	head := make([]byte, entryHeaderBytes, entryHeaderBytes+projectBytes+frameHeaderBytes)
	head = binary.LittleEndian.AppendUint32(head, uint32(project))
	for _, frame := range frames {
		head = binary.LittleEndian.AppendUint32(append(head, byte(frame.Signal)), uint32(len(frame.Payload)))
		pieces, head = append(pieces, head, frame.Payload), nil
	}
	var checksum uint32
	for i, piece := range pieces {
		size += int64(len(piece))
		if i == 0 {
			piece = piece[entryHeaderBytes:]
		}
		checksum = crc32.Update(checksum, castagnoli, piece)
	}
	binary.LittleEndian.PutUint32(pieces[0][8:], uint32(size-entryHeaderBytes))
	binary.LittleEndian.PutUint32(pieces[0][12:], checksum)
	return pieces, size
}

func writePieces(file *os.File, offset int64, pieces [][]byte) error {
	for _, piece := range pieces {
		if _, err := file.WriteAt(piece, offset); err != nil {
			return err
		}
		offset += int64(len(piece))
	}
	return nil
}

// decodeEntry splits a body whose checksum has matched.
func decodeEntry(body []byte, frames []Frame) (event.ProjectID, []Frame) {
	for rest := body[projectBytes:]; len(rest) > 0; {
		end := frameHeaderBytes + int(binary.LittleEndian.Uint32(rest[1:]))
		frames = append(frames, Frame{event.Signal(rest[0]), rest[frameHeaderBytes:end:end]})
		rest = rest[end:]
	}
	return event.ProjectID(binary.LittleEndian.Uint32(body)), frames
}

// entryReader finds the intact entries in bytes of a segment.
type entryReader struct {
	marker marker
	rest   []byte // follows the last intact entry
	// damaged is set by bytes that a write cut short cannot explain: a wrong checksum, or an intact
	// entry after unreadable ones.
	damaged bool
}

// next returns the next entry's body, or nil.
func (r *entryReader) next() []byte {
	for text := r.rest; ; text = text[1:] {
		at := bytes.Index(text, r.marker[:])
		if at < 0 || len(text)-at < entryHeaderBytes {
			return nil
		}
		text = text[at:]
		size, checksum := int64(binary.LittleEndian.Uint32(text[8:])), binary.LittleEndian.Uint32(text[12:])
		if size < projectBytes || size > int64(len(text)-entryHeaderBytes) {
			continue
		}
		body := text[entryHeaderBytes:][:size]
		if crc32.Checksum(body, castagnoli) != checksum {
			r.damaged = true
			continue
		}
		r.damaged, r.rest = r.damaged || len(text) < len(r.rest), text[entryHeaderBytes+size:]
		return body
	}
}
