package load

import (
	"context"
	"time"

	"github.com/plimsoll/plimsoll/internal/attributes"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// Placed fills the columns that say whose a row is, when it was and where in the spool.
type Placed struct {
	block                     *clickhouse.Block
	project, minute, position *clickhouse.Numbers[uint32]
	class                     *clickhouse.Numbers[uint16]
	time                      *clickhouse.Numbers[int64]
	batch                     *clickhouse.Numbers[uint64]
}

// NewPlaced adds those columns to block.
func NewPlaced(block *clickhouse.Block) *Placed {
	return &Placed{
		block:    block,
		project:  clickhouse.NewNumbers[uint32](block, schema.Project),
		class:    clickhouse.NewNumbers[uint16](block, schema.RetentionClass),
		minute:   clickhouse.NewNumbers[uint32](block, schema.Minute),
		time:     clickhouse.NewNumbers[int64](block, schema.Time),
		batch:    clickhouse.NewNumbers[uint64](block, schema.Batch),
		position: clickhouse.NewNumbers[uint32](block, schema.Position),
	}
}

// Add starts the row of the record at position.
func (p *Placed) Add(b *Batch, position int32) (row int) {
	r := &b.Rows[position]
	f := &b.Frames[r.Frame]
	row = p.block.Rows
	p.block.Rows++
	p.project.Set(row, uint32(f.Project))
	p.class.Set(row, f.Class)
	p.minute.Set(row, Minute(r.Time))
	p.time.Set(row, r.Time)
	p.batch.Set(row, b.ID)
	p.position.Set(row, uint32(position))
	return row
}

// Columns fills the columns that every event table has. A signal adds its own to Block.
type Columns struct {
	Block      *clickhouse.Block
	number     int   // of the block being filled
	owner      int64 // the project of its last row, or -1
	attributes *attributes.Columns

	placed               *Placed
	failure              *clickhouse.Numbers[uint8]
	service, environment *clickhouse.Dictionary

	keys []*attributes.Key
}

// origin is an event.Origin that is ready for many rows of one block.
type origin struct {
	ready                bool
	service, environment clickhouse.Entry
	attributes           attributes.Origin
}

// NewColumns starts a block of table, and lists in catalog where it stores attributes.
func NewColumns(table *schema.Table, catalog *attributes.Catalog) *Columns {
	block := clickhouse.NewBlock(table)
	return &Columns{
		Block:       block,
		attributes:  attributes.NewColumns(block, catalog),
		placed:      NewPlaced(block),
		failure:     clickhouse.NewNumbers[uint8](block, schema.Failure),
		service:     clickhouse.NewDictionary(block, schema.Service),
		environment: clickhouse.NewDictionary(block, schema.Environment),
	}
}

// Minute returns what the column of that name holds for a time.
func Minute(nanos int64) uint32 { return uint32(nanos / int64(time.Minute) * 60) }

// Begin empties the block.
func (c *Columns) Begin() {
	c.number++
	c.owner = -1
	c.Block.Reset()
	c.attributes.Begin()
}

// Add starts the row of the record at position, whose attributes' names have keys in its frame.
// A project's rows must follow one another.
func (c *Columns) Add(ctx context.Context, b *Batch, position int32, attributes []event.Attribute, keys []event.KeyID) (row int, err error) {
	f, record := b.At(position)
	if int64(f.Project) != c.owner {
		c.owner = int64(f.Project)
		if err := c.attributes.SetProject(ctx, f.Project); err != nil {
			return 0, err
		}
	}
	origin := c.lookUp(f, record, keys)
	row = c.placed.Add(b, position)
	c.service.Set(row, origin.service)
	c.environment.Set(row, origin.environment)
	if record.Failure {
		c.failure.Set(row, 1)
	}
	c.attributes.Set(row, origin.attributes, attributes, c.keys)
	return row, nil
}

// SetObject gives the row that was added last, without attributes, those of an object.
func (c *Columns) SetObject(row int, attributes event.Object) {
	c.attributes.SetObject(row, attributes)
}

// AddBeside starts a row that has the place of the record at position, and nothing else of it.
func (c *Columns) AddBeside(b *Batch, position int32, service string) (row int) {
	row = c.placed.Add(b, position)
	c.service.Set(row, c.service.Intern([]byte(service)))
	return row
}

// Finish returns the block, once searches know where its attributes are.
func (c *Columns) Finish(ctx context.Context) (*clickhouse.Block, error) {
	return c.Block, c.attributes.Finish(ctx)
}

// lookUp finds the record's origin and keys, each once for a frame and block.
func (c *Columns) lookUp(f *Frame, record event.Record, keys []event.KeyID) *origin {
	if f.block != c.number {
		f.block, f.keys, f.origins = c.number, make([]*attributes.Key, len(f.Keys)), make([]origin, len(f.Origins))
	}
	c.keys = c.keys[:0]
	for _, id := range keys {
		if f.keys[id] == nil {
			f.keys[id] = c.attributes.Key(f.Keys[id])
		}
		c.keys = append(c.keys, f.keys[id])
	}
	found := &f.origins[record.Origin]
	if !found.ready {
		o := &f.Origins[record.Origin]
		*found = origin{true, c.service.Intern(o.Service), c.environment.Intern(o.Environment), c.attributes.Origin(o)}
	}
	return found
}
