module github.com/plimsoll/plimsoll/bench

go 1.26.0

replace github.com/plimsoll/plimsoll => ../

require (
	github.com/VictoriaMetrics/easyproto v1.2.0
	go.opentelemetry.io/proto/otlp v1.11.1
	google.golang.org/protobuf v1.36.12
)
