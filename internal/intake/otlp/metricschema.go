package otlp

// The fields that are read from opentelemetry/proto/metrics/v1.
const (
	metricName        = 1<<3 | delimited
	metricDescription = 2<<3 | delimited
	metricUnit        = 3<<3 | delimited
	metricGauge       = 5<<3 | delimited
	metricSum         = 7<<3 | delimited
	metricHistogram   = 9<<3 | delimited
	metricExponential = 10<<3 | delimited
	metricSummary     = 11<<3 | delimited

	dataPoints      = 1<<3 | delimited
	dataTemporality = 2<<3 | varint
	dataMonotonic   = 3<<3 | varint

	pointStart = 2<<3 | fixed64
	pointTime  = 3<<3 | fixed64
	pointCount = 4<<3 | fixed64
	pointSum   = 5<<3 | fixed64

	numberDouble     = 4<<3 | fixed64
	numberExemplars  = 5<<3 | delimited
	numberInt        = 6<<3 | fixed64
	numberAttributes = 7<<3 | delimited
	numberFlags      = 8<<3 | varint

	histogramCounts     = 6<<3 | fixed64
	histogramBounds     = 7<<3 | fixed64
	histogramExemplars  = 8<<3 | delimited
	histogramAttributes = 9<<3 | delimited
	histogramFlags      = 10<<3 | varint

	exponentialAttributes    = 1<<3 | delimited
	exponentialScale         = 6<<3 | varint
	exponentialZeroCount     = 7<<3 | fixed64
	exponentialPositive      = 8<<3 | delimited
	exponentialNegative      = 9<<3 | delimited
	exponentialFlags         = 10<<3 | varint
	exponentialExemplars     = 11<<3 | delimited
	exponentialZeroThreshold = 14<<3 | fixed64
	bucketsOffset            = 1<<3 | varint
	bucketsCounts            = 2<<3 | varint

	summaryQuantiles = 6<<3 | delimited
	quantileRank     = 1<<3 | fixed64
	quantileValue    = 2<<3 | fixed64
)

var (
	numberLayout      = pointLayout{numberPointKind, numberAttributes, numberFlags, numberExemplars}
	histogramLayout   = pointLayout{histogramPointKind, histogramAttributes, histogramFlags, histogramExemplars}
	exponentialLayout = pointLayout{exponentialPointKind, exponentialAttributes, exponentialFlags, exponentialExemplars}
	summaryLayout     = pointLayout{summaryPointKind, numberAttributes, numberFlags, 0}
)
