package event

import "encoding/binary"

// The flags of a call or a body, besides isAtArrival and isFailure.
const (
	isStreamed = 1
	isCut      = 1
)

func (c *Call) texts() [14]*string {
	return [...]*string{
		&c.Provider, &c.Vendor, &c.Operation, &c.Model, &c.RequestModel, &c.ResponseID, &c.FinishReason, &c.ErrorType, &c.ErrorMessage,
		&c.User, &c.Customer, &c.Conversation, &c.Prompt, &c.PromptVersion,
	}
}

func flagIf(set bool, flag byte) byte {
	if set {
		return flag
	}
	return 0
}

func appendCounts(b []byte, counts ...int64) []byte {
	for _, count := range counts {
		b = binary.AppendUvarint(b, uint64(max(count, 0)))
	}
	return b
}

// AppendCall adds a record. keys are the distinct numbers that Key gave for its attributes, in order.
func (w *FrameWriter) AppendCall(c *Call, keys []KeyID) {
	b, flagsAt := w.beginRecord(c.Time)
	b[flagsAt] = flagIf(c.Streamed, isStreamed) | flagIf(c.AtArrival, isAtArrival) | flagIf(c.Status.IsFailure(), isFailure)
	b = append(append(append(append(b, c.ID[:]...), c.TraceID[:]...), c.SpanID[:]...), c.ParentID[:]...)
	b = append(b, byte(c.Witness), byte(c.Status), 0, 0, 0, 0)
	start := len(b)
	b = appendCounts(b, c.Duration, c.FirstToken, c.Key, int64(c.HTTPStatus))
	for _, text := range c.texts() {
		b = appendStrings(b, *text)
	}
	b = AppendUsage(b, &c.Usage)
	binary.LittleEndian.PutUint32(b[start-4:], uint32(len(b)-start))
	w.endRecord(b, flagsAt, c.Attributes, keys)
}

// AppendUsage appends the encoding that ParseUsage reads.
func AppendUsage(b []byte, u *Usage) []byte {
	b = appendCounts(appendTokens(append(b, byte(u.Basis)), &u.Tokens), int64(len(u.Terms)))
	for _, term := range u.Terms {
		b = appendStrings(b, term.Name, term.Value)
	}
	b = appendCounts(b, int64(len(u.Extra)))
	for i := range u.Extra {
		b = appendTokens(appendStrings(b, u.Extra[i].Model), &u.Extra[i].Tokens)
	}
	return b
}

func appendTokens(b []byte, t *Tokens) []byte {
	b = appendCounts(append(b, flagIf(t.HasReasoning, 1)), t.Input, t.CacheRead, t.CacheWrite, t.Output, t.Reasoning, int64(len(t.Details)))
	for _, detail := range t.Details {
		b = appendCounts(appendStrings(b, detail.Name), detail.Count)
	}
	return b
}

// CallID reads no more of a call than what it returns, the second of which is its AtArrival.
func (f *Frame) CallID(record Record) (id [16]byte, atArrival bool) { return f.ErrorID(record) }

// DecodeCall fills c, reusing its Attributes, and appends the numbers of their names to keys.
// Only the attributes are borrowed from the frame.
func (f *Frame) DecodeCall(record Record, c *Call, keys []KeyID) (_ []KeyID, err error) {
	r := f.body(record)
	flags := r.take(1)[0]
	*c = Call{Time: record.Time, Streamed: flags&isStreamed != 0, AtArrival: flags&isAtArrival != 0, Attributes: c.Attributes[:0]}
	c.ID, c.TraceID, c.SpanID, c.ParentID = [16]byte(r.take(16)), [16]byte(r.take(16)), [8]byte(r.take(8)), [8]byte(r.take(8))
	c.Witness, c.Status = Witness(r.take(1)[0]), CallStatus(r.take(1)[0])

	facts := newStringReader(r.sized(uint64(binary.LittleEndian.Uint32(r.take(4)))))
	c.Duration, c.FirstToken, c.Key, c.HTTPStatus = facts.count(), facts.count(), facts.count(), int(facts.count())
	for _, text := range c.texts() {
		*text = facts.string()
	}
	if facts.usage(&c.Usage); facts.err != nil || c.Witness > ByEnclosingSpan || c.Status > CallRefused {
		return keys, ErrMalformedFrame
	}
	c.Attributes, keys, err = f.readAttributes(&r, c.Attributes, keys)
	return keys, err
}

// ParseUsage reads what AppendUsage wrote, and keeps none of encoded.
func ParseUsage(encoded []byte) (u Usage, err error) {
	r := newStringReader(encoded)
	r.usage(&u)
	return u, r.err
}

func (r *stringReader) count() int64 { return int64(r.uvarint()) }

func (r *stringReader) usage(u *Usage) {
	if u.Basis = UsageBasis(r.take(1)[0]); u.Basis > Estimated {
		r.fail()
	}
	r.tokens(&u.Tokens)
	u.Terms = readList[Term](&r.frameReader, 2)
	for i := range u.Terms {
		u.Terms[i] = Term{r.string(), r.string()}
	}
	u.Extra = readList[Portion](&r.frameReader, 8)
	for i := range u.Extra {
		u.Extra[i].Model = r.string()
		r.tokens(&u.Extra[i].Tokens)
	}
}

func (r *stringReader) tokens(t *Tokens) {
	t.HasReasoning = r.take(1)[0] != 0
	t.Input, t.CacheRead, t.CacheWrite, t.Output, t.Reasoning = r.count(), r.count(), r.count(), r.count(), r.count()
	t.Details = readList[Count](&r.frameReader, 2)
	for i := range t.Details {
		t.Details[i] = Count{r.string(), r.count()}
	}
}

// AppendBody adds a record.
func (w *FrameWriter) AppendBody(body *Body) {
	b, flagsAt := w.beginRecord(body.Time)
	b[flagsAt] = flagIf(body.Cut, isCut)
	b = appendStrings(append(b, body.Call[:]...), body.Dialect)
	w.endRecord(appendText(appendText(b, body.Request), body.Response), flagsAt, nil, nil)
}

// DecodeBody returns a record whose byte slices are borrowed from the frame.
func (f *Frame) DecodeBody(record Record) (Body, error) {
	r := f.body(record)
	body := Body{Time: record.Time, Cut: r.take(1)[0]&isCut != 0}
	body.Call, body.Dialect, body.Request, body.Response = [16]byte(r.take(16)), string(r.text()), r.text(), r.text()
	return body, r.err
}
