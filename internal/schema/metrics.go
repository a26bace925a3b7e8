package schema

import (
	"fmt"
	"slices"

	"github.com/plimsoll/plimsoll/internal/event"
)

// The columns of the tables of metrics.
var (
	// MetricID, Target and SeriesHash are an event.SeriesID.
	MetricID   = Column{Name: "metric", Type: "UInt32", Codec: quick}
	Target     = Column{Name: "target", Type: "UInt16", Codec: quick}
	SeriesHash = Column{Name: "series", Type: "UInt64"}
	// Millisecond counts from Minute, which in samples and series is the first of an hour.
	Millisecond = Column{Name: "millisecond", Type: "UInt32", Codec: "Delta, " + small}
	// DeltaID is an event.Sample's Delta.
	DeltaID = Column{Name: "delta", Type: "UInt32"}
	// ValueBits is the bits of a value, or of a native histogram's count. Of two samples of one time, the greater stays.
	ValueBits       = Column{Name: "bits", Type: "UInt64", Codec: "Delta, T64, " + small}
	NativeHistogram = Column{Name: "histogram", Type: "String"}
	SampleValue     = Column{Name: "value", Type: "Float64", Computed: "reinterpretAsFloat64(bits)"}
	SampleTime      = Column{Name: Time.Name, Type: "DateTime64(3, 'UTC')", Computed: "fromUnixTimestamp64Milli(" + SampleMillis + ", 'UTC')"}

	MetricName = Column{Name: "name", Type: dictionary}
	// LabelNames are in order, and do not include that of MetricName.
	LabelNames   = Column{Name: "label_names", Type: "Array(" + dictionary + ")"}
	LabelValues  = Column{Name: "label_values", Type: "Array(" + dictionary + ")"}
	SeriesLabels = Column{Name: "labels", Type: "Map(String, String)", Computed: "mapFromArrays(label_names, label_values)"}

	MetricType = Column{Name: "type", Type: dictionary}
	MetricUnit = Column{Name: "unit", Type: dictionary}
	MetricHelp = Column{Name: "help", Type: "String"}
	// Described is when metadata was loaded, in nanoseconds.
	Described = Column{Name: "described", Type: "UInt64"}
)

// SampleMillis is SQL for a sample's time in milliseconds since the Unix epoch.
const SampleMillis = "toInt64(minute) * 1000 + millisecond"

var seriesColumns = []Column{Project, RetentionClass, MetricID, Minute, Target, SeriesHash, Service}

// MetricSamples holds the values of every series. Rows of one sort key are copies of one sample, until they are merged.
var MetricSamples = &Table{
	Name: "metric_samples", Signal: event.Metrics, SortKey: "project, metric, minute, target, series, millisecond, delta",
	Columns: slices.Concat(seriesColumns, []Column{Millisecond, DeltaID, ValueBits, NativeHistogram, SampleValue, SampleTime}),
}

// MetricSeries has a row for each series and day, once merged. Its Minute is the last hour of that day with a sample.
var MetricSeries = &Table{
	Name: "metric_series", Signal: event.Metrics, SortKey: "project, metric, target, series",
	Columns: slices.Concat(seriesColumns, []Column{Environment, MetricName, LabelNames, LabelValues, SeriesLabels}),
}

// MetricMetadata has a row for each family of metrics and day on which it was described, once merged.
var MetricMetadata = &Table{
	Name: "metric_metadata", Signal: event.Metrics, SortKey: "project, name",
	Columns: []Column{Project, RetentionClass, Minute, Described, MetricName, MetricType, MetricUnit, MetricHelp},
}

// The reasons for these settings are in docs/storage.md.
func createMetricTables() []string {
	const template = `CREATE TABLE IF NOT EXISTS %s (
	%s
) ENGINE = ReplacingMergeTree(%s)
PARTITION BY (toDate(minute), retention_class)
ORDER BY (%s)
SETTINGS %s, index_granularity = %d, merge_selector_base = 10,
	%s`
	create := func(t *Table, version Column, granule int) string {
		return fmt.Sprintf(template, t.Name, definitions(t.Columns), version.Name, t.SortKey, DurableSettings, granule, leanSettings)
	}
	return []string{create(MetricSamples, ValueBits, 8192), create(MetricSeries, Minute, 1024), create(MetricMetadata, Described, 8192)}
}
