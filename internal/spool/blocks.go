package spool

import (
	"errors"
	"io"
	"os"
	"syscall"
)

const (
	// Past the page cache, a file is read and written in whole blocks, from memory that starts on one,
	// as Go's large allocations do.
	blockBytes = 4 << 10
	// stagingBytes is the most that goes to such a file in one write.
	stagingBytes = 1 << 20
)

// blocks widens r to whole blocks.
func (r stretch) blocks() stretch {
	return stretch{r.from &^ (blockBytes - 1), (r.to + blockBytes - 1) &^ (blockBytes - 1)}
}

// transfer is a read or write that falls back on the page cache if the disk wants larger blocks.
func transfer(file *os.File, move func([]byte, int64) (int, error), data []byte, offset int64) (int, error) {
	n, err := move(data, offset)
	if errors.Is(err, syscall.EINVAL) {
		setDirect(file, false)
		return move(data, offset)
	}
	return n, err
}

// readStretch returns the bytes of r, within memory, which must have room for r's blocks.
func readStretch(file *os.File, r stretch, memory []byte) ([]byte, error) {
	whole := r.blocks()
	n, err := transfer(file, file.ReadAt, memory[:whole.size()], whole.from)
	switch {
	case int64(n) >= r.to-whole.from:
		return memory[r.from-whole.from : r.to-whole.from], nil
	case errors.Is(err, io.EOF):
		return nil, io.ErrUnexpectedEOF // the file shrank under us
	}
	return nil, err
}

// blockWriter appends to a file in whole blocks. It fills the last with zeros, which readers take for
// a torn tail, and writes it again with what follows, as the page cache would.
type blockWriter struct {
	file   *os.File
	offset int64 // of staged
	staged []byte
}

func newBlockWriter(file *os.File) *blockWriter {
	return &blockWriter{file: file, staged: make([]byte, 0, stagingBytes)}
}

// write returns once all of pieces is with the disk, which has yet to be told to keep it.
func (w *blockWriter) write(pieces [][]byte) error {
	for _, piece := range pieces {
		for len(piece) > 0 {
			if len(w.staged) == cap(w.staged) {
				if err := w.flush(); err != nil {
					return err
				}
			}
			size := min(len(piece), cap(w.staged)-len(w.staged))
			w.staged, piece = append(w.staged, piece[:size]...), piece[size:]
		}
	}
	return w.flush()
}

func (w *blockWriter) flush() error {
	size := len(w.staged)
	padded := w.staged[:stretch{0, int64(size)}.blocks().to]
	clear(padded[size:])
	_, err := transfer(w.file, w.file.WriteAt, padded, w.offset)
	finished := size &^ (blockBytes - 1)
	w.offset, w.staged = w.offset+int64(finished), append(w.staged[:0], w.staged[finished:]...)
	return err
}
