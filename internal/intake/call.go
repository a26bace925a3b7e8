package intake

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/redact"
	"github.com/plimsoll/plimsoll/internal/spool"
)

// Call is a call of a language model as the proxy saw it. Nothing in it need be redacted, bounded or valid UTF-8.
type Call struct {
	// The Attributes of Call are made from Fields.
	event.Call
	Service, Environment string
	Fields               []Field
	// Body has neither Request nor Response if it is not to be stored. Its Time and Call are set for it.
	Body event.Body
}

// Record returns once the usage of calls is on disk, and retains nothing of them. No ingest rate applies. Their
// bodies commit with it, unless there is room for the usage alone: then they are left out, and tallied.
// After an error nothing is stored, and the same calls may be given again.
func (g *Gate) Record(ctx context.Context, id event.ProjectID, calls []Call) error {
	project, known := g.config.Keys.Project(id)
	if !known {
		return nil // it was deleted, with all that it had
	}
	// The caller holds the calls already, so they do not wait for the memory of requests, which a flood of logs can fill.
	usage := g.batches.Get().(*Batch)
	defer g.recycle(usage)
	usage.start(&lease{ctx: ctx, project: id}, event.Calls, project.Retention, 0)
	usage.gate = g
	amounts := map[control.KeyID]*callAmounts{}
	for i := range calls {
		key := control.KeyID(calls[i].Key)
		if amounts[key] == nil {
			amounts[key] = new(callAmounts)
		}
		usage.addProxied(&calls[i], amounts[key])
	}
	var shed *Refusal
	err := g.store(&project, usage, &Delivery{})
	if bodies := usage.others[event.Bodies]; bodies != nil && lacksRoom(err) {
		shed, bodies.unstored = spoolRefusal(err), bodies.receipt.Accepted
		err = g.store(&project, usage, &Delivery{})
	}
	if err != nil {
		return fmt.Errorf("record LLM calls: %w", err)
	}
	for key, a := range amounts {
		g.config.Tally.Accepted(id, key, event.Calls, a.calls, a.callBytes)
		if a.bodies > 0 && shed != nil {
			g.config.Tally.Refused(id, key, event.Bodies, shed.Reason, a.bodies, shed.Detail+", so calls were recorded without their bodies")
		} else if a.bodies > 0 {
			g.config.Tally.Accepted(id, key, event.Bodies, a.bodies, a.bodyBytes)
		}
	}
	return nil
}

// callAmounts is what is tallied under one key.
type callAmounts struct{ calls, callBytes, bodies, bodyBytes int }

func lacksRoom(err error) bool {
	return errors.Is(err, spool.ErrFull) || errors.Is(err, spool.ErrShareFull) || errors.Is(err, spool.ErrDiskFull) || errors.Is(err, spool.ErrEntryTooLarge)
}

func (b *Batch) addProxied(sent *Call, amounts *callAmounts) {
	call, before := sent.Call, len(b.frame.Bytes())
	b.SetService([]byte(sent.Service), []byte(sent.Environment))
	b.addCall(&call, sent.Fields)
	b.receipt.Accepted++
	amounts.calls++
	amounts.callBytes += len(b.frame.Bytes()) - before

	if size := len(sent.Body.Request) + len(sent.Body.Response); size > 0 && !b.retention.DiscardsLLMBodies {
		body, bodies := sent.Body, b.For(event.Bodies, 0)
		body.Time, body.Call = call.Time, call.ID
		bodies.addBody(body, &b.origin)
		bodies.receipt.Accepted++
		amounts.bodies++
		amounts.bodyBytes += size
	}
}

// addCall never refuses, since a cost must not be lost for an attribute: those past the limits are left out.
func (b *Batch) addCall(call *event.Call, fields []Field) {
	c := &b.cleaner
	if c.clean(fields[:min(len(fields), MaxAttributes)]) != nil {
		fields = slices.DeleteFunc(slices.Clone(fields), func(f Field) bool { return len(f.Key) > MaxKeyBytes })
		_ = c.clean(fields[:min(len(fields), MaxAttributes)]) // it refuses only long names
	}
	call.Attributes = c.attributes
	for _, text := range [...]*string{
		&call.Provider, &call.Vendor, &call.Operation, &call.Model, &call.RequestModel, &call.FinishReason, &call.ErrorType, &call.Prompt,
	} {
		*text = c.cleanString(*text, "", MaxNameBytes)
	}
	for _, id := range [...]*string{&call.ResponseID, &call.User, &call.Customer, &call.Conversation, &call.PromptVersion} {
		*id = c.cleanString(*id, "id", MaxNameBytes)
	}
	call.ErrorMessage = c.cleanString(call.ErrorMessage, "", MaxCallErrorBytes)
	call.Terms, call.Extra = slices.Clone(call.Terms), slices.Clone(call.Extra)
	for i := range call.Terms {
		call.Terms[i].Value = c.cleanString(call.Terms[i].Value, "", MaxNameBytes)
	}
	for i := range call.Extra {
		call.Extra[i].Model = c.cleanString(call.Extra[i].Model, "", MaxNameBytes)
	}
	if !b.originWritten {
		b.writeOrigin()
	}
	b.frame.AppendCall(call, b.numberNames())
}

// cleanString cleans text as the value of an attribute of this name, and cuts it at limit.
func (c *cleaner) cleanString(text, name string, limit int) string {
	if text == "" {
		return ""
	}
	start := len(c.scratch)
	c.scratch = append(c.scratch, text...)
	value := event.StringValue(validUTF8(c.scratch[start:]))
	c.name([]byte(name)).rule.Apply(&value, &c.scratch)
	if clean := cutAt(value.Text, limit); string(clean) != text {
		return string(clean)
	}
	return text
}

// bodyWriter is what a Batch keeps from one body to the next.
type bodyWriter struct {
	redactor redact.Bodies
	text     []byte
}

func (w *bodyWriter) size() int { return w.redactor.Size() + cap(w.text) }

// addBody stores body under the service and environment of origin.
func (b *Batch) addBody(body event.Body, origin *event.Origin) {
	w := &b.bodies
	w.text = w.text[:0]
	for _, part := range [...]*[]byte{&body.Request, &body.Response} {
		var cut bool
		start := len(w.text)
		w.text, cut = w.redactor.Append(w.text, validUTF8(*part), MaxCallBodyBytes)
		*part, body.Cut = w.text[start:], body.Cut || cut
	}
	b.origin = event.Origin{Service: origin.Service, Environment: origin.Environment}
	b.writeOrigin()
	b.frame.AppendBody(&body)
}
