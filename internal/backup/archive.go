package backup

import (
	"archive/tar"
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// A sealed file is a zstd stream and then its seal: a frame that zstd passes over, with the SHA-256 of the file's name
// and that stream. So a file vouches for itself, and one that an interrupted backup left can be used by the next.
const (
	skippableFrame = 0x184D2A50
	sealBytes      = 8 + sha256.Size
)

const bufferBytes = 256 << 10

// ErrDamaged says that a file of a backup is missing or not as it was written.
var ErrDamaged = errors.New("the backup is damaged")

// file is one that a backup needs.
type file struct {
	Name  string `json:"name"`
	Bytes int64  `json:"bytes"`
}

var (
	encoders = sync.Pool{New: func() any {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithEncoderCRC(false))
		return encoder
	}}
	decoders = sync.Pool{New: func() any {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
		return decoder
	}}
)

func newSum(name string) hash.Hash {
	sum := sha256.New()
	sum.Write([]byte(name + "\n"))
	return sum
}

func sealOf(sum hash.Hash) []byte {
	return sum.Sum(binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(nil, skippableFrame), sha256.Size))
}

// writeSealed stores what write gives, or nothing if that fails.
func writeSealed(ctx context.Context, to shelf, name string, write func(io.Writer) error) (file, error) {
	written := file{Name: name, Bytes: sealBytes}
	content, pipe := io.Pipe()
	stored := make(chan error, 1)
	go func() {
		err := to.put(ctx, name, &stoppable{ctx: ctx, from: content})
		content.CloseWithError(err)
		stored <- err
	}()
	sum, buffer := newSum(name), bufio.NewWriterSize(pipe, bufferBytes)
	encoder := encoders.Get().(*zstd.Encoder)
	defer encoders.Put(encoder)
	encoder.Reset(io.MultiWriter(sum, buffer, counter(func(bytes int64) { written.Bytes += bytes })))
	err := write(encoder)
	if err == nil {
		err = encoder.Close()
	}
	if err == nil {
		_, _ = buffer.Write(sealOf(sum)) // Flush reports it
		err = buffer.Flush()
	}
	if err != nil {
		pipe.CloseWithError(errors.New("abandoned")) // not err, which a shelf could take for the end of the file
	}
	_ = pipe.Close()
	if err = cmp.Or(err, <-stored); err != nil {
		return file{}, fmt.Errorf("write %s: %w", name, err)
	}
	return written, nil
}

// readSealed gives read the content of f. Whether that was sound is known only when it returns.
func readSealed(ctx context.Context, from shelf, f file, read func(io.Reader) error) error {
	stored, err := from.get(ctx, f.Name)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w: %s is missing", ErrDamaged, f.Name)
	}
	if err != nil {
		return fmt.Errorf("read %s: %w", f.Name, err)
	}
	defer func() { _ = stored.Close() }()
	sum, whole := newSum(f.Name), bufio.NewReaderSize(&stoppable{ctx: ctx, from: stored}, bufferBytes)
	stream := io.TeeReader(io.LimitReader(whole, f.Bytes-sealBytes), sum)
	decoder := decoders.Get().(*zstd.Decoder)
	defer decoders.Put(decoder)
	if err = decoder.Reset(stream); err == nil {
		err = read(decoder)
	}
	// Damage may show as any error of read's, so the seal is checked first.
	_, failure := io.Copy(io.Discard, stream)
	seal, sealFailure := io.ReadAll(io.LimitReader(whole, sealBytes+1))
	if failure = cmp.Or(failure, sealFailure); failure == nil && !bytes.Equal(seal, sealOf(sum)) {
		return fmt.Errorf("%w: %s does not match its checksum", ErrDamaged, f.Name)
	}
	if err = cmp.Or(failure, err); err != nil {
		return fmt.Errorf("read %s: %w", f.Name, err)
	}
	return nil
}

// stoppable ends with its context, and repeats its first error so that a failed transfer is not taken for a short file.
type stoppable struct {
	ctx  context.Context
	from io.Reader
	err  error
}

func (s *stoppable) Read(into []byte) (n int, _ error) {
	if s.err = cmp.Or(s.err, s.ctx.Err()); s.err == nil {
		n, s.err = s.from.Read(into)
	}
	return n, s.err
}

// archive writes a tar file.
type archive struct {
	*tar.Writer
	passed counter
	buffer []byte
}

// writeArchive tells passed of the bytes of the files that fill adds.
func writeArchive(ctx context.Context, to shelf, name string, passed counter, fill func(archive) error) (file, error) {
	return writeSealed(ctx, to, name, func(w io.Writer) error {
		a := archive{tar.NewWriter(w), passed, make([]byte, bufferBytes)}
		if err := fill(a); err != nil {
			return err
		}
		return a.Close()
	})
}

// add fails unless content has size bytes.
func (a archive) add(name string, size int64, content io.Reader) error {
	if err := a.WriteHeader(&tar.Header{Name: name, Size: size, Mode: 0o600}); err != nil {
		return err
	}
	if _, err := io.CopyBuffer(io.MultiWriter(a, a.passed), struct{ io.Reader }{content}, a.buffer); err != nil {
		return err
	}
	return a.Flush()
}

func (a archive) addFile(name, path string) error { return a.addOpened(name, path, openFile) }

func (a archive) addOpened(name, path string, open func(string) (io.ReadCloser, int64, error)) error {
	content, size, err := open(path)
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }()
	return a.add(name, size, content)
}

func openFile(path string) (io.ReadCloser, int64, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, 0, err
	}
	content, err := os.Open(path)
	return content, info.Size(), err
}

// unpack writes the files of an archive into dir. It does not fsync them.
func unpack(ctx context.Context, from shelf, f file, dir string) error {
	return readSealed(ctx, from, f, func(content io.Reader) error {
		entries, buffer := tar.NewReader(content), make([]byte, bufferBytes)
		for {
			entry, err := entries.Next()
			if errors.Is(err, io.EOF) {
				return nil
			}
			if err != nil {
				return err
			}
			if !filepath.IsLocal(entry.Name) {
				return fmt.Errorf("it names a file outside its folder, %q", entry.Name)
			}
			path := filepath.Join(dir, entry.Name)
			if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
				return err
			}
			made, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
			if err != nil {
				return err
			}
			_, err = io.CopyBuffer(struct{ io.Writer }{made}, entries, buffer)
			if err := errors.Join(err, made.Close()); err != nil {
				return err
			}
		}
	})
}
