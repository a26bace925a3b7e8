package corpus

import "github.com/VictoriaMetrics/easyproto"

// OTLP encodes the request as an ExportLogsServiceRequest, with the field numbers of OTLP's logs.proto.
func (r Request) OTLP() []byte {
	var marshaler easyproto.Marshaler
	request := marshaler.MessageMarshaler()
	var scopeLogs *easyproto.MessageMarshaler
	for i := range r {
		if i == 0 || r[i].Pod != r[i-1].Pod {
			resourceLogs := request.AppendMessage(1)
			appendAttributes(resourceLogs.AppendMessage(1), 1, r[i].Pod.Resource)
			scopeLogs = resourceLogs.AppendMessage(2)
		}
		appendRecord(scopeLogs.AppendMessage(2), &r[i])
	}
	return marshaler.Marshal(nil)
}

func appendRecord(record *easyproto.MessageMarshaler, row *Row) {
	record.AppendFixed64(1, uint64(row.Time))
	record.AppendInt32(2, row.Level.number())
	record.AppendString(3, string(row.Level))
	record.AppendMessage(5).AppendString(1, row.Message)
	appendAttributes(record, 6, row.Attributes)
	if row.TraceID != [16]byte{} {
		record.AppendBytes(9, row.TraceID[:])
		record.AppendBytes(10, row.SpanID[:])
	}
}

func appendAttributes(message *easyproto.MessageMarshaler, field uint32, attributes []Attribute) {
	for _, attribute := range attributes {
		pair := message.AppendMessage(field)
		pair.AppendString(1, attribute.Key)
		anyValue := pair.AppendMessage(2)
		switch value := attribute.Value.(type) {
		case string:
			anyValue.AppendString(1, value)
		case bool:
			anyValue.AppendBool(2, value)
		case int64:
			anyValue.AppendInt64(3, value)
		case float64:
			anyValue.AppendDouble(4, value)
		}
	}
}

func (l Level) number() int32 {
	switch l {
	case Debug:
		return 5
	case Warn:
		return 13
	case Error:
		return 17
	default:
		return 9
	}
}
