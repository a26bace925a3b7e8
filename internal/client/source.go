package client

import (
	"context"
	"errors"
	"io"
	"time"
)

const (
	blockBytes = 64 << 10
	// A pipe that stays open, as from tail -f, has its records sent this often.
	tickEvery = time.Second
)

// source reads a file that may stall, without stalling its own reader's other duties.
type source struct {
	ctx    context.Context
	blocks <-chan block
	ticks  <-chan time.Time
	onTick func() error
	unread block
}

type block struct {
	data []byte
	err  error // follows data
}

// newSource reads ahead in a goroutine, which ends with the file, or once ctx has ended and the file yields.
func newSource(ctx context.Context, file io.Reader, onTick func() error) *source {
	blocks := make(chan block)
	go func() {
		for err := error(nil); err == nil; {
			data := make([]byte, blockBytes)
			var n int
			n, err = file.Read(data)
			select {
			case blocks <- block{data[:n], err}:
			case <-ctx.Done():
				return
			}
		}
	}()
	return &source{ctx: ctx, blocks: blocks, ticks: time.Tick(tickEvery), onTick: onTick}
}

// head returns the beginning of the file without consuming it: a block, or what came before a stall.
func (s *source) head() ([]byte, error) {
	for s.unread.err == nil && len(s.unread.data) < blockBytes {
		select {
		case next := <-s.blocks:
			s.unread = block{append(s.unread.data, next.data...), next.err}
		case <-s.ticks:
			if len(s.unread.data) > 0 {
				return s.unread.data, nil
			}
		case <-s.ctx.Done():
			return nil, s.ctx.Err()
		}
	}
	if errors.Is(s.unread.err, io.EOF) {
		return s.unread.data, nil
	}
	return s.unread.data, s.unread.err
}

func (s *source) Read(p []byte) (int, error) {
	for len(s.unread.data) == 0 {
		if s.unread.err != nil {
			return 0, s.unread.err
		}
		select {
		case s.unread = <-s.blocks:
		case <-s.ticks:
			s.unread.err = s.onTick()
		case <-s.ctx.Done():
			s.unread.err = s.ctx.Err()
		}
	}
	n := copy(p, s.unread.data)
	s.unread.data = s.unread.data[n:]
	return n, nil
}
