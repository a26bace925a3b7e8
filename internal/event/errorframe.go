package event

import "encoding/binary"

// Flags of an error.
const (
	hasStackText = 1 << iota
	hasRecurring
)

// The flags of an exception.
const (
	isSynthetic = 1 << iota
	isUnhandled
)

// AppendError adds a record. keys are the distinct numbers that Key gave for its attributes, in order.
func (w *FrameWriter) AppendError(e *Error, keys []KeyID) {
	b, flagsAt := w.beginRecord(e.Time)
	if e.AtArrival {
		b[flagsAt] |= isAtArrival
	}
	if IsFailure(string(e.Level)) {
		b[flagsAt] |= isFailure
	}
	b = append(append(append(b, e.ID[:]...), e.TraceID[:]...), e.SpanID[:]...)
	b = appendText(appendText(appendText(b, e.Level), e.Release), e.User)

	b = append(b, 0, 0, 0, 0)
	start := len(b)
	b = AppendFault(b, &e.Fault)
	binary.LittleEndian.PutUint32(b[start-4:], uint32(len(b)-start))

	if b = appendText(b, e.Details); len(e.StackText) > 0 {
		b[flagsAt] |= hasStackText
		b = appendText(b, e.StackText)
	}
	if len(e.Recurring) > 0 {
		b[flagsAt] |= hasRecurring
		b = binary.AppendUvarint(b, uint64(len(e.Recurring)))
		for _, stretch := range e.Recurring {
			b = appendText(b, stretch)
		}
	}
	w.endRecord(b, flagsAt, e.Attributes, keys)
}

// AppendFault appends the encoding that ParseFault reads. Tables store it too.
func AppendFault(b []byte, f *Fault) []byte {
	b = appendStrings(b, f.Platform, f.Message, f.Template, f.Transaction)
	b = appendStrings(binary.AppendUvarint(b, uint64(len(f.Fingerprint))), f.Fingerprint...)
	b = binary.AppendUvarint(appendStack(b, f.Frames), uint64(len(f.Exceptions)))
	for i := range f.Exceptions {
		e := &f.Exceptions[i]
		var flags byte
		if e.Synthetic {
			flags |= isSynthetic
		}
		if e.Unhandled {
			flags |= isUnhandled
		}
		b = appendStack(appendStrings(append(b, flags), e.Type, e.Value, e.Module), e.Frames)
	}
	return b
}

func appendStack(b []byte, frames []StackFrame) []byte {
	b = binary.AppendUvarint(b, uint64(len(frames)))
	for i := range frames {
		f := &frames[i]
		b = appendStrings(b, f.Function, f.Module, f.Package, f.Filename, f.Path, f.Source, f.DebugID)
		b = binary.AppendUvarint(binary.AppendUvarint(b, uint64(max(f.Line, 0))), uint64(max(f.Column, 0)))
		b = append(b, byte(f.InApp))
	}
	return b
}

func appendStrings(b []byte, texts ...string) []byte {
	for _, text := range texts {
		b = append(binary.AppendUvarint(b, uint64(len(text))), text...)
	}
	return b
}

// ErrorID reads no more of an error than what it returns, the second of which is its AtArrival.
func (f *Frame) ErrorID(record Record) (id [16]byte, atArrival bool) {
	r := f.body(record)
	flags := r.take(1)[0]
	return [16]byte(r.take(16)), flags&isAtArrival != 0
}

// DecodeError fills e, reusing its Attributes, and appends the numbers of their names to keys.
// The Fault is the caller's to keep and to change; the byte slices are borrowed from the frame.
func (f *Frame) DecodeError(record Record, e *Error, keys []KeyID) (_ []KeyID, err error) {
	r := f.body(record)
	*e = Error{Time: record.Time, Attributes: e.Attributes[:0]}
	flags := r.take(1)[0]
	e.AtArrival = flags&isAtArrival != 0
	e.ID, e.TraceID, e.SpanID = [16]byte(r.take(16)), [16]byte(r.take(16)), [8]byte(r.take(8))
	e.Level, e.Release, e.User = r.text(), r.text(), r.text()

	if e.Fault, err = ParseFault(r.sized(uint64(binary.LittleEndian.Uint32(r.take(4))))); err != nil {
		return keys, err
	}
	if e.Details = r.text(); flags&hasStackText != 0 {
		e.StackText = r.text()
	}
	if flags&hasRecurring != 0 {
		e.Recurring = readList[[]byte](&r, 1)
		for i := range e.Recurring {
			e.Recurring[i] = r.text()
		}
	}
	e.Attributes, keys, err = f.readAttributes(&r, e.Attributes, keys)
	return keys, err
}

// ParseFault reads what AppendFault wrote, and keeps none of encoded.
func ParseFault(encoded []byte) (f Fault, err error) {
	r := newStringReader(encoded)
	r.fault(&f)
	return f, r.err
}

// stringReader cuts all of its strings from one copy of the bytes.
type stringReader struct {
	frameReader
	whole string
}

func newStringReader(encoded []byte) *stringReader {
	return &stringReader{frameReader{rest: encoded}, string(encoded)}
}

func (r *stringReader) string() string {
	size := len(r.text())
	end := len(r.whole) - len(r.rest)
	return r.whole[end-size : end]
}

// readList returns room for a list whose items take at least leastBytes each, or nil if it is empty.
func readList[Item any](r *frameReader, leastBytes int) []Item {
	count := r.uvarint()
	if count > uint64(len(r.rest)/leastBytes) {
		r.fail()
	}
	if count == 0 || r.err != nil {
		return nil
	}
	return make([]Item, count)
}

func (r *stringReader) fault(f *Fault) {
	f.Platform, f.Message, f.Template, f.Transaction = r.string(), r.string(), r.string(), r.string()
	f.Fingerprint = readList[string](&r.frameReader, 1)
	for i := range f.Fingerprint {
		f.Fingerprint[i] = r.string()
	}
	f.Frames = r.stack()
	f.Exceptions = readList[Exception](&r.frameReader, 5)
	for i := range f.Exceptions {
		e, flags := &f.Exceptions[i], r.take(1)[0]
		e.Synthetic, e.Unhandled = flags&isSynthetic != 0, flags&isUnhandled != 0
		e.Type, e.Value, e.Module = r.string(), r.string(), r.string()
		e.Frames = r.stack()
	}
}

func (r *stringReader) stack() []StackFrame {
	frames := readList[StackFrame](&r.frameReader, 10)
	for i := range frames {
		f := &frames[i]
		f.Function, f.Module, f.Package, f.Filename = r.string(), r.string(), r.string(), r.string()
		f.Path, f.Source, f.DebugID = r.string(), r.string(), r.string()
		f.Line, f.Column = int(r.uvarint()), int(r.uvarint())
		if f.InApp = Belonging(r.take(1)[0]); f.InApp > OfVendor {
			r.fail()
		}
	}
	return frames
}
