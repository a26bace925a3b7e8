package event

import "fmt"

// Copy appends a record of another frame, with only the names, origin and source that the record itself has.
// After an error the frame must be given up.
func (w *FrameWriter) Copy(signal Signal, from *Frame, record Record) (err error) {
	w.SetOrigin(&from.Origins[record.Origin])
	w.SetSource(from.Source(record))
	switch signal {
	case Logs:
		var log Log
		_, err = from.DecodeLog(record, &log, nil)
		w.AppendLog(&log, w.Keys(log.Attributes))
	case Spans:
		var span Span
		_, err = from.DecodeSpan(record, &span, nil)
		w.AppendSpan(&span, w.Keys(span.Attributes))
	case Errors:
		var e Error
		_, err = from.DecodeError(record, &e, nil)
		w.AppendError(&e, w.Keys(e.Attributes))
	case Calls:
		var call Call
		_, err = from.DecodeCall(record, &call, nil)
		w.AppendCall(&call, w.Keys(call.Attributes))
	case Bodies:
		var body Body
		body, err = from.DecodeBody(record)
		w.AppendBody(&body)
	case Activities:
		var a Activity
		err = from.DecodeActivity(record, &a)
		w.AppendActivity(&a)
	default:
		err = fmt.Errorf("a frame of %s has no records to copy", signal)
	}
	return err
}
