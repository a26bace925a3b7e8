package event

import "time"

// The flags of an activity, besides isAtArrival and isFailure.
const (
	isMilestone      = 1
	hasLatency       = 1 << 5
	isOperatorsFault = 1 << 6
)

func (a *Activity) texts() [7]*[]byte {
	return [...]*[]byte{&a.ID, &a.Customer, &a.Type, &a.Category, &a.Message, &a.CorrelationID, (*[]byte)(&a.Context)}
}

// AppendActivity adds a record.
func (w *FrameWriter) AppendActivity(a *Activity) {
	b, flagsAt := w.beginRecord(a.Time)
	b[flagsAt] = flagIf(a.Milestone, isMilestone) | flagIf(a.AtArrival, isAtArrival) | flagIf(a.Outcome == ActivityFailed, isFailure) |
		flagIf(a.HasLatency, hasLatency) | flagIf(a.OperatorsFault, isOperatorsFault)
	for _, text := range a.texts() {
		b = appendText(b, *text)
	}
	b = appendCounts(append(append(b, byte(a.Outcome)), a.TraceID[:]...), a.Latency.Microseconds())
	for _, stage := range a.Stages {
		b = appendCounts(appendText(b, stage.Name), stage.Duration.Microseconds())
	}
	w.endRecord(b, flagsAt, nil, nil)
}

// ActivityKey reads no more of an activity than what it returns. The slices are borrowed from the frame.
func (f *Frame) ActivityKey(record Record) (id, customer []byte, atArrival bool) {
	r := f.body(record)
	flags := r.take(1)[0]
	return r.text(), r.text(), flags&isAtArrival != 0
}

// DecodeActivity fills a, reusing its Stages. The byte slices are borrowed from the frame.
func (f *Frame) DecodeActivity(record Record, a *Activity) error {
	r := f.body(record)
	flags := r.take(1)[0]
	*a = Activity{
		Time: record.Time, Stages: a.Stages[:0], Milestone: flags&isMilestone != 0, AtArrival: flags&isAtArrival != 0,
		HasLatency: flags&hasLatency != 0, OperatorsFault: flags&isOperatorsFault != 0,
	}
	for _, text := range a.texts() {
		*text = r.text()
	}
	a.Outcome, a.TraceID, a.Latency = ActivityOutcome(r.take(1)[0]), [16]byte(r.take(16)), r.microseconds()
	for len(r.rest) > 0 {
		a.Stages = append(a.Stages, Stage{r.text(), r.microseconds()})
	}
	if a.Outcome > ActivityInfo {
		return ErrMalformedFrame
	}
	return r.err
}

func (r *frameReader) microseconds() time.Duration {
	return time.Duration(r.uvarint()) * time.Microsecond
}
