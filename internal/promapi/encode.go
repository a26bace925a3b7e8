package promapi

import (
	"encoding/json"
	"io"
	"math"
	"net/http"
	"strconv"
	"sync"

	"github.com/prometheus/prometheus/model/histogram"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql"
	"github.com/prometheus/prometheus/promql/parser"

	"github.com/plimsoll/plimsoll/internal/event"
)

// reply is a successful answer, to be written once.
type reply struct {
	data            func(*encoder)
	warnings, infos []string
}

// replyWith is for data that is small, and of types that encoding/json always takes.
func replyWith(data any) reply {
	return reply{data: func(out *encoder) {
		encoded, _ := json.Marshal(data)
		out.buffer = append(out.buffer, encoded...)
	}}
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // fails only when the caller has left
}

func (r reply) writeTo(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json")
	out := encoders.Get().(*encoder)
	out.writer = w
	out.raw(`{"status":"success","data":`)
	r.data(out)
	member(out, `,"warnings":`, r.warnings, out.text)
	member(out, `,"infos":`, r.infos, out.text)
	out.raw("}")
	out.flush()
	out.writer = nil
	encoders.Put(out)
}

const flushBytes = 64 << 10

var encoders = sync.Pool{New: func() any { return new(encoder) }}

// encoder writes Prometheus's JSON in pieces, since the text of a result is twice its size.
type encoder struct {
	writer io.Writer
	buffer []byte
}

func (e *encoder) flush() {
	_, _ = e.writer.Write(e.buffer) // fails only when the caller has left
	e.buffer = e.buffer[:0]
}

func (e *encoder) raw(text string) { e.buffer = append(e.buffer, text...) }

func (e *encoder) text(text string) { e.buffer = event.AppendJSONString(e.buffer, text) }

func list[Item any](e *encoder, items []Item, write func(Item)) {
	e.raw("[")
	for i, item := range items {
		if i > 0 {
			e.raw(",")
		}
		if write(item); len(e.buffer) >= flushBytes {
			e.flush()
		}
	}
	e.raw("]")
}

// member writes a list after its key, and neither if the list is empty.
func member[Item any](e *encoder, key string, items []Item, write func(Item)) {
	if len(items) > 0 {
		e.raw(key)
		list(e, items, write)
	}
}

func (e *encoder) labels(set labels.Labels) {
	e.raw("{")
	separator := ""
	set.Range(func(label labels.Label) {
		e.raw(separator)
		e.text(label.Name)
		e.raw(":")
		e.text(label.Value)
		separator = ","
	})
	e.raw("}")
}

func (e *encoder) result(value parser.Value) {
	e.raw(`{"resultType":"` + string(value.Type()) + `","result":`)
	switch value := value.(type) {
	case promql.String:
		e.beginPoint(value.T)
		e.text(value.V)
		e.raw("]")
	case promql.Scalar:
		e.floatPoint(promql.FPoint{T: value.T, F: value.V})
	case promql.Vector:
		list(e, value, e.sample)
	case promql.Matrix:
		list(e, value, e.series)
	}
	e.raw("}")
}

func (e *encoder) sample(sample promql.Sample) {
	e.raw(`{"metric":`)
	e.labels(sample.Metric)
	if sample.H == nil {
		e.raw(`,"value":`)
		e.floatPoint(promql.FPoint{T: sample.T, F: sample.F})
	} else {
		e.raw(`,"histogram":`)
		e.histogramPoint(promql.HPoint{T: sample.T, H: sample.H})
	}
	e.raw("}")
}

func (e *encoder) series(series promql.Series) {
	e.raw(`{"metric":`)
	e.labels(series.Metric)
	member(e, `,"values":`, series.Floats, e.floatPoint)
	member(e, `,"histograms":`, series.Histograms, e.histogramPoint)
	e.raw("}")
}

// beginPoint writes a time as seconds.
func (e *encoder) beginPoint(milliseconds int64) {
	e.raw("[")
	if milliseconds < 0 {
		e.raw("-")
		milliseconds = -milliseconds
	}
	e.buffer = strconv.AppendInt(e.buffer, milliseconds/1000, 10)
	if rest := milliseconds % 1000; rest != 0 {
		e.buffer = append(e.buffer, '.', byte('0'+rest/100), byte('0'+rest/10%10), byte('0'+rest%10))
	}
	e.raw(",")
}

func (e *encoder) floatPoint(point promql.FPoint) {
	e.beginPoint(point.T)
	e.number(point.F)
	e.raw("]")
}

// number writes a string, since JSON's numbers have no NaN and no infinity.
func (e *encoder) number(value float64) {
	e.raw(`"`)
	switch size := math.Abs(value); {
	case size >= 1 && size < 1<<53 && value == math.Trunc(value):
		e.buffer = strconv.AppendInt(e.buffer, int64(value), 10)
	case size != 0 && (size < 1e-6 || size >= 1e21):
		e.buffer = strconv.AppendFloat(e.buffer, value, 'e', -1, 64)
	default:
		e.buffer = strconv.AppendFloat(e.buffer, value, 'f', -1, 64)
	}
	e.raw(`"`)
}

func (e *encoder) histogramPoint(point promql.HPoint) {
	e.beginPoint(point.T)
	e.raw(`{"count":`)
	e.number(point.H.Count)
	e.raw(`,"sum":`)
	e.number(point.H.Sum)
	var filled []histogram.Bucket[float64]
	for buckets := point.H.AllBucketIterator(); buckets.Next(); {
		if bucket := buckets.At(); bucket.Count != 0 {
			filled = append(filled, bucket)
		}
	}
	member(e, `,"buckets":`, filled, e.bucket)
	e.raw("}]")
}

// bucket begins with Prometheus's code for which of the bounds belong to it.
func (e *encoder) bucket(bucket histogram.Bucket[float64]) {
	switch {
	case bucket.LowerInclusive && bucket.UpperInclusive:
		e.raw("[3")
	case bucket.LowerInclusive:
		e.raw("[1")
	case bucket.UpperInclusive:
		e.raw("[0")
	default:
		e.raw("[2")
	}
	for _, value := range [...]float64{bucket.Lower, bucket.Upper, bucket.Count} {
		e.raw(",")
		e.number(value)
	}
	e.raw("]")
}
