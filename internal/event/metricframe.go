package event

import (
	"encoding/binary"
	"math"
)

// A frame of metrics has origins, and these in place of records.
const (
	entrySeries = iota + entrySource + 1
	entrySample
	entryDelta
	entryHistogram
	entryMetadata
)

// pointBytes is the size of a series' id and a time.
const pointBytes = 8 + 4 + 2 + 8

func (w *FrameWriter) beginPoint(kind byte, id SeriesID, time int64) []byte {
	b := binary.AppendUvarint(append(w.frame, kind), w.origin)
	b = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(b, id.Hash), id.Metric)
	return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint16(b, id.Target), uint64(time))
}

// AppendSeries adds a description under the current origin, whatever s.Origin is.
func (w *FrameWriter) AppendSeries(s *Series) {
	w.frame = appendText(w.beginPoint(entrySeries, s.ID, s.Hour), s.Labels)
}

// AppendSample adds a sample under the current origin, whatever s.Origin is.
func (w *FrameWriter) AppendSample(s *Sample) {
	var b []byte
	if s.Delta == 0 {
		b = w.beginPoint(entrySample, s.Series, s.Time)
	} else {
		b = binary.LittleEndian.AppendUint32(w.beginPoint(entryDelta, s.Series, s.Time), s.Delta)
	}
	w.frame = binary.LittleEndian.AppendUint64(b, math.Float64bits(s.Value))
}

// AppendHistogram adds a sample under the current origin, whatever s.Origin is.
func (w *FrameWriter) AppendHistogram(s *HistogramSample) {
	w.frame = appendText(binary.LittleEndian.AppendUint32(w.beginPoint(entryHistogram, s.Series, s.Time), s.Delta), s.Encoded)
}

// AppendMetadata adds m, which needs no origin.
func (w *FrameWriter) AppendMetadata(m *Metadata) {
	w.frame = append(w.frame, entryMetadata)
	for _, text := range [...][]byte{m.Name, m.Type, m.Unit, m.Help} {
		w.frame = appendText(w.frame, text)
	}
}

// MetricFrame is a decoded frame of Metrics, whose bytes it borrows. Each list is in the order of the frame.
type MetricFrame struct {
	RetentionDays int
	Origins       []Origin
	Series        []Series
	Samples       []Sample
	Histograms    []HistogramSample
	Metadata      []Metadata
}

// Parse decodes encoded, reusing the memory of f's lists.
func (f *MetricFrame) Parse(encoded []byte) error {
	r := frameReader{rest: encoded}
	days, err := r.head()
	if err != nil {
		return err
	}
	*f = MetricFrame{days, f.Origins[:0], f.Series[:0], f.Samples[:0], f.Histograms[:0], f.Metadata[:0]}
	for len(r.rest) > 0 {
		switch kind := r.take(1)[0]; kind {
		case entrySample, entryDelta:
			f.Samples = append(f.Samples, Sample{})
			s := &f.Samples[len(f.Samples)-1]
			f.readPoint(&r, s)
			if kind == entryDelta {
				s.Delta = binary.LittleEndian.Uint32(r.take(4))
			}
			s.Value = math.Float64frombits(binary.LittleEndian.Uint64(r.take(8)))
		case entryHistogram:
			var s HistogramSample
			f.readPoint(&r, &s.Sample)
			s.Delta, s.Encoded = binary.LittleEndian.Uint32(r.take(4)), r.text()
			f.Histograms = append(f.Histograms, s)
		case entrySeries:
			var s Sample
			f.readPoint(&r, &s)
			f.Series = append(f.Series, Series{ID: s.Series, Hour: s.Time, Origin: s.Origin, Labels: r.text()})
		case entryOrigin:
			f.Origins = append(f.Origins, Origin{r.text(), r.text(), r.text(), r.text()})
		case entryMetadata:
			f.Metadata = append(f.Metadata, Metadata{r.text(), r.text(), r.text(), r.text()})
		default:
			r.fail()
		}
	}
	return r.err
}

func (f *MetricFrame) readPoint(r *frameReader, s *Sample) {
	origin := r.uvarint()
	if origin >= uint64(len(f.Origins)) || len(r.rest) < pointBytes {
		r.fail()
		return
	}
	b := r.take(pointBytes)
	s.Origin, s.Series.Hash, s.Series.Metric = uint32(origin), binary.LittleEndian.Uint64(b), binary.LittleEndian.Uint32(b[8:])
	s.Series.Target, s.Time = binary.LittleEndian.Uint16(b[12:]), int64(binary.LittleEndian.Uint64(b[14:]))
}
