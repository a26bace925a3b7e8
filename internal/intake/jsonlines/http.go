// Package jsonlines receives logs as JSON lines, a JSON array, single objects or plain text, and activity as any but the last.
package jsonlines

import (
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/intake"
	"github.com/plimsoll/plimsoll/internal/intake/document"
)

// Register serves POST /ingest/logs and POST /ingest/activity on mux.
func Register(mux *http.ServeMux, gate *intake.Gate) {
	mux.Handle("POST /ingest/logs", handler(gate, event.Logs, func(reader *document.Reader, body []byte, mediaType string, defaults *document.Defaults) *intake.Refusal {
		if mediaType == document.RowsType {
			reader.AddRows(body, defaults)
			return nil
		}
		return reader.AddBody(body, mediaType, defaults)
	}))
	mux.Handle("POST /ingest/activity", handler(gate, event.Activities, func(reader *document.Reader, body []byte, _ string, defaults *document.Defaults) *intake.Refusal {
		return reader.AddActivities(body, defaults)
	}))
}

type bodyReader func(reader *document.Reader, body []byte, mediaType string, defaults *document.Defaults) *intake.Refusal

func handler(gate *intake.Gate, signal event.Signal, read bodyReader) http.HandlerFunc {
	var readers document.Pool
	return func(w http.ResponseWriter, r *http.Request) {
		receipt, refusal := gate.HTTP(w, r, signal, intake.Compression{}, func(batch *intake.Batch, body []byte) *intake.Refusal {
			query, reader := r.URL.Query(), readers.Get(batch)
			defer readers.Put(reader)
			defaults := document.Defaults{Service: []byte(query.Get("service")), Environment: []byte(query.Get("environment"))}
			return read(reader, body, intake.MediaType(r), &defaults)
		})
		if refusal != nil {
			api.WriteProblem(w, api.NewProblem(refusal.Status, refusal.Reason, refusal.Detail))
			return
		}
		writeReceipt(w, receipt)
	}
}

type reply struct {
	*api.Problem             // when nothing could be read
	Accepted     int         `json:"accepted"`
	Refused      int         `json:"refused"`
	TooOld       int         `json:"too_old,omitempty"` // of Refused
	Errors       []lineError `json:"errors"`
}

type lineError struct {
	Line   int    `json:"line"`
	Reason string `json:"reason"`
	Detail string `json:"detail"`
}

func writeReceipt(w http.ResponseWriter, receipt intake.Receipt) {
	answer := reply{Accepted: receipt.Accepted, Refused: receipt.Refused, TooOld: receipt.Refused - receipt.Unreadable, Errors: []lineError{}}
	for _, refusal := range receipt.Refusals {
		answer.Errors = append(answer.Errors, lineError{refusal.Position, refusal.Reason, refusal.Detail})
	}
	w.Header().Set("Content-Type", "application/json")
	if receipt.Accepted == 0 && receipt.Refused > 0 && receipt.Unreadable == receipt.Refused {
		first := answer.Errors[0]
		detail := fmt.Sprintf("no record could be read; line %d: %s", first.Line, first.Detail)
		answer.Problem = api.NewProblem(http.StatusBadRequest, first.Reason, detail)
		w.Header().Set("Content-Type", answer.ContentType(""))
		w.WriteHeader(http.StatusBadRequest)
	}
	_ = json.NewEncoder(w).Encode(&answer) // fails only when the caller has left
}
