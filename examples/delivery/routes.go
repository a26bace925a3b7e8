package main

import (
	_ "embed"
	"html/template"
	"net/http"

	"github.com/plimsoll/plimsoll/sdk/activity"
)

//go:embed page.html
var pageHTML string

// page is what the one tag in page.html needs.
type page struct {
	Plimsoll string
	Project  int
}

// customerOf stands in for a product's own sign-in.
func customerOf(*http.Request) string { return "acme" }

func routes(orders *deliveries, minter *activity.Minter, p page) http.Handler {
	mux, home := http.NewServeMux(), template.Must(template.New("page").Parse(pageHTML))
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		_ = home.Execute(w, p) // fails only when the caller has left
	})
	mux.Handle("GET /activity-token", minter.Handler(customerOf))
	mux.HandleFunc("POST /orders", func(w http.ResponseWriter, r *http.Request) {
		if !orders.accept(r.Context(), customerOf(r)) {
			http.Error(w, "the queue is full", http.StatusServiceUnavailable)
			return
		}
		w.WriteHeader(http.StatusAccepted)
	})
	mux.HandleFunc("DELETE /table", func(http.ResponseWriter, *http.Request) { orders.database.dropped.Store(true) })
	mux.HandleFunc("PUT /table", func(http.ResponseWriter, *http.Request) { orders.database.dropped.Store(false) })
	return mux
}
