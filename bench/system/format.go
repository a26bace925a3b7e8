package system

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"

	logspb "go.opentelemetry.io/proto/otlp/collector/logs/v1"
	tracepb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/plimsoll/plimsoll/bench/corpus"
)

// The protocols that rows can be sent in.
const (
	OTLP      = "otlp"
	Bulk      = "bulk"
	JSONLines = "jsonlines"
	Spans     = "spans"    // as OTLP
	Errors    = "errors"   // as Sentry's envelopes
	LLM       = "llm"      // calls, through the proxy
	Calls     = "calls"    // of LLMs, as spans
	Activity  = "activity" // as JSON lines
	Metrics   = "metrics"  // as remote write 1.0
)

// Format is how rows are sent.
type Format struct {
	Protocol string
	Shipper  corpus.Shipper // none for OTLP
	Gzip     bool
	// Uncached leaves Plimsoll no memory for recent samples, so that it answers from ClickHouse.
	Uncached bool
}

func (f Format) String() string {
	text := f.Protocol
	if f.Shipper != "" {
		text += " from " + string(f.Shipper)
	}
	if f.Gzip {
		text += ", gzipped"
	}
	return text
}

// Takes reports whether the named system is measured with this format.
func (f Format) Takes(name string) bool {
	if f.Protocol == Metrics || name == Prometheus {
		return f.Protocol == Metrics && (name == Plimsoll || name == Prometheus)
	}
	if f.Protocol == Spans {
		return name == Plimsoll || name == Collector
	}
	return (name != Collector || f.Protocol == OTLP) && (name != OpenSearch || f.Protocol == Bulk)
}

// Encode returns the body of a request, and its size before compression.
func (f Format) Encode(request corpus.Request) (body []byte, size int) {
	switch f.Protocol {
	case Bulk:
		body = request.Bulk(f.Shipper)
	case JSONLines:
		body = request.JSONLines(f.Shipper)
	default:
		body = request.OTLP()
	}
	if !f.Gzip {
		body = slices.Clone(body) // without its spare room
	}
	return f.Compress(body), len(body)
}

// Compress returns a body as it is sent.
func (f Format) Compress(body []byte) []byte {
	if !f.Gzip {
		return body
	}
	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	_, _ = writer.Write(body) // a buffer takes everything
	_ = writer.Close()
	return compressed.Bytes()
}

// signal is OTLP's name for what is sent.
func (f Format) signal() string {
	if f.Protocol == Spans {
		return "traces"
	}
	return "logs"
}

func (f Format) header() http.Header {
	header := http.Header{"Content-Type": {"application/x-ndjson"}}
	if f.Protocol == OTLP || f.Protocol == Spans || f.Protocol == Calls {
		header.Set("Content-Type", "application/x-protobuf")
	}
	if f.Protocol == Metrics {
		return http.Header{"Content-Type": {"application/x-protobuf"}, "Content-Encoding": {"snappy"}, "X-Prometheus-Remote-Write-Version": {"0.1.0"}}
	}
	if f.Protocol == Errors {
		header.Set("Content-Type", "application/x-sentry-envelope")
	}
	if f.Gzip {
		header.Set("Content-Encoding", "gzip")
	}
	return header
}

// checkReply fails if the acknowledgement says that any row was refused.
func (f Format) checkReply(reply []byte) error {
	refused := false
	var err error
	switch {
	case len(reply) == 0:
	case f.Protocol == Bulk:
		refused = !bytes.Contains(reply[:min(len(reply), 64)], []byte(`"errors":false`))
	case f.Protocol == Errors:
		refused = !bytes.Contains(reply, []byte(`"id"`))
	case f.Protocol == JSONLines, f.Protocol == Activity:
		var receipt struct{ Refused int }
		err = json.Unmarshal(reply, &receipt)
		refused = receipt.Refused > 0
	case f.Protocol == Spans || f.Protocol == Calls:
		var response tracepb.ExportTraceServiceResponse
		err = proto.Unmarshal(reply, &response)
		refused = response.GetPartialSuccess().GetRejectedSpans() > 0
	default:
		var response logspb.ExportLogsServiceResponse
		err = proto.Unmarshal(reply, &response)
		refused = response.GetPartialSuccess().GetRejectedLogRecords() > 0
	}
	if refused {
		err = errors.New("rows were refused")
	}
	if err != nil {
		return fmt.Errorf("the acknowledgement %.500q: %w", reply, err)
	}
	return nil
}
