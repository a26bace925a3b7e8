// Package remotewrite receives metrics through Prometheus's remote write, versions 1.0 and 2.0.
package remotewrite

import (
	"fmt"
	"mime"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/intake"
)

const path = "/prometheus/api/v1/write"

var errContentType = intake.Unsupported("Content-Type must be application/x-protobuf, with ;proto=io.prometheus.write.v2.Request for remote write 2.0")

// Register serves remote write on mux.
func Register(mux *http.ServeMux, gate *intake.Gate) {
	mux.HandleFunc("POST "+path, func(w http.ResponseWriter, r *http.Request) {
		var d decoder
		// vmagent sends zstd in place of snappy.
		compression := intake.Compression{Snappy: !strings.EqualFold(r.Header.Get("Content-Encoding"), "zstd")}
		receipt, refusal := gate.HTTP(w, r, event.Metrics, compression, d.of(r.Header.Get("Content-Type")))
		if refusal != nil {
			refuse(w, refusal)
			return
		}
		w.Header().Set("X-Prometheus-Remote-Write-Samples-Written", strconv.Itoa(receipt.Accepted-d.histogramsWritten))
		w.Header().Set("X-Prometheus-Remote-Write-Histograms-Written", strconv.Itoa(d.histogramsWritten))
		w.Header().Set("X-Prometheus-Remote-Write-Exemplars-Written", "0")
		if receipt.Refused > 0 {
			http.Error(w, explain(receipt), http.StatusBadRequest) // which no sender retries, and each logs
			return
		}
		w.WriteHeader(http.StatusNoContent)
	})
	// Vector's health check.
	mux.HandleFunc("GET "+path, func(w http.ResponseWriter, r *http.Request) {
		if refusal := gate.CheckKey(r); refusal != nil {
			refuse(w, refusal)
		}
	})
}

// of returns the decoder for a Content-Type.
func (d *decoder) of(contentType string) intake.Decoder {
	mediaType, parameters, err := mime.ParseMediaType(contentType)
	if contentType == "" || err == nil && mediaType == "application/x-protobuf" {
		switch parameters["proto"] {
		case "", "prometheus.WriteRequest":
			return (&version1{decoder: d}).decode
		case "io.prometheus.write.v2.Request":
			return (&version2{decoder: d}).decode
		}
	}
	return func(*intake.Batch, []byte) *intake.Refusal { return errContentType }
}

func refuse(w http.ResponseWriter, refusal *intake.Refusal) {
	status := refusal.Status
	if refusal.Passing() {
		status = http.StatusServiceUnavailable // Prometheus drops what is answered with 429
	}
	http.Error(w, refusal.Reason+": "+refusal.Detail, status)
}

// explain gives the first refusal of each reason, on the one line that Prometheus logs.
func explain(receipt intake.Receipt) string {
	parts := []string{fmt.Sprintf("%d samples were refused and %d stored", receipt.Refused, receipt.Accepted)}
	var reasons []string
	for _, refusal := range receipt.Refusals {
		if !slices.Contains(reasons, refusal.Reason) {
			reasons = append(reasons, refusal.Reason)
			parts = append(parts, fmt.Sprintf("series %d: %s: %s", refusal.Position, refusal.Reason, refusal.Detail))
		}
	}
	return strings.Join(parts, ". ")
}
