package llm

import (
	"context"

	"github.com/plimsoll/plimsoll/internal/attributes"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/load"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// callColumns turns calls into a block of their table. It is a load.Table.
type callColumns struct {
	shared   *load.Columns
	pricer   Pricer
	verdicts []verdict // by position

	standing                               *clickhouse.Numbers[uint8]
	retractedMinute                        *clickhouse.Numbers[uint32]
	id, twin, traceID                      *clickhouse.Numbers[[16]byte]
	spanID, parentID                       *clickhouse.Numbers[[8]byte]
	witness, streamed, basis, hasReasoning *clickhouse.Numbers[uint8]
	httpStatus                             *clickhouse.Numbers[uint16]
	cost                                   *clickhouse.Numbers[int64]
	status, pricing                        *clickhouse.Dictionary
	usage                                  *clickhouse.Texts

	// Each of these copies a field of call to its column.
	copiers []func(row int)
	call    event.Call
	keys    []event.KeyID
	encoded []byte
}

func newCallColumns(catalog *attributes.Catalog, pricer Pricer) *callColumns {
	shared := load.NewColumns(schema.Calls, catalog)
	block := shared.Block
	c := &callColumns{
		shared:          shared,
		pricer:          pricer,
		id:              clickhouse.NewNumbers[[16]byte](block, schema.CallID),
		standing:        clickhouse.NewNumbers[uint8](block, schema.Standing),
		twin:            clickhouse.NewNumbers[[16]byte](block, schema.Twin),
		retractedMinute: clickhouse.NewNumbers[uint32](block, schema.RetractedMinute),
		traceID:         clickhouse.NewNumbers[[16]byte](block, schema.TraceID),
		spanID:          clickhouse.NewNumbers[[8]byte](block, schema.SpanID),
		parentID:        clickhouse.NewNumbers[[8]byte](block, schema.CallParentID),
		witness:         clickhouse.NewNumbers[uint8](block, schema.Witness),
		streamed:        clickhouse.NewNumbers[uint8](block, schema.Streamed),
		basis:           clickhouse.NewNumbers[uint8](block, schema.Basis),
		hasReasoning:    clickhouse.NewNumbers[uint8](block, schema.HasReasoning),
		httpStatus:      clickhouse.NewNumbers[uint16](block, schema.HTTPStatus),
		cost:            clickhouse.NewNumbers[int64](block, schema.Cost),
		status:          clickhouse.NewDictionary(block, schema.Status),
		pricing:         clickhouse.NewDictionary(block, schema.Pricing),
		usage:           clickhouse.NewTexts(block, schema.Usage),
	}
	c.addCopiers(block, &c.call)
	return c
}

func (c *callColumns) addCopiers(block *clickhouse.Block, call *event.Call) {
	for column, field := range map[schema.Column]*int64{
		schema.KeyID: &call.Key, schema.Duration: &call.Duration, schema.FirstToken: &call.FirstToken,
		schema.InputTokens: &call.Input, schema.CacheReadTokens: &call.CacheRead, schema.CacheWriteTokens: &call.CacheWrite,
		schema.OutputTokens: &call.Output, schema.ReasoningTokens: &call.Reasoning,
	} {
		numbers := clickhouse.NewNumbers[int64](block, column)
		c.copiers = append(c.copiers, func(row int) { numbers.Set(row, *field) })
	}
	for column, field := range map[schema.Column]*string{
		schema.Provider: &call.Provider, schema.Vendor: &call.Vendor, schema.CallOperation: &call.Operation,
		schema.Model: &call.Model, schema.RequestModel: &call.RequestModel, schema.CallErrorType: &call.ErrorType, schema.FinishReason: &call.FinishReason,
		schema.Customer: &call.Customer, schema.Prompt: &call.Prompt, schema.PromptVersion: &call.PromptVersion,
	} {
		names := clickhouse.NewDictionary(block, column)
		c.copiers = append(c.copiers, func(row int) { setName(names, row, *field) })
	}
	for column, field := range map[schema.Column]*string{
		schema.ResponseID: &call.ResponseID, schema.ErrorMessage: &call.ErrorMessage, schema.User: &call.User, schema.Conversation: &call.Conversation,
	} {
		texts := clickhouse.NewTexts(block, column)
		c.copiers = append(c.copiers, func(row int) { texts.Set(row, []byte(*field)) })
	}
}

func setName(column *clickhouse.Dictionary, row int, name string) {
	column.Set(row, column.Intern([]byte(name)))
}

func setTruth(column *clickhouse.Numbers[uint8], row int, truth bool) {
	if truth {
		column.Set(row, 1)
	}
}

func (c *callColumns) Schema() *schema.Table { return schema.Calls }

func (c *callColumns) Fill(ctx context.Context, b *load.Batch, positions []int32) (_ *clickhouse.Block, err error) {
	c.shared.Begin()
	for _, position := range positions {
		f, record := b.At(position)
		if c.keys, err = f.DecodeCall(record, &c.call, c.keys[:0]); err != nil {
			return nil, err
		}
		row, err := c.shared.Add(ctx, b, position, c.call.Attributes, c.keys)
		if err != nil {
			return nil, err
		}
		v := &c.verdicts[position]
		c.set(row, &c.call)
		c.standing.Set(row, v.standing)
		c.twin.Set(row, v.twin)
		c.price(row, f.Project, v.standing)
		for _, retracted := range v.retracts {
			c.retract(c.shared.AddBeside(b, position, retracted.service), retracted)
		}
	}
	return c.shared.Finish(ctx)
}

func (c *callColumns) set(row int, call *event.Call) {
	c.id.Set(row, call.ID)
	c.traceID.Set(row, call.TraceID)
	c.spanID.Set(row, call.SpanID)
	c.parentID.Set(row, call.ParentID)
	c.witness.Set(row, uint8(call.Witness))
	c.basis.Set(row, uint8(call.Basis))
	c.httpStatus.Set(row, uint16(call.HTTPStatus))
	setTruth(c.streamed, row, call.Streamed)
	setTruth(c.hasReasoning, row, call.HasReasoning)
	setName(c.status, row, call.Status.String())
	c.encoded = event.AppendUsage(c.encoded[:0], &call.Usage)
	c.usage.Set(row, c.encoded)
	for _, copyField := range c.copiers {
		copyField(row)
	}
}

// retract fills a row that is in the service of the one it retracts, so that whoever reads the one reads the other.
func (c *callColumns) retract(row int, r *report) {
	c.standing.Set(row, schema.Retracts)
	c.id.Set(row, r.id)
	c.twin.Set(row, r.countedBy())
	c.retractedMinute.Set(row, load.Minute(r.start))
	c.traceID.Set(row, r.trace)
	c.spanID.Set(row, r.span)
	c.parentID.Set(row, r.parent)
	c.witness.Set(row, uint8(r.witness))
	setName(c.pricing, row, schema.Unused)
}

func (c *callColumns) price(row int, project event.ProjectID, standing uint8) {
	pricing, cost := schema.Unused, event.Money(0)
	if standing == schema.Counts {
		pricing, cost = priceOf(c.pricer, project, &c.call)
	}
	setName(c.pricing, row, pricing)
	c.cost.Set(row, int64(cost))
}

// priceOf returns a call's values of schema.Pricing and schema.Cost.
func priceOf(pricer Pricer, project event.ProjectID, call *event.Call) (pricing string, cost event.Money) {
	if call.Basis == event.NoUsage {
		return schema.Unused, 0
	}
	if quote := pricer.Price(project, call); quote.Priced {
		return schema.Priced, quote.Cost
	}
	return schema.Unpriced, 0
}
