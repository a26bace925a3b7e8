// Package loki receives logs through Loki's push API, as JSON or as protobuf in snappy.
package loki

import (
	"fmt"
	"net/http"
	"strings"
	"sync"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/intake"
)

// Register serves POST /loki/api/v1/push on mux.
func Register(mux *http.ServeMux, gate *intake.Gate) {
	known := new(knownStreams)
	decoders := &sync.Pool{New: func() any { return &decoder{known: known} }}
	mux.HandleFunc("POST /loki/api/v1/push", func(w http.ResponseWriter, r *http.Request) {
		read, isJSON := (*decoder).protobuf, intake.MediaType(r) == "application/json"
		if isJSON {
			read = (*decoder).json
		}
		compression := intake.Compression{RawDeflate: true, Snappy: !isJSON || strings.EqualFold(r.Header.Get("Content-Encoding"), "snappy")}
		receipt, refusal := gate.HTTP(w, r, event.Logs, compression, func(batch *intake.Batch, body []byte) *intake.Refusal {
			d := decoders.Get().(*decoder)
			d.batch, d.position = batch, 0
			refusal := read(d, body)
			if d.release() {
				decoders.Put(d)
			}
			return refusal
		})
		reply(w, receipt, refusal)
	})
}

// reply gives errors as one line of text, which is what clients log. Once anything is stored it reports
// a success, since some clients send the whole request again after any failure.
func reply(w http.ResponseWriter, receipt intake.Receipt, refusal *intake.Refusal) {
	switch {
	case refusal == intake.ErrBadSnappy:
		http.Error(w, refusal.Reason+": "+refusal.Detail+"; JSON needs Content-Type: application/json", refusal.Status)
	case refusal != nil:
		http.Error(w, refusal.Reason+": "+refusal.Detail, refusal.Status)
	case receipt.Accepted == 0 && receipt.Refused > 0:
		first := receipt.Refusals[0]
		http.Error(w, fmt.Sprintf("%s: no entry was stored; entry %d: %s", first.Reason, first.Position, first.Detail), http.StatusBadRequest)
	default:
		w.WriteHeader(http.StatusNoContent)
	}
}
