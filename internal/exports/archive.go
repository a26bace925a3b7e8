package exports

import (
	"bufio"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"os"

	"github.com/klauspost/compress/flate"
)

// gzipHeader has no name and no time.
var gzipHeader = []byte{0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff}

// mark is a place in an archive from which it can be continued.
type mark struct {
	Bytes, PlainBytes int64
	Checksum          uint32
}

// archive is a gzip file that can be continued after a crash. A gzip.Writer could only add another member,
// and some programs read no more than the first.
type archive struct {
	*bufio.Writer
	file   *os.File
	packed *bufio.Writer
	packer *flate.Writer
	mark   mark
}

// openArchive cuts a file off at a mark, which is zero for a new one.
func openArchive(path string, at mark) (*archive, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	if err := file.Truncate(at.Bytes); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	a := &archive{file: file, packed: bufio.NewWriterSize(file, 256<<10), mark: at}
	a.packer, _ = flate.NewWriter(a.packed, flate.DefaultCompression) // a valid level
	a.Writer = bufio.NewWriterSize(io.MultiWriter(&a.mark, a.packer), 64<<10)
	if at.Bytes == 0 {
		_, _ = a.packed.Write(gzipHeader) // the writer keeps its error for the next call
	}
	return a, nil
}

func (m *mark) Write(plain []byte) (int, error) {
	m.PlainBytes, m.Checksum = m.PlainBytes+int64(len(plain)), crc32.Update(m.Checksum, crc32.IEEETable, plain)
	return len(plain), nil
}

// sync makes all that was written durable. Flushing ends a block of deflate at a whole byte, and any block may follow that.
func (a *archive) sync() (mark, error) { return a.settle(a.packer.Flush) }

// finish is sync, after which the file is whole.
func (a *archive) finish() (mark, error) {
	return a.settle(func() error {
		err := a.packer.Close()
		return errors.Join(err, binary.Write(a.packed, binary.LittleEndian, [2]uint32{a.mark.Checksum, uint32(a.mark.PlainBytes)}))
	})
}

func (a *archive) settle(endBlock func() error) (_ mark, err error) {
	for _, step := range []func() error{a.Flush, endBlock, a.packed.Flush, a.file.Sync} {
		if err := step(); err != nil {
			return mark{}, err
		}
	}
	a.mark.Bytes, err = a.file.Seek(0, io.SeekEnd)
	return a.mark, err
}
