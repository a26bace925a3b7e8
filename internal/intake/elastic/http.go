// Package elastic receives logs from the shippers and clients of Elasticsearch and OpenSearch.
package elastic

import (
	"net/http"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/intake"
	"github.com/plimsoll/plimsoll/internal/intake/document"
)

const prefix = "/elasticsearch"

type handler struct {
	gate    *intake.Gate
	readers document.Pool
}

// Register serves everything under /elasticsearch on mux.
func Register(mux *http.ServeMux, gate *intake.Gate) {
	h := &handler{gate: gate}
	mux.Handle(prefix, h)
	mux.Handle(prefix+"/", h)
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Elastic-Product", "Elasticsearch") // without which Elastic's clients refuse to go on
	path := strings.Trim(strings.TrimPrefix(r.URL.Path, prefix), "/")
	if before, isBulk := strings.CutSuffix("/"+path, "/_bulk"); isBulk && (r.Method == http.MethodPost || r.Method == http.MethodPut) {
		indexName := strings.TrimPrefix(before, "/")
		if !isIndex(indexName) {
			indexName, _, _ = strings.Cut(indexName, "/") // a mapping type follows it
		}
		h.serveBulk(w, r, indexName)
		return
	}
	if refusal := h.gate.CheckKey(r); refusal != nil {
		writeError(w, refusal)
		return
	}
	serveHandshake(w, r, path)
}

func (h *handler) serveBulk(w http.ResponseWriter, r *http.Request, indexName string) {
	began, query := time.Now(), r.URL.Query()
	var verbs []verb
	receipt, refusal := h.gate.HTTPLogs(w, r, func(batch *intake.Batch, body []byte) *intake.Refusal {
		b := bulk{
			batch: batch, reader: h.readers.Get(batch), defaultIndex: []byte(indexName),
			defaults: document.Defaults{Service: []byte(query.Get("service")), Environment: []byte(query.Get("environment"))},
		}
		defer h.readers.Put(b.reader)
		refusal := b.read(body)
		verbs = b.verbs
		return refusal
	})
	if refusal != nil {
		writeError(w, refusal)
		return
	}
	writeItems(w, time.Since(began), verbs, receipt.Refusals)
}
