package event

// The flags of a log record.
const (
	hasTraceID = 1 << iota
	hasSpanID
	hasSeverity
)

// AppendLog adds a record. keys are the distinct numbers that Key gave for its attributes, in order.
func (w *FrameWriter) AppendLog(log *Log, keys []KeyID) {
	b, flagsAt := w.beginRecord(log.Time)
	if log.TraceID != [16]byte{} {
		b = append(b, log.TraceID[:]...)
		b[flagsAt] |= hasTraceID
	}
	if log.SpanID != [8]byte{} {
		b = append(b, log.SpanID[:]...)
		b[flagsAt] |= hasSpanID
	}
	if log.SeverityNumber != 0 || len(log.SeverityText) > 0 {
		b = appendText(append(b, log.SeverityNumber), log.SeverityText)
		b[flagsAt] |= hasSeverity
	}
	if IsFailure(string(log.Level)) {
		b[flagsAt] |= isFailure
	}
	w.endRecord(appendText(appendText(b, log.Level), log.Message), flagsAt, log.Attributes, keys)
}

// DecodeLog fills log, reusing its Attributes, and appends the numbers of their names to keys.
func (f *Frame) DecodeLog(record Record, log *Log, keys []KeyID) (_ []KeyID, err error) {
	r := f.body(record)
	*log = Log{Time: record.Time, Attributes: log.Attributes[:0]}
	flags := r.take(1)[0]
	if flags&hasTraceID != 0 {
		log.TraceID = [16]byte(r.take(16))
	}
	if flags&hasSpanID != 0 {
		log.SpanID = [8]byte(r.take(8))
	}
	if flags&hasSeverity != 0 {
		log.SeverityNumber, log.SeverityText = r.take(1)[0], r.text()
	}
	log.Level, log.Message = r.text(), r.text()
	log.Attributes, keys, err = f.readAttributes(&r, log.Attributes, keys)
	return keys, err
}
