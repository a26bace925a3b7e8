package llm

import (
	"context"
	"encoding/binary"

	"github.com/cespare/xxhash/v2"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/load"
	"github.com/plimsoll/plimsoll/internal/schema"
	"github.com/plimsoll/plimsoll/internal/spool"
)

// BodySink loads the spool's frames of bodies. It is a spool.Sink, for use by one goroutine.
type BodySink struct {
	writer  load.Writer
	batch   load.Batch
	columns *bodyColumns
}

// NewBodySink returns a sink that holds no buffers yet.
func NewBodySink(writer load.Writer) *BodySink { return &BodySink{writer: writer} }

// Idle lets go of the buffers.
func (s *BodySink) Idle() { s.batch, s.columns = load.Batch{}, nil }

// Load stores the bodies of spooled that are not stored yet. Each step can be repeated.
func (s *BodySink) Load(ctx context.Context, spooled spool.Batch) (_ []spool.Rejection, err error) {
	if s.columns == nil {
		s.columns = newBodyColumns()
	}
	unreadable := s.batch.Parse(spooled, byMinute())
	if len(s.batch.Rows) == 0 {
		return unreadable, nil
	}
	digests := make([][16]byte, len(s.batch.Rows))
	s.columns.bytes = 0
	for position := range digests {
		f, record := s.batch.At(int32(position))
		body, err := f.DecodeBody(record)
		if err != nil {
			return nil, err
		}
		digests[position] = digestOf(&body)
		s.columns.bytes += len(body.Request) + len(body.Response)
	}
	identify := func(_ *load.Batch, position int32) ([16]byte, bool) { return digests[position], false }
	fresh, err := load.Repeats{Table: schema.Bodies, ID: schema.Digest, Bucket: schema.Minute.Name, Identify: identify}.LeaveOut(ctx, s.writer, &s.batch)
	if err != nil {
		return nil, err
	}
	s.columns.digests = digests
	rejections, err := load.Once(ctx, s.writer, s.columns, &s.batch, fresh)
	return append(unreadable, rejections...), err
}

// digestOf is the same for two parts of one call that have the same time and content.
func digestOf(body *event.Body) [16]byte {
	digest, hash := body.Call, xxhash.NewWithSeed(uint64(body.Time)+uint64(len(body.Request))<<32)
	for _, part := range [...][]byte{body.Call[:], body.Request, body.Response} {
		_, _ = hash.Write(part) // it never fails
	}
	binary.LittleEndian.PutUint64(digest[8:], hash.Sum64())
	return digest
}

// bodyColumns turns bodies into a block of their table. It is a load.Table.
type bodyColumns struct {
	block   *clickhouse.Block
	placed  *load.Placed
	digests [][16]byte // by position
	bytes   int        // of all the batch's bodies

	id, digest              *clickhouse.Numbers[[16]byte]
	cut                     *clickhouse.Numbers[uint8]
	service, dialect        *clickhouse.Dictionary
	request, response, said *clickhouse.BorrowedTexts

	searchable searchable
}

func newBodyColumns() *bodyColumns {
	block := clickhouse.NewBlock(schema.Bodies)
	return &bodyColumns{
		block:    block,
		placed:   load.NewPlaced(block),
		id:       clickhouse.NewNumbers[[16]byte](block, schema.CallID),
		digest:   clickhouse.NewNumbers[[16]byte](block, schema.Digest),
		cut:      clickhouse.NewNumbers[uint8](block, schema.Cut),
		service:  clickhouse.NewDictionary(block, schema.Service),
		dialect:  clickhouse.NewDictionary(block, schema.Dialect),
		request:  clickhouse.NewBorrowedTexts(block, schema.Request),
		response: clickhouse.NewBorrowedTexts(block, schema.Response),
		said:     clickhouse.NewBorrowedTexts(block, schema.Said),
	}
}

func (c *bodyColumns) Schema() *schema.Table { return schema.Bodies }

func (c *bodyColumns) Fill(_ context.Context, b *load.Batch, positions []int32) (*clickhouse.Block, error) {
	c.block.Reset()
	c.searchable.reset(c.bytes)
	for _, position := range positions {
		f, record := b.At(position)
		body, err := f.DecodeBody(record)
		if err != nil {
			return nil, err
		}
		row := c.placed.Add(b, position)
		c.id.Set(row, body.Call)
		c.digest.Set(row, c.digests[position])
		c.service.Set(row, c.service.Intern(f.Origins[record.Origin].Service))
		setName(c.dialect, row, body.Dialect)
		setTruth(c.cut, row, body.Cut)
		c.request.Set(row, body.Request)
		c.response.Set(row, body.Response)
		c.said.Set(row, c.searchable.of(body.Request, body.Response))
	}
	return c.block, nil
}
